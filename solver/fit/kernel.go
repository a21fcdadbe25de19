package fit

import (
	"math"

	"github.com/tilekrige/tilekrige/solver/covariance"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
)

// nudge is the step of the differences that give the correlations' derivatives.
const nudge = 1e-4

// kernel is a model made ready for a set of patches. It is safe for concurrent use.
type kernel struct {
	model      *model.Model
	parameters []parameter
	// nudged[i] is the model with parameter i a nudge larger.
	nudged []*model.Model
	// tables holds, for each size of cell, the correlation of each scale and then of each parameter's nudged scale.
	tables map[covariance.Cell][]*covariance.Correlation
}

func newKernel(m *model.Model, parameters []parameter, patches []*patch) *kernel {
	k := &kernel{model: m, parameters: parameters, tables: map[covariance.Cell][]*covariance.Correlation{}}
	for _, p := range parameters {
		nudged := clone(m)
		p.set(nudged, p.get(m)+nudge)
		k.nudged = append(k.nudged, nudged)
	}
	for _, patch := range patches {
		cell := patch.frame.Cell
		if k.tables[cell] != nil {
			continue
		}
		tables := make([]*covariance.Correlation, len(m.Scales)+len(parameters))
		cellOf := func(scale int) covariance.Cell {
			if scale > 0 {
				return covariance.Cell{}
			}
			return cell
		}
		for i, scale := range m.Scales {
			tables[i] = covariance.NewCorrelation(scale, cellOf(i))
		}
		for i, p := range parameters {
			if p.shapesScale() {
				tables[len(m.Scales)+i] = covariance.NewCorrelation(k.nudged[i].Scales[p.scale], cellOf(p.scale))
			}
		}
		k.tables[cell] = tables
	}
	return k
}

// factor holds one patch's covariance and its parts. Tables over pairs of places are packed lower triangles.
type factor struct {
	lags    []covariance.Lag
	seconds []float64    // between each two times
	scales  dense.Matrix // a row for each scale: its correlations over pairs of places
	inSpace dense.Matrix // a row for each process: its covariances over pairs of places
	inTime  dense.Matrix // a row for each process: its correlations over pairs of times
	root    dense.Matrix // the Cholesky factor of the rows' covariance
}

func triangle(n int) int { return n * (n + 1) / 2 }

func resize[T float64 | covariance.Lag](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, 2*n)
	}
	return s[:n]
}

// compute factors the covariance of p's rows.
func (f *factor) compute(k *kernel, p *patch, v *values) error {
	f.assemble(k, p, v)
	return dense.Potrf(f.root)
}

// assemble leaves the covariance itself in root.
func (f *factor) assemble(k *kernel, p *patch, v *values) {
	m, pairs, times := k.model, triangle(len(p.places)), len(p.seconds)
	f.lags, f.seconds = resize(f.lags, pairs), resize(f.seconds, times*times)
	for a, place := range p.places {
		p.frame.Lags(f.lags[triangle(a):], place, p.places[:a+1])
	}
	for a, t := range p.seconds {
		row := f.seconds[a*times:][:times]
		for b, u := range p.seconds {
			row[b] = math.Abs(t - u)
		}
	}
	f.scales.Resize(len(m.Scales), pairs)
	for i := range m.Scales {
		k.tables[p.frame.Cell][i].At(f.scales.Row(i), f.lags)
	}
	f.inSpace.Resize(len(m.Processes), pairs)
	f.inSpace.Zero()
	f.inTime.Resize(len(m.Processes), times*times)
	f.root.Resize(len(p.rows), len(p.rows))
	f.root.Zero()
	for j, process := range m.Processes {
		inSpace, inTime := f.inSpace.Row(j), f.inTime.Row(j)
		for i, sd := range process.SD {
			if sd > 0 {
				dense.Axpy(sd*sd, f.scales.Row(i), inSpace)
			}
		}
		for a := range p.places {
			inSpace[triangle(a)+a] += process.SiteSD * process.SiteSD
		}
		covariance.InTime(inTime, f.seconds, process)
		for a := range p.rows {
			addProducts(f.root.Row(a)[:a+1], inSpace[triangle(int(p.place[a])):], inTime[int(p.time[a])*times:], p.place, p.time)
		}
	}
	for a, row := range p.rows {
		f.root.Row(a)[a] += m.NoiseSD*m.NoiseSD + v.stated(row)
	}
}

func addProducts(dst, inSpace, inTime []float64, place, time []int32) {
	place, time = place[:len(dst)], time[:len(dst)]
	for b := range dst {
		dst[b] += inSpace[place[b]] * inTime[time[b]]
	}
}
