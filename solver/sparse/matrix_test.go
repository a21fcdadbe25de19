package sparse

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tilekrige/tilekrige/solver/dense"
)

// randomMatrix has small whole values, so that sums and products are exact. It
// also returns them as a dense matrix, built without the Builder.
func randomMatrix(rng *rand.Rand, rows, cols int) (Matrix, *mat.Dense) {
	b, want := NewBuilder(rows, cols), mat.NewDense(rows, cols, nil)
	for range rng.IntN(4 * (rows + cols)) {
		i, j, v := rng.IntN(rows), rng.IntN(cols), float64(rng.IntN(9)-4)
		b.Add(i, j, v)
		want.Set(i, j, want.At(i, j)+v)
	}
	return b.Matrix(), want
}

func checkMatrix(t *testing.T, name string, got Matrix, want mat.Matrix) {
	t.Helper()
	if len(got.Start) != got.Rows+1 || int(got.Start[got.Rows]) != len(got.Index) || len(got.Value) != len(got.Index) {
		t.Fatalf("%s: inconsistent lengths in %+v", name, got)
	}
	eachEntry(got, func(i, j, k int) {
		if k > int(got.Start[i]) && int(got.Index[k-1]) >= j || got.Find(i, j) != k {
			t.Fatalf("%s: row %d has columns %v", name, i, got.columns(i))
		}
	})
	if !mat.Equal(toGonum(got), want) {
		t.Fatalf("%s: got\n%v\nwant\n%v", name, mat.Formatted(toGonum(got)), mat.Formatted(want))
	}
}

func TestAlgebraMatchesGonum(t *testing.T) {
	for seed := range 100 {
		rng := seeded(seed)
		m, k, n := 1+rng.IntN(20), 1+rng.IntN(20), 1+rng.IntN(20)
		a, da := randomMatrix(rng, m, k)
		b, db := randomMatrix(rng, m, k)
		c, dc := randomMatrix(rng, k, n)
		var sum, product, scaled mat.Dense
		sum.Add(da, db)
		checkMatrix(t, "Add", Add(a, b), &sum)
		product.Mul(da, dc)
		checkMatrix(t, "Mul", Mul(a, c), &product)
		checkMatrix(t, "Transpose", a.Transpose(), da.T())

		d := make([]float64, m+k)
		for i := range d {
			d[i] = float64(rng.IntN(9) - 4)
		}
		clone := a.Clone()
		clone.ScaleRows(d[:m])
		clone.ScaleCols(d[m:])
		scaled.Product(mat.NewDiagDense(m, d[:m]), da, mat.NewDiagDense(k, d[m:]))
		checkMatrix(t, "ScaleRows and ScaleCols", clone, &scaled)
		checkMatrix(t, "the original", a, da)
	}
}

func TestZerosStayInThePattern(t *testing.T) {
	b := NewBuilder(2, 2)
	b.Add(0, 1, 3)
	b.Add(1, 0, 0)
	b.Add(0, 1, -3)
	a := b.Matrix()
	for name, c := range map[string]struct {
		got  Matrix
		want []int32
	}{"Builder": {a, []int32{1, 0}}, "Add": {Add(a, identity(2)), []int32{0, 1, 0, 1}}, "Mul": {Mul(a, a), []int32{0, 1}}} {
		if !slices.Equal(c.got.Index, c.want) {
			t.Errorf("%s has columns %v, want %v", name, c.got.Index, c.want)
		}
	}
	if k := a.Find(1, 1); k != -1 {
		t.Errorf("found a missing entry at %d", k)
	}
}

func TestMulDenseMatchesGonum(t *testing.T) {
	eachKernelSet(t, func(t *testing.T) {
		for columns := 1; columns <= 70; columns++ {
			rng := seeded(columns)
			a, da := randomMatrix(rng, 1+rng.IntN(150), 1+rng.IntN(40))
			x, dx := guarded(rng, a.Cols, columns)
			for _, beta := range []float64{0, math.Copysign(0, -1), 1, -0.5} {
				y, want := guarded(rng, a.Rows, columns)
				if beta == 0 {
					y.Set(0, columns-1, math.NaN())
				}
				var product mat.Dense
				product.Mul(da, dx)
				want.Apply(func(i, j int, v float64) float64 { return 1.5*product.At(i, j) + beta*v }, want)
				a.MulDense(1.5, x, beta, y)
				checkGuarded(t, y, want, 1e-12)
			}
		}
	})
}

func TestMulDenseWithNothingToMultiply(t *testing.T) {
	y := dense.Over(1, 2, []float64{1, 2})
	NewBuilder(1, 0).Matrix().MulDense(1, dense.New(0, 2), 3, y)
	identity(1).MulDense(1, dense.New(1, 0), 0, y.View(0, 0, 1, 0))
	if !slices.Equal(y.Data, []float64{3, 6}) {
		t.Errorf("y is %v, want [3 6]", y.Data)
	}
}

func TestMisusePanics(t *testing.T) {
	two, lopsided := identity(2), NewBuilder(2, 2)
	lopsided.Add(1, 0, 1)
	an := Analyse(two, []int32{0, 1})
	f := mustFactor(t, an, two, nil)
	short := dense.Matrix{Rows: 2, Cols: 2, Stride: 2, Data: make([]float64, 3)}
	for name, misuse := range map[string]func(){
		"entry outside":    func() { NewBuilder(2, 2).Add(0, 2, 1) },
		"Add shapes":       func() { Add(two, identity(3)) },
		"Mul shapes":       func() { Mul(two, identity(3)) },
		"MulDense storage": func() { two.MulDense(1, short, 0, dense.New(2, 2)) },
		"few positions":    func() { Dissect(two, []float64{0}, []float64{0}) },
		"repeated node":    func() { Analyse(two, []int32{1, 1}) },
		"one triangle":     func() { Analyse(lopsided.Matrix(), []int32{0, 1}) },
		"few values":       func() { mustFactor(t, an, identity(1), nil) },
		"Solve rows":       func() { f.Solve(dense.New(3, 1)) },
		"Solve storage":    func() { f.Solve(short) },
		"short inverse":    func() { f.SelectedInverse(nil) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if message, _ := recover().(string); !strings.HasPrefix(message, "sparse: ") {
					t.Errorf("panicked with %q, want a message of this package", message)
				}
			}()
			misuse()
		})
	}
}
