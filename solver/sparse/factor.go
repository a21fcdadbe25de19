package sparse

import (
	"fmt"
	"math"

	"github.com/tilekrige/tilekrige/solver/dense"
)

// Factor is the Cholesky factor of one matrix. No method changes it, so
// goroutines may share it.
type Factor struct {
	an     *Analysis
	values []float64 // each front's columns of L, in strips
}

// Factor computes the Cholesky factor of the matrix with the given values.
// They are parallel to the pattern's Value, and only those on and below the
// diagonal are read.
//
// If reuse is not nil, it is overwritten and returned; it may come from another
// Analysis. An error matches [dense.ErrNotPositiveDefinite] and leaves reuse
// fit only to be passed here again.
func (an *Analysis) Factor(values []float64, reuse *Factor) (*Factor, error) {
	require(len(values) == an.stored, "Factor needs one value for each entry of the pattern")
	factor := reuse
	if factor == nil {
		factor = new(Factor)
	}
	if cap(factor.values) < an.nonZeros {
		factor.values = make([]float64, an.nonZeros)
	}
	factor.an, factor.values = an, factor.values[:an.nonZeros]

	ws := an.borrowWorkspace()
	defer an.workspaces.Put(ws)
	for s := range an.fronts {
		f := &an.fronts[s]
		m := an.assemble(f, values, ws)
		if err := eliminate(m, int(f.width)); err != nil {
			return nil, fmt.Errorf("sparse: factoring near row %d of %d: %w", an.rows(f)[0], an.size, err)
		}
		ws.pack(factor.values[f.factorStart:], m, int(f.width))
	}
	return factor, nil
}

// assemble returns the lower triangle of a front: the matrix's own entries plus
// the children's Schur complements.
func (an *Analysis) assemble(f *front, values []float64, ws *workspace) dense.Matrix {
	m := ws.matrix(f)
	for i := range m.Rows {
		clear(m.Data[i*m.Stride:][:(i+line)&-line])
	}
	for col := range int(f.width) {
		for _, e := range an.entriesOf(f, col) {
			m.Data[int(e.row)*m.Stride+col] = values[e.lower]
		}
	}
	for child := range an.children(f) {
		an.scatterAdd(ws, m, child)
	}
	return m
}

// trailing returns the square matrix m without its first w rows and columns.
func trailing(m dense.Matrix, w int) dense.Matrix {
	return m.View(w, w, m.Rows-w, m.Rows-w)
}

// eliminate overwrites the first w columns of the front m with those of L, and
// the rest with its Schur complement.
func eliminate(m dense.Matrix, w int) error {
	if w == 1 && m.Rows <= tinyFront {
		return eliminateColumn(m)
	}
	l11, l21 := m.View(0, 0, w, w), m.View(w, 0, m.Rows-w, w)
	if err := dense.Potrf(l11); err != nil {
		return err
	}
	dense.Trsm(dense.Right, dense.T, l11, l21)      // L21 = F21 L11^-T
	dense.Syrk(dense.N, -1, l21, 1, trailing(m, w)) // F22 - L21 L21'
	return nil
}

// tinyFront is the height up to which a front of one column, such as a site
// node's, is cheaper in plain loops than in calls to package dense.
const tinyFront = 16

// eliminateColumn is eliminate for one column.
func eliminateColumn(m dense.Matrix) error {
	pivot := m.Data[0]
	if !(pivot > 0) || math.IsInf(pivot, 1) {
		return dense.ErrNotPositiveDefinite
	}
	m.Data[0] = math.Sqrt(pivot)
	scale := 1 / m.Data[0]
	var l [tinyFront]float64
	for i := 1; i < m.Rows; i++ {
		row := m.Data[i*m.Stride:][:i+1]
		li := scale * row[0]
		row[0], l[i] = li, li
		for j := 1; j < len(row); j++ {
			row[j] -= li * l[j]
		}
	}
	return nil
}

// LogDet returns the logarithm of the matrix's determinant.
func (f *Factor) LogDet() float64 {
	sum := 0.0
	for s := range f.an.fronts {
		fr := &f.an.fronts[s]
		for first := 0; first < int(fr.width); first += stripWidth {
			st := f.strip(fr, first)
			for j := range st.width {
				sum -= math.Log(st.values[triangle(j+1)-1])
			}
		}
	}
	return 2 * sum
}
