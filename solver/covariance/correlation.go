package covariance

import (
	"math"

	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/spde"
)

// Lags of fewer than reach cells each way are short.
const (
	reach    = 24
	nearSide = 2*reach - 1
)

func nearIndex(i, j int) int { return 1 + (j+reach-1)*nearSide + i + reach - 1 }

// Correlation is a scale's correlation in space. It is safe for concurrent use.
type Correlation struct {
	table          *table
	ee, en, nn, uu float64   // the quadratic form of a lag that is the table's argument
	gain           float64   // one over the variance
	near           []float64 // what a lattice adds at each short lag
}

// NewCorrelation returns the Matérn correlation of s or, given a cell, the correlation of s on a lattice of such cells.
// The two differ much at lags of a cell or two. Their difference fades out smoothly over the short lags, since a step
// in it would make matrices indefinite. The variogram is then within 3% of the lattice's, and below four cells within
// 0.5%, or 1.5% for order 3.
func NewCorrelation(s model.Scale, cell Cell) *Correlation {
	xx, xy, yy := s.Anisotropy.Tensor()
	k2 := s.Kappa() * s.Kappa()
	c := &Correlation{table: tables[s.Order](), ee: k2 * yy, en: -2 * k2 * xy, nn: k2 * xx, uu: k2}
	if cell == (Cell{}) {
		c.gain = 1 / c.table.at(0)
		return c
	}
	lattice := spde.Stationary(s, cell.Width, cell.Height, reach, reach)
	matern := func(i, j int) float64 {
		return c.table.at(c.form(&Lag{East: float64(i) * cell.Width, North: float64(j) * cell.Height}))
	}
	// The gain makes the two agree where the difference fades, unless both have died out by then.
	variance := lattice.At(0, 0)
	own, continuous := 1e-4*variance, 1e-4*variance
	for _, lag := range [][2]int{{7, 3}, {3, 7}, {-3, 7}, {-7, 3}} {
		own, continuous = own+lattice.At(lag[0], lag[1]), continuous+matern(lag[0], lag[1])
	}
	c.gain, c.near = own/continuous/variance, make([]float64, 1+nearSide*nearSide)
	// A fade with a flat top is the more accurate. One without leaks less into short waves, which a long smooth scale lacks.
	flat := 8.0
	if s.Order == 3 {
		flat *= 1 - own/(4*variance)
	}
	for j := range reach {
		for i := 1 - reach; i < reach; i++ {
			x := min(1, float64(i*i+j*j)/(reach*reach))
			fade := (1 - x) * (1 - x)
			fade *= fade
			extra := fade * fade * (1 + flat*x) * (lattice.At(i, j)/variance - c.gain*matern(i, j))
			c.near[nearIndex(i, j)], c.near[nearIndex(-i, -j)] = extra, extra
		}
	}
	return c
}

func (c *Correlation) form(l *Lag) float64 {
	return l.East*(c.ee*l.East+c.en*l.North) + c.nn*l.North*l.North + c.uu*l.Up*l.Up
}

// At sets dst[i] to the correlation at lags[i].
func (c *Correlation) At(dst []float64, lags []Lag) {
	dst = dst[:len(lags)]
	for i := range lags {
		dst[i] = c.form(&lags[i])
	}
	t, gain := c.table, c.gain
	for i, q := range dst {
		dst[i] = gain * t.at(q)
	}
	if near := c.near; near != nil {
		for i := range lags {
			dst[i] += near[lags[i].near]
		}
	}
}

// InTime sets dst[i] to the process's correlation at lags[i], in seconds and not negative. They must not overlap.
func InTime(dst, lags []float64, p model.Process) {
	dst = dst[:len(lags)]
	rate := min(1/float64(p.TimeScale), 1e100)
	if p.Kernel == model.Matern32 {
		rate *= math.Sqrt(3)
	}
	// The bound keeps products of correlations clear of the slow denormal numbers.
	const least = -60
	for i, lag := range lags {
		if dst[i] = -rate * lag; dst[i] < least {
			dst[i] = least
		}
	}
	dense.Exp(dst, dst)
	if p.Kernel == model.Matern32 {
		for i, lag := range lags {
			dst[i] *= 1 + min(rate*lag, -least)
		}
	}
}
