// Package partition describes where and when things are, and cuts that domain into tiles.
//
// Positions are metres on a [Plane] or degrees of longitude and latitude on a [Sphere]. Times are microseconds since
// the Unix epoch; data with no time has the single time 0. A [Census] summarises any number of readings in bounded
// memory. A [Tile] is a core with an overlap, and the blend weights of neighbouring tiles change smoothly across it.
package partition

import (
	"fmt"
	"math"
)

// EarthRadius is the mean radius of the Earth, in metres.
const EarthRadius = 6371008.8

// Radians is one degree in radians.
const Radians = math.Pi / 180

// Space says what a point's coordinates mean.
type Space string

// The spaces, named by the unit of their coordinates.
const (
	Plane  Space = "metres"
	Sphere Space = "degrees"
)

// Validate reports a space that is neither Plane nor Sphere.
func (s Space) Validate() error {
	if s != Plane && s != Sphere {
		return fmt.Errorf("coordinates is %q: write %q for x and y, or %q for lon and lat", s, Plane, Sphere)
	}
	return nil
}

// Point is a position: x and y, or longitude and latitude.
type Point struct{ X, Y float64 }

// Metres returns the length of one unit of X and of one unit of Y at the given Y.
func (s Space) Metres(y float64) (perX, perY float64) {
	if s == Plane {
		return 1, 1
	}
	const degree = EarthRadius * Radians
	return degree * max(0, math.Cos(y*Radians)), degree
}

// PerY returns the metres in one unit of Y, which are the same everywhere.
func (s Space) PerY() float64 {
	_, perY := s.Metres(0)
	return perY
}

// Embed returns p in Cartesian metres, in which distances on the sphere are chords.
func (s Space) Embed(p Point) [3]float64 {
	if s == Plane {
		return [3]float64{p.X, p.Y, 0}
	}
	sinX, cosX := math.Sincos(p.X * Radians)
	sinY, cosY := math.Sincos(p.Y * Radians)
	return [3]float64{EarthRadius * cosY * cosX, EarthRadius * cosY * sinX, EarthRadius * sinY}
}

// Distance returns the metres from p to q, along a great circle on the sphere.
func (s Space) Distance(p, q Point) float64 {
	a, b := s.Embed(p), s.Embed(q)
	chord := math.Sqrt((a[0]-b[0])*(a[0]-b[0]) + (a[1]-b[1])*(a[1]-b[1]) + (a[2]-b[2])*(a[2]-b[2]))
	if s == Plane {
		return chord
	}
	return 2 * EarthRadius * math.Asin(min(1, chord/(2*EarthRadius)))
}

// Near returns the longitude equal to x that lies in [centre-180, centre+180). On the plane it returns x.
func (s Space) Near(x, centre float64) float64 {
	if s == Plane || (x >= centre-180 && x < centre+180) {
		return x
	}
	return x - 360*math.Floor((x-centre+180)/360)
}

// Box is a rectangle of coordinates. On the sphere MaxX passes 180 when the box crosses the dateline.
type Box struct{ MinX, MinY, MaxX, MaxY float64 }

// Centre returns the middle of the box's coordinates.
func (b Box) Centre() Point { return Point{(b.MinX + b.MaxX) / 2, (b.MinY + b.MaxY) / 2} }

// Width returns the extent along X, in coordinate units.
func (b Box) Width() float64 { return b.MaxX - b.MinX }

// Height returns the extent along Y, in coordinate units.
func (b Box) Height() float64 { return b.MaxY - b.MinY }

// Sides returns the box's width, where it is widest, and its height, in metres.
func (s Space) Sides(b Box) (width, height float64) {
	perX, perY := s.Metres(min(max(0, b.MinY), b.MaxY))
	return b.Width() * perX, b.Height() * perY
}

// Area returns the box's area in square metres.
func (s Space) Area(b Box) float64 {
	if s == Plane {
		return b.Width() * b.Height()
	}
	return EarthRadius * EarthRadius * b.Width() * Radians * (math.Sin(b.MaxY*Radians) - math.Sin(b.MinY*Radians))
}

// Rings reports whether b goes all the way round the sphere.
func (s Space) Rings(b Box) bool { return s == Sphere && b.Width() >= 360-1e-9 }

// Contains reports whether p lies in b, edges included.
func (s Space) Contains(b Box, p Point) bool {
	if p.Y < b.MinY || p.Y > b.MaxY {
		return false
	}
	x := s.Near(p.X, (b.MinX+b.MaxX)/2)
	return (x >= b.MinX && x <= b.MaxX) || s.Rings(b)
}

// Grow returns a box that holds every point within the given metres of b. One that reaches a pole rings the sphere.
func (s Space) Grow(b Box, metres float64) Box {
	if s == Plane {
		return Box{b.MinX - metres, b.MinY - metres, b.MaxX + metres, b.MaxY + metres}
	}
	arc := metres / EarthRadius
	grown := Box{MinY: max(-90, b.MinY-arc/Radians), MaxY: min(90, b.MaxY+arc/Radians)}
	half := 180.0
	if grown.MinY > -90 && grown.MaxY < 90 {
		poleward := max(-b.MinY, b.MaxY) * Radians
		half = min(180, b.Width()/2+math.Asin(min(1, math.Sin(arc)/math.Cos(poleward)))/Radians)
	}
	grown.MinX, grown.MaxX = b.Centre().X-half, b.Centre().X+half
	return grown
}

// Union returns a box that holds a and b.
func (s Space) Union(a, b Box) Box {
	b = s.beside(b, a)
	u := Box{min(a.MinX, b.MinX), min(a.MinY, b.MinY), max(a.MaxX, b.MaxX), max(a.MaxY, b.MaxY)}
	if s.Rings(u) {
		u.MaxX = u.MinX + 360
	}
	return u
}

// Clip returns the part of a that b holds, or all of a's width where that part would be in two pieces. When the boxes
// do not meet, the result has a negative width or height.
func (s Space) Clip(a, b Box) Box {
	b = s.beside(b, a)
	a.MinY, a.MaxY = max(a.MinY, b.MinY), min(a.MaxY, b.MaxY)
	switch {
	case s.Rings(a) && !s.Rings(b):
		a.MinX, a.MaxX = b.MinX, b.MaxX
	case s == Plane || (b.MinX+360 > a.MaxX && b.MaxX-360 < a.MinX):
		a.MinX, a.MaxX = max(a.MinX, b.MinX), min(a.MaxX, b.MaxX)
	}
	return a
}

// beside moves b by whole turns of the sphere to lie nearest a.
func (s Space) beside(b, a Box) Box {
	if s == Plane {
		return b
	}
	shift := 360 * math.Round((a.Centre().X-b.Centre().X)/360)
	b.MinX, b.MaxX = b.MinX+shift, b.MaxX+shift
	return b
}

// Grid is a regular array of points: (X0 + i DX, Y0 + j DY) for i below NX and j below NY. DX and DY are positive.
type Grid struct {
	X0, Y0, DX, DY float64
	NX, NY         int
}

// At returns the point in column i and row j.
func (g Grid) At(i, j int) Point { return Point{g.X0 + float64(i)*g.DX, g.Y0 + float64(j)*g.DY} }

// Box returns the smallest box that holds the grid's points.
func (g Grid) Box() Box {
	last := g.At(g.NX-1, g.NY-1)
	return Box{g.X0, g.Y0, last.X, last.Y}
}
