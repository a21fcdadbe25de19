package sparse

import "github.com/tilekrige/tilekrige/solver/dense"

// stripWidth is the number of columns of L that a solve applies at once: as
// many rows of the right-hand sides as the vector registers hold.
const stripWidth = 6

// strip is up to stripWidth consecutive columns of L, from the diagonal down.
// Its values are stored by rows with no gaps, the triangle first, with the
// reciprocals of the diagonal. So a solve reads a factor from end to end.
type strip struct {
	width  int
	nodes  []int32 // the row of the matrix for each row of the strip
	values []float64
}

// strip returns the strip that starts at a front's column first.
func (f *Factor) strip(fr *front, first int) strip {
	w, h := min(stripWidth, int(fr.width)-first), int(fr.height)
	return strip{w, f.an.rows(fr)[first:], f.values[fr.factorStart+trapezoid(first, h):][:trapezoid(w, h-first)]}
}

// triangle counts the entries of a lower triangle of order n.
func triangle(n int) int { return n * (n + 1) / 2 }

// pack stores the first w columns of the lower triangle of l as strips.
func pack(dst []float64, l dense.Matrix, w int) {
	for first := 0; first < w; first += stripWidth {
		width := min(stripWidth, w-first)
		for i := range width {
			row := l.Data[(first+i)*l.Stride+first:][:i+1]
			copy(dst, row)
			dst[i] = 1 / row[i]
			dst = dst[i+1:]
		}
		for i := first + width; i < l.Rows; i++ {
			copy(dst, l.Data[i*l.Stride+first:][:width])
			dst = dst[width:]
		}
	}
}

// unpack undoes pack.
func unpack(l dense.Matrix, src []float64) {
	for first := 0; first < l.Cols; first += stripWidth {
		width := min(stripWidth, l.Cols-first)
		for i := range width {
			row := l.Data[(first+i)*l.Stride+first:][:i+1]
			copy(row, src)
			row[i] = 1 / src[i]
			src = src[i+1:]
		}
		for i := first + width; i < l.Rows; i++ {
			copy(l.Data[i*l.Stride+first:][:width], src)
			src = src[width:]
		}
	}
}
