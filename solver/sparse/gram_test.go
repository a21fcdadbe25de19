package sparse

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// bilinearRows returns m rows that each tie the four corners of a cell of l.
func bilinearRows(rng *rand.Rand, l lattice, m int) Matrix {
	b := NewBuilder(m, l.nx*l.ny)
	for i := range m {
		corner := rng.IntN(l.ny-1)*l.nx + rng.IntN(l.nx-1)
		for _, step := range []int{0, 1, l.nx, l.nx + 1} {
			b.Add(i, corner+step, rng.Float64())
		}
	}
	return b.Matrix()
}

func checkGram(t *testing.T, rng *rand.Rand, s system, a Matrix) {
	t.Helper()
	got, want := guarded(rng, a.Rows, a.Rows)
	var solved mat.Dense
	if err := solved.Solve(toGonum(s.a), toGonum(a).T()); err != nil {
		t.Fatal(err)
	}
	want.Mul(toGonum(a), &solved)
	mustFactor(t, s.analyse(), s.a, nil).Gram(a, got)
	checkGuarded(t, got, want, 1e-10)
}

func TestGramMatchesGonum(t *testing.T) {
	l := lattice{nx: 21, ny: 18, squared: true}
	eachKernelSet(t, func(t *testing.T) {
		for _, m := range []int{1, 9, 130} {
			rng := seeded(m)
			checkGram(t, rng, l.system(), bilinearRows(rng, l, m))
		}
		// Rows that are empty, or that tie distant or disconnected nodes.
		for seed := range 100 {
			rng := seeded(seed)
			n := 1 + rng.IntN(90)
			a, _ := randomMatrix(rng, 1+rng.IntN(50), n)
			checkGram(t, rng, randomSystem(rng, n, rng.IntN(3*n)), a)
		}
	})
}
