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

// siteFloor is the share of a process's variance that is added to its site scale, so that sites in one cell of a
// lattice have a covariance that can be factored.
const siteFloor = 1e-10

// process is one of the model's processes at the sites.
type process struct {
	index  int // in the model
	kernel temporal.Kernel
	sd     []float64
	floor  float64
	// covariance is C, and root its Cholesky factor.
	covariance, root dense.Matrix
}

// space holds the spatial covariances of a problem. Weights have a block of one column a site for each process.
type space struct {
	sites     int
	processes []process
	scales    []*scale // nil for a scale that no process holds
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
	lattices := spde.NewLattices(p.Model, p.Fine)
	s := &space{
		sites: len(p.Sites), scales: make([]*scale, len(p.Model.Scales)), siteOf: p.Targets.Site,
		atSites: lattices.Attach(p.Sites), atPlaces: lattices.Attach(p.Targets.Places),
	}
	for k, own := range p.Model.Scales {
		if !held(p.Model, k) {
			continue
		}
		var err error
		if s.scales[k], err = newScale(ctx, mem, lattices.Scales[k], own.Lattice, s.atSites.Stencils[k], s.atPlaces.Stencils[k], p.NoSD); err != nil {
			return nil, fmt.Errorf("scale %q: %w", own.Name, err)
		}
	}
	for _, j := range live(p.Model) {
		own := p.Model.Processes[j]
		c := mem.zeros(s.sites, s.sites)
		for k, sd := range own.SD {
			if sd != 0 {
				dense.Axpy(sd*sd, s.scales[k].sites.Data, c.Data)
			}
		}
		floor := siteFloor * own.Variance()
		for i, v := range s.atSites.Site[j] {
			c.Row(i)[i] += v + floor
		}
		c.Symmetrize()
		root := mem.clone(c)
		if err := dense.Potrf(root); err != nil {
			return nil, fmt.Errorf("process %q: factoring its covariance at the sites: %w", own.Name, err)
		}
		s.processes = append(s.processes, process{j, own.Temporal(), own.SD, floor, c, root})
	}
	return s, nil
}

// width returns the length of a row of weights.
func (s *space) width() int { return len(s.processes) * s.sites }

// placeCovariances sets dst to the covariances of a target place with each process at the sites.
func (s *space) placeCovariances(dst []float64, place int32) {
	clear(dst)
	for j, p := range s.processes {
		own := dst[j*s.sites:][:s.sites]
		for k, sd := range p.sd {
			if sd != 0 {
				addRows(own, sd*sd, s.scales[k].stencils[place], s.scales[k].table)
			}
		}
		if site := s.siteOf[place]; site >= 0 {
			own[site] += math.Sqrt((s.atPlaces.Site[p.index][place] + p.floor) * (s.atSites.Site[p.index][site] + p.floor))
		}
	}
}

// nodeCovariances sets dst to the share of placeCovariances that comes from one row of scale k's table.
func (s *space) nodeCovariances(dst []float64, k int, row int32) {
	clear(dst)
	for j, p := range s.processes {
		dense.Axpy(p.sd[k]*p.sd[k], s.scales[k].table.Row(int(row)), dst[j*s.sites:][:s.sites])
	}
}

// prior returns the variance of a target place before any reading.
func (s *space) prior(place int32) float64 {
	v := s.atPlaces.Loose[place]
	for _, p := range s.processes {
		v += s.atPlaces.Site[p.index][place] + p.floor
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

// weights sets a row of w to the kriging weights of each place. Unless unexplained is nil, it sets that to the
// variance that would be left if every process were known at every site.
func (s *space) weights(w dense.Matrix, unexplained []float64, places []int32) {
	for i, place := range places {
		s.placeCovariances(w.Row(i), place)
	}
	s.divide(dense.T, w)
	for i := range unexplained {
		unexplained[i] = max(0, s.prior(places[i])-dense.Dot(w.Row(i), w.Row(i)))
	}
	s.divide(dense.N, w)
}
