// Package raster lays out a map: its grid, its times, the cells that a mask keeps, the blocks in which it is written,
// and the patch of it that each tile adds to.
//
// A map's rows are in order of time, then y, then x. So are the values of a patch.
package raster

import (
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
)

// Span is the whole numbers from From up to but not including To.
type Span struct{ From, To int }

// Len returns how many numbers the span holds.
func (s Span) Len() int { return max(0, s.To-s.From) }

// Meet returns the numbers that both spans hold.
func (s Span) Meet(other Span) Span { return Span{max(s.From, other.From), min(s.To, other.To)} }

// Mask lists, for each row of a grid, the spans of columns to keep, in order and apart. Nil keeps every cell.
type Mask [][]Span

// Map is every kept cell of a grid at every one of some times.
type Map struct {
	Space partition.Space
	Grid  partition.Grid
	// X and Y are the coordinates of the columns and rows as they are written.
	X, Y  []float64
	Times []int64
	Mask  Mask
}

// New returns the map of a grid that was chosen for shape, with no mask and no times yet. Its longitudes are written
// the way the readings write theirs.
func New(readings, shape *partition.Census, grid partition.Grid) *Map {
	m := &Map{Space: readings.Space, Grid: grid}
	m.X, m.Y = labels(grid.X0, grid.DX, grid.NX), labels(grid.Y0, grid.DY, grid.NY)
	for i, x := range m.X {
		m.X[i] = tidy(readings.Longitude(x), grid.DX)
	}
	if own, ok := shape.Grid(); ok && own.DX == grid.DX && own.DY == grid.DY {
		xs, ys := shape.Axes()
		adopt(m.X, xs, grid.DX)
		adopt(m.Y, ys, grid.DY)
	}
	return m
}

func labels(first, step float64, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = tidy(first+float64(i)*step, step)
	}
	return values
}

// tidy rounds away the last digits of a coordinate, so that three steps of 0.1 are 0.3.
func tidy(v, step float64) float64 {
	scale := math.Pow10(max(0, 6-int(math.Floor(math.Log10(step)))))
	return math.Round(v*scale)/scale + 0
}

// adopt replaces each label with the input's own spelling of it, so that a map joins its input on equal coordinates.
func adopt(labels, own []float64, step float64) {
	for i, v := range labels {
		if k, _ := slices.BinarySearch(own, v-partition.Jitter*step); k < len(own) && own[k] <= v+partition.Jitter*step {
			labels[i] = own[k]
		}
	}
}

// kept returns the columns of row j that the mask keeps.
func (m *Map) kept(j int) []Span {
	if m.Mask == nil {
		return []Span{{0, m.Grid.NX}}
	}
	return m.Mask[j]
}

// Cells returns the number of kept cells.
func (m *Map) Cells() int64 {
	var cells int64
	for j := range m.Grid.NY {
		for _, s := range m.kept(j) {
			cells += int64(s.Len())
		}
	}
	return cells
}

// Nearest returns the column and row of the grid's cell that holds p, and whether there is one.
func Nearest(space partition.Space, g partition.Grid, p partition.Point) (i, j int, ok bool) {
	x := space.Near(p.X, g.X0-g.DX/2+180)
	// The bias settles a point on the edge between two cells, whatever the rounding.
	u, v := math.Floor((x-g.X0)/g.DX+0.5+1e-6), math.Floor((p.Y-g.Y0)/g.DY+0.5+1e-6)
	if space == partition.Sphere && u*g.DX > 360-g.DX/2 {
		u = 0
	}
	return int(u), int(v), u >= 0 && u < float64(g.NX) && v >= 0 && v < float64(g.NY)
}
