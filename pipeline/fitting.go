package pipeline

import (
	"cmp"
	"context"
	"errors"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/queue"
	"github.com/tilekrige/tilekrige/solver/fit"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// sampleBrief has the rows that a fit wants gathered. A task takes one chunk.
type sampleBrief struct {
	Readings dataset
	Sampler  *fit.Sampler
}

func (*sampleBrief) kind() string { return "sample" }
func (b *sampleBrief) tasks() int { return len(b.Readings.Chunks) }

func (b *sampleBrief) do(ctx context.Context, t *task) (piece, error) {
	table, err := b.Readings.read(ctx, t.workspace, t.index)
	if err != nil {
		return piece{}, err
	}
	// The least reading is always taken, so that a fitted transform is defined at every reading.
	rows, least := asReadings(table), b.Readings.least().At
	var kept []int32
	for i := range rows.Len() {
		if e := rows.Event(i); b.Sampler.Keep(e) || e == least {
			kept = append(kept, int32(i))
		}
	}
	info, err := t.writeTable(ctx, "", pick(nil, table, kept))
	return piece{File: info, Rows: len(kept)}, err
}

// fitBrief has a model fitted, in one task.
type fitBrief struct {
	Readings dataset
	// Sample is nil if the fit takes every row.
	Sample    []piece
	Transform string
	Seed      uint64
}

// fitted is a model, with the summary of its fit unless the user gave it.
type fitted struct {
	Model   *model.Model
	Summary *fit.Summary
}

func (*fitBrief) kind() string { return "fit" }
func (*fitBrief) tasks() int   { return 1 }

func (b *fitBrief) sample(ctx context.Context, w *workspace) (*problem.Readings, error) {
	from := b.Readings
	if b.Sample != nil {
		from = dataset{Chunks: b.Sample}
	}
	all := new(problem.Readings)
	for chunk := range from.Chunks {
		table, err := from.read(ctx, w, chunk)
		if err != nil {
			return nil, err
		}
		all.Append(asReadings(table))
	}
	return all, nil
}

func (b *fitBrief) do(ctx context.Context, t *task) (fitted, error) {
	census, err := b.Readings.census(ctx, t.store)
	if err != nil {
		return fitted{}, err
	}
	sample, err := b.sample(ctx, t.workspace)
	if err != nil {
		return fitted{}, err
	}
	result, err := fit.Fit(ctx, census, sample, fit.Options{Transform: b.Transform, Seed: b.Seed, Workers: t.threads})
	if errors.Is(err, fit.ErrInput) {
		return fitted{}, userFault(err)
	} else if err != nil {
		return fitted{}, queue.Mark(queue.Permanent, err)
	}
	return fitted{result.Model, &result.Summary}, nil
}

// A training is a set of readings, and in time its model.
type training struct {
	about  string // names it for people, if there are several
	rows   dataset
	census *partition.Census
	fitted
}

// train gives each set of readings a complete model: the user's, or else one fitted to it.
func (s *session) train(ctx context.Context, sets ...*training) error {
	if s.spec.Model == nil {
		if err := s.fit(ctx, sets); err != nil {
			return err
		}
	}
	for _, set := range sets {
		m, err := settle(cmp.Or(s.spec.Model, set.Model), set.census)
		if err != nil {
			return userFault(err)
		}
		if least := set.rows.least().Value; m.NeedsSD() && least+m.Transform.Shift <= 0 {
			return badInput("the reading %g is outside the model's %s transform: fit a model to these readings", least, m.Transform.Kind)
		}
		set.Model = m
	}
	return nil
}

// settle returns a completed copy of m, exactly as it reads back from model.json. So a saved model maps as its run did.
func settle(m *model.Model, census *partition.Census) (*model.Model, error) {
	text, err := m.Marshal()
	if err != nil {
		return nil, err
	}
	if m, err = model.Parse(text); err != nil {
		return nil, err
	}
	return m, m.Complete(census)
}

func (s *session) fit(ctx context.Context, sets []*training) (err error) {
	settings := s.spec.Settings
	sampling, samples := &batch{name: "sample"}, make([][]receipt[piece], len(sets))
	for i, set := range sets {
		if sampler := fit.NewSampler(set.census, settings.Seed); !sampler.All() {
			if samples[i], err = enlist(ctx, s, sampling, &sampleBrief{set.rows, sampler}, set.rows.eachChunk()); err != nil {
				return err
			}
		}
	}
	if err := s.run(ctx, sampling); err != nil {
		return err
	}
	fitting, fits := &batch{name: "fit"}, make([][]receipt[fitted], len(sets))
	for i, set := range sets {
		brief, rows := &fitBrief{Readings: set.rows, Transform: settings.Transform, Seed: settings.Seed}, float64(set.census.Rows)
		if samples[i] != nil {
			brief.Sample = results(samples[i])
			rows = float64(countRows(brief.Sample))
		}
		wanted := []order{{cost: problem.Cost{Seconds: 1, Bytes: 128<<20 + 256*rows}, about: set.about}}
		if fits[i], err = enlist(ctx, s, fitting, brief, wanted); err != nil {
			return err
		}
	}
	if err := s.run(ctx, fitting); err != nil {
		return err
	}
	for i, set := range sets {
		set.fitted = fits[i][0].Result
	}
	return nil
}
