package model

import (
	"errors"
	"math"
)

// The kinds of transform.
const (
	None = "none"
	Log  = "log"
	Sqrt = "sqrt"
)

// Transform maps a reading to the scale on which it is Gaussian: Kind(reading + Shift). The zero value is None.
type Transform struct {
	Kind  string  `json:"kind"`
	Shift float64 `json:"shift"`
	// Floor is the shifted reading below which the transform flattens out, so that it takes any reading at all.
	Floor float64 `json:"floor,omitempty"`
}

// Forward returns the transformed value and its derivative. Without a Floor, a value outside the transform's
// domain gives NaN.
func (t Transform) Forward(v float64) (value, slope float64) {
	switch v += t.Shift; {
	case t.Kind != Log && t.Kind != Sqrt:
		return v, 1
	case t.Floor > 0 && v < t.Floor:
		value, slope = Transform{Kind: t.Kind}.Forward(t.Floor)
		below := 1 - v/t.Floor
		return value - slope*t.Floor*math.Log1p(below), slope / (1 + below)
	case v <= 0:
		return math.NaN(), math.NaN()
	case t.Kind == Log:
		return math.Log(v), 1 / v
	}
	return math.Sqrt(v), 0.5 / math.Sqrt(v)
}

// Back takes the mean and variance of the transformed field and the variance of the noise. It returns, in the input's
// units, the mean and standard deviation of the expected reading and the standard deviation of a new reading.
func (t Transform) Back(mean, field, noise float64) (expected, sd, sdObs float64) {
	total := field + noise
	switch t.Kind {
	case Log:
		expected = math.Exp(mean + total/2)
		return expected - t.Shift, expected * math.Sqrt(math.Expm1(field)), expected * math.Sqrt(math.Expm1(total))
	case Sqrt:
		square := mean * mean
		return square + total - t.Shift, math.Sqrt(field * (4*square + 2*field)), math.Sqrt(total * (4*square + 2*total))
	}
	return mean - t.Shift, math.Sqrt(field), math.Sqrt(total)
}

func (t Transform) validate() error {
	if t.Kind != "" && t.Kind != None && t.Kind != Log && t.Kind != Sqrt {
		return errors.New("the transform's kind must be none, log or sqrt")
	}
	if !isSD(t.Floor) {
		return errors.New("the transform's floor must not be negative")
	}
	return nil
}
