package station

import (
	"context"
	"fmt"
	"slices"

	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/sparse"
	"github.com/tilekrige/tilekrige/solver/spde"
)

// solveWidth is how many sites are solved for at once.
const solveWidth = 32

// scale holds the covariances of one scale of unit variance.
type scale struct {
	// sites is the covariance between sites.
	sites dense.Matrix
	// table has a column for each site. A target place's covariances with them are the sum of the rows in its stencil.
	table    dense.Matrix
	stencils []spde.Stencil
	// prior is each target place's variance. It may be nil when no variances are wanted.
	prior []float64
}

// newScale factors the lattice's precision and solves for the sites. It renumbers the stencils of the places.
func newScale(ctx context.Context, mem *arena, lattice *spde.Lattice, frame model.Lattice, sites, places []spde.Stencil, noSD bool) (*scale, error) {
	q := lattice.Precision()
	x, y := spde.Coordinates(frame, lattice.Nodes)
	factor, err := sparse.Analyse(q, sparse.Dissect(q, x, y)).Factor(q.Value, nil)
	if err != nil {
		return nil, fmt.Errorf("factoring its lattice: %w", err)
	}
	s := &scale{sites: mem.matrix(len(sites), len(sites)), stencils: places}
	if fewPlaces(float64(len(places)), float64(q.Rows)) {
		s.fromGram(mem, factor, q.Rows, sites)
		return s, nil
	}
	if !noSD {
		factor.SelectedInverse(q.Value)
		s.prior = priorVariances(q, places)
	}
	nodes := renumber(places, q.Rows)
	s.table = mem.matrix(len(nodes), len(sites))

	defer mem.release(mem.top)
	storage := mem.vector(q.Rows * solveWidth)
	for first := 0; first < len(sites); first += solveWidth {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		b := dense.Over(q.Rows, min(solveWidth, len(sites)-first), storage)
		b.Zero()
		for c, site := range sites[first:][:b.Cols] {
			for a, node := range site.Node {
				b.Row(int(node))[c] += site.Weight[a]
			}
		}
		factor.Solve(b)
		for i, node := range nodes {
			copy(s.table.Row(i)[first:], b.Row(int(node)))
		}
		for i, site := range sites {
			row := s.sites.Row(i)[first:][:b.Cols]
			clear(row)
			addRows(row, 1, site, b)
		}
	}
	return s, nil
}

// fewPlaces reports whether it is cheaper to find the covariances between all places than to solve for every node.
func fewPlaces(places, nodes float64) bool { return places <= min(1000, nodes/8) }

// fromGram gives each place its own row of the table.
func (s *scale) fromGram(mem *arena, factor *sparse.Factor, nodes int, sites []spde.Stencil) {
	m, places := len(sites), len(s.stencils)
	s.table, s.prior = mem.matrix(places, m), make([]float64, places)
	a := sparse.NewBuilder(m+places, nodes)
	for i, stencil := range slices.Concat(sites, s.stencils) {
		for corner, node := range stencil.Node {
			a.Add(i, int(node), stencil.Weight[corner])
		}
	}
	defer mem.release(mem.top)
	gram := mem.matrix(m+places, m+places)
	factor.Gram(a.Matrix(), gram)
	s.sites.CopyFrom(gram.View(0, 0, m, m))
	s.table.CopyFrom(gram.View(m, 0, places, m))
	for i := range s.stencils {
		s.stencils[i], s.prior[i] = spde.Stencil{Node: [4]int32{int32(i)}, Weight: [4]float64{1}}, gram.At(m+i, m+i)
	}
}

// addRows adds alpha times the stencil's sum of the rows of table to dst.
func addRows(dst []float64, alpha float64, stencil spde.Stencil, table dense.Matrix) {
	for a, w := range stencil.Weight {
		if w != 0 {
			dense.Axpy(alpha*w, table.Row(int(stencil.Node[a])), dst)
		}
	}
}

// renumber makes the stencils index the returned list of the nodes they use.
func renumber(stencils []spde.Stencil, size int) (nodes []int32) {
	rows := make([]int32, size)
	for i := range stencils {
		for a, node := range stencils[i].Node {
			if rows[node] == 0 {
				nodes = append(nodes, node)
				rows[node] = int32(len(nodes))
			}
			stencils[i].Node[a] = rows[node] - 1
		}
	}
	return nodes
}

// priorVariances returns a' covariance a for each stencil a.
func priorVariances(covariance sparse.Matrix, stencils []spde.Stencil) []float64 {
	variances := make([]float64, len(stencils))
	var cell [4][4]float64
	for i, s := range stencils {
		if i == 0 || s.Node != stencils[i-1].Node {
			for a := range 4 {
				for b := range a + 1 {
					cell[a][b] = covariance.Value[covariance.Find(int(s.Node[a]), int(s.Node[b]))]
				}
			}
		}
		for a, w := range s.Weight {
			sum := w * cell[a][a]
			for b := range a {
				sum += 2 * s.Weight[b] * cell[a][b]
			}
			variances[i] += w * sum
		}
	}
	return variances
}
