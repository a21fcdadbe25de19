package model_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
)

// expect returns the mean of f over a Gaussian.
func expect(f func(float64) float64, mean, sd float64) float64 {
	return quad.Fixed(func(z float64) float64 { return f(mean+sd*z) * math.Exp(-z*z/2) / math.Sqrt(2*math.Pi) }, -10, 10, 80, nil, 0)
}

func TestPredictGivesTheMomentsOfTheReading(t *testing.T) {
	for kind, inverse := range map[string]func(float64) float64{
		model.None: func(v float64) float64 { return v }, model.Log: math.Exp, model.Sqrt: func(v float64) float64 { return v * v },
	} {
		m := &model.Model{
			Transform: model.Transform{Kind: kind, Shift: 3}, Trend: model.Trend{Mean: 2}, NoiseSD: 0.125,
			Spread: model.Spread{Times: []time.Time{time.UnixMicro(0), time.UnixMicro(10)}, Factors: []float64{1, 2}},
		}
		got := make([]float64, 3)
		model.Predict(m, 5, []float32{2}, []float32{0.5}, []float32{0.25}, got[:1], got[1:2], got[2:])
		const centre, field, noise = 2.5, 3 * 0.25, 3 * 0.125
		expected := func(f float64) float64 { return expect(inverse, f, noise) }
		mean := expect(expected, centre, field)
		spread := func(f func(float64) float64, sd float64) float64 {
			return math.Sqrt(expect(func(v float64) float64 { return (f(v) - mean) * (f(v) - mean) }, centre, sd))
		}
		want := []float64{mean - 3, spread(expected, field), spread(inverse, math.Hypot(field, noise))}
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-8 }) {
			t.Errorf("%s: %v, want %v", kind, got, want)
		}
	}
}

func TestForwardIsSmoothAndIncreasingAcrossTheFloor(t *testing.T) {
	for _, kind := range []string{model.Log, model.Sqrt} {
		transform := model.Transform{Kind: kind, Shift: 1, Floor: 0.25}
		for _, v := range []float64{-50, -1, -0.75, -0.5, 9} {
			const h = 1e-7
			below, _ := transform.Forward(v - h)
			above, _ := transform.Forward(v + h)
			if _, slope := transform.Forward(v); !(slope > 0 && math.Abs((above-below)/(2*h)-slope) < 1e-5) {
				t.Errorf("%s at %v: the slope is %v, and the differences give %v", kind, v, slope, (above-below)/(2*h))
			}
		}
	}
}

func TestLocalSpreadInterpolatesAcrossTheDateline(t *testing.T) {
	s := model.Spread{Lattice: model.Lattice{X0: 170, DX: 20, DY: 10}, Map: [][]float32{{1, 3}, {5, 7}}}
	for p, want := range map[partition.Point]float32{{X: -175, Y: 5}: 4.5, {X: 190, Y: 10}: 7, {X: 160, Y: 5}: 1, {X: 180, Y: -1}: 1} {
		if got := s.Local(partition.Sphere, p); got != want {
			t.Errorf("at %v: %v, want %v", p, got, want)
		}
	}
}
