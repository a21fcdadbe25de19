package temporal

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
)

var kernels = []Kernel{Exponential{3}, Exponential{0}, Exponential{math.Inf(1)}, Matern32{0.5}, Matern32{40}, Matern32{math.Inf(1)}}

var lags = []float64{0, 1e-6, 0.1, 1, 7, 1e4}

func square(k Kernel, values []float64) *mat.Dense { return mat.NewDense(k.Dim(), k.Dim(), values) }

func TestStateSpaceGivesTheCorrelation(t *testing.T) {
	for _, k := range kernels {
		for _, lag := range lags {
			var c mat.Dense
			c.Mul(square(k, k.Transition(lag)), square(k, k.Stationary()))
			if got, want := c.At(0, 0), k.Correlation(lag); !(math.Abs(got-want) < 1e-14) {
				t.Errorf("%#v at lag %g: %g, want %g", k, lag, got, want)
			}
		}
	}
}

func TestTransitionsCompose(t *testing.T) {
	for _, k := range kernels {
		for _, a := range lags {
			for _, b := range lags {
				var both mat.Dense
				both.Mul(square(k, k.Transition(a)), square(k, k.Transition(b)))
				if !mat.EqualApprox(&both, square(k, k.Transition(a+b)), 1e-13) {
					t.Errorf("%#v: lags %g and %g do not make their sum", k, a, b)
				}
			}
		}
	}
}

func TestFreshIsACovarianceThatKeepsTheStateStationary(t *testing.T) {
	for _, k := range kernels {
		for _, lag := range lags {
			a, p, fresh := square(k, k.Transition(lag)), square(k, k.Stationary()), mat.NewSymDense(k.Dim(), nil)
			for i := range k.Dim() {
				for j := range i + 1 {
					fresh.SetSym(i, j, Fresh(k.Stationary(), k.Transition(lag), k.Dim(), i, j))
				}
			}
			var after mat.Dense
			after.Product(a, p, a.T())
			after.Add(&after, fresh)
			var eigen mat.EigenSym
			if !eigen.Factorize(fresh, false) || eigen.Values(nil)[0] < -1e-15 || !mat.EqualApprox(&after, p, 1e-14) {
				t.Errorf("%#v at lag %g: fresh covariance %v", k, lag, mat.Formatted(fresh))
			}
		}
	}
}

func TestCorrelationsAtOneScale(t *testing.T) {
	for k, want := range map[Kernel]float64{Exponential{5}: 0.367879441, Matern32{5}: 0.483357725, Exponential{0}: 0, Exponential{math.Inf(1)}: 1} {
		if got := k.Correlation(5); !(math.Abs(got-want) < 1e-9) {
			t.Errorf("%#v: %g, want %g", k, got, want)
		}
	}
}
