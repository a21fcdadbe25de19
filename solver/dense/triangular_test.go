package dense

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// orders adds a triangle that is halved.
var orders = append(slices.Clone(sizes), max(maxSolve, maxFactor)+19)

func TestTrsm(t *testing.T) {
	forEachSet(t, func(t *testing.T, rng *rand.Rand) {
		check := func(n, sides int) {
			l := triangle(rng, n)
			for side, blasSide := range []blas.Side{blas.Left, blas.Right} {
				for _, op := range ops {
					b := randomOp(rng, side == 1, n, sides)
					want := general(b.Matrix)
					blas64.Trsm(blasSide, op.blas(), 1, lowerOf(general(l.Matrix)), want)
					Trsm(side == 1, op, l.Matrix, b.Matrix)
					b.expect(t, want, "side=%c t=%v n=%d sides=%d", blasSide, op, n, sides)
				}
			}
		}
		for _, n := range orders {
			check(n, 1)
			check(n, pick(rng, sizes))
		}
		for n := range 17 {
			for sides := range 34 {
				check(n, sides)
			}
		}
		check(131, 263)
	})
}

func TestTrsv(t *testing.T) {
	forEachSet(t, func(t *testing.T, rng *rand.Rand) {
		for _, n := range orders {
			for _, op := range ops {
				l, x := triangle(rng, n), random(rng, 1, n)
				want := general(x.Matrix)
				blas64.Trsv(op.blas(), lowerOf(general(l.Matrix)), blas64.Vector{N: n, Inc: 1, Data: want.Data})
				Trsv(op, l.Matrix, x.Row(0))
				x.expect(t, want, "t=%v n=%d", op, n)
			}
		}
	})
}

func TestFactorAndInverses(t *testing.T) {
	routines := []struct {
		name   string
		run    func(Matrix) error
		oracle func(blas64.General) bool
	}{
		{"Potrf", Potrf, func(g blas64.General) bool { _, ok := lapack64.Potrf(symmetricOf(g)); return ok }},
		{"Trtri", func(l Matrix) error { Trtri(l); return nil }, func(g blas64.General) bool { return lapack64.Trtri(lowerOf(g)) }},
		{"Potri", func(l Matrix) error { Potri(l); return nil }, func(g blas64.General) bool { _, ok := lapack64.Potri(lowerOf(g)); return ok }},
	}
	forEachSet(t, func(t *testing.T, rng *rand.Rand) {
		for _, r := range routines {
			for _, n := range orders {
				a := triangle(rng, n)
				want := general(a.Matrix)
				if !r.oracle(want) {
					t.Fatalf("%s n=%d: the oracle failed", r.name, n)
				}
				poisonScratch()
				if err := r.run(a.Matrix); err != nil {
					t.Fatalf("%s n=%d: %v", r.name, n, err)
				}
				a.expect(t, want, "%s n=%d", r.name, n)
			}
		}
	})
}

// poisonScratch spoils any result that depends on what scratch space held before.
func poisonScratch() {
	s := borrow(0)
	defer s.release()
	for i := range s.data {
		s.data[i] = guard
	}
}

// A smooth covariance with a tiny nugget has a condition number near 1e12, yet
// the factor must rebuild it to rounding error.
func TestPotrfRebuildsAnIllConditionedMatrix(t *testing.T) {
	forEachSet(t, func(t *testing.T, rng *rand.Rand) {
		const n = 129
		a := blank(rng, n, n).fill(func(i, j int) float64 { return math.Exp(-float64((i-j)*(i-j)) / 900) })
		l := New(n, n)
		for i := range n {
			a.Row(i)[i] += 1e-10
			copy(l.Row(i), a.Row(i)[:i+1])
		}
		if err := Potrf(l); err != nil {
			t.Fatal(err)
		}
		rebuilt := general(New(n, n))
		blas64.Gemm(blas.NoTrans, blas.Trans, 1, general(l), general(l), 0, rebuilt)
		a.expect(t, rebuilt, "l l'")
	})
}

func TestPotrfRefusesBadPivots(t *testing.T) {
	forEachSet(t, func(t *testing.T, rng *rand.Rand) {
		for _, n := range orders[1:] {
			for _, bad := range []float64{0, -1, math.NaN(), math.Inf(1), math.Inf(-1)} {
				i := pick(rng, []int{0, rng.IntN(n), n - 1})
				j := i
				if math.IsNaN(bad) {
					j = rng.IntN(i + 1)
				}
				a := triangle(rng, n)
				a.Set(i, j, bad)
				if err := Potrf(a.Matrix); !errors.Is(err, ErrNotPositiveDefinite) {
					t.Fatalf("n=%d with %v at (%d, %d): got %v", n, bad, i, j, err)
				}
			}
		}
	})
}
