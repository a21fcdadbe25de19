package field

import (
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/problem"
	"github.com/tilekrige/tilekrige/solver/sparse"
	"github.com/tilekrige/tilekrige/solver/spde"
)

// leastChange is the least share of a process's variance that is new at each step. A static process would need none,
// and an infinite precision.
const leastChange = 1e-12

// system is a problem as matrices. The state lists the processes in turn, each with its scales and then its sites.
type system struct {
	*problem.Problem
	nodes  int
	starts []int // process j has the nodes from starts[j] up to starts[j+1]
	where  []partition.Point

	prior  sparse.Matrix // Q, block diagonal
	blocks []block

	// design has a row for each site, then one for each place of a target that is not on a site.
	design    sparse.Matrix
	targetRow []int32
	unheld    []float64 // for each target place, the variance that is not in the state

	scales  []float64 // of the columns of the values
	seen    []stepReadings
	targets []stepTargets

	// phi[t][j] links step t to the one before, and fresh[t][j] is 1 - phi^2. Steps 0 and len(Steps) have no link.
	phi, fresh [][]float64
}

// block is one scale of one process, or with a nil lattice its site scale.
type block struct {
	start   int
	lattice *spde.Lattice
	sd      float64
	sites   int
}

// stepReadings is one step's A_t, with each row divided by its reading's noise sd, so that D_t = byNode byReading.
type stepReadings struct {
	first             int // the index of its first reading
	inverseSD         []float64
	byReading, byNode sparse.Matrix
}

// stepTargets lists one step's targets: places[k] is target offset + index[k].
type stepTargets struct {
	offset        int
	index, places []int32
}

func newSystem(p *problem.Problem) *system {
	s := &system{Problem: p, scales: columnScales(p.Values)}
	s.indexTargets()
	s.linkSteps()

	lattices := spde.NewLattices(p.Model, p.Fine)
	places, sites := s.listPlaces()
	attached := lattices.Attach(places)
	if p.Crowded {
		crowd(lattices, p.Fine, p.Sites, attached)
	}
	stencilStart, siteNode, folded := s.stack(lattices, attached)
	s.buildDesign(attached, sites, stencilStart, siteNode)

	s.observe(func(i int) float64 {
		r := p.Readings[i]
		noise := p.Noise[i] + attached.Loose[r.Place]
		for j, variance := range folded {
			gain := p.Steps[r.Step].Gain(j)
			noise += gain * gain * variance[r.Place]
		}
		return noise
	})
	s.unheld = make([]float64, len(p.Targets.Places))
	for i, row := range s.targetRow {
		s.unheld[i] = attached.Loose[row]
		for j, variance := range attached.Site {
			if site := sites[row]; site < 0 || siteNode[j][site] < 0 {
				s.unheld[i] += variance[row]
			}
		}
	}
	return s
}

// observe builds each step's A_t from the rows of the design.
func (s *system) observe(noise func(reading int) float64) {
	s.seen = make([]stepReadings, len(s.Steps))
	gains := make([]float64, s.nodes)
	next := 0
	for t, step := range s.Steps {
		first, entries := next, int32(0)
		for ; next < len(s.Readings) && int(s.Readings[next].Step) == t; next++ {
			entries += s.design.Start[s.Readings[next].Place+1] - s.design.Start[s.Readings[next].Place]
		}
		a := sparse.Matrix{
			Rows: next - first, Cols: s.nodes, Start: make([]int32, 1, next-first+1),
			Index: make([]int32, 0, entries), Value: make([]float64, 0, entries),
		}
		inverseSD := make([]float64, a.Rows)
		for i, r := range s.Readings[first:next] {
			from, to := s.design.Start[r.Place], s.design.Start[r.Place+1]
			a.Index, a.Value = append(a.Index, s.design.Index[from:to]...), append(a.Value, s.design.Value[from:to]...)
			a.Start = append(a.Start, int32(len(a.Index)))
			inverseSD[i] = 1 / math.Sqrt(noise(first+i))
		}
		a.ScaleRows(inverseSD)
		if step.Gains != nil {
			for j, gain := range step.Gains {
				for i := s.starts[j]; i < s.starts[j+1]; i++ {
					gains[i] = gain
				}
			}
			a.ScaleCols(gains)
		}
		s.seen[t] = stepReadings{first, inverseSD, a, a.Transpose()}
	}
}

func (s *system) indexTargets() {
	s.targets = make([]stepTargets, len(s.Steps))
	for i, pair := range s.Targets.Pairs {
		step := &s.targets[pair.Step]
		step.index, step.places = append(step.index, int32(i)), append(step.places, pair.Place)
	}
	every := make([]int32, len(s.Targets.Places))
	for i := range every {
		every[i] = int32(i)
	}
	for k, t := range s.Targets.Steps {
		s.targets[t] = stepTargets{k * len(every), every, every}
	}
}

func (s *system) linkSteps() {
	for t := range len(s.Steps) + 1 {
		phi, fresh := make([]float64, len(s.Model.Processes)), make([]float64, len(s.Model.Processes))
		for j, process := range s.Model.Processes {
			// With no readings every step has the prior, whatever the links.
			if t > 0 && t < len(s.Steps) && len(s.Readings) > 0 {
				lag := partition.Between(s.Steps[t-1].Time, s.Steps[t].Time)
				phi[j] = min(process.Temporal().Correlation(float64(lag)), 1-leastChange/2)
			}
			fresh[j] = (1 - phi[j]) * (1 + phi[j])
		}
		s.phi, s.fresh = append(s.phi, phi), append(s.fresh, fresh)
	}
}

