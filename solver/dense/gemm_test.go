package dense

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
)

var (
	alphas = []float64{1, 1, -1, -1, 0.3, 0.3, 0}
	betas  = []float64{0, 0, 1, 1, -0.7}
)

func checkGemm(t *testing.T, rng *rand.Rand, ta, tb Op, m, n, k int, lowerOnly bool) {
	t.Helper()
	alpha, beta := pick(rng, alphas), pick(rng, betas)
	a, b, c := randomOp(rng, ta, m, k), randomOp(rng, tb, k, n), random(rng, m, n)
	want := general(c.Matrix)
	blas64.Gemm(ta.blas(), tb.blas(), alpha, general(a.Matrix), general(b.Matrix), beta, want)
	c.fill(func(i, j int) float64 {
		if lowerOnly && j > i && (i+j)%2 == 0 {
			want.Data[i*want.Stride+j] = guard
			return guard
		}
		if lowerOnly && j > i { // arithmetic on a guard would keep its mark
			want.Data[i*want.Stride+j] = c.At(i, j)
		} else if beta == 0 {
			return guard
		}
		return c.At(i, j)
	})
	if lowerOnly {
		GemmLower(ta, tb, alpha, a.Matrix, b.Matrix, beta, c.Matrix)
	} else {
		Gemm(ta, tb, alpha, a.Matrix, b.Matrix, beta, c.Matrix)
	}
	c.expect(t, want, "ta=%v tb=%v %dx%dx%d alpha=%v beta=%v lower=%v", ta, tb, m, n, k, alpha, beta, lowerOnly)
}

func TestGemmEveryTile(t *testing.T) {
	forEachSet(t, func(t *testing.T, rng *rand.Rand) {
		for m := range 10 {
			for n := range 50 {
				for range 6 {
					checkGemm(t, rng, pick(rng, ops), pick(rng, ops), m, n, rng.IntN(20), false)
				}
			}
		}
		for n := range 60 {
			for range 8 {
				checkGemm(t, rng, pick(rng, ops), pick(rng, ops), n, n, rng.IntN(20), true)
			}
		}
	})
}

func TestGemmRandomShapes(t *testing.T) {
	forEachSet(t, func(t *testing.T, rng *rand.Rand) {
		for range 400 {
			checkGemm(t, rng, pick(rng, ops), pick(rng, ops), pick(rng, sizes), pick(rng, sizes), pick(rng, sizes), false)
		}
	})
}

func TestGemmAcrossBlocks(t *testing.T) {
	forEachSet(t, func(t *testing.T, rng *rand.Rand) {
		for _, ta := range ops {
			for _, tb := range ops {
				for _, s := range [][3]int{{53, 437, 331}, {5, 701, 130}, {1, 701, 130}, {101, 7, 700}, {19, 3001, 29}} {
					checkGemm(t, rng, ta, tb, s[0], s[1], s[2], false)
				}
				checkGemm(t, rng, ta, tb, 269, 269, 601, true)
				checkGemm(t, rng, ta, tb, 13, 13, 5100, true)
			}
		}
	})
}

func TestSyrk(t *testing.T) {
	forEachSet(t, func(t *testing.T, rng *rand.Rand) {
		for _, n := range sizes {
			for _, op := range ops {
				k, alpha, beta := pick(rng, sizes[1:]), pick(rng, alphas), pick(rng, betas)
				a, c := randomOp(rng, op, n, k), triangle(rng, n)
				want := general(c.Matrix)
				blas64.Syrk(op.blas(), alpha, general(a.Matrix), beta, symmetricOf(want))
				Syrk(op, alpha, a.Matrix, beta, c.Matrix)
				c.expect(t, want, "t=%v n=%d k=%d", op, n, k)
			}
		}
	})
}

func TestGemv(t *testing.T) {
	forEachSet(t, func(t *testing.T, rng *rand.Rand) {
		for _, m := range sizes {
			for _, k := range sizes {
				op, alpha, beta := pick(rng, ops), pick(rng, alphas), pick(rng, betas)
				a, x, y := randomOp(rng, op, m, k), random(rng, 1, k), random(rng, 1, m)
				want := general(y.Matrix)
				blas64.Gemm(N.blas(), (!op).blas(), alpha, general(x.Matrix), general(a.Matrix), beta, want)
				if beta == 0 {
					y = blank(rng, 1, m)
				}
				Gemv(op, alpha, a.Matrix, x.Row(0), beta, y.Row(0))
				y.expect(t, want, "t=%v %dx%d alpha=%v beta=%v", op, m, k, alpha, beta)
			}
		}
	})
}
