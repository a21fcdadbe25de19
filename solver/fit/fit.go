// Package fit chooses and estimates a model from a bounded sample of the readings, with no starting values.
//
// The likelihood is a composite one: a sum over a few hundred small patches, each of the log density of its inner
// readings given its outer ones. Patches are compact or thinned, in space and in time, so that every scale is seen. It
// is maximised by scoring with the average information. Readings predicted from the rest of their patch then choose the
// transform and calibrate the standard deviations.
//
// Reference: Stein, Chi and Welty, "Approximating likelihoods for large spatial data sets", JRSS B 66 (2004).
package fit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// Auto lets the fit choose the transform.
const Auto = "auto"

// The least that can be fitted.
const (
	leastRows  = 8
	leastSites = 3
)

// Options are the user's choices.
type Options struct {
	// Transform is Auto, which is the default, or model.None, model.Log or model.Sqrt.
	Transform string
	Seed      uint64
	// Workers is how many goroutines may run. It does not change the result.
	Workers int
}

// Result is a completed model, and what there is to say about it.
type Result struct {
	Model   *model.Model
	Summary Summary
}

// ErrInput matches the errors that the readings or the options cause.
var ErrInput = errors.New("cannot fit a model")

var errUnfactored = errors.New("the fit found no model whose covariance could be factored")

func inputError(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInput, fmt.Sprintf(format, args...))
}

func nothingToFit(cause string, args ...any) error {
	return inputError("there is nothing to fit, since %s. Bring more readings, or give a model", fmt.Sprintf(cause, args...))
}

// Fit fits a model to the rows that NewSampler(c, o.Seed) keeps, which may come in any order.
func Fit(ctx context.Context, c *partition.Census, sample *problem.Readings, o Options) (*Result, error) {
	if !slices.Contains([]string{"", Auto, model.None, model.Log, model.Sqrt}, o.Transform) {
		return nil, inputError("the transform is %q: write auto, none, log or sqrt", o.Transform)
	}
	s, err := newSurvey(c, sample, o.Seed)
	if err != nil {
		return nil, err
	}
	terms, err := newCovariates(s.rows)
	if err != nil {
		return nil, err
	}
	transform := model.Transform{}
	if o.Transform == model.Log || o.Transform == model.Sqrt {
		transform = transforms(s.rows.Value, o.Transform)[0]
	}
	f := &fitter{survey: s, values: newValues(s.rows, transform, terms), workers: o.Workers}
	if !usable(f.values.unit) {
		return nil, outOfRange("the value")
	}
	best, q, err := f.estimate(ctx, o.Transform)
	if err != nil {
		return nil, err
	}
	r := f.result(best, q)
	if err := errors.Join(r.Model.Complete(c), r.Model.Validate()); err != nil {
		return nil, fmt.Errorf("the fitted model is unusable: %w", err)
	}
	refineLattices(r.Model)
	return r, nil
}

// The gains in log likelihood for each row at which optimising stops: to compare models, and at the end.
const (
	roughly = 4e-4
	closely = 1e-4
)

// The final likelihood has two rows of patches for each row of the sample, within these limits. The pilot, on which
// the model is chosen, has a third as many.
const (
	leastPatchRows = 12_000
	mostPatchRows  = 48_000
)

// estimate returns the best model, and the patches that it was fitted to.
func (f *fitter) estimate(ctx context.Context, transform string) (*estimate, quilt, error) {
	rows := max(leastPatchRows, min(mostPatchRows, 2*f.rows.Len()))
	pilot, flat, noLimit := f.fittingPatches(rows/3), f.flat(), math.Inf(1)
	best := f.optimise(ctx, f.start(flat.model), pilot, 15, roughly, noLimit)
	if math.IsInf(best.loss, 1) {
		return nil, pilot, errUnfactored
	}
	changed := f.tracks() && !f.timeless()
	if changed {
		f.learnPace(best.model)
		pilot = f.fittingPatches(rows / 3)
	}
	whole := f.fittingPatches(rows)
	changed = f.screen(best.model, whole.patches) || changed
	if transform != model.None {
		changed = f.chooseTransform(best.model, transform) || changed
	}
	if changed {
		flat = f.flat()
	}
	if m := best.model; m.Layout == partition.Stations && f.lasting(m.Processes[len(m.Processes)-1]) {
		f.local, changed = f.localVariance(flat.model, pilot.patches), true
	}
	if changed {
		best = f.optimise(ctx, best.model, pilot, 10, roughly, noLimit)
	}
	if !f.beatsFlat(best, flat, pilot) {
		return flat, quilt{pilot.patches, 1, 1}, ctx.Err()
	}
	best = f.search(ctx, best, pilot)
	// A model that suits the pilot can fail on other patches if it has next to no noise.
	for m := clone(best.model); ctx.Err() == nil; m.NoiseSD *= 4 {
		if best = f.optimise(ctx, m, whole, 15, closely, noLimit); !math.IsInf(best.loss, 1) || m.NoiseSD > 1 {
			break
		}
	}
	if math.IsInf(best.loss, 1) {
		return nil, whole, errUnfactored
	}
	return best, whole, ctx.Err()
}
