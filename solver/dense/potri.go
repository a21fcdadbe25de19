package dense

// Trtri overwrites the lower triangular l with its inverse. The upper triangle
// is neither read nor written.
func Trtri(l Matrix) {
	l.checkSquare()
	n, panel := l.Rows, active.panel()
	work, step := invert(&l)
	defer work.release()
	for i := range n {
		row := l.Row(i)[:i+1]
		for j, at := 0, i*panel; j <= i; j, at = j+panel, at+step {
			copy(row[j:], work.data[at:][:panel])
		}
	}
}

// Potri overwrites the Cholesky factor l with the lower triangle of (l l')^-1.
// The upper triangle is neither read nor written.
func Potri(l Matrix) {
	l.checkSquare()
	n, lanes, panel := l.Rows, active.lanes, active.panel()
	work, step := invert(&l)
	defer work.release()

	// The result is x'x with x = l^-1, and strip i of x' is zero before column i.
	var s strip
	s.setA(work.data, 1, panel)
	s.setB(work.data, panel, step)
	s.setC(l.Data, l.Stride, finishSet, 1)
	width := max(1, active.packed/step) * panel
	for j := 0; j < n; j += width {
		for i := j; i < n; i += lanes {
			s.rows, s.depth = min(lanes, n-i), n-i
			s.aAt, s.bAt, s.cAt = i/panel*step+i*panel+i%panel, j/panel*step+i*panel, i*l.Stride+j
			s.cols, s.edge = width, whole
			if i < j+width {
				s.cols, s.edge = i+s.rows-j, lower
			}
			stripKernel(&s)
		}
	}
}

// invert returns l^-1 in panels that lie step apart. The rows of a panel above
// its first column, all zero in l^-1, are left undefined.
func invert(l *Matrix) (work *scratch, step int) {
	n, panel := l.Rows, active.panel()
	step = spread(n * panel)
	work = borrow(ceilDiv(n, panel) * step)
	for j := 0; j < n; j += panel {
		rows := n - j
		x := work.data[j/panel*step+j*panel:][:rows*panel]
		clear(x)
		cols := min(panel, rows)
		for i := range cols {
			x[i*panel+i] = 1
		}
		substitute(N, l.Data[j*(l.Stride+1):], l.Stride, rows, x, panel, cols)
	}
	return work, step
}