// listPlaces returns the place of each row of the design, and its site or -1.
func (s *system) listPlaces() (places []partition.Point, sites []int32) {
	places = slices.Clone(s.Sites)
	for i := range places {
		sites = append(sites, int32(i))
	}
	s.targetRow = make([]int32, len(s.Targets.Places))
	for i, place := range s.Targets.Places {
		site := s.Targets.Site[i]
		if s.targetRow[i] = site; site < 0 || s.Sites[site] != place {
			s.targetRow[i] = int32(len(places))
			places, sites = append(places, place), append(sites, site)
		}
	}
	return places, sites
}

// stack numbers the state and builds the prior. It returns where each process's scales start, its node for each site
// or -1, and the site variance that became noise instead: a site with one reading and no target needs no node.
func (s *system) stack(lattices spde.Lattices, attached spde.Attachment) (stencilStart [][]int32, siteNode [][]int32, folded [][]float64) {
	uses := make([]int32, len(s.Sites))
	for _, r := range s.Readings {
		uses[r.Place]++
	}
	for _, site := range s.Targets.Site {
		if site >= 0 {
			uses[site] += 2
		}
	}
	precisions := make([]sparse.Matrix, len(lattices.Scales))
	s.prior.Start = []int32{0}
	for j, process := range s.Model.Processes {
		s.starts = append(s.starts, s.nodes)
		starts := make([]int32, len(process.SD))
		for k, sd := range process.SD {
			if starts[k] = -1; sd == 0 {
				continue
			}
			if precisions[k].Rows == 0 {
				precisions[k] = lattices.Scales[k].Precision()
			}
			starts[k] = int32(s.nodes)
			s.addScale(lattices.Scales[k], precisions[k], sd)
		}
		nodes, noise := make([]int32, len(s.Sites)), make([]float64, len(s.Sites))
		first := s.nodes
		for i, variance := range attached.Site[j][:len(s.Sites)] {
			if variance == 0 || uses[i] < 2 || s.passesForNoise(j, i, attached) {
				nodes[i], noise[i] = -1, variance
				continue
			}
			nodes[i] = int32(s.nodes)
			s.addSite(s.Sites[i])
		}
		s.blocks = append(s.blocks, block{start: first, sd: 1, sites: s.nodes - first})
		stencilStart, siteNode, folded = append(stencilStart, starts), append(siteNode, nodes), append(folded, noise)
	}
	s.starts = append(s.starts, s.nodes)
	s.prior.Rows, s.prior.Cols = s.nodes, s.nodes
	return stencilStart, siteNode, folded
}

func (s *system) addScale(lattice *spde.Lattice, q sparse.Matrix, sd float64) {
	entries := int32(len(s.prior.Index))
	s.prior.Index, s.prior.Value = slices.Grow(s.prior.Index, len(q.Index)), slices.Grow(s.prior.Value, len(q.Index))
	for _, start := range q.Start[1:] {
		s.prior.Start = append(s.prior.Start, entries+start)
	}
	for at, column := range q.Index {
		s.prior.Index, s.prior.Value = append(s.prior.Index, int32(s.nodes)+column), append(s.prior.Value, q.Value[at]/(sd*sd))
	}
	s.blocks = append(s.blocks, block{start: s.nodes, lattice: lattice, sd: sd})
	s.where = append(s.where, lattice.Nodes...)
	s.nodes += q.Rows
}

// addSite adds a node of unit variance. The site's standard deviation is its weight in the design.
func (s *system) addSite(p partition.Point) {
	s.prior.Index, s.prior.Value = append(s.prior.Index, int32(s.nodes)), append(s.prior.Value, 1)
	s.prior.Start = append(s.prior.Start, int32(len(s.prior.Index)))
	p.X = s.Model.Space.Near(p.X, s.Fine.Centre().X)
	s.where = append(s.where, p)
	s.nodes++
}

func (s *system) buildDesign(attached spde.Attachment, sites []int32, stencilStart, siteNode [][]int32) {
	builder := sparse.NewBuilder(len(sites), s.nodes)
	for row, site := range sites {
		for j, starts := range stencilStart {
			for k, start := range starts {
				stencil := &attached.Stencils[k][row]
				for corner, weight := range stencil.Weight {
					if start >= 0 && weight != 0 {
						builder.Add(row, int(start+stencil.Node[corner]), weight)
					}
				}
			}
			if site >= 0 && siteNode[j][site] >= 0 {
				builder.Add(row, int(siteNode[j][site]), math.Sqrt(attached.Site[j][row]))
			}
		}
	}
	s.design = builder.Matrix()
}

// at returns step t's rows of a vector over all steps.
func (s *system) at(v dense.Matrix, t int) dense.Matrix {
	return dense.Over(s.nodes, v.Cols, v.Data[t*s.nodes*v.Cols:(t+1)*s.nodes*v.Cols])
}

// part returns process j's entries of one step's vector.
func (s *system) part(v dense.Matrix, j int) []float64 {
	return v.Data[s.starts[j]*v.Cols : s.starts[j+1]*v.Cols]
}

// evaluate sets out to a row of the design times state.
func (s *system) evaluate(row int32, state dense.Matrix, out []float64) {
	clear(out)
	for at := s.design.Start[row]; at < s.design.Start[row+1]; at++ {
		weight, node := s.design.Value[at], state.Row(int(s.design.Index[at]))
		for c := range out {
			out[c] += weight * node[c]
		}
	}
}
