package sparse

import "github.com/tilekrige/tilekrige/solver/dense"

// SelectedInverse sets dst, which is parallel to the pattern's Value, to the
// entries of A^-1 on the pattern, in both triangles. The factor stays usable.
//
// It runs Takahashi's recurrence down the tree of fronts: the inverse on a
// front's later rows is part of the inverse on its parent's.
func (f *Factor) SelectedInverse(dst []float64) {
	an := f.an
	require(len(dst) == an.stored, "SelectedInverse needs one place for each entry of the pattern")
	ws := an.borrowWorkspace()
	defer an.workspaces.Put(ws)
	for s := len(an.fronts) - 1; s >= 0; s-- {
		fr := &an.fronts[s]
		z, w := ws.matrix(fr), int(fr.width)
		l := dense.Over(z.Rows, w, ws.panel)
		ws.unpack(l, f.values[fr.factorStart:])
		extendInverse(z, l)
		if fr.child != none {
			z.View(0, 0, w, w).Symmetrize()
			z.View(0, w, w, z.Rows-w).TransposeFrom(z.View(w, 0, z.Rows-w, w))
		}
		for child := range an.children(fr) {
			an.gather(ws, z, child)
		}
		for col := range w {
			for _, e := range an.entriesOf(fr, col) {
				v := z.Data[int(e.row)*z.Stride+col]
				dst[e.lower], dst[e.upper] = v, v
			}
		}
	}
}

// extendInverse computes the first columns of the lower triangle of z from the
// same columns l of the factor, which it overwrites, and from all of Z22.
func extendInverse(z, l dense.Matrix) {
	w, r := l.Cols, l.Rows-l.Cols
	if w == 1 && l.Rows <= tinyFront {
		extendInverseByColumn(z, l.Data[:l.Rows])
		return
	}
	l11, m := l.View(0, 0, w, w), l.View(w, 0, r, w)
	z11, z21 := z.View(0, 0, w, w), z.View(w, 0, r, w)
	dense.Trsm(dense.Right, dense.N, l11, m)                    // M = L21 L11^-1
	dense.Gemm(dense.N, dense.N, -1, trailing(z, w), m, 0, z21) // Z21 = -Z22 M
	z11.CopyFrom(l11)
	dense.Potri(z11)
	dense.GemmLower(dense.T, dense.N, -1, m, z21, 1, z11) // Z11 = (L11 L11')^-1 - M' Z21
}

// extendInverseByColumn is extendInverse for one column.
func extendInverseByColumn(z dense.Matrix, l []float64) {
	scale, quadratic := 1/l[0], 1.0
	for i := 1; i < len(l); i++ {
		row, sum := z.Data[i*z.Stride:][:len(l)], 0.0
		for j := 1; j < len(l); j++ {
			sum += row[j] * l[j]
		}
		row[0] = -scale * sum
		quadratic += sum * l[i]
	}
	z.Data[0] = scale * scale * quadratic
}
