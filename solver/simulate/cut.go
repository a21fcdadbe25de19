package simulate

import "math"

// leastPitch is the fewest cells from one patch to the next.
const leastPitch = 256

// cut divides an axis of a lattice into overlapping pieces. Piece i is piece 0 shifted by a whole number of cells.
type cut struct {
	origin, step float64
	// cells is the length of the axis, and half is half an overlap, both in cells.
	cells, half float64
	pieces      int
	ring        bool
}

// newCut cuts low to high, which has lines at origin + i step, with at least the given overlap. An infinite overlap
// gives one piece.
func newCut(origin, step, low, high, overlap float64, ring bool) cut {
	c := cut{origin: origin + step*math.Floor((low-origin)/step), step: step, half: max(4, math.Ceil(overlap/step/2)), ring: ring}
	if c.cells = math.Ceil((high - c.origin) / step); ring {
		c.cells = (high - low) / step
	}
	if c.pieces = int(c.cells / max(leastPitch, 2*c.half+1)); c.pieces < 3 {
		return cut{origin: low, step: high - low, cells: 1, pieces: 1}
	}
	return c
}

// start returns the cell at which piece i takes over from the one before.
func (c *cut) start(i int) float64 {
	if i == c.pieces {
		return c.cells
	}
	return math.RoundToEven(float64(i) * c.cells / float64(c.pieces))
}

// span returns the coordinates that piece i covers, overlaps included. All spans are equally long.
func (c *cut) span(i int) (low, high float64) {
	if c.pieces == 1 {
		return c.origin, c.origin + c.step
	}
	return c.origin + c.step*(c.start(i)-c.half), c.origin + c.step*(c.start(i)+math.Ceil(c.cells/float64(c.pieces))+1+c.half)
}

// part is a piece's hold on a coordinate. Less shift, the coordinate is the matching one of piece 0.
type part struct {
	piece         int
	shift, weight float64
}

// parts returns the one or two pieces that hold v. The squares of their weights sum to one.
func (c *cut) parts(v float64) (parts [2]part, count int) {
	if c.pieces == 1 {
		return [2]part{{weight: 1}}, 1
	}
	u := (v - c.origin) / c.step
	next := min(max(0, int(u*float64(c.pieces)/c.cells+0.5)), c.pieces)
	past := (u - c.start(next)) / c.half
	before, after := part{next - 1, 0, 1}, part{next, c.step * c.start(next), 1}
	if next == 0 {
		before = part{c.pieces - 1, c.step * (c.start(c.pieces-1) - c.cells), 1}
	} else {
		before.shift = c.step * c.start(next-1)
	}
	after.piece %= c.pieces
	switch {
	case !c.ring && next == 0:
		return [2]part{after}, 1
	case (!c.ring && next == c.pieces) || past <= -1:
		return [2]part{before}, 1
	case past >= 1:
		return [2]part{after}, 1
	}
	after.weight, before.weight = math.Sincos(math.Pi / 4 * (past + 1))
	return [2]part{before, after}, 2
}
