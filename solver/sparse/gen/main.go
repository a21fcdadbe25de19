// Command gen writes the assembly kernels of package sparse. It is a module of
// its own so that users of the package do not depend on avo.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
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
	Generate()
}

// begin starts the function that does op on this block.
func (b block) begin(op, signature string) {
	set := "AVX2"
	if b.lanes == 8 {
		set = "AVX512"
	}
	TEXT(fmt.Sprintf("%s%d%s", op, b.vectors*b.lanes, set), NOSPLIT, signature)
	Pragma("noescape")
}

func end() {
	VZEROUPPER()
	RET()
}

func param(name string) Register { return Load(Param(name), GP64()) }

// byteStride loads a stride given in elements.
func byteStride(name string) Register {
	r := param(name)
	SHLQ(U8(3), r)
	return r
}

// rowAt returns the row of a matrix whose number is the int32 at index.
func rowAt(index Mem, base, stride Register) Mem {
	r := GP64()
	MOVLQSX(index, r)
	IMULQ(stride, r)
	ADDQ(base, r)
	return Mem{Base: r}
}

func (b block) vector() VecVirtual {
	switch b.lanes {
	case 8:
		return ZMM()
	case 4:
		return YMM()
	}
	return XMM()
}

func (b block) at(row Mem, v int) Mem { return row.Offset(8 * b.lanes * v) }

// pick chooses between the scalar and the packed form of an instruction.
func (b block) pick(scalar, packed func(...Op)) func(...Op) {
	if b.lanes == 1 {
		return scalar
	}
	return packed
}

func (b block) load(row Mem) []VecVirtual {
	regs := make([]VecVirtual, b.vectors)
	for v := range regs {
		regs[v] = b.vector()
		b.pick(VMOVSD, VMOVUPD)(b.at(row, v), regs[v])
	}
	return regs
}

func (b block) store(regs []VecVirtual, row Mem) {
	for v, r := range regs {
		b.pick(VMOVSD, VMOVUPD)(r, b.at(row, v))
	}
}

func (b block) broadcast(scalar Mem) VecVirtual {
	r := b.vector()
	switch b.lanes {
	case 1:
		VMOVSD(scalar, r)
	case 2:
		VMOVDDUP(scalar, r)
	default:
		VBROADCASTSD(scalar, r)
	}
	return r
}

func (b block) scale(factor VecVirtual, regs []VecVirtual) {
	for _, r := range regs {
		b.pick(VMULSD, VMULPD)(factor, r, r)
	}
}
