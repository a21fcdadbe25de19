//go:build !race

package sparse

import (
	"testing"

	"github.com/tilekrige/tilekrige/solver/dense"
)

// The race detector makes sync.Pool drop items at random, hence the constraint.
func TestSteadyStateAllocatesNothing(t *testing.T) {
	s := stack{side: 30, fine: 1, spacing: 6, sites: true}.system()
	an := s.analyse()
	x, y, selected := dense.New(s.a.Rows, 63), dense.New(s.a.Rows, 63), make([]float64, len(s.a.Value))
	var f *Factor
	allocations := testing.AllocsPerRun(5, func() {
		f = mustFactor(t, an, s.a, f)
		f.Solve(x)
		f.SelectedInverse(selected)
		s.a.MulDense(1, x, 0, y)
	})
	if allocations != 0 {
		t.Errorf("%g allocations a run", allocations)
	}
}
