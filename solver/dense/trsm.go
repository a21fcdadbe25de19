package dense

// Side says on which side of the unknown a triangular matrix stands.
type Side bool

// The two sides.
const (
	Left  Side = false
	Right Side = true
)

// maxSolve is the largest triangle that is solved without halving it.
const maxSolve = 256

// Trsm overwrites b with op(l)^-1 b for Left, or with b op(l)^-1 for Right.
// l is lower triangular; its upper triangle is not read.
func Trsm(side Side, t Op, l, b Matrix) {
	l.checkSquare()
	b.check()
	n, sides := Op(side).shape(&b)
	need(n == l.Rows)
	switch {
	case n == 0 || sides == 0:
	case sides == 1 && side == Right:
		Trsv(!t, l, b.Data[:n])
	case sides == 1 && b.Stride == 1:
		Trsv(t, l, b.Data[:n])
	case n > maxSolve:
		solveHalves(side, t, l, b)
	case side == Right:
		solveRight(t, &l, &b)
	default:
		solveLeft(t, &l, &b)
	}
}

// halve splits a triangle at a multiple of the panel width, into [l11 0; l21 l22].
func halve(l Matrix) (l11, l21, l22 Matrix) {
	n := l.Rows
	h := roundUp(n/2, active.panel())
	return l.View(0, 0, h, h), l.View(h, 0, n-h, h), l.View(h, h, n-h, n-h)
}

// solveHalves solves for one half of b, takes its share from the other half and
// solves for that.
func solveHalves(side Side, t Op, l, b Matrix) {
	l1, l21, l2 := halve(l)
	var b1, b2 Matrix
	if h := l1.Rows; side == Left {
		b1, b2 = b.View(0, 0, h, b.Cols), b.View(h, 0, l2.Rows, b.Cols)
	} else {
		b1, b2 = b.View(0, 0, b.Rows, h), b.View(0, h, b.Rows, l2.Rows)
	}
	if backward := (side == Left) == (t == T); backward {
		l1, b1, l2, b2 = l2, b2, l1, b1
	}
	Trsm(side, t, l1, b1)
	if side == Left {
		Gemm(t, N, -1, l21, b1, 1, b2)
	} else {
		Gemm(N, t, -1, b1, l21, 1, b2)
	}
	Trsm(side, t, l2, b2)
}

// solveLeft substitutes in place while b is compact, else in a copy of one panel at a time.
func solveLeft(t Op, l, b *Matrix) {
	n, panel := l.Rows, active.panel()
	if n*b.Stride <= 4*nearby || n <= 2*active.lanes {
		substitute(t, l.Data, l.Stride, n, b.Data, b.Stride, b.Cols)
		return
	}
	work := borrow(n * panel)
	defer work.release()
	for j := 0; j < b.Cols; j += panel {
		cols := min(panel, b.Cols-j)
		pack(work.data, 0, N, b, 0, j, n, cols)
		substitute(t, l.Data, l.Stride, n, work.data, panel, cols)
		b.View(0, j, n, cols).CopyFrom(Over(n, panel, work.data).View(0, 0, n, cols))
	}
}

// solveRight uses x op(l) = b  <=>  op(l)' x' = b', a panel of rows at a time.
func solveRight(t Op, l, b *Matrix) {
	n, panel := l.Rows, active.panel()
	work := borrow(n * panel)
	defer work.release()
	for i := 0; i < b.Rows; i += panel {
		rows, data := min(panel, b.Rows-i), b.Data[i*b.Stride:]
		transpose(work.data, panel, data, b.Stride, rows, n)
		substitute(!t, l.Data, l.Stride, n, work.data, panel, rows)
		transpose(data, b.Stride, work.data, panel, n, rows)
	}
}

// substitute overwrites the cols columns of x with op(l)^-1 x. Read from its last
// row and column backwards l' is lower triangular too, so T only negates strides.
func substitute(t Op, l []float64, lRow, n int, x []float64, stride, cols int) {
	lanes := active.lanes
	var s strip
	s.setA(l, lRow, 1)
	s.setB(x, stride, active.panel())
	s.cols, s.edge = cols, lastVector(cols)
	if t == T {
		s.aAt, s.aRow, s.aCol = (n-1)*(lRow+1), -1, -lRow
		s.bAt, s.bRow = (n-1)*stride, -stride
	}
	s.setC(x, s.bRow, finishSolve, 1)
	s.cAt = s.bAt
	for ; s.depth < n; s.depth += lanes {
		s.rows = min(lanes, n-s.depth)
		stripKernel(&s)
		s.aAt += lanes * s.aRow
		s.cAt += lanes * s.cRow
	}
}
