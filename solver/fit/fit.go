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
	"github.com/tilekrige/tilekrige/solver/dense"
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
	rows := int(min(60000, 3*float64(s.rows.Len())))
	pilot, inf := s.fittingPatches(rows/3), math.Inf(1)
	best := f.optimise(ctx, f.start(), pilot, 12, roughly, inf)
	if math.IsInf(best.loss, 1) {
		return nil, errors.New("fit: the first model's covariance cannot be factored")
	}
	changed := f.tracks() && !f.timeless()
	if changed {
		f.learnPace(best.model)
		pilot = s.fittingPatches(rows / 3)
	}
	patches := s.fittingPatches(rows)
	changed = f.screen(best.model, patches.patches) || changed
	if o.Transform != model.None {
		changed = f.chooseTransform(best.model, o.Transform) || changed
	}
	if changed {
		best = f.optimise(ctx, best.model, pilot, 8, roughly, inf)
	}
	best = f.search(ctx, best, pilot)
	best = f.optimise(ctx, best.model, patches, 10, closely, inf)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	held := f.holdOut(best.model, 1200, f.values)[0]
	spread := f.spread(held)
	factor := held.calibrate()
	m := f.inInputUnits(best)
	m.Spread = spread
	m.NoiseSD *= factor
	for j := range m.Processes {
		m.Processes[j].SiteSD *= factor
		dense.Scale(factor, m.Processes[j].SD)
	}
	if err := m.Complete(c); err != nil {
		return nil, err
	}
	return &Result{m, Summary{Rows: s.rows.Len(), HeldOut: f.scores(held, f.values)}}, m.Validate()
}

// The gains in log likelihood for each row at which optimising stops: to compare models, and at the end.
const (
	roughly = 4e-4
	closely = 1e-4
)

// inInputUnits returns the estimate's model for values that are transformed but not standardised.
func (f *fitter) inInputUnits(e *estimate) *model.Model {
	m, v := clone(e.model), f.values
	m.Transform, m.Trend.Mean = v.transform, v.mean
	c, first := e.covariance(nil), len(e.parameters)-len(v.terms)
	for i, p := range e.parameters {
		if p.isVariance() {
			*p.sd(m) *= v.unit
		}
		if p.kind == coefficient {
			m.Trend.Terms[p.scale].Coefficient *= v.unit / v.units[p.scale]
			row := slices.Clone(c.Row(i)[first:])
			for k := range row {
				row[k] *= v.unit * v.unit / (v.units[p.scale] * v.units[k])
			}
			m.Trend.Covariance = append(m.Trend.Covariance, row)
		}
	}
	return m
}
