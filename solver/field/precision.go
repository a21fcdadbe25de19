package field

import (
	"fmt"

	"github.com/tilekrige/tilekrige/solver/sparse"
	"github.com/tilekrige/tilekrige/solver/spde"
)

// assembler fills the matrices of the form (a multiple of Q for each process) + (a sum of D_t), which share a pattern
// and so an analysis. The pattern also holds a a' for each target a, so that the selected inverse gives its variance.
type assembler struct {
	*system
	pattern  sparse.Matrix
	analysis *sparse.Analysis
	values   []float64
	factor   *sparse.Factor // the last step factored
	priorAt  []int32        // where in values each entry of the prior goes
	// pairAt lists, from pairStart[row], where each entry of the lower triangle of that design row's a a' goes.
	pairAt, pairStart []int32
}

func newAssembler(s *system) *assembler {
	a := &assembler{system: s, pattern: sparse.Add(s.prior, sparse.Mul(s.design.Transpose(), s.design))}
	a.values = a.pattern.Value
	frame := s.Model.Sites
	for k, scale := range s.Model.Scales {
		if k == 0 || scale.Lattice.DY < frame.DY {
			frame = scale.Lattice
		}
	}
	x, y := spde.Coordinates(frame, s.where)
	a.analysis = sparse.Analyse(a.pattern, sparse.Dissect(a.pattern, x, y))

	a.priorAt = make([]int32, len(s.prior.Index))
	for i := range s.nodes {
		to := a.pattern.Start[i]
		for at := s.prior.Start[i]; at < s.prior.Start[i+1]; at++ {
			for a.pattern.Index[to] != s.prior.Index[at] {
				to++
			}
			a.priorAt[at] = to
		}
	}
	a.indexPairs()
	return a
}

// indexPairs walks the pattern node by node, so that each position is looked up and not searched for.
func (a *assembler) indexPairs() {
	a.pairStart = make([]int32, a.design.Rows+1)
	for row := range a.design.Rows {
		n := a.design.Start[row+1] - a.design.Start[row]
		a.pairStart[row+1] = a.pairStart[row] + n*(n+1)/2
	}
	a.pairAt = make([]int32, a.pairStart[a.design.Rows])
	byNode := a.design.Transpose()
	position, done := make([]int32, a.nodes), make([]int32, a.design.Rows)
	for i := range a.nodes {
		for at := a.pattern.Start[i]; at < a.pattern.Start[i+1]; at++ {
			position[a.pattern.Index[at]] = at
		}
		for _, row := range byNode.Index[byNode.Start[i]:byNode.Start[i+1]] {
			n := done[row]
			done[row]++
			pairs := a.pairAt[a.pairStart[row]+n*(n+1)/2:]
			for k, node := range a.design.Index[a.design.Start[row]:][:n+1] {
				pairs[k] = position[node]
			}
		}
	}
}

// setPrior starts a matrix with multiple(j) times Q for each process j.
func (a *assembler) setPrior(multiple func(j int) float64) {
	clear(a.values)
	for j := range a.Model.Processes {
		factor := multiple(j)
		for at := a.prior.Start[a.starts[j]]; at < a.prior.Start[a.starts[j+1]]; at++ {
			a.values[a.priorAt[at]] = factor * a.prior.Value[at]
		}
	}
}

// addData adds D_t to the lower triangle.
func (a *assembler) addData(t int) {
	seen := &a.seen[t]
	for i, r := range a.Readings[seen.first:][:seen.byReading.Rows] {
		weights := seen.byReading.Value[seen.byReading.Start[i]:seen.byReading.Start[i+1]]
		pairs := a.pairAt[a.pairStart[r.Place]:]
		for k, w := range weights {
			for l, at := range pairs[:k+1] {
				a.values[at] += w * weights[l]
			}
			pairs = pairs[k+1:]
		}
	}
}

// quadratic returns a' V a for a row a of the design, with V in values.
func (a *assembler) quadratic(row int32) float64 {
	weights := a.design.Value[a.design.Start[row]:a.design.Start[row+1]]
	pairs := a.pairAt[a.pairStart[row]:]
	sum := 0.0
	for k, w := range weights {
		cross := 0.0
		for l, at := range pairs[:k] {
			cross += a.values[at] * weights[l]
		}
		sum += w * (2*cross + w*a.values[pairs[k]])
		pairs = pairs[k+1:]
	}
	return sum
}

// factorStep factors P_t + share R_(t+1) + D_t, where share is a function of the link to the next step. The
// result lasts until the next call.
func (a *assembler) factorStep(t int, share func(phi float64) float64) (_ *sparse.Factor, err error) {
	a.setPrior(func(j int) float64 {
		next := a.phi[t+1][j]
		return 1/a.fresh[t][j] + share(next)*next*next/a.fresh[t+1][j]
	})
	a.addData(t)
	if a.factor, err = a.analysis.Factor(a.values, a.factor); err != nil {
		return nil, fmt.Errorf("factoring step %d: %w", t, err)
	}
	return a.factor, nil
}

// factorBlock factors H_tt.
func (a *assembler) factorBlock(t int) (*sparse.Factor, error) {
	return a.factorStep(t, func(float64) float64 { return 1 })
}

// exactPart stores the variances of step t's targets given the other steps, from the factor of H_tt.
func (a *assembler) exactPart(t int, block *sparse.Factor, variance []float64) {
	targets := a.targets[t]
	block.SelectedInverse(a.values)
	for k, place := range targets.places {
		variance[targets.offset+int(targets.index[k])] = max(0, a.quadratic(a.targetRow[place]))
	}
}
