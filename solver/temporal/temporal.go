// Package temporal holds the kernels by which a process changes in time.
//
// A kernel is a stationary linear stochastic differential equation whose state is a short vector. Its first entry is
// the process, with unit variance. Over a lag the state moves as
//
//	x(t + lag) = A x(t) + e,    Cov(e) = P - A P A',
//
// where P is the stationary covariance, so the correlation at that lag is the first entry of A P.
//
// Reference: Särkkä and Solin, Applied Stochastic Differential Equations (2019), chapter 12.
package temporal

import "math"

// Kernel is a correlation in time with a state-space form. Lags are in seconds and not negative. Matrices are
// Dim x Dim, by rows.
type Kernel interface {
	// Dim returns the length of the state.
	Dim() int
	// Correlation returns the correlation at a lag.
	Correlation(lag float64) float64
	// Stationary returns P.
	Stationary() []float64
	// Transition returns A.
	Transition(lag float64) []float64
}

// Fresh returns entry (i, j) of Cov(e) = P - A P A', given P and A.
func Fresh(stationary, transition []float64, dim, i, j int) float64 {
	v := stationary[i*dim+j]
	for k, p := range stationary {
		v -= transition[i*dim+k/dim] * p * transition[j*dim+k%dim]
	}
	return v
}

// Exponential is the Ornstein-Uhlenbeck kernel exp(-lag/Scale). With a Scale of zero every time is independent of every
// other, and with an infinite one the process never changes.
type Exponential struct{ Scale float64 }

// Dim implements Kernel.
func (Exponential) Dim() int { return 1 }

// Correlation implements Kernel.
func (k Exponential) Correlation(lag float64) float64 {
	if lag == 0 {
		return 1
	}
	return math.Exp(-lag / k.Scale)
}

// Stationary implements Kernel.
func (Exponential) Stationary() []float64 { return []float64{1} }

// Transition implements Kernel.
func (k Exponential) Transition(lag float64) []float64 { return []float64{k.Correlation(lag)} }

// Matern32 is the once-differentiable kernel (1 + u) exp(-u) with u = sqrt(3) lag/Scale. Its state is the process and
// its derivative with respect to u. Scale is positive.
type Matern32 struct{ Scale float64 }

// Dim implements Kernel.
func (Matern32) Dim() int { return 2 }

// Correlation implements Kernel.
func (k Matern32) Correlation(lag float64) float64 {
	u := math.Sqrt(3) * lag / k.Scale
	return (1 + u) * math.Exp(-u)
}

// Stationary implements Kernel.
func (Matern32) Stationary() []float64 { return []float64{1, 0, 0, 1} }

// Transition implements Kernel.
func (k Matern32) Transition(lag float64) []float64 {
	u := math.Sqrt(3) * lag / k.Scale
	decay := math.Exp(-u)
	return []float64{decay * (1 + u), decay * u, -decay * u, decay * (1 - u)}
}
