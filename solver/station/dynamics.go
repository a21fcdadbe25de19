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

// mixing gives each part as a sum of terms.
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
			for i := range m {
				dense.Axpy(weight, own.covariance.Row(i), p.Row(a*m + i)[b*m:][:m])
			}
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
		for b := range d.owner {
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

// apply sets each row of dst to the mixing of that row of src.
func (x mixing) apply(dst, src dense.Matrix, m int) {
	for i := range dst.Rows {
		to, from := dst.Row(i), src.Row(i)
		for a, terms := range x {
			out := to[a*m:][:m]
			clear(out)
			for _, t := range terms {
				dense.Axpy(t.weight, from[t.part*m:][:m], out)
			}
		}
	}
}

// sandwich sets dst to X src X'.
func (x mixing) sandwich(dst, src dense.Matrix, m int) {
	for a, left := range x {
		for i := range m {
			to := dst.Row(a*m + i)
			clear(to)
			for _, l := range left {
				from := src.Row(l.part*m + i)
				for b, right := range x {
					for _, r := range right {
						dense.Axpy(l.weight*r.weight, from[r.part*m:][:m], to[b*m:][:m])
					}
				}
			}
		}
	}
}

// predict sets dst to the covariance one lag after src.
func (d *dynamics) predict(dst, src dense.Matrix) {
	m := d.sites
	d.forward.sandwich(dst, src, m)
	for a, terms := range d.forward {
		c := d.processes[d.owner[a]].covariance
		for _, t := range terms {
			weight := d.fresh.At(a, t.part)
			for i := range m {
				dense.Axpy(weight, c.Row(i), dst.Row(a*m + i)[t.part*m:][:m])
			}
		}
	}
}
