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

// strip returns the strip that starts at a front's column first. Op says which way the caller is going.
func (an *Analysis) strip(held *window, fr *front, first int, op dense.Op) strip {
	w, h := min(stripWidth, int(fr.width)-first), int(fr.height)
	start := fr.factorStart + trapezoid(first, h)
	end := start + trapezoid(w, h-first)
	if start < held.from || end > held.from+len(held.values) {
		held.move(start, end, op)
	}
	return strip{w, an.rows(fr)[first:], held.values[start-held.from : end-held.from]}
}

func (f *Factor) strip(fr *front, first int) strip {
	return f.an.strip(&window{values: f.values}, fr, first, dense.N)
}

// lastStrip returns the first column of the last strip of w columns.
func lastStrip(w int) int { return (w - 1) / stripWidth * stripWidth }

// triangle counts the entries of a lower triangle of order n.
func triangle(n int) int { return n * (n + 1) / 2 }

// pack stores the first w columns of the lower triangle of l as strips.
func (ws *workspace) pack(dst []float64, l dense.Matrix, w int) {
	for first := 0; first < w; first += stripWidth {
		width := min(stripWidth, w-first)
		packed, full := rowCursor{dst, trapezoid(first, l.Rows), width}, rowCursor{l.Data, first * (l.Stride + 1), l.Stride}
		for i := range width {
			packed.at += copyTriangleRow(dst[packed.at:], l.Data[full.at:][:i+1])
			full.at += full.step
		}
		ws.copyRows(packed, full, l.Rows-first-width, width)
	}
}

// unpack undoes pack. It reads src backwards, as its caller does the fronts.
func (ws *workspace) unpack(l dense.Matrix, src []float64) {
	for first := lastStrip(l.Cols); first >= 0; first -= stripWidth {
		width := min(stripWidth, l.Cols-first)
		ws.copyRows(rowCursor{l.Data, (l.Rows-1)*l.Stride + first, -l.Stride},
			rowCursor{src, trapezoid(first+width, l.Rows) - width, -width}, l.Rows-first-width, width)
		top := src[trapezoid(first, l.Rows):]
		for i := range width {
			copyTriangleRow(l.Data[(first+i)*l.Stride+first:], top[triangle(i):triangle(i+1)])
		}
	}
}

// copyTriangleRow copies src with its last element inverted, and returns its length.
func copyTriangleRow(dst, src []float64) int {
	last := len(src) - 1
	copy(dst, src[:last])
	dst[last] = 1 / src[last]
	return len(src)
}

// rowCursor walks over rows that start at data[at], data[at+step] and so on.
type rowCursor struct {
	data     []float64
	at, step int
}

// copyRows copies rows that are too short to be worth a call to copy each.
func (ws *workspace) copyRows(dst, src rowCursor, rows, width int) {
	if width == stripWidth && rows > 0 && ws.kernels != nil {
		ws.kernels.copyRows(&dst.data[dst.at], dst.step, &src.data[src.at], src.step, rows)
		return
	}
	for j := range width {
		to, from := dst.at+j, src.at+j
		for range rows {
			dst.data[to] = src.data[from]
			to, from = to+dst.step, from+src.step
		}
	}
}
