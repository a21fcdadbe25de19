// Command gen writes the assembly kernels of package sparse. It is a module of
// its own so that users of the package do not depend on avo.
package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// block is a number of adjacent columns of a dense matrix, and the registers
// that hold one row of them. Eight lanes need AVX-512, fewer AVX2 and FMA.
type block struct{ vectors, lanes int }

func main() {
	for _, b := range []block{{4, 8}, {2, 8}, {1, 8}, {2, 4}, {1, 4}, {1, 2}, {1, 1}} {
		b.stripKernel("forward", b.forward)
		b.stripKernel("backward", b.backward)
		b.multiply()
	}
	for _, b := range []block{{1, 8}, {2, 4}} {
		b.transfer("scatterAdd", true)
		b.transfer("gather", false)
	}
	block{stripWidth / 2, 2}.copyRows()
	build.Generate()
}

// begin starts the function that does op on this block.
func (b block) begin(op, signature string) {
	set := "AVX2"
	if b.lanes == 8 {
		set = "AVX512"
	}
	build.TEXT(fmt.Sprintf("%s%d%s", op, b.vectors*b.lanes, set), build.NOSPLIT, signature)
	build.Pragma("noescape")
}

func end() {
	build.VZEROUPPER()
	build.RET()
}

func param(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// byteStride loads a stride given in elements.
func byteStride(name string) reg.Register {
	r := param(name)
	build.SHLQ(operand.U8(3), r)
	return r
}

// rowAt returns the row of a matrix whose number is the int32 at index.
func rowAt(index operand.Mem, base, stride reg.Register) operand.Mem {
	r := build.GP64()
	build.MOVLQSX(index, r)
	build.IMULQ(stride, r)
	build.ADDQ(base, r)
	return operand.Mem{Base: r}
}

func (b block) vector() reg.VecVirtual {
	switch b.lanes {
	case 8:
		return build.ZMM()
	case 4:
		return build.YMM()
	}
	return build.XMM()
}

func (b block) at(row operand.Mem, v int) operand.Mem { return row.Offset(8 * b.lanes * v) }

// pick chooses between the scalar and the packed form of an instruction.
func (b block) pick(scalar, packed func(...operand.Op)) func(...operand.Op) {
	if b.lanes == 1 {
		return scalar
	}
	return packed
}

func (b block) load(row operand.Mem) []reg.VecVirtual {
	regs := make([]reg.VecVirtual, b.vectors)
	for v := range regs {
		regs[v] = b.vector()
		b.pick(build.VMOVSD, build.VMOVUPD)(b.at(row, v), regs[v])
	}
	return regs
}

func (b block) store(regs []reg.VecVirtual, row operand.Mem) {
	for v, r := range regs {
		b.pick(build.VMOVSD, build.VMOVUPD)(r, b.at(row, v))
	}
}

func (b block) broadcast(scalar operand.Mem) reg.VecVirtual {
	r := b.vector()
	switch b.lanes {
	case 1:
		build.VMOVSD(scalar, r)
	case 2:
		build.VMOVDDUP(scalar, r)
	default:
		build.VBROADCASTSD(scalar, r)
	}
	return r
}

func (b block) scale(factor reg.VecVirtual, regs []reg.VecVirtual) {
	for _, r := range regs {
		b.pick(build.VMULSD, build.VMULPD)(factor, r, r)
	}
}
