package sparse

import (
	"sync"

	"github.com/tilekrige/tilekrige/solver/dense"
)

// Rounded is a factor kept in single precision, in half the memory. It is the exact factor of a positive definite
// matrix near the original, so it serves as a preconditioner. Goroutines may share it.
type Rounded struct {
	an     *Analysis
	values []float32
}

// Round returns a copy of f in single precision.
func (f *Factor) Round() *Rounded {
	r := &Rounded{f.an, make([]float32, len(f.values))}
	dense.To32(r.values, f.values)
	return r
}

// windowLength is how many values a solve widens at a time: few enough to stay in the first-level cache.
const windowLength = 256

var windowStorage = sync.Pool{New: func() any { return new([]float64) }}

// Solve is like Factor.Solve. Its arithmetic is in double precision.
func (r *Rounded) Solve(b dense.Matrix) {
	storage, _ := windowStorage.Get().(*[]float64)
	w := window{values: (*storage)[:0], rounded: r.values}
	r.an.solve(&w, b)
	*storage = w.values
	windowStorage.Put(storage)
}

// window is the part of a factor's values that is at hand in double precision: all of them, or a moving part of
// rounded ones.
type window struct {
	from    int
	values  []float64
	rounded []float32
}

// move makes the window hold the values from start to end, and those that come next in the given direction.
func (w *window) move(start, end int, op dense.Op) {
	if op == dense.N {
		end = min(len(w.rounded), max(end, start+windowLength))
	} else {
		start = max(0, min(start, end-windowLength))
	}
	if cap(w.values) < end-start {
		w.values = make([]float64, 2*(end-start))
	}
	w.from, w.values = start, w.values[:end-start]
	dense.From32(w.values, w.rounded[start:end])
}
