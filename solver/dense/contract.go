package dense

// This file states what the kernels do. They check no bounds: the exported
// routines check their operands first. Offsets and strides count elements.

// pattern selects elements of a square block of lanes rows: bit j of byte i
// stands for element (i, j). Elements left out are neither read nor written,
// and need not exist. Once a row is empty, so are those below it.
type pattern uint64

const (
	whole pattern = 1<<64 - 1
	lower pattern = 0xff7f3f1f0f070301
	upper pattern = 0x80c0e0f0f8fcfeff
)

func (p pattern) has(i, j int) bool { return p>>(8*i+j)&1 != 0 }

// firstRows selects the first n rows of a block, 0 < n <= lanes.
func firstRows(n int) pattern {
	if n == active.lanes {
		return whole
	}
	return 1<<(8*uint(n)) - 1
}

// lastVector selects, in every row, the lanes that the last vector of a row of
// n elements fills.
func lastVector(n int) pattern {
	n &= active.lanes - 1
	if n == 0 {
		return whole
	}
	return (1<<uint(n) - 1) * 0x0101010101010101
}

// finish is what a strip does with the product A B.
type finish int

const (
	finishSet   finish = iota // C = alpha A B; C is not read
	finishAdd                 // C += alpha A B
	finishSolve               // C = D^-1 (C - A B)
)

// strip is one call of the micro-kernel: A is rows by depth, B is depth by cols
// and C is rows by cols, with 0 < rows <= lanes, cols > 0 and depth >= 0.
//
//	A(i, p) = a[aAt + i*aRow + p*aCol]
//	B(p, j) = b[bAt + p*bRow + j/panel*bPanel + j%panel]
//	C(i, j) = c[cAt + i*cRow + j]
//
// Strides may be negative. A matrix in place has bPanel = panel. For
// finishSolve, D is the lower triangle that continues A: D(i, j) = A(i, depth+j).
type strip struct {
	a, b, c           []float64
	aAt, aRow, aCol   int
	bAt, bRow, bPanel int
	cAt, cRow         int
	rows, cols, depth int
	alpha             float64
	finish            finish
	// edge selects the elements of the last vector of C's rows: lastVector(cols),
	// or lower where that vector is a block on the diagonal.
	edge pattern
}

// The setters fill a strip in place. A composite literal is built aside and
// copied, which takes as long as a small product.

func (s *strip) setA(a []float64, row, col int) { s.a, s.aRow, s.aCol = a, row, col }

func (s *strip) setB(b []float64, row, panel int) { s.b, s.bRow, s.bPanel = b, row, panel }

func (s *strip) setC(c []float64, row int, f finish, alpha float64) {
	s.c, s.cRow, s.finish, s.alpha = c, row, f, alpha
}

// blockRun is one call of the transposing kernel. It transposes count square
// blocks that lie side by side in src into blocks that lie one below another in
// dst. Each block is loaded through one pattern, with zeros for the elements
// left out, and stored through the other. A single block may be transposed onto
// itself.
type blockRun struct {
	dst, src       []float64
	dstRow, srcRow int
	count          int
	load, store    pattern
}
