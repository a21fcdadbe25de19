package raster

import (
	"cmp"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
)

// Stencil builds the mask of a grid from shapes that may overlap. A cell is kept if a shape holds its centre.
type Stencil struct {
	space partition.Space
	grid  partition.Grid
	rows  Mask
}

// NewStencil returns a stencil that keeps nothing yet.
func NewStencil(space partition.Space, grid partition.Grid) *Stencil {
	return &Stencil{space, grid, make(Mask, grid.NY)}
}

// indices returns the points of an axis from low up to but not including high.
func indices(first, step float64, n int, low, high float64) Span {
	index := func(v float64) int { return int(min(float64(n), max(0, math.Ceil((v-first)/step-slack)))) }
	return Span{index(low), index(high)}
}

// columnsBetween returns the columns from one x up to another. On the sphere they may be at both ends of the grid.
func columnsBetween(space partition.Space, g partition.Grid, west, east float64) [2]Span {
	turned := func(by float64) Span { return indices(g.X0, g.DX, g.NX, west+by, east+by) }
	if space == partition.Plane {
		return [2]Span{turned(0)}
	}
	shift := 360 * math.Floor((g.X0-west)/360)
	first, second := turned(shift), turned(shift+360)
	second.From = max(second.From, first.To)
	return [2]Span{first, second}
}

// keep marks the cells of row j from one x up to another.
func (s *Stencil) keep(j int, west, east float64) {
	for _, span := range columnsBetween(s.space, s.grid, west, east) {
		if span.Len() == 0 {
			continue
		}
		row := s.rows[j]
		if len(row) == cap(row) {
			// Joining before each growth keeps the memory near that of the finished mask.
			row = join(row)
			row = slices.Grow(row, len(row))
		}
		s.rows[j] = append(row, span)
	}
}

// AddCell keeps the cell of another grid that holds p.
func (s *Stencil) AddCell(p partition.Point, of partition.Grid) {
	if i, j, ok := Nearest(s.space, of, p); ok {
		p = of.At(i, j)
	}
	rows := indices(s.grid.Y0, s.grid.DY, s.grid.NY, p.Y-of.DY/2, p.Y+of.DY/2)
	for j := rows.From; j < rows.To; j++ {
		s.keep(j, p.X-of.DX/2, p.X+of.DX/2)
	}
}

// AddPolygon keeps what lies inside an odd number of the rings: an outline, less its holes.
func (s *Stencil) AddPolygon(rings Polygon) {
	crossings := map[int][]float64{}
	for _, ring := range rings {
		for k, a := range ring {
			b := ring[(k+1)%len(ring)]
			rows := indices(s.grid.Y0, s.grid.DY, s.grid.NY, min(a.Y, b.Y), max(a.Y, b.Y))
			for j := rows.From; j < rows.To; j++ {
				along := min(1, max(0, (s.grid.At(0, j).Y-a.Y)/(b.Y-a.Y)))
				crossings[j] = append(crossings[j], a.X+along*(b.X-a.X))
			}
		}
	}
	for j, xs := range crossings {
		slices.Sort(xs)
		for k := 1; k < len(xs); k += 2 {
			s.keep(j, xs[k-1], xs[k])
		}
	}
}

// Mask returns what has been kept.
func (s *Stencil) Mask() Mask {
	for j, row := range s.rows {
		s.rows[j] = join(row)
	}
	return s.rows
}

// join sorts spans and unites those that touch, in place.
func join(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.From, b.From) })
	joined := spans[:0]
	for _, s := range spans {
		if n := len(joined); n > 0 && s.From <= joined[n-1].To {
			joined[n-1].To = max(joined[n-1].To, s.To)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}
