package sparse

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tilekrige/tilekrige/solver/dense"
)

// checkAgainstGonum factors a and compares everything a Factor can do with the
// dense inverse.
func checkAgainstGonum(t *testing.T, rng *rand.Rand, a Matrix, an *Analysis, columns ...int) {
	t.Helper()
	var chol mat.Cholesky
	var inverse mat.SymDense
	if !chol.Factorize(mat.NewSymDense(a.Rows, toGonum(a).RawMatrix().Data)) || chol.InverseTo(&inverse) != nil {
		t.Fatal("the test matrix is not positive definite")
	}
	lower := slices.Clone(a.Value)
	eachEntry(a, func(i, j, k int) {
		if j > i {
			lower[k] = math.NaN()
		}
	})
	f, err := an.Factor(lower, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := f.LogDet(), chol.LogDet(); !(math.Abs(got-want) <= 1e-9) {
		t.Fatalf("LogDet is %g, want %g", got, want)
	}
	selected := slices.Repeat([]float64{math.NaN()}, len(a.Value))
	f.SelectedInverse(selected)
	eachEntry(a, func(i, j, k int) {
		if !(math.Abs(selected[k]-inverse.At(i, j)) <= 1e-11) {
			t.Fatalf("inverse (%d, %d) is %g, want %g", i, j, selected[k], inverse.At(i, j))
		}
	})
	for _, k := range columns {
		b, want := guarded(rng, a.Rows, k)
		if err := chol.SolveTo(want, want); err != nil {
			t.Fatal(err)
		}
		f.Solve(b)
		checkGuarded(t, b, want, 1e-10)
	}
}

func TestFactorMatchesGonum(t *testing.T) {
	small := lattice{nx: 9, ny: 8, squared: true}.system()
	disconnected, _ := blockDiagonal(small, randomSystem(seeded(1), 20, 8), small)
	systems := map[string]system{
		"one node":     lattice{nx: 1, ny: 1}.system(),
		"line":         lattice{nx: 70, ny: 1, squared: true}.system(),
		"5 points":     lattice{nx: 19, ny: 14}.system(),
		"9 points":     lattice{nx: 15, ny: 17, diagonals: true}.system(),
		"13 points":    lattice{nx: 23, ny: 19, squared: true, stretched: true}.system(),
		"25 points":    lattice{nx: 18, ny: 21, diagonals: true, squared: true}.system(),
		"sphere":       lattice{nx: 30, ny: 12, squared: true, cyclic: true, pole: true}.system(),
		"stack":        stack{side: 12, fine: 2, spacing: 5, sites: true}.system(),
		"diagonal":     randomSystem(seeded(2), 40, 0),
		"full":         randomSystem(seeded(3), 131, 5000),
		"disconnected": disconnected,
	}
	eachKernelSet(t, func(t *testing.T) {
		for name, s := range systems {
			t.Run(name, func(t *testing.T) { checkAgainstGonum(t, seeded(4), s.a, s.analyse(), 1, 32, 63) })
		}
	})
}

func TestFactorOfRandomPatterns(t *testing.T) {
	eachKernelSet(t, func(t *testing.T) {
		for seed := range 150 {
			rng := seeded(seed)
			n := 1 + rng.IntN(90)
			s := randomSystem(rng, n, rng.IntN(4*n))
			order := Dissect(s.a, s.x, s.y)
			if seed%2 == 0 {
				rng.Shuffle(n, func(i, j int) { order[i], order[j] = order[j], order[i] })
			}
			checkAgainstGonum(t, rng, s.a, Analyse(s.a, order), 1+seed)
		}
	})
}

func TestEmptyMatrix(t *testing.T) {
	s := system{a: identity(0)}
	an := s.analyse()
	f := mustFactor(t, an, s.a, nil)
	f.Solve(dense.New(0, 3))
	f.SelectedInverse(nil)
	f.Gram(s.a, dense.New(0, 0))
	if f.LogDet() != 0 || an.NonZeros() != 0 {
		t.Errorf("LogDet %g and %d nonzeros, want zeros", f.LogDet(), an.NonZeros())
	}
}

func TestFactorRefusesBadValues(t *testing.T) {
	s := stack{side: 8, fine: 1, spacing: 4, sites: true}.system()
	an := s.analyse()
	eachKernelSet(t, func(t *testing.T) {
		rng, reuse := seeded(1), new(Factor)
		for range 100 {
			i := rng.IntN(s.a.Rows)
			first, diagonal := int(s.a.Start[i]), s.a.Find(i, i)
			for _, c := range []struct {
				at    int
				value float64
			}{{diagonal, 0}, {diagonal, -1}, {diagonal, math.NaN()}, {diagonal, math.Inf(1)}, {first, math.NaN()}, {first, math.Inf(-1)}} {
				values := slices.Clone(s.a.Value)
				values[c.at] = c.value
				if _, err := an.Factor(values, reuse); !errors.Is(err, dense.ErrNotPositiveDefinite) {
					t.Fatalf("%g at (%d, %d): error %v", c.value, i, s.a.Index[c.at], err)
				}
			}
		}
		// Nothing of the failures lingers in the workspace.
		checkAgainstGonum(t, rng, s.a, an, 1)
	})
}

func TestFactorRefusesAMissingDiagonal(t *testing.T) {
	b := NewBuilder(3, 3)
	addSquare(b, []int{0}, []float64{1})
	b.Add(0, 1, 1)
	b.Add(1, 0, 1)
	a := b.Matrix()
	for _, order := range [][]int32{{0, 1, 2}, {2, 1, 0}} {
		if _, err := Analyse(a, order).Factor(a.Value, nil); !errors.Is(err, dense.ErrNotPositiveDefinite) {
			t.Errorf("order %v: error %v", order, err)
		}
	}
}

// A nearly exact reading makes the matrix stiff. The residual must stay at the
// level of rounding all the same.
func TestSolveIsBackwardStable(t *testing.T) {
	s := lattice{nx: 60, ny: 50, squared: true}.system()
	rng, n := seeded(1), s.a.Rows
	readings := NewBuilder(n, n)
	for range 500 {
		i := rng.IntN(n - 61)
		addSquare(readings, []int{i, i + 1, i + 60}, []float64{1e5 * rng.Float64(), 1e5 * rng.Float64(), 1e5 * rng.Float64()})
	}
	s.a = Add(s.a, readings.Matrix())
	eachKernelSet(t, func(t *testing.T) {
		b := dense.New(n, 1)
		s.a.MulDense(1, dense.Over(n, 1, s.x), 0, b)
		x := b.Clone()
		mustFactor(t, s.analyse(), s.a, nil).Solve(x)
		s.a.MulDense(-1, x, 1, b)
		if got, most := floats.Norm(b.Data, math.Inf(1)), 1e-14*slices.Max(s.a.Value)*slices.Max(x.Data); !(got <= most) {
			t.Errorf("residual %g, want at most %g", got, most)
		}
	})
}

func TestRoundedSolvesLikeItsRoundedValues(t *testing.T) {
	s := stack{side: 40, fine: 1, spacing: 6, sites: true}.system()
	eachKernelSet(t, func(t *testing.T) {
		f := mustFactor(t, s.analyse(), s.a, nil)
		rounded := f.Round()
		for i, v := range f.values {
			f.values[i] = float64(float32(v))
		}
		want, got := slices.Clone(s.x), slices.Clone(s.x)
		f.Solve(dense.Over(len(want), 1, want))
		if rounded.Solve(dense.Over(len(got), 1, got)); !slices.Equal(got, want) {
			t.Error("the solutions differ")
		}
	})
}

func TestReuseAndSharingChangeNoBits(t *testing.T) {
	s, other := stack{side: 30, fine: 1, spacing: 6, sites: true}.system(), lattice{nx: 45, ny: 45, squared: true}.system()
	an := s.analyse()
	results := func(f *Factor) []float64 {
		x, selected := slices.Clone(s.x), make([]float64, len(s.a.Value))
		f.SelectedInverse(selected)
		f.Solve(dense.Over(len(x), 1, x))
		return slices.Concat(selected, x)
	}
	shared := mustFactor(t, an, s.a, nil)
	want := results(shared)
	var group sync.WaitGroup
	for _, reuse := range []*Factor{new(Factor), mustFactor(t, an, s.a, nil), mustFactor(t, other.analyse(), other.a, nil)} {
		group.Go(func() {
			f, err := an.Factor(s.a.Value, reuse)
			if err != nil || f != reuse || !slices.Equal(results(f), want) || !slices.Equal(results(shared), want) {
				t.Errorf("a reused or shared factor differs from a new one (error %v)", err)
			}
		})
	}
	group.Wait()
}
