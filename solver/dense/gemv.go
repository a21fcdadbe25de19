package dense

// Gemv computes y = alpha op(a) x + beta y. With beta 0, y is not read.
func Gemv(t Op, alpha float64, a Matrix, x []float64, beta float64, y []float64) {
	m, k := t.shape(&a)
	need(m == len(y) && k == len(x))
	a.check()
	rescale(beta, y)
	switch {
	case m == 0 || k == 0 || alpha == 0:
	case t == N:
		dotRowsKernel(alpha, a.Data, a.Stride, x, y)
	default:
		addRows(alpha, a.Data, a.Stride, x, y)
	}
}

// addRows adds alpha x'a to y, as a strip of one row.
func addRows(alpha float64, a []float64, stride int, x, y []float64) {
	var s strip
	s.setA(x, 0, 1)
	s.setB(a, stride, active.panel())
	s.setC(y, 0, finishAdd, alpha)
	s.rows, s.cols, s.edge = 1, len(y), lastVector(len(y))
	depth := len(x)
	if len(y) > active.panel() {
		depth = streamDepth
	}
	for ; s.aAt < len(x); s.aAt += depth {
		s.bAt, s.depth = s.aAt*stride, min(depth, len(x)-s.aAt)
		stripKernel(&s)
	}
}

// trsvBlock is the side of the triangles that Trsv solves in scalar code.
const trsvBlock = 8

// Trsv overwrites x with op(l)^-1 x. l is lower triangular; its upper triangle
// is not read.
func Trsv(t Op, l Matrix, x []float64) {
	l.checkSquare()
	need(l.Rows == len(x))
	if t == N {
		forward(l.Data, l.Stride, x)
	} else {
		backward(l.Data, l.Stride, x)
	}
}

// forward and backward multiply by the pivots' reciprocals, which keeps the
// divisions out of the chain of dependent operations.
func forward(l []float64, stride int, x []float64) {
	for top := 0; top < len(x); top += trsvBlock {
		block := x[top:min(top+trsvBlock, len(x))]
		if top > 0 {
			dotRowsKernel(-1, l[top*stride:], stride, x[:top], block)
		}
		for i, v := range block {
			row := l[(top+i)*stride+top:][:i+1]
			for j, u := range block[:i] {
				v -= row[j] * u
			}
			block[i] = v * (1 / row[i])
		}
	}
}

func backward(l []float64, stride int, x []float64) {
	for top := (len(x) - 1) &^ (trsvBlock - 1); top >= 0; top -= trsvBlock {
		block := x[top:min(top+trsvBlock, len(x))]
		for i := len(block) - 1; i >= 0; i-- {
			row := l[(top+i)*stride+top:][:i+1]
			block[i] *= 1 / row[i]
			axpyGo(-block[i], row[:i], block)
		}
		if top > 0 {
			addRows(-1, l[top*stride:], stride, block, x[:top])
		}
	}
}
