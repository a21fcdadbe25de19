package station

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
	"github.com/tilekrige/tilekrige/solver/spde"
	"github.com/tilekrige/tilekrige/solver/temporal"
)

// siteFloor is the share of a process's variance that is added at each site, so that sites in one cell of a lattice have
// a covariance that can be factored. Targets do not share it: it acts as an error in the readings.
const siteFloor = 3e-11

// process is one of the model's processes at the sites.
type process struct {
	index  int // in the model
	name   string
	kernel temporal.Kernel
	sd     []float64 // for the scales on lattices
	// covariance is C, and root its Cholesky factor.
	covariance, root dense.Matrix
}

// space holds the spatial covariances of a problem. Weights have a block of one column a site for each process.
type space struct {
	// kept lists the problem's sites that the state holds, in order, and sites counts them. all is the problem's count.
	kept       []int32
	sites, all int
	processes  []process
	scales     []*scale // those on lattices; nil for one that no process holds
	formulas   []*formula
	// atSites and atPlaces tie the sites and the target places to the lattices.
	atSites, atPlaces spde.Attachment
	siteOf            []int32
}

// live returns the indices of the processes that have any variance, fastest first.
func live(m *model.Model) []int {
	var indices []int
	for j, p := range m.Processes {
		if p.Variance() > 0 {
			indices = append(indices, j)
		}
	}
	slices.SortStableFunc(indices, func(a, b int) int { return cmp.Compare(m.Processes[a].TimeScale, m.Processes[b].TimeScale) })
	return indices
}

// held reports whether any process holds scale k.
func held(m *model.Model, k int) bool {
	return slices.ContainsFunc(m.Processes, func(p model.Process) bool { return p.SD[k] != 0 })
}

func newSpace(ctx context.Context, mem *arena, p *problem.Problem) (*space, error) {
	m, formulas := splitScales(p)
	lattices := spde.NewLattices(m, p.Fine)
	s := &space{
		kept: upTo(len(p.Sites)), sites: len(p.Sites), all: len(p.Sites), scales: make([]*scale, len(m.Scales)), formulas: formulas, siteOf: p.Targets.Site,
		atSites: lattices.Attach(p.Sites), atPlaces: lattices.Attach(p.Targets.Places),
	}
	for k, own := range m.Scales {
		if !held(m, k) {
			continue
		}
		var err error
		if s.scales[k], err = newScale(ctx, mem, lattices.Scales[k], own.Lattice, s.atSites.Stencils[k], s.atPlaces.Stencils[k], p.NoSD); err != nil {
			return nil, fmt.Errorf("scale %q: %w", own.Name, err)
		}
	}
	for _, j := range live(p.Model) {
		own := m.Processes[j]
		c := mem.zeros(s.sites, s.sites)
		for k, sd := range own.SD {
			if sd != 0 {
				dense.Axpy(sd*sd, s.scales[k].sites.Data, c.Data)
			}
		}
		for _, f := range formulas {
			f.addSites(c, j)
		}
		floor := siteFloor * p.Model.Processes[j].Variance()
		for i, v := range s.atSites.Site[j] {
			c.Row(i)[i] += v + floor
		}
		c.Symmetrize()
		s.processes = append(s.processes, process{index: j, name: own.Name, kernel: own.Temporal(), sd: own.SD, covariance: c})
	}
	return s, s.factor(mem)
}

func upTo(n int) []int32 {
	indices := make([]int32, n)
	for i := range indices {
		indices[i] = int32(i)
	}
	return indices
}

func (s *space) factor(mem *arena) error {
	for j := range s.processes {
		p := &s.processes[j]
		p.root = mem.clone(p.covariance)
		if err := dense.Potrf(p.root); err != nil {
			return fmt.Errorf("process %q: factoring its covariance at the sites: %w", p.name, err)
		}
	}
	return nil
}

