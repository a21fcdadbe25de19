package pipeline

import (
	"cmp"
	"context"
	"time"

	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/store"
	"github.com/tilekrige/tilekrige/telemetry"
)

// Run maps the readings, or predicts at the rows of r.At, and writes the results to r.Out. It continues the same job
// if it finds it unfinished there, and only checks it if it finds it finished.
//
// Errors that the user must put right have the class [queue.BadInput], here and in the other commands.
func Run(ctx context.Context, r Request, o Options) (*RunSummary, error) {
	if r.Out == "" {
		return nil, badInput("--out is missing: name a directory or an s3:// URL for the results")
	}
	var manifest *job.Manifest
	s, err := conduct(ctx, commandRun, r, o, func(ctx context.Context, s *session) error {
		p, account, err := s.design(ctx)
		if err != nil {
			return err
		}
		if err := s.route(ctx, p); err != nil {
			return err
		}
		if err := s.checkCover(ctx, p); err != nil {
			return err
		}
		if err := s.commit(ctx); err != nil {
			return err
		}
		if err := s.solve(ctx, false, p); err != nil {
			return err
		}
		manifest, err = s.finish(ctx, p, account)
		return err
	})
	if err != nil {
		return nil, err
	}
	return summariseRun(s.store.Location(), cmp.Or(s.finished, manifest), s.finished != nil), nil
}

// design goes from the user's files to a plan.
func (s *session) design(ctx context.Context) (*prediction, *job.Readings, error) {
	src, account, err := s.survey(ctx, s.layout)
	if err != nil {
		return nil, nil, err
	}
	to, err := s.locate(ctx, src)
	if err != nil {
		return nil, nil, err
	}
	set := &training{rows: src.dataset, census: src.census}
	if err := s.train(ctx, set); err != nil {
		return nil, nil, err
	}
	if s.spec.Model != nil {
		s.warnOfClasses(set.Model, "--in", src.labels)
	}
	s.warnOfClasses(set.Model, "the targets", to.labels)
	p, err := s.plan(ctx, set, to)
	return p, account, err
}

// finish writes the results of a solved prediction, and the manifest last.
func (s *session) finish(ctx context.Context, p *prediction, account *job.Readings) (_ *job.Manifest, err error) {
	m := &job.Manifest{
		Product: job.Product, FormatVersion: job.FormatVersion, Build: s.Build, Fingerprint: s.fingerprint,
		Settings: s.spec.Settings, Inputs: s.spec.Inputs, Readings: *account, Fit: p.Summary,
	}
	if err := s.preview(ctx, p, account); err != nil {
		return nil, err
	}
	if m.Predictions, m.Output, err = s.merge(ctx, p); err != nil {
		return nil, err
	}
	telemetry.CountRows(ctx, "written", m.Output.Rows)
	ctx, end := telemetry.Start(ctx, "manifest")
	defer func() { end(err) }()
	for task, r := range p.solves {
		if t := p.Plan.Tasks[task]; r.Result.Targets > 0 {
			m.Tiles = append(m.Tiles, job.Tile{
				Number: task, Tile: t.Tile, Solver: t.Solver, Readings: r.Result.Readings, Targets: r.Result.Targets, Seconds: r.Seconds, Stats: r.Result.Stats,
			})
		}
	}
	m.Stages, m.Finished = s.stages, time.Now().UTC().Truncate(time.Second)
	if err := s.addResult(ctx, m, job.ModelFile, p.training.Model.Marshal); err != nil {
		return nil, err
	}
	if err := s.report(ctx, m, p); err != nil {
		return nil, err
	}
	// An interrupted run with another plan may have left files that this one did not replace.
	listed := map[string]bool{}
	for _, f := range m.AllFiles() {
		listed[f.Name] = true
	}
	if err := s.removeResults(ctx, listed); err != nil {
		return nil, err
	}
	text, err := m.Marshal()
	if err == nil {
		_, err = store.WriteFile(ctx, s.store, job.ManifestFile, text)
	}
	return m, err
}

// addResult writes a small result, and lists it in the manifest.
func (s *session) addResult(ctx context.Context, m *job.Manifest, name string, render func() ([]byte, error)) error {
	text, err := render()
	if err != nil {
		return err
	}
	info, err := store.WriteFile(ctx, s.store, name, text)
	m.Files = append(m.Files, job.File(info))
	return err
}
