package pipeline

import (
	"context"

	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/queue"
	"github.com/tilekrige/tilekrige/pipeline/report"
	"github.com/tilekrige/tilekrige/pipeline/report/preview"
	"github.com/tilekrige/tilekrige/pipeline/store"
)

// The report never reads the predictions back. Merge tasks sketch them as they write them, preview tasks sketch the
// readings, and the coordinator joins the sketches, whose size does not grow with the job.

// previewBrief has the readings sketched. A task takes one chunk.
type previewBrief struct {
	Plan     *preview.Plan
	Readings dataset
}

func (*previewBrief) kind() string { return "preview" }
func (b *previewBrief) tasks() int { return len(b.Readings.Chunks) }

func (b *previewBrief) do(ctx context.Context, t *task) (*piece, error) {
	table, err := b.Readings.read(ctx, t.workspace, t.index)
	if err != nil {
		return nil, err
	}
	rows, recorder := asReadings(table), b.Plan.Recorder()
	recorder.AddReadings(&preview.Rows{X: rows.X, Y: rows.Y, Time: rows.Time, Wide: rows.Value})
	return t.writeSketch(ctx, recorder)
}

// writeSketch commits what a recorder has kept. It returns nil if that is nothing.
func (t *task) writeSketch(ctx context.Context, r *preview.Recorder) (*piece, error) {
	if r.Empty() {
		return nil, nil
	}
	table, err := r.Pack()
	if err != nil {
		return nil, queue.Mark(queue.Permanent, err)
	}
	info, err := t.writeTable(ctx, "-sketch", table)
	return &piece{File: info}, err
}

// rows returns a view of the sheet for a recorder.
func (s *sheet) rows() *preview.Rows {
	rows := &preview.Rows{X: s.x, Y: s.y, Time: s.time, Narrow: s.narrow.mean, Wide: s.wide.mean}
	if s.SD {
		rows.SD, rows.SDObs = s.narrow.sd, s.narrow.sdObs
	}
	return rows
}

// sketches locates what the tasks of a run have kept for its report. A task that kept nothing has nil.
type sketches struct {
	plan                *preview.Plan
	predicted, observed []*piece
}

// preview plans what the report will show, and has the readings sketched.
func (s *session) preview(ctx context.Context, p *prediction, account *job.Readings) error {
	// The estimate must not rest on the clock, or a resumed run would make another plan.
	seconds := summarisePlan(p, account, s.spec.Settings).CPUSeconds
	if p.Summary != nil {
		seconds++ // for the fit
	}
	plan := preview.NewPlan(preview.Subject{
		Readings: p.census, Layout: account.Layout, Map: p.Map, Targets: p.targetCensus, Timed: p.Timed, SD: !s.spec.Settings.NoSD,
		Seconds: seconds,
	})
	receipts, err := runStage(ctx, s, &previewBrief{plan, p.rows}, p.rows.eachChunk())
	p.sketches = sketches{plan: plan, observed: results(receipts)}
	return err
}

// report writes the report of a run whose manifest lacks only its files, and lists it there.
func (s *session) report(ctx context.Context, m *job.Manifest, p *prediction) (err error) {
	plan := p.sketches.plan
	run := &report.Run{Manifest: m, Model: p.training.Model, Plan: plan}
	if run.Predicted, err = s.join(ctx, plan.Predictions(), p.sketches.predicted); err != nil {
		return err
	}
	if run.Observed, err = s.join(ctx, plan.Readings(), p.sketches.observed); err != nil {
		return err
	}
	info, err := store.Write(ctx, s.store, job.ReportFile, run.Write)
	m.Files = append(m.Files, job.File(info))
	return err
}

// join reads sketches into an album.
func (s *session) join(ctx context.Context, album *preview.Album, pieces []*piece) (preview.Layer, error) {
	here := &workspace{store: s.store}
	var buffer []byte
	for _, p := range pieces {
		if p == nil {
			continue
		}
		table, err := here.readPiece(ctx, *p, &buffer)
		if err != nil {
			return preview.Layer{}, err
		}
		sketch, err := preview.Unpack(table)
		if err != nil {
			return preview.Layer{}, reading(p.File.Name, err)
		}
		album.Add(sketch)
	}
	return album.Layer(), nil
}
