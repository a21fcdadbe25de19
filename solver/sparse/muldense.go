package sparse

import "github.com/tilekrige/tilekrige/solver/dense"

// MulDense computes y = alpha a x + beta y. With beta 0, y is not read. x and y
// must not overlap.
func (a Matrix) MulDense(alpha float64, x dense.Matrix, beta float64, y dense.Matrix) {
	require(x.Rows == a.Cols && y.Rows == a.Rows && x.Cols == y.Cols, "MulDense of matrices whose shapes do not fit")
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
