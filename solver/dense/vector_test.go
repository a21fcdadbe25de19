package dense

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestDotAxpyScale(t *testing.T) {
	forEachSet(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 100 {
			x, y := random(rng, 1, n).Row(0), random(rng, 1, n)
			if got, want := Dot(x, y.Row(0)), floats.Dot(x, y.Row(0)); !(math.Abs(got-want) < 1e-14) {
				t.Fatalf("Dot n=%d: got %v, want %v", n, got, want)
			}
			want := general(y.Matrix)
			floats.AddScaled(want.Data[:n], 0.3, x)
			Axpy(0.3, x, y.Row(0))
			y.expect(t, want, "Axpy n=%d", n)
			floats.Scale(-1.7, want.Data)
			Scale(-1.7, y.Row(0))
			y.expect(t, want, "Scale n=%d", n)
		}
	})
}

var special = []float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), 1e300, -1e300, 1e-300, -1e-300, 1e50, 5e-324}

func TestExp(t *testing.T) {
	forEachSet(t, func(t *testing.T, rng *rand.Rand) {
		x := append(slices.Clone(special), 709.4, 709.79, -708.5, -745, -745.2)
		for range 50_000 {
			x = append(x, rng.NormFloat64(), rng.Float64()*1459-750)
		}
		got := slices.Clone(x)
		Exp(got, got)
		for i, v := range x {
			want := math.Exp(v)
			near := !math.IsInf(want, 0) && math.Abs(got[i]-want) <= 1e-15*want+math.SmallestNonzeroFloat64
			if !near && !floats.Same(got[i:i+1], []float64{want}) {
				t.Fatalf("exp(%v) = %v, want %v", v, got[i], want)
			}
		}
		for n := range 20 {
			x, dst := random(rng, 1, n), blank(rng, 1, n)
			Exp(dst.Row(0), x.Row(0))
			x.fill(func(i, j int) float64 { return math.Exp(x.At(i, j)) })
			dst.expect(t, general(x.Matrix), "n=%d", n)
		}
	})
}

func TestNarrowing(t *testing.T) {
	forEachSet(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 40 {
			x := random(rng, 1, n).Row(0)
			copy(x, special)
			check := func(name string, narrow func([]float32, []float64), f func(float64) float64) {
				dst := slices.Repeat([]float32{7}, n+8)
				narrow(dst[:n], x)
				for i, got := range dst {
					want := float32(7)
					if i < n {
						want = float32(f(x[i]))
					}
					if math.Float32bits(got) != math.Float32bits(want) && (!math.IsNaN(float64(got)) || !math.IsNaN(float64(want))) {
						t.Fatalf("%s n=%d: element %d is %v, want %v", name, n, i, got, want)
					}
				}
			}
			check("To32", To32, func(v float64) float64 { return v })
			check("SqrtTo32", SqrtTo32, func(v float64) float64 { return math.Sqrt(math.Max(v, 0)) })
		}
	})
}

func TestFrom32(t *testing.T) {
	forEachSet(t, func(t *testing.T, _ *rand.Rand) {
		for n := range 20 {
			x, got := make([]float32, n), make([]float64, n+1)
			for i := range x {
				x[i] = 1 / float32(i-7)
			}
			From32(got[:n], x)
			for i, v := range x {
				if got[i] != float64(v) || got[n] != 0 {
					t.Fatalf("length %d, element %d: got %v, want %v", n, i, got[i], v)
				}
			}
		}
	})
}
