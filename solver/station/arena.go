package station

import (
	"sync"

	"github.com/tilekrige/tilekrige/solver/dense"
)

// arena is a stack of matrices whose memory passes from one tile to the next, since touching fresh pages costs as much
// as the arithmetic on them.
type arena struct {
	chunks [][]float64
	top    mark
	// peak is the greatest total that the stack has held.
	peak int
}

// mark is a height of an arena's stack.
type mark struct{ chunk, used, total int }

// leastChunk is the length of an arena's smallest chunk.
const leastChunk = 1 << 17

var arenas = sync.Pool{New: func() any { return new(arena) }}

// borrowArena returns an empty arena. One that grew in pieces starts again as a single piece, since pieces cut for one
// tile fit the next badly and would pile up.
func borrowArena() *arena {
	a := arenas.Get().(*arena)
	if len(a.chunks) > 1 {
		a.chunks = [][]float64{make([]float64, a.peak+a.peak/8)}
	}
	a.top = mark{}
	return a
}

// vector returns n numbers with undefined values.
func (a *arena) vector(n int) []float64 {
	size := (n + 7) &^ 7
	if a.top.used > 0 && a.top.used+size > len(a.chunks[a.top.chunk]) {
		a.top = mark{chunk: a.top.chunk + 1, total: a.top.total}
	}
	if a.top.chunk == len(a.chunks) {
		a.chunks = append(a.chunks, nil)
	}
	if len(a.chunks[a.top.chunk]) < size {
		a.chunks[a.top.chunk] = make([]float64, max(size+size/8, leastChunk))
	}
	v := a.chunks[a.top.chunk][a.top.used:][:n:n]
	a.top.used, a.top.total = a.top.used+size, a.top.total+size
	a.peak = max(a.peak, a.top.total)
	return v
}

// matrix returns a matrix with undefined elements.
func (a *arena) matrix(rows, cols int) dense.Matrix {
	return dense.Over(rows, cols, a.vector(rows*cols))
}

// zeros returns a matrix of zeros.
func (a *arena) zeros(rows, cols int) dense.Matrix {
	m := a.matrix(rows, cols)
	m.Zero()
	return m
}

// clone returns a copy of m.
func (a *arena) clone(m dense.Matrix) dense.Matrix {
	c := a.matrix(m.Rows, m.Cols)
	c.CopyFrom(m)
	return c
}

// release frees everything taken since the top was at m.
func (a *arena) release(m mark) { a.top = m }
