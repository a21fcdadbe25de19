package fit

import (
	"slices"

	"github.com/tilekrige/tilekrige/solver/model"
)

// transforms returns transforms of one kind with several shifts, the safest first. Each puts the origin below the
// readings by a share of their spread, so that none depends on the readings' own origin or unit.
func transforms(readings []float64, kind string) []model.Transform {
	some := thinned(readings, 4096)
	least, middle := quantile(some, 0.001), quantile(some, 0.5)
	if lowest := slices.Min(readings); least-lowest <= middle-least {
		least = lowest
	}
	if middle == least {
		middle = least + (slices.Max(readings)-least)/20
	}
	shares := []float64{0.4, 0.1, 0.01, 1.5}
	if kind == model.Sqrt {
		shares = []float64{0.02, 0.3}
	}
	var list []model.Transform
	for _, share := range shares {
		margin := share * (middle - least)
		list = append(list, model.Transform{Kind: kind, Shift: margin - least, Floor: margin})
	}
	return list
}

// transformGain is the share of the held-out CRPS that a transform must save to be chosen unasked.
const transformGain = 0.01

// transformPatches is how many patches the transforms are compared on.
const transformPatches = 200

// chooseTransform puts in place the values whose held-out CRPS is best, in the input's units, and reports whether
// they are new. All borrow m's correlations, which a transform changes little.
func (f *fitter) chooseTransform(m *model.Model, kind string) bool {
	var list []model.Transform
	for _, k := range []string{model.Log, model.Sqrt} {
		if kind == k || kind == Auto || kind == "" {
			list = append(list, transforms(f.rows.Value, k)...)
		}
	}
	candidates := []*values{f.values}
	for _, t := range list {
		if v := newValues(f.rows, t, f.values.covariates); usable(v.unit) {
			candidates = append(candidates, v)
		}
	}
	best, least := f.values, 0.0
	for i, held := range f.holdOut(m, transformPatches, candidates...) {
		held.calibrate()
		crps := f.scores(held, candidates[i]).CRPS
		if candidates[i].transform.Kind == "" {
			crps *= 1 - transformGain
		}
		if i == 0 || crps < least {
			best, least = candidates[i], crps
		}
	}
	if best == f.values {
		return false
	}
	for _, row := range f.values.screened {
		best.exclude(row)
	}
	f.values = best
	return true
}
