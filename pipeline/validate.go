package pipeline

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/pipeline/holdout"
)

// foldsAtOnce is how many folds go through the stages together. It bounds the coordinator's memory.
const foldsAtOnce = 16

// Validate cross-validates. Each fold fits a model without its held-out rows, unless r gives one, and predicts them
// through the same stages as a run.
func Validate(ctx context.Context, r Request, o Options) (*ValidationSummary, error) {
	if err := r.Holdout.Validate(); err != nil {
		return nil, userFault(err)
	}
	if r.Holdout.Column != "" {
		r.Read.Keep = []string{r.Holdout.Column}
	}
	var summary *ValidationSummary
	_, err := conduct(ctx, commandValidate, r, o, func(ctx context.Context, s *session) error {
		src, account, err := s.survey(ctx, s.layout)
		if err != nil {
			return err
		}
		folds, err := r.Holdout.Divide(src.census, src.labels[colFold], r.Seed)
		if err != nil {
			return userFault(err)
		}
		if s.spec.Model != nil {
			s.warnOfClasses(s.spec.Model, "--in", src.labels)
		}
		var scores []foldScore
		for first := 0; first < folds.Len(); first += foldsAtOnce {
			// The copies of the readings that earlier folds made would add up to many times the input.
			if err := s.remove(ctx, workDir, func(name string) bool { return first > 0 && isStageFile(name, new(routeBrief).kind()) }); err != nil {
				return err
			}
			some, err := s.validate(ctx, src, folds, first, min(folds.Len(), first+foldsAtOnce))
			if err != nil {
				return err
			}
			scores = append(scores, some...)
		}
		if len(scores) == 0 {
			return badInput("no fold has both readings to hold out and readings to train on: choose other folds")
		}
		summary = summariseValidation(account, folds, scores, s.spec.Model == nil)
		return nil
	})
	return summary, err
}

// foldScore is the score of one fold's held-out rows.
type foldScore struct {
	name    string
	trained int64
	sums
}

// validate scores the folds from first up to end, leaving out those with nothing on one side.
func (s *session) validate(ctx context.Context, src *source, folds *holdout.Folds, first, end int) ([]foldScore, error) {
	sides, err := s.divide(ctx, src, folds, first, end)
	if err != nil {
		return nil, err
	}
	sets := make([]*training, len(sides))
	for i, f := range sides {
		sets[i] = f.training
	}
	if err := s.train(ctx, sets...); err != nil {
		return nil, err
	}
	predictions := make([]*prediction, len(sides))
	for i, f := range sides {
		if predictions[i], err = s.plan(ctx, f.training, f.held); err != nil {
			return nil, fmt.Errorf("%s: %w", f.about, err)
		}
	}
	if err := s.route(ctx, predictions...); err != nil {
		return nil, err
	}
	if err := s.solve(ctx, true, predictions...); err != nil {
		return nil, err
	}
	b, receipts := &batch{name: "score"}, make([][]receipt[sums], len(sides))
	for i, p := range predictions {
		brief := &scoreBrief{Blueprint: p.stored, Posteriors: p.posteriors(), Targets: *p.targets}
		if receipts[i], err = enlist(ctx, s, b, brief, p.targets.eachChunk()); err != nil {
			return nil, err
		}
	}
	if err := s.run(ctx, b); err != nil {
		return nil, err
	}
	scores := make([]foldScore, len(sides))
	for i, f := range sides {
		scores[i] = foldScore{name: folds.Name(f.rows.Side.Fold), trained: f.census.Rows}
		for _, part := range results(receipts[i]) {
			scores[i].merge(part)
		}
	}
	return scores, nil
}

// A fold is the readings to train on, and those held out.
type fold struct {
	*training
	held *destination
}

