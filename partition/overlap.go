package partition

import (
	"math"
	"slices"
)

// Sectors is how many directions an overlap tells apart: the box itself, its four sides and its four corners.
const Sectors = 9

// Inside is the sector of the box itself. Sector 3*row + column lies in that row and column of the three by three that
// the box's edges cut, counted from the south-west.
const Inside = 4

// Probe is a place prepared for measuring its distance from many boxes.
type Probe struct {
	Point
	space      Space
	perX, perY float64
}

// NewProbe prepares p.
func NewProbe(s Space, p Point) Probe {
	perX, perY := s.Metres(p.Y)
	return Probe{p, s, perX, perY}
}

// Gap returns the sector of b that the probe lies in, and its distance from b in metres. On the sphere that is measured
// with the metric at the probe, which is close enough to choose readings by.
func (p *Probe) Gap(b *Box) (sector int, metres float64) {
	x := p.space.Near(p.X, (b.MinX+b.MaxX)/2)
	var dx, dy float64
	sector = Inside
	if x < b.MinX {
		sector, dx = sector-1, (b.MinX-x)*p.perX
	} else if x > b.MaxX {
		sector, dx = sector+1, (x-b.MaxX)*p.perX
	}
	if p.Y < b.MinY {
		sector, dy = sector-3, (b.MinY-p.Y)*p.perY
	} else if p.Y > b.MaxY {
		sector, dy = sector+3, (p.Y-b.MaxY)*p.perY
	}
	return sector, math.Sqrt(dx*dx + dy*dy)
}

// Overlap says which readings a tile uses: all those in Region or within Reach of it, and a share of the others that
// falls with distance. Each sector has its own reach, so that a dense side does not crowd out a sparse one.
type Overlap struct {
	Region Box
	// Clear is how far each sector is empty, and Reach how far it is taken whole, in metres.
	Clear, Reach [Sectors]float64
	// Horizon is the distance beyond which no reading is used.
	Horizon float64
	// Beyond Dense metres the share is at most Cap, unless that is zero.
	Dense, Cap float64
	// Out to half the horizon the share is at least Floor, so that one clump of readings cannot hide all the rest.
	Floor float64
	// Steep makes the share fall as the fourth power of the distance past Clear, and not the third.
	Steep bool
}

// Share returns the share of readings that is kept at a distance in a sector.
func (o *Overlap) Share(sector int, gap float64) float64 {
	if o.Cap > 0 && gap > o.Dense {
		return min(o.Cap, o.falloff(sector, gap))
	}
	return o.falloff(sector, gap)
}

func (o *Overlap) falloff(sector int, gap float64) float64 {
	switch {
	case gap <= o.Reach[sector]:
		return 1
	case gap > o.Horizon:
		return 0
	}
	ratio := (o.Reach[sector] - o.Clear[sector]) / (gap - o.Clear[sector])
	share := ratio * ratio * ratio
	if o.Steep {
		share *= ratio
	}
	if gap <= o.Horizon/2 {
		return max(share, o.Floor)
	}
	return share
}

// Bound returns a distance such that the share at any gap is at most the cube of that distance over the gap.
func (o *Overlap) Bound() float64 { return max(slices.Max(o.Reach[:]), o.Horizon/2*math.Cbrt(o.Floor)) }
