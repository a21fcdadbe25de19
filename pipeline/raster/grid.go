package raster

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tilekrige/tilekrige/partition"
)

const (
	defaultCells = 200 // along the longer side
	// MaxSide is the most columns, and the most rows, that a grid may have.
	MaxSide = 1 << 20
	// slack, in cells, forgives the rounding in a side that is a whole number of cells.
	slack = 1e-6
)

// Cell is the side of a grid's cell, in metres or in degrees. The zero value asks for the default.
type Cell struct {
	Size    float64
	Degrees bool
}

// UnmarshalText reads a size such as 500m, 5km or 0.05deg.
func (c *Cell) UnmarshalText(text []byte) error {
	var length partition.Length
	if err := length.UnmarshalText(text); err != nil {
		return err
	}
	if length == 0 {
		return errors.New("a cell must have a size")
	}
	*c = Cell{Size: float64(length)}
	if number, ok := strings.CutSuffix(strings.TrimSpace(string(text)), "deg"); ok {
		size, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		*c = Cell{size, true}
		return err
	}
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (c Cell) MarshalText() ([]byte, error) {
	if c.Degrees {
		return fmt.Appendf(nil, "%gdeg", c.Size), nil
	}
	return partition.Length(c.Size).MarshalText()
}

// sides returns the cell's width and height in the coordinates of a box. A length is square at the box's middle.
func (c Cell) sides(space partition.Space, box partition.Box) (dx, dy float64, err error) {
	if c.Degrees && space == partition.Plane {
		return 0, 0, errors.New("--cell is in degrees and the coordinates are metres: give a length such as 5km")
	}
	if c.Degrees {
		return c.Size, c.Size, nil
	}
	perX, perY := space.Metres(box.Centre().Y)
	return c.Size / max(perX, perY/360), c.Size / perY, nil
}

// BBox is the west, south, east and north edges of a map. East is less than west across the dateline.
type BBox [4]float64

// UnmarshalText reads four numbers separated by commas.
func (b *BBox) UnmarshalText(text []byte) error {
	fields := strings.Split(string(text), ",")
	if len(fields) != len(b) {
		return errors.New("give four numbers, as west,south,east,north")
	}
	for i, field := range fields {
		v, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
			return fmt.Errorf("%q is not a number: give west,south,east,north", field)
		}
		b[i] = v
	}
	if b[1] >= b[3] || b[0] == b[2] {
		return errors.New("the box is empty: give west,south,east,north")
	}
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (b BBox) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%g,%g,%g,%g", b[0], b[1], b[2], b[3]), nil
}

// Box returns the box in the given space.
func (b BBox) Box(space partition.Space) (partition.Box, error) {
	box := partition.Box{MinX: b[0], MinY: b[1], MaxX: b[2], MaxY: b[3]}
	if space == partition.Plane {
		if box.Width() < 0 {
			return box, errors.New("--bbox has its east before its west: give west,south,east,north")
		}
		return box, nil
	}
	if box.Width() < 0 {
		box.MaxX += 360
	}
	if box.MinY < -90 || box.MaxY > 90 || max(math.Abs(b[0]), math.Abs(b[2])) > 360 || box.Width() <= 0 || box.Width() > 360 {
		return box, errors.New("--bbox is not on the globe: give west,south,east,north in degrees, as the coordinates are")
	}
	return box, nil
}

// GridRequest is what a user says of the output grid.
type GridRequest struct {
	Cell Cell `json:"cell,omitzero"`
	BBox BBox `json:"bbox,omitzero"`
}

// Choose returns the grid for the rows that c counts.
//
// Without a cell, gridded rows keep their own grid, cut or continued to any bbox. Otherwise cells fill the bbox from
// its south-west corner, or lie at the multiples of the cell that cover the rows, or span the rows' extent.
func (r GridRequest) Choose(c *partition.Census) (partition.Grid, error) {
	box, boxed := c.Extent(), r.BBox != BBox{}
	if boxed {
		var err error
		if box, err = r.BBox.Box(c.Space); err != nil {
			return partition.Grid{}, err
		}
	}
	own, gridded := c.Grid()
	side := max(box.Width(), box.Height())
	dx, dy := side/defaultCells, side/defaultCells
	if r.Cell.Size > 0 {
		var err error
		if dx, dy, err = r.Cell.sides(c.Space, box); err != nil {
			return partition.Grid{}, err
		}
	}
	var x, y axis
	switch {
	case gridded && r.Cell.Size == 0 && !boxed:
		return own, nil
	case gridded && r.Cell.Size == 0:
		x, y = within(c.Space.Near(own.X0, box.Centre().X), own.DX, box.MinX, box.MaxX), within(own.Y0, own.DY, box.MinY, box.MaxY)
	case boxed:
		x, y = filling(dx, box.MinX, box.MaxX), filling(dy, box.MinY, box.MaxY)
	case r.Cell.Size > 0:
		x, y = covering(0, dx, box.MinX, box.MaxX), covering(0, dy, box.MinY, box.MaxY)
	case side == 0:
		return partition.Grid{}, errors.New("the readings are all at one place, so there is nothing to fit and no extent to map: add places, or give --model with --bbox or --at")
	case c.Space.Rings(c.Space.Domain(box)):
		// A band or a polar cap is far wider than high in degrees, and would otherwise get only a few rows.
		const step = 360.0 / defaultCells
		dy = min(step, max(box.Height(), 1e-6)/(defaultCells/4))
		x, y = axis{c.Longitude(180 + step/2), step, defaultCells}, covering(dy/2, dy, box.MinY, box.MaxY)
		if x.first > 0 {
			x.first = step / 2
		}
	default:
		x, y = covering(box.MinX, dx, box.MinX, box.MaxX), covering(box.MinY, dy, box.MinY, box.MaxY)
	}
	if c.Space == partition.Sphere {
		x.n = min(x.n, math.Ceil(360/x.step-slack))
		y = within(y.first, y.step, max(-90, y.first), min(90, y.first+(y.n-1)*y.step))
	}
	if !(x.n >= 1 && y.n >= 1) {
		return partition.Grid{}, errors.New("the grid has no cells: give a larger --bbox or a smaller --cell")
	}
	if x.n > MaxSide || y.n > MaxSide {
		return partition.Grid{}, fmt.Errorf("the grid would be %.0f by %.0f, or %.2g cells, and a side may have at most %d: check the unit of --cell, and --bbox",
			x.n, y.n, x.n*y.n, MaxSide)
	}
	return partition.Grid{X0: x.first, Y0: y.first, DX: x.step, DY: y.step, NX: int(x.n), NY: int(y.n)}, nil
}

// axis is n points from first. The count is a float because a mistyped cell can make it any size.
type axis struct{ first, step, n float64 }

// within returns the points origin + k step from low to high.
func within(origin, step, low, high float64) axis {
	from, to := math.Ceil((low-origin)/step-slack), math.Floor((high-origin)/step+slack)
	return axis{origin + from*step, step, to - from + 1}
}

// covering returns the points origin + k step whose cells reach from low to high.
func covering(origin, step, low, high float64) axis {
	return within(origin, step, low-step/2, high+step/2)
}

// filling returns the centres of the cells laid from low, as far as high. One cell too large for that lies midway.
func filling(step, low, high float64) axis {
	return within(min(low+step/2, (low+high)/2), step, low, high)
}
