package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/spde"
	"github.com/tilekrige/tilekrige/solver/temporal"
)

const (
	// wholeNodes is the largest lattice that is never cut.
	wholeNodes = 400_000
	// overlapRanges is the width of an overlap.
	overlapRanges = 3
)

// scale is every process's part in one scale, on bands of patches.
type scale struct {
	space   partition.Space
	centre  float64
	gridded bool
	holders []holder
	rows    cut
	bands   []band
}

// holder is a process that has some of a scale.
type holder struct {
	kernel temporal.Kernel
	sd     float64
}

// band is a row of patches, which are shifts of one lattice. On the plane all bands have the same lattice too.
type band struct {
	*source
	columns cut
	// patches holds each patch's paths for each holder.
	patches [][]paths
}

func newScale(m *model.Model, k int, box partition.Box, random *rand.Rand, room *budget) (*scale, error) {
	own := m.Scales[k]
	s := &scale{space: m.Space, centre: box.Centre().X, gridded: m.Layout == partition.Gridded}
	dims := 0
	for _, p := range m.Processes {
		if p.SD[k] != 0 {
			s.holders = append(s.holders, holder{p.Temporal(), p.SD[k]})
			dims += p.Temporal().Dim()
		}
	}
	if dims == 0 {
		return s, nil
	}
	frame := own.Lattice
	nodes := (box.Width()/frame.DX + 1) * (box.Height()/frame.DY + 1)
	if room.states += nodes * float64(dims); room.states > mostStates {
		return nil, fmt.Errorf("its lattice has %.3g nodes, and the limit for all scales and processes together is %.3g: use a smaller area or larger cells", nodes, mostStates)
	}
	overlap := overlapRanges * float64(own.Range) * own.Anisotropy.Stretch()
	if nodes <= wholeNodes {
		overlap = math.Inf(1)
	}
	_, perY := m.Space.Metres(0)
	s.rows = newCut(frame.Y0, frame.DY, box.MinY, box.MaxY, overlap/perY, false)
	for row := range s.rows.pieces {
		var patch partition.Box
		if patch.MinY, patch.MaxY = s.rows.span(row); m.Space == partition.Sphere {
			patch.MinY, patch.MaxY = max(-90, patch.MinY), min(90, patch.MaxY)
		}
		perX, _ := m.Space.Metres(max(-patch.MinY, patch.MaxY))
		b := band{columns: newCut(m.Space.Near(frame.X0, s.centre), frame.DX, box.MinX, box.MaxX, overlap/perX, m.Space.Rings(box))}
		patch.MinX, patch.MaxX = b.columns.span(0)
		var err error
		if row > 0 && m.Space == partition.Plane {
			b.source = s.bands[0].source
		} else if b.source, err = newSource(m.Space, own, patch, random, room); err != nil {
			return nil, err
		}
		b.patches = make([][]paths, b.columns.pieces)
		for i := range b.patches {
			for _, h := range s.holders {
				b.patches[i] = append(b.patches[i], make(paths, h.kernel.Dim()*len(b.lattice.Nodes)))
			}
		}
		s.bands = append(s.bands, b)
	}
	return s, nil
}

// advance moves every patch on by lag seconds.
func (s *scale) advance(lag float64) {
	for row, b := range s.bands {
		for j, h := range s.holders {
			step := newMove(h.kernel, lag)
			for _, patch := range b.patches {
				patch[j].advance(step, b.draw)
			}
		}
		if s.space == partition.Sphere || row == len(s.bands)-1 {
			b.rest()
		}
	}
}

// at returns the sum of the processes' parts at p, and the share of their variance that the lattice misses there.
func (s *scale) at(p partition.Point) (value, remainder float64) {
	if len(s.bands) == 0 {
		return 0, 0
	}
	p.X = s.space.Near(p.X, s.centre)
	rows, count := s.rows.parts(p.Y)
	for _, row := range rows[:count] {
		b := &s.bands[row.piece]
		if s.space == partition.Sphere {
			row.shift = 0
		}
		columns, count := b.columns.parts(p.X)
		for _, column := range columns[:count] {
			stencil, missed := b.lattice.Attach(partition.Point{X: p.X - column.shift, Y: p.Y - row.shift}, s.gridded)
			weight := row.weight * column.weight
			value += weight * s.interpolate(&stencil, b.patches[column.piece])
			remainder += weight * weight * missed
		}
	}
	return value, remainder
}

func (s *scale) interpolate(stencil *spde.Stencil, patch []paths) float64 {
	sum := 0.0
	for j, h := range s.holders {
		for a, w := range &stencil.Weight {
			sum += h.sd * w * float64(patch[j][stencil.Node[a]])
		}
	}
	return sum
}
