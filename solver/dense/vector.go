package dense

// Dot returns x'y.
func Dot(x, y []float64) float64 {
	need(len(x) == len(y))
	return dotKernel(x, y)
}

// Axpy adds alpha x to y.
func Axpy(alpha float64, x, y []float64) {
	need(len(x) == len(y))
	axpyKernel(alpha, x, y)
}

// Scale multiplies x by alpha.
func Scale(alpha float64, x []float64) { scaleKernel(alpha, x) }

// rescale is Scale, except that a beta of 0 clears even NaN.
func rescale(beta float64, x []float64) {
	switch beta {
	case 0:
		clear(x)
	case 1:
	default:
		scaleKernel(beta, x)
	}
}

// Exp sets dst[i] = exp(x[i]) with a relative error below 1e-15. It overflows to
// +Inf, underflows to 0 and keeps NaN. dst may be x.
func Exp(dst, x []float64) {
	need(len(dst) == len(x))
	expKernel(dst, x)
}

// To32 rounds x to the nearest float32 values.
func To32(dst []float32, x []float64) {
	need(len(dst) == len(x))
	n := len(x) & -active.lanes // the narrowing kernels take whole vectors only
	to32Kernel(dst[:n], x[:n])
	to32Go(dst[n:], x[n:])
}

// From32 widens x to float64.
func From32(dst []float64, x []float32) {
	need(len(dst) == len(x))
	n := len(x) & -active.lanes
	from32Kernel(dst[:n], x[:n])
	from32Go(dst[n:], x[n:])
}

// SqrtTo32 sets dst[i] = sqrt(max(x[i], 0)), rounded to float32. It keeps NaN.
func SqrtTo32(dst []float32, x []float64) {
	need(len(dst) == len(x))
	n := len(x) & -active.lanes
	sqrtTo32Kernel(dst[:n], x[:n])
	sqrtTo32Go(dst[n:], x[n:])
}
