package model

import (
	"fmt"
	"math"

	"github.com/tilekrige/tilekrige/partition"
)

// siteTolerance is the side of a site off a grid, as a share of the data's extent.
const siteTolerance = 1e-6

// mostStationNodes is the size of lattice beyond which the formula is cheaper for a network.
const mostStationNodes = 20_000

// Complete fills in, from the readings' census, whatever m leaves out of its layout and its lattices.
func (m *Model) Complete(c *partition.Census) error {
	if m.Space != c.Space {
		return fmt.Errorf("the model's coordinates are %s and the readings' are %s: fit a model to these readings", m.Space, c.Space)
	}
	if m.Layout == "" {
		m.Layout = c.Layout()
	}
	extent := c.Extent()
	width, height := m.Space.Sides(extent)
	grid, gridded := c.Grid()
	gridded = gridded && m.Layout == partition.Gridded
	if m.Sites == (Lattice{}) {
		if gridded {
			m.Sites = onGrid(grid, 1, 1)
		} else {
			side := max(width, height)
			for _, s := range m.Scales {
				side = max(side, float64(s.Range)/100)
			}
			m.Sites = m.squareLattice(extent, siteTolerance*max(side, 1))
		}
	}
	for k := range m.Scales {
		s := &m.Scales[k]
		switch {
		case s.Lattice != (Lattice{}):
		case gridded:
			s.Lattice = m.gridLattice(grid, k)
		default:
			s.Lattice = m.squareLattice(extent, m.scatteredSpacing(c, k))
			nodes := extent.Width() * extent.Height() / (s.Lattice.DX * s.Lattice.DY)
			s.Formula = m.Layout == partition.Stations && nodes > mostStationNodes && s.Flat(m.Space, extent)
		}
	}
	return nil
}

// shortest reports whether scale k has the shortest range.
func (m *Model) shortest(k int) bool {
	for _, s := range m.Scales {
		if s.Range < m.Scales[k].Range {
			return false
		}
	}
	return true
}

// gridLattice puts the shortest scale on the data's grid, and the others on every so many of its points.
func (m *Model) gridLattice(g partition.Grid, k int) Lattice {
	s := m.Scales[k]
	if m.shortest(k) || s.Order == 1 {
		return onGrid(g, 1, 1)
	}
	width, height := m.Space.Sides(g.Box())
	spacing := min(float64(s.Range)/s.Anisotropy.Stretch(), 3*max(width, height)) / 12
	stride := func(side float64, points int) float64 { return max(1, math.Round(spacing*float64(points-1)/side)) }
	return onGrid(g, stride(width, g.NX), stride(height, g.NY))
}

func onGrid(g partition.Grid, strideX, strideY float64) Lattice {
	origin := g.At(g.NX/2, g.NY/2)
	return Lattice{origin.X, origin.Y, g.DX * strideX, g.DY * strideY}
}

// scatteredSpacing returns the metres between a scale's nodes off a grid.
//
// Stations want nodes that resolve both the range and the gaps between them. On tracks the lattice is what costs, so it
// is as coarse as the noise allows: the variance that it misses, about (spacing/range)^1.2, is taken for noise, which
// does no harm while it is a small part of the noise and the shorter scales together.
func (m *Model) scatteredSpacing(c *partition.Census, k int) float64 {
	s := m.Scales[k]
	reach := float64(s.Range) / s.Anisotropy.Stretch()
	_, sites := c.Sites()
	gap := math.Sqrt(m.Space.Area(c.Extent()) / sites)
	if m.Layout == partition.Stations {
		return max(min(reach/12, gap/8), reach/100, min(gap/40, reach/4))
	}
	own, hiding, fastest := 0.0, m.NoiseVariance()+m.SiteVariance(), partition.Forever
	for _, p := range m.Processes {
		if own += p.SD[k] * p.SD[k]; p.SD[k] > 0 {
			fastest = min(fastest, p.TimeScale)
		}
		for i, sd := range p.SD {
			if m.Scales[i].Range < s.Range {
				hiding += sd * sd
			}
		}
	}
	allowed := reach * math.Pow(0.04*hiding/own, 1/1.2)
	// Where a cell has many readings within a time scale, they average the noise down.
	moments := max(1, float64(partition.Between(c.MinTime, c.MaxTime)/max(fastest, 1e-6)))
	if crowd := allowed * allowed / (4 * gap * gap * moments); crowd > 1 {
		allowed *= math.Pow(crowd, -1/3.2)
	}
	return min(reach/4, max(allowed, min(reach/16, gap/2), reach/200))
}

// squareLattice returns a lattice centred on extent whose cells there have about the given side in metres.
func (m *Model) squareLattice(extent partition.Box, side float64) Lattice {
	centre := extent.Centre()
	perX, perY := m.Space.Metres(centre.Y)
	if m.Space == partition.Plane {
		return Lattice{centre.X, centre.Y, side, side}
	}
	// Round a pole the middle latitude says little, so the cells are square on the widest ring instead.
	if widest, _ := m.Space.Metres(min(max(0, extent.MinY), extent.MaxY)); perX < 0.7*widest {
		perX = widest
	}
	return Lattice{centre.X, centre.Y, 360 / max(12, 2*math.Ceil(180*perX/side)), min(side/perY, 15)}
}
