package station

import (
	"slices"

	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// design is what one step observes: H, which sums the processes at the sites that were read, and their noise. Several
// readings of a site count as their precision-weighted mean.
type design struct {
	sites []int32 // ascending
	noise []float64
	gains []float64 // one for each process
	m     int       // the length of a part of the state
}

// series hands out a problem's readings step by step.
type series struct {
	*problem.Problem
	space *space
	// start[t] is the first reading of step t.
	start []int32
	// precision and sums are zero between calls.
	precision []float64
	sums      dense.Matrix
}

func newSeries(p *problem.Problem, s *space) *series {
	r := &series{Problem: p, space: s, start: make([]int32, len(p.Steps)+1), precision: make([]float64, s.all), sums: dense.New(s.all, p.Values.Cols)}
	for _, reading := range p.Readings {
		r.start[reading.Step+1]++
	}
	for t := range p.Steps {
		r.start[t+1] += r.start[t]
	}
	return r
}

// read overwrites d with the design of step t, and returns a row of values for each column, kept in storage.
func (r *series) read(t int, d *design, storage []float64) dense.Matrix {
	for i := int(r.start[t]); i < int(r.start[t+1]); i++ {
		site := int(r.Readings[i].Place)
		weight := 1 / (r.Noise[i] + r.space.atSites.Loose[site])
		r.precision[site] += weight
		sums := r.sums.Row(site)
		for c, v := range r.Values.Row(i) {
			sums[c] += weight * v
		}
	}
	*d = design{d.sites[:0], d.noise[:0], d.gains[:0], r.space.sites}
	for _, p := range r.space.processes {
		d.gains = append(d.gains, r.Steps[t].Gain(p.index))
	}
	for i, site := range r.space.kept {
		if precision := r.precision[site]; precision > 0 {
			d.sites, d.noise = append(d.sites, int32(i)), append(d.noise, 1/precision)
		}
	}
	values := dense.Over(r.Values.Cols, len(d.sites), storage)
	for c := range values.Rows {
		row := values.Row(c)
		for i, site := range d.sites {
			row[i] = r.sums.At(int(r.space.kept[site]), c) * d.noise[i]
		}
	}
	clear(r.precision)
	r.sums.Zero()
	return values
}

// repeats reports whether step t has the lag and the design of the step before.
func (r *series) repeats(t int) bool {
	if t < 2 || r.Steps[t].Time-r.Steps[t-1].Time != r.Steps[t-1].Time-r.Steps[t-2].Time {
		return false
	}
	from, middle, to := r.start[t-1], r.start[t], r.start[t+1]
	return slices.Equal(r.Steps[t].Gains, r.Steps[t-1].Gains) && slices.Equal(r.Noise[from:middle], r.Noise[middle:to]) &&
		slices.EqualFunc(r.Readings[from:middle], r.Readings[middle:to], func(a, b problem.Pair) bool { return a.Place == b.Place })
}

// runs calls visit for each stretch of neighbouring sites that were read, once for each process: entries at to
// at+length of a reading's vector belong to those from state on of the state.
func (d *design) runs(visit func(gain float64, at, state, length int)) {
	for at := 0; at < len(d.sites); {
		end := at + 1
		for end < len(d.sites) && d.sites[end] == d.sites[end-1]+1 {
			end++
		}
		for j, gain := range d.gains {
			visit(gain, at, j*d.m+int(d.sites[at]), end-at)
		}
		at = end
	}
}

// addScaled adds alpha x to y, which have the same shape.
func addScaled(alpha float64, x, y dense.Matrix) {
	if x.Cols < 8 {
		for i := range x.Rows {
			to := y.Data[i*y.Stride:][:x.Cols]
			for j, v := range x.Data[i*x.Stride:][:x.Cols] {
				to[j] += alpha * v
			}
		}
		return
	}
	if x.Stride == x.Cols && y.Stride == x.Cols {
		dense.Axpy(alpha, x.Data[:x.Rows*x.Cols], y.Data[:x.Rows*x.Cols])
		return
	}
	for i := range x.Rows {
		dense.Axpy(alpha, x.Data[i*x.Stride:][:x.Cols], y.Data[i*y.Stride:][:x.Cols])
	}
}

// gatherRows adds alpha H src to dst.
func (d *design) gatherRows(alpha float64, src, dst dense.Matrix) {
	d.runs(func(gain float64, at, state, length int) {
		addScaled(alpha*gain, src.View(state, 0, length, src.Cols), dst.View(at, 0, length, src.Cols))
	})
}

// gatherCols adds alpha src H' to dst.
func (d *design) gatherCols(alpha float64, src, dst dense.Matrix) {
	d.runs(func(gain float64, at, state, length int) {
		addScaled(alpha*gain, src.View(0, state, src.Rows, length), dst.View(0, at, src.Rows, length))
	})
}

// scatterRows adds alpha H' src to dst.
func (d *design) scatterRows(alpha float64, src, dst dense.Matrix) {
	d.runs(func(gain float64, at, state, length int) {
		addScaled(alpha*gain, src.View(at, 0, length, src.Cols), dst.View(state, 0, length, src.Cols))
	})
}

// scatterCols adds alpha src H to dst.
func (d *design) scatterCols(alpha float64, src, dst dense.Matrix) {
	d.runs(func(gain float64, at, state, length int) {
		addScaled(alpha*gain, src.View(0, at, src.Rows, length), dst.View(0, state, src.Rows, length))
	})
}
