package dense

import "math/bits"

// TransposeFrom overwrites m with src'. The two must not overlap.
func (m Matrix) TransposeFrom(src Matrix) {
	need(m.Rows == src.Cols && m.Cols == src.Rows)
	m.check()
	src.check()
	// Bands of this many columns keep the rows being written in the cache.
	const band = 256
	for j := 0; j < src.Cols && src.Rows > 0; j += band {
		transpose(m.Data[j*m.Stride:], m.Stride, src.Data[j:], src.Stride, src.Rows, min(band, src.Cols-j))
	}
}

// Symmetrize copies the lower triangle of the square matrix m to the upper.
func (m Matrix) Symmetrize() {
	m.checkSquare()
	transposeLower(m.Data, m.Stride, m.Data, m.Stride, m.Rows, false)
}

// transpose writes the transpose of the rows by cols matrix src to dst.
func transpose(dst []float64, dstRow int, src []float64, srcRow, rows, cols int) {
	lanes := active.lanes
	count, rest := cols>>bits.TrailingZeros(uint(lanes)), cols&(lanes-1)
	r := blockRun{dstRow: dstRow, srcRow: srcRow}
	for i := 0; i < rows; i += lanes {
		h := min(lanes, rows-i)
		r.load, r.store = firstRows(h), lastVector(h)
		if count > 0 {
			r.dst, r.src, r.count = dst[i:], src[i*srcRow:], count
			transposeKernel(&r)
		}
		if j := cols - rest; rest > 0 {
			r.dst, r.src, r.count = dst[j*dstRow+i:], src[i*srcRow+j:], 1
			r.load &= lastVector(rest)
			r.store &= firstRows(rest)
			transposeKernel(&r)
		}
	}
}

// transposeLower writes the lower triangle of the n by n matrix src to the upper
// triangle of dst. With pad, it fills the blocks it touches with zeros, and dst
// must have room for them.
func transposeLower(dst []float64, dstRow int, src []float64, srcRow, n int, pad bool) {
	lanes := active.lanes
	r := blockRun{dstRow: dstRow, srcRow: srcRow}
	for i := 0; i < n; i += lanes {
		h := min(lanes, n-i)
		above, diagonal := whole, whole
		if !pad {
			above = lastVector(h)
			diagonal = above & upper
		}
		if i > 0 {
			r.dst, r.src, r.count = dst[i:], src[i*srcRow:], i/lanes
			r.load, r.store = firstRows(h), above
			transposeKernel(&r)
		}
		r.dst, r.src, r.count = dst[i*dstRow+i:], src[i*srcRow+i:], 1
		r.load, r.store = firstRows(h)&lower, diagonal
		transposeKernel(&r)
	}
}
