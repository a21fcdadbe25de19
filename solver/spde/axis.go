package spde

import (
	"math"
	"slices"
	"sort"
)

// growth is the ratio of the sizes of neighbouring cells in the padding.
const growth = 1.35

// axis is the coordinates of a lattice's lines in one direction: the model's own over the fine part, and ever further
// apart outside it.
type axis struct {
	lines       []float64
	first, last int // the lines that bound the fine part
	step        float64
}

// newAxis covers low to high with lines origin + i step, and pads by at least pad on either side.
func newAxis(origin, step, low, high, pad float64) axis {
	from, to := math.Floor((low-origin)/step+1e-6)-1, math.Ceil((high-origin)/step-1e-6)+1
	var offsets []float64
	for size, sum := step, 0.0; sum+step < pad; {
		size *= growth
		sum += size
		offsets = append(offsets, sum)
	}
	a := axis{first: len(offsets), last: len(offsets) + int(to-from), step: step}
	for _, offset := range slices.Backward(offsets) {
		a.lines = append(a.lines, origin+from*step-offset)
	}
	for i := from; i <= to; i++ {
		a.lines = append(a.lines, origin+i*step)
	}
	for _, offset := range offsets {
		a.lines = append(a.lines, origin+to*step+offset)
	}
	return a
}

// keep drops the lines outside from:to.
func (a *axis) keep(from, to int) {
	a.lines = a.lines[from:to]
	a.first, a.last = max(0, a.first-from), min(a.last, to-1)-from
}

// wrap closes an axis of longitudes that spans most of a turn. Its last line is then its first, one turn on.
func (a *axis) wrap() bool {
	from, to := 0, len(a.lines)
	seam := func() float64 { return a.lines[from] + 360 - a.lines[to-1] }
	if seam() > growth*(a.lines[1]-a.lines[0]) {
		return false
	}
	for to-from > 3 && seam() < 0.5*min(a.lines[from+1]-a.lines[from], a.lines[to-1]-a.lines[to-2]) {
		if a.first-from > to-1-a.last {
			from++
		} else {
			to--
		}
	}
	a.keep(from, to)
	if a.first == 0 && a.last == len(a.lines)-1 {
		a.last++
	}
	a.lines = append(a.lines, a.lines[0]+360)
	return true
}

// endAtPoles replaces the latitudes at, beyond or just short of a pole with the pole.
func (a *axis) endAtPoles() {
	from, to := 0, len(a.lines)
	for to > 1 && a.lines[to-1]+(a.lines[to-1]-a.lines[to-2])/3 > 90 {
		to--
	}
	for from < len(a.lines)-1 && a.lines[from]-(a.lines[from+1]-a.lines[from])/3 < -90 {
		from++
	}
	if to < len(a.lines) {
		a.lines[to] = 90
		to++
	}
	if from > 0 {
		from--
		a.lines[from] = -90
	}
	a.keep(from, to)
}

// locate returns the cell that holds v and how far through it v lies. Within rounding of a line, v is on the line.
func (a *axis) locate(v float64) (cell int, fraction float64, inside bool) {
	n := len(a.lines)
	if !(v >= a.lines[0] && v <= a.lines[n-1]) {
		return 0, 0, false
	}
	cell = min(max(0, a.first+int((v-a.lines[a.first])/a.step)), n-2)
	if v < a.lines[cell] || v > a.lines[cell+1] {
		cell = max(0, sort.SearchFloat64s(a.lines, v)-1)
	}
	fraction = (v - a.lines[cell]) / (a.lines[cell+1] - a.lines[cell])
	if whole := math.Round(fraction); math.Abs(fraction-whole) < 1e-6 {
		fraction = whole
	}
	return cell, fraction, true
}

// fine reports whether the cell belongs to the fine part.
func (a *axis) fine(cell int) bool { return cell >= a.first && cell < a.last }

// size returns the length of a cell.
func (a *axis) size(cell int) float64 { return a.lines[cell+1] - a.lines[cell] }
