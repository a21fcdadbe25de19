package dense

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
)

// The oracle is gonum. Operands lie in storage filled with a marked NaN, which
// spoils any result that reads it and shows any write to it.

var guard = math.Float64frombits(0x7ff8_dead_beef_0001)

func isGuard(v float64) bool { return math.Float64bits(v) == math.Float64bits(guard) }

// sizes has every remainder of a strip and of a panel, and both sides of the usual edges.
var sizes = []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 15, 16, 17, 18, 22, 23, 24, 25, 31, 32, 33, 47, 48, 49, 63, 65, 100, 127, 129}

var ops = []Op{N, T}

func use(tb testing.TB, name string) {
	tb.Helper()
	before := active
	tb.Cleanup(func() { active = before })
	if err := UseKernels(name); err != nil {
		tb.Fatal(err)
	}
}

func forEachSet(t *testing.T, test func(t *testing.T, rng *rand.Rand)) {
	for _, name := range KernelSets() {
		t.Run(name, func(t *testing.T) {
			use(t, name)
			test(t, rand.New(rand.NewPCG(1, 2)))
		})
	}
}

func pick[E any](rng *rand.Rand, from []E) E { return from[rng.IntN(len(from))] }

// guarded is a matrix and the storage around it.
type guarded struct {
	Matrix
	storage []float64
}

// blank returns a matrix of guards, at a random alignment and often with padded rows.
func blank(rng *rand.Rand, r, c int) guarded {
	stride, offset := c+pick(rng, []int{0, 0, 1, 3, 8, 60}), 32+rng.IntN(8)
	g := guarded{storage: make([]float64, offset+(r+8)*stride+32)}
	for i := range g.storage {
		g.storage[i] = guard
	}
	g.Matrix = Over(r, stride, g.storage[offset:]).View(0, 0, r, c)
	return g
}

func (g guarded) fill(f func(i, j int) float64) guarded {
	for i := range g.Rows {
		for j := range g.Cols {
			g.Set(i, j, f(i, j))
		}
	}
	return g
}

func random(rng *rand.Rand, r, c int) guarded {
	return blank(rng, r, c).fill(func(int, int) float64 { return 2*rng.Float64() - 1 })
}

func randomOp(rng *rand.Rand, t Op, r, c int) guarded {
	if t == T {
		r, c = c, r
	}
	return random(rng, r, c)
}

// triangle returns a well-conditioned lower triangle with guards above it. As
// half of a symmetric matrix it is positive definite.
func triangle(rng *rand.Rand, n int) guarded {
	return blank(rng, n, n).fill(func(i, j int) float64 {
		switch {
		case j > i:
			return guard
		case j == i:
			return 1 + rng.Float64()
		}
		return (rng.Float64() - 0.5) / math.Sqrt(float64(n))
	})
}

// general copies m for gonum.
func general(m Matrix) blas64.General {
	g := blas64.General{Rows: m.Rows, Cols: m.Cols, Stride: max(1, m.Cols)}
	g.Data = make([]float64, m.Rows*g.Stride)
	for i := range m.Rows {
		copy(g.Data[i*g.Stride:], m.Row(i))
	}
	return g
}

func lowerOf(g blas64.General) blas64.Triangular {
	return blas64.Triangular{Uplo: blas.Lower, Diag: blas.NonUnit, N: g.Rows, Stride: g.Stride, Data: g.Data}
}

func symmetricOf(g blas64.General) blas64.Symmetric {
	return blas64.Symmetric{Uplo: blas.Lower, N: g.Rows, Stride: g.Stride, Data: g.Data}
}

func (t Op) blas() blas.Transpose {
	if t == T {
		return blas.Trans
	}
	return blas.NoTrans
}

// expect fails unless g agrees with want, guards included, and the storage around it is untouched.
func (g guarded) expect(t *testing.T, want blas64.General, format string, args ...any) {
	t.Helper()
	const tolerance = 1e-13
	written := 0
	for i := range g.Rows {
		for j, v := range g.Row(i) {
			w := want.Data[i*want.Stride+j]
			if isGuard(w) && isGuard(v) {
				continue
			}
			if !(math.Abs(v-w) <= tolerance*(1+math.Abs(w))) {
				t.Fatalf(format+": (%d, %d) is %v, want %v", append(args, i, j, v, w)...)
			}
			written++
		}
	}
	for _, v := range g.storage {
		if !isGuard(v) {
			written--
		}
	}
	if written != 0 {
		t.Fatalf(format+": wrote outside the matrix", args...)
	}
}
