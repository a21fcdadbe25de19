package model

import "math"

// Predict turns the blended posterior of targets that share a time into the output columns, in the input's units.
// Anomaly is the transformed field's mean less the trend's constant, and anomalySD its standard deviation. Without
// standard deviations (anomalySD is nil) only mean is filled; see NeedsSD.
func Predict[F float32 | float64](m *Model, t int64, anomaly, anomalySD []float32, mean, sd, sdObs []F) {
	spread := m.Spread.At(t)
	noise := m.NoiseVariance() * spread * spread
	if m.NeedsSD() {
		for i, a := range anomaly {
			s := spread * float64(anomalySD[i])
			expected, field, reading := m.Transform.Back(m.Trend.Mean+float64(a), s*s, noise)
			mean[i], sd[i], sdObs[i] = F(expected), F(field), F(reading)
		}
		return
	}
	level := m.Trend.Mean - m.Transform.Shift
	for i, a := range anomaly {
		mean[i] = F(level + float64(a))
	}
	for i, s := range anomalySD {
		field := spread * float64(s)
		sd[i], sdObs[i] = F(field), F(math.Sqrt(field*field+noise))
	}
}

// NeedsSD reports whether the mean in the input's units depends on the standard deviation, as it does under a transform.
func (m *Model) NeedsSD() bool { return m.Transform.Kind == Log || m.Transform.Kind == Sqrt }
