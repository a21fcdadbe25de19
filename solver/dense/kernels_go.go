package dense

import "math"

// The kernels in plain Go: the fallback, and the definition of the assembly.

const (
	goLanes = 4
	goPanel = panelVectors * goLanes
)

// tile holds A B for one panel of a strip.
type tile [goLanes][goPanel]float64

func stripGo(s *strip) {
	var t tile
	edgeAt := (s.cols - 1) &^ (goLanes - 1)
	for j, bAt := 0, s.bAt; j < s.cols; j, bAt = j+goPanel, bAt+s.bPanel {
		cols := min(goPanel, s.cols-j)
		accumulate(&t, s, bAt, cols)
		for i := range s.rows {
			n := cols
			if s.edge == lower {
				n = min(n, edgeAt+i+1-j)
			}
			s.finishRow(&t, i, s.c[s.cAt+i*s.cRow+j:][:n])
		}
	}
}

// finishRow merges row i of the tile into c. A solve leaves its result in the
// tile too, for the rows below.
func (s *strip) finishRow(t *tile, i int, c []float64) {
	row := t[i][:len(c)]
	switch s.finish {
	case finishSet:
		for j, v := range row {
			c[j] = s.alpha * v
		}
	case finishAdd:
		axpyGo(s.alpha, row, c)
	case finishSolve:
		d := s.aAt + i*s.aRow + s.depth*s.aCol
		for p := range i {
			axpyGo(s.a[d+p*s.aCol], t[p][:len(c)], row)
		}
		inverse := 1 / s.a[d+i*s.aCol]
		for j, v := range row {
			row[j] = (c[j] - v) * inverse
			c[j] = row[j]
		}
	}
}

// rowOffsets returns where rows 1, 2 and 3 of A start, relative to row 0. Rows
// past the last repeat it, so that a short strip needs no loop of its own.
func (s *strip) rowOffsets() (r1, r2, r3 int) {
	last := s.rows - 1
	return min(1, last) * s.aRow, min(2, last) * s.aRow, last * s.aRow
}

// accumulateGo fills columns from to to-1 of the tile for the panel at bAt, two
// at a time. An odd last column is computed twice.
func accumulateGo(t *tile, s *strip, bAt, from, to int) {
	a, b := s.a, s.b
	r1, r2, r3 := s.rowOffsets()
	for j := from; j < to; j += 2 {
		next := min(1, to-1-j)
		var c00, c01, c10, c11, c20, c21, c30, c31 float64
		ai, bi := s.aAt, bAt+j
		for range s.depth {
			b0, b1 := b[bi], b[bi+next]
			c00, c01 = c00+a[ai]*b0, c01+a[ai]*b1
			c10, c11 = c10+a[ai+r1]*b0, c11+a[ai+r1]*b1
			c20, c21 = c20+a[ai+r2]*b0, c21+a[ai+r2]*b1
			c30, c31 = c30+a[ai+r3]*b0, c31+a[ai+r3]*b1
			ai, bi = ai+s.aCol, bi+s.bRow
		}
		t[0][j], t[1][j], t[2][j], t[3][j] = c00, c10, c20, c30
		t[0][j+1], t[1][j+1], t[2][j+1], t[3][j+1] = c01, c11, c21, c31
	}
}

func transposeGo(r *blockRun) {
	for n := range r.count {
		var block [goLanes][goLanes]float64
		for i := range goLanes {
			for j := range goLanes {
				if r.load.has(i, j) {
					block[j][i] = r.src[i*r.srcRow+n*goLanes+j]
				}
			}
		}
		for i := range goLanes {
			for j := range goLanes {
				if r.store.has(i, j) {
					r.dst[(n*goLanes+i)*r.dstRow+j] = block[i][j]
				}
			}
		}
	}
}

// packGo copies a matrix with at least one row and column into panels that lie
// panelStep apart. What the last panel holds beyond cols is undefined.
func packGo(dst []float64, panelStep int, src []float64, stride, rows, cols int) {
	for i := range rows {
		row := src[i*stride:][:cols]
		for j, at := 0, i*goPanel; j < cols; j, at = j+goPanel, at+panelStep {
			copy(dst[at:][:goPanel], row[j:])
		}
	}
}

// factorGo overwrites the first n > 0 rows of the upper triangle of a whole block
// a with those of u, a = u'u, and leaves the rest of the block undefined. A pivot
// that is not a positive finite number leaves NaN on the diagonal.
func factorGo(u []float64, stride, n int) {
	for i := range n {
		row := u[i*stride:][i:goLanes]
		root := math.Sqrt(row[0])
		for j := range row {
			row[j] /= root
		}
		for j := 1; j < len(row); j++ {
			axpyGo(-row[j], row[j:], u[(i+j)*stride:][i+j:goLanes])
		}
	}
}

// dotRowsGo adds alpha a x to y, for a of len(y) rows and len(x) columns.
func dotRowsGo(alpha float64, a []float64, stride int, x, y []float64) {
	for i := range y {
		y[i] += alpha * dotGo(x, a[i*stride:][:len(x)])
	}
}

func dotGo(x, y []float64) float64 {
	var s0, s1, s2, s3 float64
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		s0, s1, s2, s3 = s0+x[0]*y[0], s1+x[1]*y[1], s2+x[2]*y[2], s3+x[3]*y[3]
	}
	for i, v := range x {
		s0 += v * y[i]
	}
	return (s0 + s1) + (s2 + s3)
}

func axpyGo(alpha float64, x, y []float64) {
	y = y[:len(x)]
	for i, v := range x {
		y[i] += alpha * v
	}
}

func scaleGo(alpha float64, x []float64) {
	for i := range x {
		x[i] *= alpha
	}
}

func expGo(dst, x []float64) {
	for i, v := range x {
		dst[i] = math.Exp(v)
	}
}

func to32Go(dst []float32, x []float64) {
	for i, v := range x {
		dst[i] = float32(v)
	}
}

func from32Go(dst []float64, x []float32) {
	for i, v := range x {
		dst[i] = float64(v)
	}
}

func sqrtTo32Go(dst []float32, x []float64) {
	for i, v := range x {
		dst[i] = float32(math.Sqrt(max(v, 0)))
	}
}
