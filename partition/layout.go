package partition

import (
	"math"
	"slices"
)

// Layout is the way readings are spread over space and time.
type Layout string

// The layouts.
const (
	// Stations are scattered sites that report again and again.
	Stations Layout = "stations"
	// Gridded readings lie on the points of a regular grid, with any gaps.
	Gridded Layout = "grid"
	// Tracks are readings whose places do not repeat: moving platforms, or one scattered survey.
	Tracks Layout = "tracks"
)

// Jitter is how far from a grid's point, in cells, a position may be and still count as on it. Single-precision
// longitudes of 30 m pixels are off by up to 0.06.
const Jitter = 0.125

// minFill is the least share of a grid's points that must have a reading. Below it the places are scattered sites with
// rounded coordinates.
const minFill = 0.04

// Layout classifies the rows.
func (c *Census) Layout() Layout {
	if _, ok := c.Grid(); ok {
		return Gridded
	}
	_, sites := c.Sites()
	if _, events := c.Events(); events >= 1.5*sites {
		return Stations
	}
	return Tracks
}

// Grid returns the regular grid that the rows lie on, if there is one. It may miss any cells, rows and columns.
func (c *Census) Grid() (Grid, bool) {
	xs, ys := c.Axes()
	extent := c.Extent()
	for i, x := range xs {
		xs[i] = c.Space.Near(x, extent.MinX+180-1e-6)
	}
	slices.Sort(xs)
	var g Grid
	var okX, okY bool
	g.X0, g.DX, g.NX, okX = regularAxis(xs)
	g.Y0, g.DY, g.NY, okY = regularAxis(ys)
	if !okX || !okY {
		return Grid{}, false
	}
	if turn := math.Round(360 / g.DX); c.Space == Sphere && math.Abs(turn*g.DX-360) < Jitter*g.DX && float64(g.NX) > turn/2 {
		g.DX, g.NX = 360/turn, min(g.NX, int(turn))
	}
	_, sites := c.Sites()
	return g, sites >= minFill*float64(g.NX)*float64(g.NY) && sites >= 3*float64(max(min(g.NX, g.NY), 8))
}

// regularAxis fits first + i step to sorted values, of which several may be one node written differently.
func regularAxis(values []float64) (first, step float64, nodes int, ok bool) {
	if len(values) < 3 {
		return 0, 0, 0, false
	}
	gaps := make([]float64, len(values)-1)
	for i := range gaps {
		gaps[i] = values[i+1] - values[i]
	}
	slices.Sort(gaps)
	// The upper decile is a whole number of steps even if most gaps are jitter. The step is the smallest real gap.
	from, _ := slices.BinarySearch(gaps, gaps[len(gaps)*9/10]/32)
	to, _ := slices.BinarySearch(gaps, gaps[from]*1.5)
	if step = gaps[(from+max(to-1, from))/2]; !(step > 0) || values[len(values)-1]-values[0] > step*maxAxisNodes {
		return 0, 0, 0, false
	}
	index := make([]float64, len(values))
	for i := 1; i < len(values); i++ {
		index[i] = index[i-1] + math.Round((values[i]-values[i-1])/step)
		if index[i] >= 16 {
			step = (values[i] - values[0]) / index[i]
		}
	}
	last := index[len(index)-1]
	first, step = values[0], (values[len(values)-1]-values[0])/last
	for i, v := range values {
		if !(math.Abs(v-first-index[i]*step) <= Jitter*step) {
			return 0, 0, 0, false
		}
	}
	return first, step, int(last) + 1, last >= 2
}
