package export

import (
	"context"
	"encoding/binary"
	"errors"
	"math"

	"github.com/tilekrige/tilekrige/arrowio"
	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/raster"
)

// checkRaster refuses a run that a raster format cannot hold.
func (r *Run) checkRaster(format Format) error {
	g := r.Output.Grid
	switch {
	case g == nil:
		return refuse("--format %s needs a grid, and this run predicted at the rows of --at: use --format csv or arrow, or run again with --cell in place of --at", format)
	case min(g.NX, g.NY) < 1 || max(g.NX, g.NY) > raster.MaxSide || !(g.DX > 0 && g.DY > 0) || r.timed() != (len(r.Output.Times) > 0):
		return r.damaged(errors.New("its manifest has no valid grid"))
	case format == GeoTIFF && len(r.Estimates) > 1:
		return refuse("a GeoTIFF has a band for each time, so it holds one column: export each of --columns to its own file, or use --format zarr")
	case format == GeoTIFF && r.steps() > maxBands:
		return refuse("a GeoTIFF holds at most %d bands, and this run has %d times: use --format zarr", maxBands, r.steps())
	}
	return nil
}

func (r *Run) steps() int { return max(1, len(r.Output.Times)) }

// A line is one estimate along one row of the grid, from west to east: little-endian floats, NaN outside the mask.
type line struct {
	width int // of a value, in bytes
	bytes []byte
}

func newLine(kind arrowio.Kind, columns int) line {
	l := line{width: 4}
	if kind == arrowio.Float64 {
		l.width = 8
	}
	l.bytes = make([]byte, l.width*columns)
	fillNaN(l.bytes, l.width)
	return l
}

func fillNaN(b []byte, width int) {
	if len(b) == 0 {
		return
	}
	if width == 4 {
		binary.LittleEndian.PutUint32(b, 0x7fc0_0000)
	} else {
		binary.LittleEndian.PutUint64(b, 0x7ff8<<48)
	}
	for done := width; done < len(b); done *= 2 {
		copy(b[done:], b[:done])
	}
}

func (l line) set(i int, c *arrowio.Column, row int) {
	if l.width == 4 {
		binary.LittleEndian.PutUint32(l.bytes[4*i:], math.Float32bits(c.F32[row]))
	} else {
		binary.LittleEndian.PutUint64(l.bytes[8*i:], math.Float64bits(c.F64[row]))
	}
}

// A scan turns the rows of a map into lines.
type scan struct {
	*Run
	yield func(step, j int, lines []line) error
	lines []line
	// next counts the rows of the grid, over all steps, that have been passed on.
	next int
	// x and y are the grid's coordinates. Those that a file has are in its spelling, but for whole turns.
	x, y []float64
}

// scan passes every row of the grid to yield, with a line for each estimate: step by step, from south to north.
func (r *Run) scan(ctx context.Context, yield func(step, j int, lines []line) error) (*scan, error) {
	g := r.Output.Grid
	s := &scan{Run: r, yield: yield, x: make([]float64, g.NX), y: make([]float64, g.NY)}
	for i := range s.x {
		s.x[i] = g.At(i, 0).X
	}
	for j := range s.y {
		s.y[j] = g.At(0, j).Y
	}
	if err := r.read(ctx, s.add); err != nil {
		return nil, err
	}
	return s, s.advance(r.steps() * g.NY)
}

// advance passes on the rows of the grid before the given one.
func (s *scan) advance(to int) error {
	for ; s.next < to; s.next++ {
		if err := s.yield(s.next/len(s.y), s.next%len(s.y), s.lines); err != nil {
			return err
		}
		for _, l := range s.lines {
			fillNaN(l.bytes, l.width)
		}
	}
	return nil
}

// cell returns the column and row of a prediction. Round the globe, the last column can lie within the first one's cell.
func (s *scan) cell(p partition.Point) (i, j int, ok bool) {
	space, g := s.Output.Coordinates, s.Output.Grid
	away := func(x float64) float64 { return math.Abs(space.Near(p.X, x) - x) }
	if i, j, ok = raster.Nearest(space, *g, p); i == 0 && away(g.Box().MaxX) < away(g.X0) {
		i = g.NX - 1
	}
	return i, j, ok
}

func (s *scan) add(t arrowio.Table) error {
	o, keys, estimates := &s.Output, t[:len(s.keys)], t[len(s.keys):]
	if s.lines == nil {
		for _, c := range estimates {
			s.lines = append(s.lines, newLine(c.Kind, len(s.x)))
		}
	}
	xs, ys, step := keys[len(keys)-2].F64, keys[len(keys)-1].F64, s.next/len(s.y)
	for row, x := range xs {
		if times := keys[0].I64; s.timed() && (row == 0 || times[row] != times[row-1]) {
			for step < len(o.Times) && o.Times[step].UnixMicro() != times[row] {
				step++
			}
		}
		i, j, ok := s.cell(partition.Point{X: x, Y: ys[row]})
		at := step*len(s.y) + j
		if !ok || step == s.steps() || at < s.next {
			return s.damaged(errors.New("its predictions are not on the grid and at the times in its manifest"))
		}
		if err := s.advance(at); err != nil {
			return err
		}
		if step == 0 {
			s.x[i], s.y[j] = o.Coordinates.Near(x, s.x[i]), ys[row]
		}
		for k, l := range s.lines {
			l.set(i, &estimates[k], row)
		}
	}
	return nil
}
