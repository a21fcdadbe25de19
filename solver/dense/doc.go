// Package dense is single-threaded dense linear algebra on row-major float64
// matrices: products, triangular solves, the Cholesky factorisation a = l l'
// and its inverse, and a few element-wise vector routines.
//
// One micro-kernel, the strip, carries every matrix routine. It multiplies a
// few rows of A, read in place through any pair of strides, by B, read in place
// or from a packed copy, and can finish with a triangular solve while the
// result is still in registers. The blocking around it follows Goto and van de
// Geijn, "Anatomy of high-performance matrix multiplication" (ACM TOMS 34, 2008).
// The kernels are chosen at start-up: AVX-512, AVX2, NEON or plain Go.
//
// Every routine may be called from many goroutines at once, starts none, and
// allocates nothing once its pooled scratch space has grown. Given one kernel
// set, results depend on the operands' values, shapes and strides, never on
// their addresses. An output must not overlap an input unless the routine says
// so. Shapes that do not agree are the caller's bug and panic.
package dense

//go:generate go run -C gen . -out ../kernels_amd64.s
