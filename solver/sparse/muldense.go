package sparse

import "github.com/tilekrige/tilekrige/solver/dense"

// MulDense computes y = alpha a x + beta y. With beta 0, y is not read. x and y
// must not overlap.
func (a Matrix) MulDense(alpha float64, x dense.Matrix, beta float64, y dense.Matrix) {
	require(x.Rows == a.Cols && y.Rows == a.Rows && x.Cols == y.Cols, "MulDense of matrices whose shapes do not fit")
	require(len(a.Value) == len(a.Index), "MulDense needs one value for each entry of the pattern")
	requireStorage(x)
	requireStorage(y)
	k := kernels()
	if k == nil || len(a.Index) == 0 {
		a.mulDenseGo(alpha, x, beta, y)
		return
	}
	// A band's rows of a and x stay in cache from one block of columns to the next.
	const band = 8
	blocks := k.cover(make([]*block, 0, usualBlocks), x.Cols)
	for i := 0; i < a.Rows; i += band {
		rows, col := min(band, a.Rows-i), 0
		for _, b := range blocks {
			b.multiply(rows, &a.Start[i], &a.Index[0], &a.Value[0], alpha, &x.Data[col], x.Stride, beta, &y.Data[i*y.Stride+col], y.Stride)
			col += b.columns
		}
	}
}

func (a Matrix) mulDenseGo(alpha float64, x dense.Matrix, beta float64, y dense.Matrix) {
	for i := range a.Rows {
		row := y.Row(i)
		if beta == 0 {
			clear(row)
		} else {
			dense.Scale(beta, row)
		}
		values := a.values(i)
		for k, j := range a.columns(i) {
			dense.Axpy(alpha*values[k], x.Row(int(j)), row)
		}
	}
}
