package model

import "math"

// Predict turns the blended posterior of targets that share a time into the output columns, in the input's units.
// Local holds each target's factor from Spread.Local, or is nil for none. Anomaly is the transformed field's mean less
// the trend's constant, and anomalySD its standard deviation. Without standard deviations (anomalySD is nil) only mean
// is filled; see NeedsSD.
func Predict[F float32 | float64](m *Model, t int64, local, anomaly, anomalySD []float32, mean, sd, sdObs []F) {
	inTime, noise := m.Spread.At(t), m.NoiseVariance()
	spread := func(i int) float64 {
		if local == nil {
			return inTime
		}
		return inTime * float64(local[i])
	}
	if m.NeedsSD() {
		for i, a := range anomaly {
			factor, s := spread(i), float64(anomalySD[i])
			expected, field, reading := m.Transform.Back(m.Trend.Mean+float64(a), factor*factor*s*s, factor*factor*noise)
			mean[i], sd[i], sdObs[i] = F(expected), F(field), F(reading)
		}
		return
	}
	level := m.Trend.Mean - m.Transform.Shift
	for i, a := range anomaly {
		mean[i] = F(level + float64(a))
	}
	for i := range anomalySD {
		factor, s := spread(i), float64(anomalySD[i])
		sd[i], sdObs[i] = F(factor*s), F(factor*math.Sqrt(s*s+noise))
	}
}

// NeedsSD reports whether the mean in the input's units depends on the standard deviation, as it does under a transform.
func (m *Model) NeedsSD() bool { return m.Transform.Kind == Log || m.Transform.Kind == Sqrt }
