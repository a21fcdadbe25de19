package raster

import (
	"errors"
	"slices"
)

// Blend averages what tiles say of some targets, by the tiles' weights.
type Blend struct {
	// Anomaly and SD hold weighted sums, and after Finish the averages. SD is nil if none is wanted.
	Anomaly, SD []float32
	weight      []float32
}

// Reset starts a blend of n targets, reusing the memory of the last.
func (b *Blend) Reset(n int, withSD bool) {
	b.Anomaly, b.weight = zeros(b.Anomaly, n), zeros(b.weight, n)
	if withSD {
		b.SD = zeros(b.SD, n)
	}
}

func zeros(v []float32, n int) []float32 {
	v = slices.Grow(v[:0], n)[:n]
	clear(v)
	return v
}

// addRun adds the targets from first on, one for each of the weights, which it multiplies by factor.
func (b *Blend) addRun(first int, factor float32, weights, anomaly, sd []float32) {
	n := len(weights)
	total, sum, anomaly := b.weight[first:][:n], b.Anomaly[first:][:n], anomaly[:n]
	if b.SD == nil {
		for i, w := range weights {
			w *= factor
			total[i] += w
			sum[i] += w * anomaly[i]
		}
		return
	}
	sumSD, sd := b.SD[first:][:n], sd[:n]
	for i, w := range weights {
		w *= factor
		total[i] += w
		sum[i] += w * anomaly[i]
		sumSD[i] += w * sd[i]
	}
}

// AddRows adds the listed targets.
func (b *Blend) AddRows(rows []int32, weights, anomaly, sd []float32) {
	for i, row := range rows {
		b.weight[row] += weights[i]
		b.Anomaly[row] += weights[i] * anomaly[i]
		if b.SD != nil {
			b.SD[row] += weights[i] * sd[i]
		}
	}
}

// Finish turns the sums into averages. It fails if a target has no tile, or a value that is not a finite number.
func (b *Blend) Finish() error {
	var poison float32 // stays zero unless it meets an infinity or a NaN
	sum, sumSD := b.Anomaly[:len(b.weight)], b.SD
	for i, w := range b.weight {
		scale := 1 / w
		sum[i] *= scale
		v := sum[i]
		if i < len(sumSD) {
			sumSD[i] *= scale
			v += sumSD[i]
		}
		poison += v - v
	}
	switch {
	case poison == 0:
		return nil
	case slices.Contains(b.weight, 0):
		return errors.New("no tile covers one of the targets")
	}
	return errors.New("a tile gave a result that is not a finite number")
}
