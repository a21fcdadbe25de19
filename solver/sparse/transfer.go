package sparse

import (
	"math"

	"github.com/tilekrige/tilekrige/solver/dense"
)

// line is the number of elements in a cache line. Fronts' rows start on one.
const line = 8

// piece is a run of a front's columns that are also adjacent in its parent and
// lie within one line there, so that one masked vector moves them. The assembly
// knows its layout.
type piece struct {
	parent int32      // the parent's column in lane 0, a multiple of line
	child  int32      // the column of the front's trailing block in lane 0
	lanes  [line]int8 // -1 in the lanes of the run
}

// appendPieces cuts the ascending rows of a parent into pieces, and adds a last
// one that lies past every row.
func appendPieces(pieces []piece, rows []int32) []piece {
	for k, row := range rows {
		lane := row & (line - 1)
		if k == 0 || lane == 0 || row != rows[k-1]+1 {
			pieces = append(pieces, piece{parent: row - lane, child: int32(k) - lane})
		}
		pieces[len(pieces)-1].lanes[lane] = -1
	}
	return append(pieces, piece{parent: math.MaxInt32})
}

// scatterAdd adds the lower triangle of a front's trailing block to its
// parent's matrix, whose upper triangle it may spoil.
func (an *Analysis) scatterAdd(ws *workspace, parent dense.Matrix, f *front) {
	child, rows := ws.trailing(f), an.rowsInParent(f)
	if ws.kernels != nil {
		ws.kernels.scatterAdd(&parent.Data[0], parent.Stride, &child.Data[0], child.Stride, &rows[0], len(rows), &an.pieces[f.pieceStart].parent)
		return
	}
	for i, row := range rows {
		dst, src := parent.Row(int(row)), child.Row(i)[:i+1]
		for j, col := range rows[:i+1] {
			dst[col] += src[j]
		}
	}
}

// gather copies the whole of a front's trailing block from its parent's matrix.
func (an *Analysis) gather(ws *workspace, parent dense.Matrix, f *front) {
	child, rows := ws.trailing(f), an.rowsInParent(f)
	if ws.kernels != nil {
		ws.kernels.gather(&parent.Data[0], parent.Stride, &child.Data[0], child.Stride, &rows[0], len(rows), &an.pieces[f.pieceStart].parent)
		return
	}
	for i, row := range rows {
		dst, src := child.Row(i)[:len(rows)], parent.Row(int(row))
		for j, col := range rows {
			dst[j] = src[col]
		}
	}
}
