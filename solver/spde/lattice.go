// Package spde turns a scale of the model into a sparse precision matrix by finite differences.
//
// Lengths are in units of 1/kappa. With M the diagonal of the nodes' areas and G the stiffness of -div H grad,
//
//	K = M + G,    Q = S K (M^-1 K)^(order-1) S,
//
// where the diagonal S gives every node unit variance. A place between nodes is the bilinear mean of four of them, and
// the variance that this loses is its remainder. On the sphere M and G use its metric, the lattice wraps in longitude,
// and nodes merge as the meridians close in, down to one at a pole.
//
// Reference: Lindgren, Rue and Lindström, "An explicit link between Gaussian fields and Gaussian Markov random
// fields", JRSS B 73 (2011).
package spde

import (
	"math"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
)

const (
	// padRanges is how many ranges the lattice extends past its fine part.
	padRanges = 2
	// thinnest is the least width of a node on the sphere, over its height. Thinner ones merge.
	thinnest = 1.0 / 6
)

// Lattice is one tile's part of a scale's lattice. It is not safe for concurrent use.
type Lattice struct {
	// Nodes holds each node's position.
	Nodes []partition.Point

	space  partition.Space
	scale  model.Scale
	x, y   axis
	cyclic bool
	ids    []int32   // the node at each crossing of lines, by rows
	widths []float64 // each node's extent along X
	sds    []float64 // for each row, the standard deviation before normalisation
	bend   float64   // the scale's curvature
	cells  map[[2]int]*[5]float64
}

// NewLattice returns the lattice that has the scale's own spacing over fine, and ever larger cells round it.
func NewLattice(space partition.Space, scale model.Scale, fine partition.Box) *Lattice {
	l := &Lattice{space: space, scale: scale, cells: map[[2]int]*[5]float64{}}
	l.x, l.y, l.cyclic = axes(space, scale, fine)
	l.ids = make([]int32, 0, len(l.x.lines)*len(l.y.lines))
	for j := range l.y.lines {
		l.numberRow(j)
	}
	l.sds = make([]float64, len(l.y.lines))
	if space == partition.Sphere {
		l.bend = curvature(scale)
	}
	for j, y := range l.y.lines {
		if j > 0 && space == partition.Plane {
			l.sds[j] = l.sds[0]
			continue
		}
		l.sds[j] = math.Sqrt(l.stationary(y, scale.Lattice.DX, scale.Lattice.DY, 1).At(0, 0))
	}
	return l
}

// Shape returns how many columns and rows of nodes NewLattice would make, before any merge near a pole.
func Shape(space partition.Space, scale model.Scale, fine partition.Box) (columns, rows int) {
	x, y, _ := axes(space, scale, fine)
	return len(x.lines), len(y.lines)
}

func axes(space partition.Space, scale model.Scale, fine partition.Box) (x, y axis, cyclic bool) {
	own := scale.Lattice
	padded := space.Grow(fine, padRanges*float64(scale.Range)*scale.Anisotropy.Stretch())
	pad := max(padded.MaxX-fine.MaxX, 2*own.DX)
	y = newAxis(own.Y0, own.DY, fine.MinY, fine.MaxY, padRanges*float64(scale.Range)*scale.Anisotropy.Stretch()/space.PerY())
	if space == partition.Plane {
		return newAxis(own.X0, own.DX, fine.MinX, fine.MaxX, pad), y, false
	}
	y.endAtPoles()
	if y.lines[0] == -90 || y.lines[len(y.lines)-1] == 90 {
		pad = 180
	}
	x = newAxis(space.Near(own.X0, fine.Centre().X), own.DX, fine.MinX, fine.MaxX, pad)
	cyclic = x.wrap()
	return x, y, cyclic
}

// numberRow makes the nodes of row j. On the sphere, neighbours merge until they are wide enough.
func (l *Lattice) numberRow(j int) {
	lines, y := l.x.lines, l.y.lines[j]
	least := 0.0
	if l.space == partition.Sphere {
		least = thinnest * l.scale.Lattice.DY / math.Cos(y*partition.Radians)
	}
	count := len(lines)
	if l.cyclic {
		count--
	}
	start, members := len(l.Nodes), 0.0
	for i := range count {
		if last := len(l.Nodes) - 1; last < start || l.widths[last] >= least {
			l.Nodes, l.widths, members = append(l.Nodes, partition.Point{Y: y}), append(l.widths, 0), 0
		}
		node := len(l.Nodes) - 1
		members++
		l.Nodes[node].X += (lines[i] - l.Nodes[node].X) / members
		l.widths[node] += l.x.size(min(i, len(lines)-2))
		l.ids = append(l.ids, int32(node))
	}
	if l.cyclic {
		l.ids = append(l.ids, int32(start))
	}
}

