package dense

import "errors"

// ErrNotPositiveDefinite reports a pivot that is zero, negative, infinite or NaN.
var ErrNotPositiveDefinite = errors.New("dense: matrix is not positive definite")

// maxFactor is the largest matrix that is factored without halving it.
const maxFactor = 160

// Potrf overwrites the lower triangle of the symmetric matrix a with its Cholesky
// factor l, a = l l'. The upper triangle is neither read nor written. After
// [ErrNotPositiveDefinite] the lower triangle is undefined.
func Potrf(a Matrix) error {
	a.checkSquare()
	if a.Rows <= maxFactor {
		return factorTransposed(&a)
	}
	a11, a21, a22 := halve(a)
	if err := Potrf(a11); err != nil {
		return err
	}
	Trsm(Right, T, a11, a21) // l21 = a21 l11^-T
	Syrk(N, -1, a21, 1, a22) // l22 l22' = a22 - l21 l21'
	return Potrf(a22)
}

// factorTransposed computes u = l' in scratch space, where the kernels' vectors
// run along the columns of l. With the rows above strip i finished,
//
//	u_ii' u_ii = a_ii - u_*i' u_*i        u_ij = u_ii^-T (a_ij - u_*i' u_*j)
func factorTransposed(a *Matrix) error {
	n, lanes := a.Rows, active.lanes
	padded, stride := (n+lanes-1)&-lanes, spread(n)
	work := borrow(padded * stride)
	defer work.release()
	u := work.data
	transposeLower(u, stride, a.Data, a.Stride, n, true)

	var s strip
	s.setA(u, 1, stride)
	s.setB(u, stride, active.panel())
	s.setC(u, stride, finishAdd, -1)
	s.rows, s.edge = lanes, whole
	back := blockRun{dstRow: a.Stride, srcRow: stride, count: 1, load: whole}
	for i := 0; i < n; i += lanes {
		diagonal, rows := i*stride+i, min(lanes, n-i)
		s.aAt, s.depth = i, i
		if i > 0 {
			s.bAt, s.cAt, s.cols, s.finish = i, diagonal, lanes, finishAdd
			stripKernel(&s)
		}
		factorKernel(u[diagonal:], stride, rows)
		if right := n - i - lanes; right > 0 {
			s.bAt, s.cAt, s.cols, s.finish = i+lanes, diagonal+lanes, padded-i-lanes, finishSolve
			stripKernel(&s)
			transpose(a.Data[(i+lanes)*a.Stride+i:], a.Stride, u[diagonal+lanes:], stride, lanes, right)
		}
		for r := range rows {
			if !(u[diagonal+r*(stride+1)] > 0) {
				return ErrNotPositiveDefinite
			}
		}
		back.dst, back.src, back.store = a.Data[i*a.Stride+i:], u[diagonal:], lower&firstRows(rows)
		transposeKernel(&back)
	}
	return nil
}
