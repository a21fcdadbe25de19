package station

import (
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/temporal"
)

// dynamics moves the state through time. The state is a list of parts, each with an entry for every site: first the
// processes themselves, then the other entries of their kernels' states. Over a lag every site's parts mix alike.
type dynamics struct {
	*space
	owner, entry []int // the process of each part, and its place in that kernel's state
	lag          float64
	// forward is the transition A over lag, part by part, and backward is A'.
	forward, backward mixing
	// fresh is the covariance of what is new over lag, part by part, in units of the owner's C.
	fresh dense.Matrix
}

// mixing gives each part as a sum of terms, of which the first is the part itself.
type mixing [][]term

// term is a multiple of a part.
type term struct {
	part   int
	weight float64
}

func newDynamics(s *space) *dynamics {
	d := &dynamics{space: s, lag: -1}
	for j := range s.processes {
		d.owner, d.entry = append(d.owner, j), append(d.entry, 0)
	}
	for j, p := range s.processes {
		for e := 1; e < p.kernel.Dim(); e++ {
			d.owner, d.entry = append(d.owner, j), append(d.entry, e)
		}
	}
	parts := len(d.owner)
	d.forward, d.backward, d.fresh = make(mixing, parts), make(mixing, parts), dense.New(parts, parts)
	return d
}

// size returns the length of the state.
func (d *dynamics) size() int { return len(d.owner) * d.sites }

// stationary sets p to the covariance of the state before any reading.
func (d *dynamics) stationary(p dense.Matrix) {
	p.Zero()
	m := d.sites
	for a, j := range d.owner {
		own := d.processes[j]
		for b := range d.owner {
			if d.owner[b] != j {
				continue
			}
			weight := own.kernel.Stationary()[d.entry[a]*own.kernel.Dim()+d.entry[b]]
			addScaled(weight, own.covariance, p.View(a*m, b*m, m, m))
		}
	}
}

// setLag prepares to move by lag seconds.
func (d *dynamics) setLag(lag float64) {
	if lag == d.lag {
		return
	}
	d.lag = lag
	for a, j := range d.owner {
		kernel := d.processes[j].kernel
		dim, move, steady := kernel.Dim(), kernel.Transition(lag), kernel.Stationary()
		d.forward[a], d.backward[a] = d.forward[a][:0], d.backward[a][:0]
		for after := range d.owner {
			b := (a + after) % len(d.owner)
			if d.owner[b] != j {
				continue
			}
			u, v := d.entry[a], d.entry[b]
			d.forward[a] = append(d.forward[a], term{b, significant(move[u*dim+v])})
			d.backward[a] = append(d.backward[a], term{b, significant(move[v*dim+u])})
			d.fresh.Set(a, b, temporal.Fresh(steady, move, dim, u, v))
		}
	}
}

// significant drops a weight too small to matter, whose products would be subnormal and slow.
func significant(weight float64) float64 {
	if weight*weight < 1e-40 {
		return 0
	}
	return weight
}

// apply replaces each row of a with its mixing. Parts have length m, and spare is as long as a row.
func (x mixing) apply(a dense.Matrix, m int, spare []float64) {
	for i := range a.Rows {
		x.mix(1, a.Row(i), m, spare)
	}
}

// mix replaces v with alpha times its mixing.
func (x mixing) mix(alpha float64, v []float64, m int, spare []float64) {
	for a, terms := range x {
		if len(terms) > 1 {
			copy(spare[a*m:][:m], v[a*m:])
		}
	}
	for a, terms := range x {
		out := v[a*m:][:m]
		dense.Scale(alpha*terms[0].weight, out)
		for _, t := range terms[1:] {
			dense.Axpy(alpha*t.weight, spare[t.part*m:][:m], out)
		}
	}
}

// sandwich replaces p with X p X'.
func (x mixing) sandwich(p dense.Matrix, m int, mem *arena) {
	defer mem.release(mem.top)
	old, spare := mem.matrix(len(x), p.Cols), mem.vector(p.Cols)
	for i := range m {
		for a, terms := range x {
			if len(terms) > 1 {
				x.mix(1, p.Row(a*m+i), m, spare)
				copy(old.Row(a), p.Row(a*m+i))
			}
		}
		for a, terms := range x {
			row := p.Row(a*m + i)
			if len(terms) == 1 {
				x.mix(terms[0].weight, row, m, spare)
				continue
			}
			dense.Scale(terms[0].weight, row)
			for _, t := range terms[1:] {
				dense.Axpy(t.weight, old.Row(t.part), row)
			}
		}
	}
}

// predict moves the covariance p on by the lag.
func (d *dynamics) predict(p dense.Matrix, mem *arena) {
	m := d.sites
	d.forward.sandwich(p, m, mem)
	for a, terms := range d.forward {
		for _, t := range terms {
			if weight := d.fresh.At(a, t.part); weight != 0 {
				addScaled(weight, d.processes[d.owner[a]].covariance, p.View(a*m, t.part*m, m, m))
			}
		}
	}
}

// addFresh adds to each row of x that row of g times the covariance of what is new over the lag.
func (d *dynamics) addFresh(x, g dense.Matrix) {
	m := d.sites
	for a, terms := range d.forward {
		for _, t := range terms {
			dense.Gemm(dense.N, dense.N, d.fresh.At(a, t.part), g.View(0, t.part*m, g.Rows, m), d.processes[d.owner[a]].covariance, 1, x.View(0, a*m, x.Rows, m))
		}
	}
}