// only returns the space of some of the sites, which ascend.
func (s space) only(mem *arena, kept []int32) (*space, error) {
	s.kept, s.sites, s.processes = kept, len(kept), slices.Clone(s.processes)
	for j, p := range s.processes {
		c := mem.matrix(s.sites, s.sites)
		for i, site := range kept {
			s.pick(c.Row(i), p.covariance.Row(int(site)))
		}
		s.processes[j].covariance = c
	}
	return &s, s.factor(mem)
}

// pick copies the entries for the kept sites.
func (s *space) pick(dst, src []float64) {
	for i, site := range s.kept {
		dst[i] = src[site]
	}
}

// restrict returns the columns for the kept sites of rows of covariances with all sites: c itself, if all are kept.
func (s *space) restrict(mem *arena, c dense.Matrix) dense.Matrix {
	if s.sites == s.all {
		return c
	}
	out := mem.matrix(c.Rows, s.width())
	for i := range c.Rows {
		for j := range s.processes {
			s.pick(out.Row(i)[j*s.sites:], c.Row(i)[j*s.all:])
		}
	}
	return out
}

// fullWidth returns the length of a row of covariances with all sites.
func (s *space) fullWidth() int { return len(s.processes) * s.all }

// width returns the length of a row of weights.
func (s *space) width() int { return len(s.processes) * s.sites }

// placeCovariances sets dst to the covariances of a target place with each process at all sites.
func (s *space) placeCovariances(dst []float64, place int32) {
	clear(dst)
	for j, p := range s.processes {
		own := dst[j*s.all:][:s.all]
		for k, sd := range p.sd {
			if sd != 0 {
				addRows(own, sd*sd, s.scales[k].stencils[place], s.scales[k].table)
			}
		}
		if site := s.siteOf[place]; site >= 0 {
			own[site] += math.Sqrt(s.atPlaces.Site[p.index][place] * s.atSites.Site[p.index][site])
		}
	}
	for _, f := range s.formulas {
		row := f.withSites(f.places[place])
		for j, p := range s.processes {
			dense.Axpy(f.sd[p.index]*f.sd[p.index], row, dst[j*s.all:][:s.all])
		}
	}
}

// nodeCovariances sets dst to the share of placeCovariances that comes from one row of scale k's table.
func (s *space) nodeCovariances(dst []float64, k int, row int32) {
	clear(dst)
	for j, p := range s.processes {
		dense.Axpy(p.sd[k]*p.sd[k], s.scales[k].table.Row(int(row)), dst[j*s.all:][:s.all])
	}
}

// prior returns the variance of a target place before any reading.
func (s *space) prior(place int32) float64 {
	v := s.atPlaces.Loose[place]
	for _, p := range s.processes {
		v += s.atPlaces.Site[p.index][place]
		for _, f := range s.formulas {
			v += f.sd[p.index] * f.sd[p.index]
		}
		for k, sd := range p.sd {
			if sd != 0 {
				v += sd * sd * s.scales[k].prior[place]
			}
		}
	}
	return v
}

// divide multiplies each process's block of rows by the inverse of op(L), where L L' = C. With dense.T it whitens
// covariances, so that a row's squared length is the variance that the sites explain. With dense.N it turns whitened
// covariances into kriging weights.
func (s *space) divide(op dense.Op, rows dense.Matrix) {
	for j, p := range s.processes {
		dense.Trsm(dense.Right, op, p.root, rows.View(0, j*s.sites, rows.Rows, s.sites))
	}
}

// weights returns a row of kriging weights for each place, in the arena. Unless unexplained is nil, it sets that to the
// variance that would be left if every process were known at every kept site.
func (s *space) weights(mem *arena, unexplained []float64, places []int32) dense.Matrix {
	w := mem.matrix(len(places), s.fullWidth())
	for i, place := range places {
		s.placeCovariances(w.Row(i), place)
	}
	w = s.restrict(mem, w)
	s.divide(dense.T, w)
	for i := range unexplained {
		unexplained[i] = max(0, s.prior(places[i])-dense.Dot(w.Row(i), w.Row(i)))
	}
	s.divide(dense.N, w)
	return w
}
