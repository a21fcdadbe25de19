package dense

// Op says whether a matrix is used as it is or transposed.
type Op bool

// The two operations.
const (
	N Op = false // as it is
	T Op = true  // transposed
)

// shape returns the dimensions of op(a).
func (t Op) shape(a *Matrix) (rows, cols int) {
	if t == T {
		return a.Cols, a.Rows
	}
	return a.Rows, a.Cols
}

// strides returns the distances between the rows and between the columns of op(a).
func (t Op) strides(a *Matrix) (row, col int) {
	if t == T {
		return 1, a.Stride
	}
	return a.Stride, 1
}

// Gemm computes c = alpha op(a) op(b) + beta c. With beta 0, c is not read.
// Any dimension may be zero.
func Gemm(ta, tb Op, alpha float64, a, b Matrix, beta float64, c Matrix) {
	p := product{ta: ta, tb: tb, alpha: alpha, a: &a, b: &b, c: &c}
	p.run(beta)
}

// GemmLower is [Gemm] for a square c of which only the lower triangle is read
// and written.
func GemmLower(ta, tb Op, alpha float64, a, b Matrix, beta float64, c Matrix) {
	need(c.Rows == c.Cols)
	p := product{ta: ta, tb: tb, alpha: alpha, a: &a, b: &b, c: &c, lowerOnly: true}
	p.run(beta)
}

// Syrk computes the lower triangle of c = alpha op(a) op(a)' + beta c: a a' for
// N and a' a for T. The upper triangle is neither read nor written.
func Syrk(t Op, alpha float64, a Matrix, beta float64, c Matrix) {
	GemmLower(t, !t, alpha, a, a, beta, c)
}

const (
	// maxDepth is the most columns of A that one strip takes.
	maxDepth = 320
	// streamDepth replaces maxDepth when a wide B is read just once or twice, in
	// place: the prefetcher can follow this many rows.
	streamDepth = 16
	// nearby is the span of elements that the first-level cache holds whatever
	// the stride. An operand within it gains nothing from packing.
	nearby = 6 << 10
	// packedPanels is how many panels of a transposed A are packed at a time.
	packedPanels = 2
)

// product is c += alpha op(a) op(b).
type product struct {
	ta, tb    Op
	lowerOnly bool
	alpha     float64
	a, b, c   *Matrix
}

func (p *product) run(beta float64) {
	m, k := p.ta.shape(p.a)
	kb, n := p.tb.shape(p.b)
	need(m == p.c.Rows && n == p.c.Cols && k == kb)
	p.a.check()
	p.b.check()
	p.c.check()
	switch {
	case m == 0 || n == 0:
	case k == 0 || p.alpha == 0:
		p.scale(beta)
	case n == 1 && p.c.Stride == 1 && (p.tb == T || p.b.Stride == 1):
		Gemv(p.ta, p.alpha, *p.a, p.b.Data[:k], beta, p.c.Data[:m])
	case m == 1 && p.tb == T && (p.ta == N || p.a.Stride == 1):
		Gemv(N, p.alpha, *p.b, p.a.Data[:k], beta, p.c.Data[:n])
	case beta == 0:
		p.multiply(finishSet, m, n, k)
	default:
		p.scale(beta)
		p.multiply(finishAdd, m, n, k)
	}
}

func (p *product) scale(beta float64) {
	if beta == 1 {
		return
	}
	for i := range p.c.Rows {
		row := p.c.Row(i)
		if p.lowerOnly {
			row = row[:i+1]
		}
		rescale(beta, row)
	}
}

// multiply cuts op(b) into blocks that stay in the cache, and passes all the
// strips of op(a) over each.
func (p *product) multiply(first finish, m, n, k int) {
	lanes, panel := active.lanes, active.panel()
	var s strip
	aRow, aCol := p.ta.strides(p.a)
	s.setA(p.a.Data, aRow, aCol)
	s.setB(p.b.Data, p.b.Stride, panel)
	s.setC(p.c.Data, p.c.Stride, first, p.alpha)
	fewRows := m <= 2*lanes
	packB := p.tb == T || !fewRows && k*p.b.Stride > nearby && p.b.Stride > 2*panel
	packA := p.ta == T && k*p.a.Stride > nearby && n > 2*panel && m > 1
	if !packA && !packB && k <= maxDepth && k*n <= active.packed {
		s.depth = k
		p.strips(&s, 0, m, 0, n)
		return
	}

	depth := evenly(k, maxDepth)
	if fewRows && !packB && k*n > active.packed {
		depth = min(k, streamDepth)
	}
	step := spread(depth * panel)
	panels := evenly(ceilDiv(n, panel), active.packed/step)
	work := borrow((packedPanels + panels) * step)
	defer work.release()
	if packB {
		s.setB(work.data[packedPanels*step:], panel, step)
	}
	for j := 0; j < n; j += panels * panel {
		cols, top := min(panels*panel, n-j), 0
		if p.lowerOnly {
			top = j
		}
		s.finish = first
		for q := 0; q < k; q += depth {
			s.depth = min(depth, k-q)
			if packB {
				pack(s.b, step, p.tb, p.b, q, j, s.depth, cols)
			} else {
				s.bAt = q*s.bRow + j
			}
			if packA {
				p.packedStrips(&s, work.data, step, q, top, j, cols)
			} else {
				s.aAt = top*s.aRow + q*s.aCol
				p.strips(&s, top, m, j, cols)
			}
			s.finish = finishAdd
		}
	}
}

// strips computes rows top to bottom-1 and cols columns from j of c. s.aAt is
// the start of the first strip.
func (p *product) strips(s *strip, top, bottom, j, cols int) {
	lanes, edge := active.lanes, lastVector(cols)
	for i := top; i < bottom; i += lanes {
		s.rows, s.cols, s.edge, s.cAt = min(lanes, bottom-i), cols, edge, i*s.cRow+j
		if p.lowerOnly && i < j+cols {
			s.cols, s.edge = i+s.rows-j, lower
		}
		stripKernel(s)
		s.aAt += lanes * s.aRow
	}
}

// packedStrips is strips for a transposed a, whose rows from q on it packs into
// work first: in place, each step of a strip would touch another page.
func (p *product) packedStrips(s *strip, work []float64, step, q, top, j, cols int) {
	m, panel := p.c.Rows, active.panel()
	s.setA(work, 1, panel)
	for i := top; i < m; i += packedPanels * panel {
		rows := min(packedPanels*panel, m-i)
		pack(work, step, N, p.a, q, i, s.depth, rows)
		for n := 0; n*panel < rows; n++ {
			s.aAt = n * step
			p.strips(s, i+n*panel, min(i+(n+1)*panel, m), j, cols)
		}
	}
}

// pack copies the rows by cols block of op(b) at (i, j) into panels that lie step apart.
func pack(dst []float64, step int, t Op, b *Matrix, i, j, rows, cols int) {
	if t == N {
		packKernel(dst, step, b.Data[i*b.Stride+j:], b.Stride, rows, cols)
		return
	}
	panel := active.panel()
	for c, at := 0, 0; c < cols; c, at = c+panel, at+step {
		transpose(dst[at:], panel, b.Data[(j+c)*b.Stride+i:], b.Stride, min(panel, cols-c), rows)
	}
}
