package spde

import (
	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
)

// Lattices are one tile's lattices for all the scales of a model.
type Lattices struct {
	Model  *model.Model
	Scales []*Lattice
}

// NewLattices returns the model's lattices for a tile.
func NewLattices(m *model.Model, fine partition.Box) Lattices {
	l := Lattices{Model: m}
	for _, s := range m.Scales {
		l.Scales = append(l.Scales, NewLattice(m.Space, s, fine))
	}
	return l
}

// Attachment ties places to the lattices. At place i, process j is
//
//	sum over scales k of SD[k] Stencils[k][i]' z_jk  +  u_ji,
//
// where z_jk has the precision of scale k's lattice, and u_ji has the variance Site[j][i] and is shared only with the
// same site. Both follow the process's kernel in time.
type Attachment struct {
	Stencils [][]Stencil
	// Site is the variance of the site scale, remainders included. It is zero on tracks.
	Site [][]float64
	// Loose is the variance of all processes that is independent from reading to reading: on tracks the site scale and
	// the remainders, and on a grid the error of interpolating between its points. It adds to a reading's noise and to a target's
	// variance.
	Loose []float64
}

// Attach ties the places to the lattices.
func (l Lattices) Attach(places []partition.Point) Attachment {
	m := l.Model
	a := Attachment{Loose: make([]float64, len(places))}
	owners := make([][]float64, len(m.Processes))
	for j, p := range m.Processes {
		a.Site = append(a.Site, make([]float64, len(places)))
		if owners[j] = a.Site[j]; m.Layout == partition.Tracks {
			owners[j] = a.Loose
		}
		for i := range places {
			owners[j][i] += p.SiteSD * p.SiteSD
		}
	}
	for k, lattice := range l.Scales {
		stencils := make([]Stencil, len(places))
		var midCell float64
		if m.Layout == partition.Gridded && m.Scales[k].Lattice == m.Sites {
			midCell = lattice.midCellError()
		}
		for i, place := range places {
			var remainder float64
			stencils[i], remainder = lattice.Attach(place, m.Layout == partition.Gridded)
			var between float64
			if w := &stencils[i].Weight; remainder == 0 {
				between = midCell * (1 - w[0]*w[0] - w[1]*w[1] - w[2]*w[2] - w[3]*w[3]) / 0.75
			}
			for j := range m.Processes {
				sd := m.Processes[j].SD[k]
				owners[j][i] += remainder * sd * sd
				a.Loose[i] += between * sd * sd
			}
		}
		a.Stencils = append(a.Stencils, stencils)
	}
	return a
}

// midCellError returns the variance of the field in the middle of a cell about the mean of its corners, from a lattice
// four times as fine.
func (l *Lattice) midCellError() float64 {
	y, own := l.y.lines[(l.y.first+l.y.last)/2], l.scale.Lattice
	fine := l.stationary(y, own.DX/4, own.DY/4, 5)
	corners := (fine.At(0, 0) + fine.At(4, 0) + fine.At(0, 4) + (fine.At(4, 4)+fine.At(-4, 4))/2) / 4
	return (fine.At(0, 0) - fine.At(2, 2) - fine.At(-2, 2) + corners) / l.stationary(y, own.DX, own.DY, 1).At(0, 0)
}