// corners returns the nodes of a cell: south-west, south-east, north-west and north-east.
func (l *Lattice) corners(i, j int) [4]int32 {
	at := j*len(l.x.lines) + i
	return [4]int32{l.ids[at], l.ids[at+1], l.ids[at+len(l.x.lines)], l.ids[at+len(l.x.lines)+1]}
}

// scaleAt returns the scale as it acts at latitude y. Anisotropy fades out over the last ten degrees, since east has
// no meaning at a pole.
func (l *Lattice) scaleAt(y float64) model.Scale {
	s := l.scale
	if l.space == partition.Sphere && math.Abs(y) > 80 && s.Anisotropy.Ratio > 1 {
		s.Anisotropy.Ratio = math.Pow(s.Anisotropy.Ratio, (90-math.Abs(y))/10)
	}
	return s
}

// stationary returns the covariances that the lattice would have if every cell were like one of this size at y.
func (l *Lattice) stationary(y, dx, dy float64, lags int) Lags {
	perX, perY := l.space.Metres(y)
	width := dx * perX
	if l.space == partition.Sphere {
		if math.Abs(y) == 90 {
			width = math.Pi / 4 * dy * perY // the area of the cap, over its height
		} else {
			width *= math.Ceil(thinnest * l.scale.Lattice.DY * perY / width)
		}
	}
	c := Stationary(l.scaleAt(y), width, dy*perY, lags, lags)
	for i := range c.values {
		c.values[i] += l.bend
	}
	return c
}

// Stencil is a place as a weighted sum of nodes. Off the lattice all its weights are zero.
type Stencil struct {
	Node   [4]int32
	Weight [4]float64
}

// Attach returns the stencil of p and its remainder: the share of the scale's variance that the stencil misses. With
// paddingOnly, places in the fine part have no remainder.
func (l *Lattice) Attach(p partition.Point, paddingOnly bool) (s Stencil, remainder float64) {
	lines := l.x.lines
	i, u, insideX := l.x.locate(l.space.Near(p.X, (lines[0]+lines[len(lines)-1])/2))
	j, v, insideY := l.y.locate(p.Y)
	if !insideX || !insideY {
		return s, 1
	}
	w := [4]float64{(1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v}
	s = Stencil{l.corners(i, j), w}
	if paddingOnly && l.x.fine(i) && l.y.fine(j) {
		return s, 0
	}
	c := l.cellCorrelations(i, j)
	held := c[0]*(w[0]*w[0]+w[1]*w[1]+w[2]*w[2]+w[3]*w[3]) +
		2*(c[1]*(w[0]*w[1]+w[2]*w[3])+c[2]*(w[0]*w[2]+w[1]*w[3])+c[3]*w[0]*w[3]+c[4]*w[1]*w[2])
	if l.space == partition.Sphere {
		for half := range 2 {
			// At a pole, two corners are one node of unit variance.
			if a, b := w[2*half], w[2*half+1]; math.Abs(l.y.lines[j+half]) == 90 {
				held += (1-c[0])*(a*a+b*b) + 2*(1-c[1])*a*b
			}
		}
	}
	if held > 1+1e-9 { // as it is in cells about half a range wide
		for corner := range s.Weight {
			s.Weight[corner] /= math.Sqrt(held)
		}
	}
	if remainder = 1 - held; remainder < 1e-9 {
		remainder = 0
	}
	return s, remainder
}

// cellCorrelations returns the normalised covariances of a cell's corners: with themselves, along x, along y, and
// along the rising and the falling diagonal.
func (l *Lattice) cellCorrelations(i, j int) *[5]float64 {
	if l.x.fine(i) {
		i = l.x.first
	}
	if l.space == partition.Plane && l.y.fine(j) {
		j = l.y.first
	}
	c := l.cells[[2]int{i, j}]
	if c == nil {
		y := (l.y.lines[j] + l.y.lines[j+1]) / 2
		lags := l.stationary(y, l.x.size(i), l.y.size(j), 2)
		norm := l.stationary(y, l.scale.Lattice.DX, l.scale.Lattice.DY, 2).At(0, 0)
		c = &[5]float64{lags.At(0, 0) / norm, lags.At(1, 0) / norm, lags.At(0, 1) / norm, lags.At(1, 1) / norm, lags.At(-1, 1) / norm}
		l.cells[[2]int{i, j}] = c
	}
	return c
}
