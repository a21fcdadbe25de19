package main

import (
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// target emits code for one instruction set, and hides how the two differ.
type target struct {
	*build.Context
	constants
	suffix string
	lanes  int
}

const (
	panelVectors = 3
	// maskRegister is the vector register that holds AVX2's mask. Kernels may use
	// it for something else between one setMask and the next.
	maskRegister = 3
)

// constants are the read-only tables that both targets share.
type constants struct {
	firstLanes op.Mem // byte n has its low n bits set, up to 8
	toSign     op.Mem // the shifts that move bit i to the sign of lane i
	numbers    map[float64]op.Mem
}

func declareConstants(ctx *build.Context) constants {
	global := func(name string) op.Mem {
		m := ctx.StaticGlobal(name)
		ctx.DataAttributes(attr.RODATA | attr.NOPTR)
		return m
	}
	c := constants{firstLanes: global("firstLanes"), numbers: map[float64]op.Mem{}}
	for n := range 9 {
		ctx.AppendDatum(op.U8(1<<n - 1))
	}
	c.toSign = global("toSign")
	for i := range 4 {
		ctx.AppendDatum(op.U64(63 - i))
	}
	// Each number fills a vector, so that it can be any instruction's memory operand.
	numbers := global("numbers")
	for i, v := range expNumbers() {
		c.numbers[v] = numbers.Offset(64 * i)
		for range 8 {
			ctx.AppendDatum(op.U64(math.Float64bits(v)))
		}
	}
	return c
}

func (t *target) number(v float64) op.Mem {
	m, ok := t.numbers[v]
	if !ok {
		panic("number is not in the table")
	}
	return m
}

func (t *target) wide() bool { return t.lanes == 8 }

// bytes is the size of n vectors.
func (t *target) bytes(n int) int { return 8 * t.lanes * n }

func (t *target) begin(name, signature string) {
	t.Function(name + t.suffix)
	t.Attributes(attr.NOSPLIT)
	t.SignatureExpr(signature)
}

func (t *target) end() {
	t.VZEROUPPER()
	t.RET()
}

// loop starts a hot loop on a fetch boundary.
func (t *target) loop(label string) {
	t.Instruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []op.Op{op.U8(32)}})
	t.Label(label)
}

func xmm(i int) reg.Register { return reg.Vector.Lookup(reg.Index(i), reg.S128) }
func ymm(i int) reg.Register { return reg.Vector.Lookup(reg.Index(i), reg.S256) }

// vec is full-width vector register i.
func (t *target) vec(i int) reg.Register {
	if t.wide() {
		return reg.Vector.Lookup(reg.Index(i), reg.S512)
	}
	return ymm(i)
}

func (t *target) zero(i int) { t.VXORPD(xmm(i), xmm(i), xmm(i)) }

func at(base reg.Register, offset int) op.Mem { return op.Mem{Base: base, Disp: offset} }

func indexed(base, index reg.Register, scale uint8) op.Mem {
	return op.Mem{Base: base, Index: index, Scale: scale}
}

// field addresses a struct field by the name that go_asm.h gives its offset.
func field(base reg.Register, name string) op.Mem {
	return op.Mem{Base: base, Symbol: op.Symbol{Name: name}}
}

// imm is a constant in one of the two sizes that instructions take.
func imm(n int) op.Constant {
	if n < 256 {
		return op.U8(n)
	}
	return op.U32(n)
}

func label(name string) op.LabelRef { return op.LabelRef(name) }

func (t *target) integer(name string) reg.Register { return t.Load(t.Param(name), t.GP64()) }
func (t *target) base(name string) reg.Register    { return t.Load(t.Param(name).Base(), t.GP64()) }
func (t *target) length(name string) reg.Register  { return t.Load(t.Param(name).Len(), t.GP64()) }

// stride loads a count of elements and turns it into bytes.
func (t *target) stride(name string) reg.Register {
	r := t.integer(name)
	t.SHLQ(imm(3), r)
	return r
}

// scalar fills vector register i with a float64 parameter.
func (t *target) scalar(name string, i int) reg.Register {
	p, err := t.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	t.VBROADCASTSD(p.Addr, t.vec(i))
	return t.vec(i)
}

// setMask selects the lanes whose bits are set in the byte at bits.
func (t *target) setMask(bits op.Mem) {
	if t.wide() {
		t.KMOVB(bits, reg.K1)
		return
	}
	m := t.vec(maskRegister)
	t.VPBROADCASTB(bits, m)
	t.VPSLLVQ(t.toSign, m, m)
}

// maskFirst selects the first n lanes, n <= lanes.
func (t *target) maskFirst(n reg.Register) {
	table := t.GP64()
	t.LEAQ(t.firstLanes, table)
	t.setMask(indexed(table, n, 1))
}

// load reads a vector; if masked, only the selected lanes, with zeros in the others.
func (t *target) load(m op.Mem, v reg.Register, masked bool) {
	switch {
	case !masked:
		t.VMOVUPD(m, v)
	case t.wide():
		t.VMOVUPD_Z(m, reg.K1, v)
	default:
		t.VMASKMOVPD(m, t.vec(maskRegister), v)
	}
}

func (t *target) store(v reg.Register, m op.Mem, masked bool) {
	switch {
	case !masked:
		t.VMOVUPD(v, m)
	case t.wide():
		t.VMOVUPD(v, reg.K1, m)
	default:
		t.VMASKMOVPD(v, t.vec(maskRegister), m)
	}
}

// rows addresses up to eight rows of a matrix with four registers.
type rows struct{ first, fifth, stride, triple reg.Register }

func (r rows) at(i int) op.Mem {
	base := r.first
	if i >= 4 {
		base = r.fifth
	}
	switch i % 4 {
	case 0:
		return at(base, 0)
	case 3:
		return indexed(base, r.triple, 1)
	}
	return indexed(base, r.stride, uint8(i%4))
}

// advance moves the first n rows by step bytes.
func (t *target) advance(r rows, n int, step op.Op) {
	t.ADDQ(step, r.first)
	if n > 4 {
		t.ADDQ(step, r.fifth)
	}
}

// rowsFrom addresses the rows that start at first, stride bytes apart.
func (t *target) rowsFrom(first, stride reg.Register) rows {
	r := rows{first, t.GP64(), stride, t.GP64()}
	t.LEAQ(indexed(stride, stride, 2), r.triple)
	t.LEAQ(indexed(first, stride, 4), r.fifth)
	return r
}

// fieldStride loads a field that counts elements into r, in bytes.
func (t *target) fieldStride(m op.Mem, r reg.Register) reg.Register {
	t.MOVQ(m, r)
	t.SHLQ(imm(3), r)
	return r
}
