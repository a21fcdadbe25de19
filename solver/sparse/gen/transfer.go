package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The layout of sparse.piece.
const (
	pieceParent = 0
	pieceChild  = 4
	pieceLanes  = 8
	pieceSize   = 16
)

// transfer writes a function that moves a front's rows to or from its parent's,
// piece by piece. Going up it adds, and stops each row at the diagonal.
func (b block) transfer(op string, up bool) {
	b.begin(op, "func(parent *float64, parentStride int, child *float64, childStride int, rows *int32, n int, pieces *int32)")
	parent, parentStride, child, childStride := param("parent"), byteStride("parentStride"), param("child"), byteStride("childStride")
	rows, n, pieces := param("rows"), param("n"), param("pieces")
	last := GP32()
	MOVL(Mem{Base: rows, Index: n, Scale: 4, Disp: -4}, last)

	Label("row")
	parentRow := rowAt(Mem{Base: rows}, parent, parentStride)
	if up {
		MOVL(Mem{Base: rows}, last)
	}
	piece := Mem{Base: GP64()}
	MOVQ(pieces, piece.Base)

	Label("piece")
	parentCol, childCol := GP64(), GP64()
	MOVLQSX(piece.Offset(pieceParent), parentCol)
	MOVLQSX(piece.Offset(pieceChild), childCol)
	for v := range b.vectors {
		inParent, inChild := b.at(parentRow.Idx(parentCol, 8), v), b.at(Mem{Base: child, Index: childCol, Scale: 8}, v)
		load, store := b.masked(piece.Offset(pieceLanes + b.lanes*v))
		r := b.vector()
		if up {
			load(inChild, r)
			VADDPD(inParent, r, r)
			VMOVUPD(r, inParent)
		} else {
			VMOVUPD(inParent, r)
			store(r, inChild)
		}
	}
	ADDQ(U8(pieceSize), piece.Base)
	CMPL(piece.Offset(pieceParent), last)
	JLE(LabelRef("piece"))

	ADDQ(childStride, child)
	ADDQ(U8(4), rows)
	DECQ(n)
	JNE(LabelRef("row"))
	end()
}

// masked returns a load and a store of the lanes whose bytes at lanes are
// negative. The load zeroes the others.
func (b block) masked(lanes Mem) (load, store func(from, to Op)) {
	signs := b.vector()
	VPMOVSXBQ(lanes, signs)
	if b.lanes < 8 {
		move := func(from, to Op) { VMASKMOVPD(from, signs, to) }
		return move, move
	}
	var mask Register = K()
	VPMOVQ2M(signs, mask)
	return func(from, to Op) { VMOVUPD_Z(from, mask, to) }, func(from, to Op) { VMOVUPD(from, mask, to) }
}
