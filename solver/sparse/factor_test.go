package sparse

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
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
