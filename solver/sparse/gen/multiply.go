package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// multiply writes y = alpha a x + beta y for one or more rows of a.
func (b block) multiply() {
	b.begin("multiply", "func(rows int, start, index *int32, value *float64, alpha float64, x *float64, xStride int, beta float64, y *float64, yStride int)")
	rows, start, index, value := param("rows"), param("start"), param("index"), param("value")
	x, xStride, y, yStride := param("x"), byteStride("xStride"), operand.Mem{Base: param("y")}, byteStride("yStride")
	alpha, beta := b.broadcast(argument("alpha")), b.broadcast(argument("beta"))
	readsY := build.GP64()
	build.MOVQ(argument("beta"), readsY)
	build.SHLQ(operand.U8(1), readsY) // Without its sign, only zero has no bits set.
	k, rowEnd := build.GP64(), build.GP64()
	build.MOVLQSX(operand.Mem{Base: start}, k)

	build.Label("row")
	build.MOVLQSX(operand.Mem{Base: start, Disp: 4}, rowEnd)
	sum := make([]reg.VecVirtual, b.vectors)
	for v := range sum {
		sum[v] = b.vector()
		build.VXORPD(sum[v], sum[v], sum[v])
	}
	build.JMP(operand.LabelRef("test"))
	build.Label("entry")
	row := rowAt(operand.Mem{Base: index, Index: k, Scale: 4}, x, xStride)
	b.accumulate(b.broadcast(operand.Mem{Base: value, Index: k, Scale: 8}), row, sum)
	build.INCQ(k)
	build.Label("test")
	build.CMPQ(k, rowEnd)
	build.JLT(operand.LabelRef("entry"))

	b.scale(alpha, sum)
	build.TESTQ(readsY, readsY)
	build.JEQ(operand.LabelRef("store"))
	b.accumulate(beta, y, sum)
	build.Label("store")
	b.store(sum, y)
	build.ADDQ(yStride, y.Base)
	build.ADDQ(operand.U8(4), start)
	build.DECQ(rows)
	build.JNE(operand.LabelRef("row"))
	end()
}

// accumulate computes sum += factor row.
func (b block) accumulate(factor reg.VecVirtual, row operand.Mem, sum []reg.VecVirtual) {
	for v := range sum {
		b.pick(build.VFMADD231SD, build.VFMADD231PD)(b.at(row, v), factor, sum[v])
	}
}

func argument(name string) operand.Mem {
	p, err := build.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return p.Addr
}