// divide counts both sides of the folds from first up to end.
func (s *session) divide(ctx context.Context, src *source, folds *holdout.Folds, first, end int) (_ []fold, err error) {
	b, receipts := &batch{name: "fold"}, make([][]receipt[[2]headcount], end-first)
	for i := range receipts {
		if receipts[i], err = enlist(ctx, s, b, &foldBrief{src.Chunks, folds, first + i}, src.eachChunk()); err != nil {
			return nil, err
		}
	}
	if err := s.run(ctx, b); err != nil {
		return nil, err
	}
	all := make([]fold, len(receipts))
	for i := range all {
		sides := sidesOf(src.Chunks, folds, first+i)
		for _, counts := range results(receipts[i]) {
			sides[0].Counts, sides[1].Counts = append(sides[0].Counts, counts[0]), append(sides[1].Counts, counts[1])
		}
		f := fold{&training{about: "fold " + folds.Name(first+i), rows: sides[0]}, &destination{timed: src.layout.HasTime, rows: &sides[1]}}
		if f.census, err = sides[0].census(ctx, s.store); err != nil {
			return nil, err
		}
		if f.held.census, err = sides[1].census(ctx, s.store); err != nil {
			return nil, err
		}
		all[i] = f
	}
	return slices.DeleteFunc(all, func(f fold) bool { return f.census.Rows == 0 || f.held.census.Rows == 0 }), nil
}

// sidesOf returns the rows that a fold trains on, and those that it holds out.
func sidesOf(chunks []piece, folds *holdout.Folds, fold int) [2]dataset {
	return [2]dataset{
		{Chunks: chunks, Side: &holdout.Side{Folds: folds, Fold: fold}},
		{Chunks: chunks, Side: &holdout.Side{Folds: folds, Fold: fold, Held: true}},
	}
}

// foldBrief has the two sides of a fold counted. A task takes one chunk.
type foldBrief struct {
	Chunks []piece
	Folds  *holdout.Folds
	Fold   int
}

func (*foldBrief) kind() string { return "fold" }
func (b *foldBrief) tasks() int { return len(b.Chunks) }

func (b *foldBrief) do(ctx context.Context, t *task) (counts [2]headcount, err error) {
	for i, side := range sidesOf(b.Chunks, b.Folds, b.Fold) {
		table, err := side.read(ctx, t.workspace, t.index)
		if err != nil {
			return counts, err
		}
		c := newCounter(b.Folds.Space)
		c.add(asReadings(table))
		if counts[i], err = c.finish(ctx, t, fmt.Sprintf("-%d", i)); err != nil {
			return counts, err
		}
	}
	return counts, nil
}

// scoreBrief has held-out readings compared with their predictions. A task takes one chunk.
type scoreBrief struct {
	Blueprint  document[blueprint]
	Posteriors []posterior
	Targets    dataset
}

// sums is the result of a score task.
type sums struct{ Kriging, Baseline holdout.Sums }

func (s *sums) merge(other sums) {
	s.Kriging.Merge(other.Kriging)
	s.Baseline.Merge(other.Baseline)
}

func (*scoreBrief) kind() string { return "score" }
func (b *scoreBrief) tasks() int { return len(b.Targets.Chunks) }

func (b *scoreBrief) do(ctx context.Context, t *task) (total sums, err error) {
	plan, err := b.Blueprint.load(ctx, t.workspace)
	if err != nil {
		return total, err
	}
	s := &sheet{format: format{Space: plan.Plan.Space, Timed: plan.Timed, Wide: true}}
	chunk, baseline, err := blendChunk(ctx, t, plan, &b.Targets, b.Posteriors, s)
	if err != nil {
		return total, err
	}
	held := asReadings(chunk)
	level, _ := priorReading(plan.Model)
	scored := newKeySet(held.Len())
	for i, reading := range held.Value {
		before := scored.count
		if scored.add([]int64{int64(hashRow(hashEvent(held.Event(i)), held, i))}); scored.count == before {
			continue // an exact copy
		}
		sd := s.wide.sdObs[i]
		if held.ErrorSD != nil {
			sd = math.Hypot(sd, held.ErrorSD[i])
		}
		total.Kriging.Add(reading, s.wide.mean[i], sd)
		total.Baseline.Add(reading, level+float64(baseline[i]), 0)
	}
	return total, nil
}
