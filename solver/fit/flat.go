package fit

import (
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
)

// flat returns the model without correlation: noise, and a trend by ridge regression on all rows. It keeps a token
// field, because solvers need one. Only the noise and the coefficients are its parameters.
func (f *fitter) flat() *estimate {
	v, m := f.values, clone(f.base)
	m.Trend.Terms = slices.Clone(v.terms)
	e := &estimate{model: m, parameters: f.parameters(m), converged: true}
	e.objective = newObjective(len(e.parameters))
	terms, rows := len(v.terms), len(v.y)
	normal := e.information.View(1, 1, terms, terms)
	residual, weighted, noise := slices.Clone(v.y), make([]float64, rows), 1.0
	for range 3 {
		coefficients := make([]float64, terms)
		for k, column := range v.design {
			for i, x := range column {
				weighted[i] = x / (noise + v.stated(int32(i)))
			}
			coefficients[k] = dense.Dot(weighted, v.y)
			for l, other := range v.design[:k+1] {
				normal.Set(k, l, dense.Dot(weighted, other))
			}
			normal.Row(k)[k] += 1.0 / (coefficientSD * coefficientSD)
		}
		if root := normal.Clone(); terms > 0 && dense.Potrf(root) == nil {
			dense.Trsv(dense.N, root, coefficients)
			dense.Trsv(dense.T, root, coefficients)
			copy(residual, v.y)
			for k, column := range v.design {
				m.Trend.Terms[k].Coefficient = coefficients[k]
				dense.Axpy(-coefficients[k], column, residual)
			}
		}
		m.NoiseSD = math.Sqrt(noise)
		// A step of scoring for the noise, in which a row counts for less the larger its stated error.
		var excess, weights float64
		for i, r := range residual {
			total := noise + v.stated(int32(i))
			excess, weights = excess+(r*r-total)/(total*total), weights+1/(total*total)
		}
		e.information.Set(0, 0, 1+weights*noise*noise/2)
		noise = max(noise+excess/weights, leastNoise)
	}
	e.information.Symmetrize()
	const token = 1e-3
	m.Scales = []model.Scale{{Range: partition.Length(f.diameter / 4), Order: 2}}
	m.Processes = []model.Process{{TimeScale: partition.Forever, SD: []float64{token * m.NoiseSD}}}
	return e
}

// beatsFlat reports whether e explains the patches better than no correlation does, by more than chance.
func (f *fitter) beatsFlat(e, flat *estimate, q quilt) bool {
	own := f.sum(newKernel(flat.model, nil, q.patches), q.patches)
	return own.loss-e.loss+e.penalty > q.rowOverlap*(2+float64(len(e.parameters)-len(flat.parameters))/2)
}
