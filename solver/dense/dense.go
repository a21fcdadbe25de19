// Package dense is single-threaded dense linear algebra on row-major float64 matrices.
package dense

import (
	"errors"
	"math"
)

// Op says whether a matrix is used as it is or transposed.
type Op bool

// The two operations.
const (
	N Op = false
	T Op = true
)

// Side says on which side of the unknown a triangular matrix stands.
type Side bool

// The two sides.
const (
	Left  Side = false
	Right Side = true
)

// ErrNotPositiveDefinite reports a pivot that is not a positive finite number.
var ErrNotPositiveDefinite = errors.New("dense: matrix is not positive definite")

// Kernels names the kernel set in use.
func Kernels() string { return "go" }

// KernelSets names the kernel sets this machine can run, fastest first.
func KernelSets() []string { return []string{"go"} }

// UseKernels forces a kernel set, for tests and benchmarks.
func UseKernels(name string) error {
	if name != "go" {
		return errors.New("dense: no such kernel set")
	}
	return nil
}

func (t Op) of(a Matrix) (rows, cols, rs, cs int) {
	if t {
		return a.Cols, a.Rows, 1, a.Stride
	}
	return a.Rows, a.Cols, a.Stride, 1
}

// Gemm computes c = alpha op(a) op(b) + beta c. With beta 0, c is not read.
func Gemm(ta, tb Op, alpha float64, a, b Matrix, beta float64, c Matrix) {
	gemm(ta, tb, alpha, a, b, beta, c, false)
}

// GemmLower is Gemm on the lower triangle of the square matrix c only.
func GemmLower(ta, tb Op, alpha float64, a, b Matrix, beta float64, c Matrix) {
	need(c.Rows == c.Cols)
	gemm(ta, tb, alpha, a, b, beta, c, true)
}

// Syrk computes the lower triangle of c = alpha op(a) op(a)' + beta c.
func Syrk(t Op, alpha float64, a Matrix, beta float64, c Matrix) {
	GemmLower(t, !t, alpha, a, a, beta, c)
}

func gemm(ta, tb Op, alpha float64, a, b Matrix, beta float64, c Matrix, lower bool) {
	m, k, ar, ac := ta.of(a)
	kb, n, br, bc := tb.of(b)
	need(m == c.Rows && n == c.Cols && k == kb)
	for i := range m {
		row := c.Row(i)
		if lower {
			row = row[:i+1]
		}
		for j := range row {
			s := 0.0
			for p := range k {
				s += a.Data[i*ar+p*ac] * b.Data[p*br+j*bc]
			}
			if beta == 0 {
				row[j] = alpha * s
			} else {
				row[j] = alpha*s + beta*row[j]
			}
		}
	}
}

// Trsm overwrites b with op(l)^-1 b (Left) or b op(l)^-1 (Right); l is lower triangular.
func Trsm(side Side, t Op, l, b Matrix) {
	if side == Right {
		for i := range b.Rows {
			Trsv(!t, l, b.Row(i))
		}
		return
	}
	n := l.Rows
	need(n == l.Cols && n == b.Rows)
	if t == N {
		for i := range n {
			for j := range i {
				Axpy(-l.At(i, j), b.Row(j), b.Row(i))
			}
			Scale(1/l.At(i, i), b.Row(i))
		}
		return
	}
	for i := n - 1; i >= 0; i-- {
		Scale(1/l.At(i, i), b.Row(i))
		for j := range i {
			Axpy(-l.At(i, j), b.Row(i), b.Row(j))
		}
	}
}

// Potrf overwrites the lower triangle of a with its Cholesky factor.
func Potrf(a Matrix) error {
	need(a.Rows == a.Cols)
	for i := range a.Rows {
		r := a.Row(i)
		Trsv(N, a.View(0, 0, i, i), r[:i])
		d := r[i] - Dot(r[:i], r[:i])
		if !(d > 0 && d <= math.MaxFloat64) {
			return ErrNotPositiveDefinite
		}
		r[i] = math.Sqrt(d)
	}
	return nil
}

// Trtri overwrites the lower triangle l with its inverse.
func Trtri(l Matrix) {
	for i := l.Rows - 1; i >= 0; i-- {
		r := l.Row(i)
		r[i] = 1 / r[i]
		Scale(-r[i], r[:i])
		Trsv(T, l.View(0, 0, i, i), r[:i])
	}
}

// Potri overwrites the Cholesky factor l with the lower triangle of (l l')^-1.
func Potri(l Matrix) {
	Trtri(l)
	for i := range l.Rows {
		r := l.Row(i)[:i+1]
		Scale(r[i], r)
		for p := i + 1; p < l.Rows; p++ {
			Axpy(l.At(p, i), l.Row(p)[:i+1], r)
		}
	}
}

// Gemv computes y = alpha op(a) x + beta y. With beta 0, y is not read.
func Gemv(t Op, alpha float64, a Matrix, x []float64, beta float64, y []float64) {
	Gemm(t, N, alpha, a, Over(len(x), 1, x), beta, Over(len(y), 1, y))
}

// Trsv overwrites x with op(l)^-1 x; l is lower triangular.
func Trsv(t Op, l Matrix, x []float64) {
	need(l.Rows == l.Cols && l.Rows == len(x))
	if t == N {
		for i := range x {
			r := l.Row(i)
			x[i] = (x[i] - Dot(r[:i], x[:i])) / r[i]
		}
		return
	}
	for i := len(x) - 1; i >= 0; i-- {
		r := l.Row(i)
		x[i] /= r[i]
		Axpy(-x[i], r[:i], x[:i])
	}
}

// Dot returns x'y.
func Dot(x, y []float64) float64 {
	need(len(x) == len(y))
	s := 0.0
	for i, v := range x {
		s += v * y[i]
	}
	return s
}

// Axpy adds alpha x to y.
func Axpy(alpha float64, x, y []float64) {
	need(len(x) == len(y))
	for i, v := range x {
		y[i] += alpha * v
	}
}

// Scale multiplies x by alpha.
func Scale(alpha float64, x []float64) {
	for i := range x {
		x[i] *= alpha
	}
}

// Exp sets dst[i] = exp(x[i]). dst may be x.
func Exp(dst, x []float64) {
	need(len(dst) == len(x))
	for i, v := range x {
		dst[i] = math.Exp(v)
	}
}

// To32 rounds x to float32.
func To32(dst []float32, x []float64) {
	need(len(dst) == len(x))
	for i, v := range x {
		dst[i] = float32(v)
	}
}

// SqrtTo32 sets dst[i] = sqrt(max(x[i], 0)), rounded to float32.
func SqrtTo32(dst []float32, x []float64) {
	need(len(dst) == len(x))
	for i, v := range x {
		dst[i] = float32(math.Sqrt(max(v, 0)))
	}
}
