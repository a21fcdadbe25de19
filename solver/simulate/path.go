package simulate

import (
	"math"

	"github.com/tilekrige/tilekrige/solver/temporal"
)

// sinceNever is the lag before a path's first time.
const sinceNever = -1

// move is a kernel's step over one lag: the state becomes transition state + root noise.
type move struct {
	dim              int
	lag              float64
	transition, root []float64
}

func newMove(kernel temporal.Kernel, lag float64) move {
	dim, steady := kernel.Dim(), kernel.Stationary()
	m := move{dim, lag, make([]float64, dim*dim), make([]float64, dim*dim)}
	if lag != sinceNever {
		m.transition = kernel.Transition(lag)
	}
	// A Cholesky factor that lets pivots be zero, as they are for a static process.
	for i := range dim {
		for j := range i + 1 {
			v := temporal.Fresh(steady, m.transition, dim, i, j)
			for k := range j {
				v -= m.root[i*dim+k] * m.root[j*dim+k]
			}
			if i == j {
				m.root[i*dim+i] = math.Sqrt(max(0, v))
			} else if pivot := m.root[j*dim+j]; pivot > 0 {
				m.root[i*dim+j] = v / pivot
			}
		}
	}
	return m
}

// paths is the state of one kernel at many points: first the process at all of them, then each further entry.
type paths []float32

// advance moves the paths. Each call of noise gives a new field of unit variance on the points.
func (p paths) advance(m move, noise func() []float32) {
	points := len(p) / m.dim
	old := make([]float64, m.dim)
	for at := range points {
		for i := range old {
			old[i] = float64(p[i*points+at])
		}
		for i := range old {
			sum := 0.0
			for j, v := range old {
				sum += m.transition[i*m.dim+j] * v
			}
			p[i*points+at] = float32(sum)
		}
	}
	for j := range m.dim {
		if m.root[j*m.dim+j] == 0 {
			continue
		}
		field := noise()
		for i := j; i < m.dim; i++ {
			weight, state := float32(m.root[i*m.dim+j]), p[i*points:][:points]
			for at := range state {
				state[at] += weight * field[at]
			}
		}
	}
}
