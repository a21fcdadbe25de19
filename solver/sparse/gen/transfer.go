package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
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
	last := build.GP32()
	build.MOVL(operand.Mem{Base: rows, Index: n, Scale: 4, Disp: -4}, last)

	build.Label("row")
	parentRow := rowAt(operand.Mem{Base: rows}, parent, parentStride)
	if up {
		build.MOVL(operand.Mem{Base: rows}, last)
	}
	piece := operand.Mem{Base: build.GP64()}
	build.MOVQ(pieces, piece.Base)

	build.Label("piece")
	parentCol, childCol := build.GP64(), build.GP64()
	build.MOVLQSX(piece.Offset(pieceParent), parentCol)
	build.MOVLQSX(piece.Offset(pieceChild), childCol)
	for v := range b.vectors {
		inParent, inChild := b.at(parentRow.Idx(parentCol, 8), v), b.at(operand.Mem{Base: child, Index: childCol, Scale: 8}, v)
		load, store := b.masked(piece.Offset(pieceLanes + b.lanes*v))
		r := b.vector()
		if up {
			load(inChild, r)
			build.VADDPD(inParent, r, r)
			build.VMOVUPD(r, inParent)
		} else {
			build.VMOVUPD(inParent, r)
			store(r, inChild)
		}
	}
	build.ADDQ(operand.U8(pieceSize), piece.Base)
	build.CMPL(piece.Offset(pieceParent), last)
	build.JLE(operand.LabelRef("piece"))

	build.ADDQ(childStride, child)
	build.ADDQ(operand.U8(4), rows)
	build.DECQ(n)
	build.JNE(operand.LabelRef("row"))
	end()
}

// masked returns a load and a store of the lanes whose bytes at lanes are
// negative. The load zeroes the others.
func (b block) masked(lanes operand.Mem) (load, store func(from, to operand.Op)) {
	signs := b.vector()
	build.VPMOVSXBQ(lanes, signs)
	if b.lanes < 8 {
		move := func(from, to operand.Op) { build.VMASKMOVPD(from, signs, to) }
		return move, move
	}
	var mask reg.Register = build.K()
	build.VPMOVQ2M(signs, mask)
	return func(from, to operand.Op) { build.VMOVUPD_Z(from, mask, to) }, func(from, to operand.Op) { build.VMOVUPD(from, mask, to) }
}
