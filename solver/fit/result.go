package fit

import (
	"cmp"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
)

// heldOutPatches is the most patches that the spread and the scores come from.
const heldOutPatches = 900

// result calibrates an estimate on held-out rows, and returns it in the input's units.
func (f *fitter) result(e *estimate, q quilt) *Result {
	name(e.model)
	held := f.holdOut(e.model, heldOutPatches, f.values)[0]
	spread := f.spread(held)
	// With no correlation the model is a ridge regression, whose coefficients go with the noise it was fitted with.
	factor := 1.0
	if f.correlated(e.model) {
		factor = held.calibrate()
	}

	m, unit := clone(e.model), f.values.unit
	m.Transform, m.Trend.Mean, m.Spread = f.values.transform, f.values.mean, spread
	m.NoiseSD *= factor * unit
	for j := range m.Processes {
		m.Processes[j].SiteSD *= factor * unit
		dense.Scale(factor*unit, m.Processes[j].SD)
	}
	c := f.uncertainty(e, q)
	words := wording{m, map[parameter]float64{}}
	for i, p := range e.parameters {
		if words.errors[p] = math.Sqrt(c.At(i, i)); p.kind != coefficient {
			continue
		}
		m.Trend.Terms[p.scale].Coefficient *= unit / f.values.units[p.scale]
		row := slices.Clone(c.Row(i)[len(e.parameters)-len(m.Trend.Terms):])
		for k := range row {
			row[k] *= unit * unit / (f.values.units[p.scale] * f.values.units[k])
		}
		m.Trend.Covariance = append(m.Trend.Covariance, row)
	}

	s := Summary{Rows: f.rows.Len(), Description: words.lines(), Converged: e.converged, Correlated: f.correlated(e.model), HeldOut: f.scores(held, f.values)}
	addOtherLevels(&m.Trend)
	s.Notes = f.notes(e, s.Correlated)
	s.InSpace, s.InTime = f.variograms(e.model, q.patches[:min(len(q.patches), 200)])
	return &Result{m, s}
}

// addOtherLevels gives each categorical covariate a term for the levels that have none. Such a level is expected to have
// no effect, and to differ from that as much as the known levels do.
func addOtherLevels(t *model.Trend) {
	for _, column := range t.Columns() {
		var squares, levels float64
		for _, term := range t.Terms {
			if term.Column == column && term.Level != "" {
				squares, levels = squares+term.Coefficient*term.Coefficient, levels+1
			}
		}
		if levels == 0 {
			continue
		}
		for k := range t.Covariance {
			t.Covariance[k] = append(t.Covariance[k], 0)
		}
		t.Covariance = append(t.Covariance, append(make([]float64, len(t.Terms)), squares/max(1, levels-1)))
		t.Terms = append(t.Terms, model.Term{Column: column, Level: model.OtherLevel})
	}
}

// uncertainty returns the parameters' covariance, widened because the patches count the same evidence several times.
// What hardly changes at a site is counted as often as the site is, and the rest as often as a row is.
func (f *fitter) uncertainty(e *estimate, q quilt) dense.Matrix {
	c := e.covariance(nil)
	for i, p := range e.parameters {
		lasting := false
		switch {
		case p.kind == coefficient:
			lasting = f.static(f.values.design[p.scale])
		case p.shapesScale():
			lasting = f.lasting(slices.MaxFunc(e.model.Processes, func(a, b model.Process) int { return cmp.Compare(a.SD[p.scale], b.SD[p.scale]) }))
		case p.kind != noiseVariance:
			lasting = f.lasting(e.model.Processes[p.process])
		}
		overlap := q.rowOverlap
		if lasting {
			overlap = q.overlap
		}
		dense.Scale(math.Sqrt(overlap), c.Row(i))
		for k := range c.Rows {
			c.Row(k)[i] *= math.Sqrt(overlap)
		}
	}
	return c
}

// lasting reports whether the process changes so slowly that the data see it only a few times over.
func (s *survey) lasting(p model.Process) bool { return float64(p.TimeScale) > s.duration/10 }

// static reports whether each site has one value in column.
func (s *survey) static(column []float64) bool {
	for row, k := range s.site {
		if column[row] != column[s.sites[k].rows[0]] {
			return false
		}
	}
	return true
}

// correlated reports whether neighbouring sites share a part of m's variance that is worth the name.
func (s *survey) correlated(m *model.Model) bool {
	shared := 0.0
	for _, p := range m.Processes {
		for k, sd := range p.SD {
			shared += sd * sd * math.Exp(-2*s.spacing/float64(m.Scales[k].Range))
		}
	}
	return shared > 0.005*(m.Variance()+m.NoiseVariance())
}
