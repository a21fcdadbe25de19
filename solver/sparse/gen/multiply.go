package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// multiply writes y = alpha a x + beta y for one or more rows of a.
func (b block) multiply() {
	b.begin("multiply", "func(rows int, start, index *int32, value *float64, alpha float64, x *float64, xStride int, beta float64, y *float64, yStride int)")
	rows, start, index, value := param("rows"), param("start"), param("index"), param("value")
	x, xStride, y, yStride := param("x"), byteStride("xStride"), Mem{Base: param("y")}, byteStride("yStride")
	alpha, beta := b.broadcast(argument("alpha")), b.broadcast(argument("beta"))
	readsY := GP64()
	MOVQ(argument("beta"), readsY)
	SHLQ(U8(1), readsY) // Without its sign, only zero has no bits set.
	k, rowEnd := GP64(), GP64()
	MOVLQSX(Mem{Base: start}, k)

	Label("row")
	MOVLQSX(Mem{Base: start, Disp: 4}, rowEnd)
	sum := make([]VecVirtual, b.vectors)
	for v := range sum {
		sum[v] = b.vector()
		VXORPD(sum[v], sum[v], sum[v])
	}
	JMP(LabelRef("test"))
	Label("entry")
	row := rowAt(Mem{Base: index, Index: k, Scale: 4}, x, xStride)
	b.accumulate(b.broadcast(Mem{Base: value, Index: k, Scale: 8}), row, sum)
	INCQ(k)
	Label("test")
	CMPQ(k, rowEnd)
	JLT(LabelRef("entry"))

	b.scale(alpha, sum)
	TESTQ(readsY, readsY)
	JEQ(LabelRef("store"))
	b.accumulate(beta, y, sum)
	Label("store")
	b.store(sum, y)
	ADDQ(yStride, y.Base)
	ADDQ(U8(4), start)
	DECQ(rows)
	JNE(LabelRef("row"))
	end()
}

// accumulate computes sum += factor row.
func (b block) accumulate(factor VecVirtual, row Mem, sum []VecVirtual) {
	for v := range sum {
		b.pick(VFMADD231SD, VFMADD231PD)(b.at(row, v), factor, sum[v])
	}
}

func argument(name string) Mem {
	p, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return p.Addr
}
