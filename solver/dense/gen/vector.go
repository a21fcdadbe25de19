package main

import (
	"fmt"
	"math"

	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// sweep emits a pass over n elements, counting n down: unroll vectors at a time,
// then single vectors, then a masked one. body handles the v-th vector from the
// current place, and move steps that place on by a number of bytes.
func (t *target) sweep(name string, n reg.Register, unroll int, body func(v int, masked bool), move func(bytes op.Op)) {
	for ; ; unroll = 1 {
		top, out := fmt.Sprint(name, unroll), fmt.Sprint(name, unroll, "done")
		t.CMPQ(n, imm(unroll*t.lanes))
		t.JLT(label(out))
		t.loop(top)
		for v := range unroll {
			body(v, false)
		}
		move(imm(t.bytes(unroll)))
		t.SUBQ(imm(unroll*t.lanes), n)
		t.CMPQ(n, imm(unroll*t.lanes))
		t.JGE(label(top))
		t.Label(out)
		if unroll == 1 {
			break
		}
	}
	t.TESTQ(n, n)
	t.JEQ(label(name + "done"))
	t.maskFirst(n)
	body(0, true)
	t.Label(name + "done")
}

// pointers returns sweep's move for the given registers.
func (t *target) pointers(registers ...reg.Register) func(op.Op) {
	return func(bytes op.Op) {
		for _, r := range registers {
			t.ADDQ(bytes, r)
		}
	}
}

// dots leaves the products of x with the first height rows of a in the low
// lanes of registers 4 and up. It consumes x, a.first and n.
func (t *target) dots(name string, a rows, height int, x, n reg.Register) {
	unroll := min(4, 8/height)
	sum := func(i, v int) int { return 4 + v*height + i }
	for i := range height * unroll {
		t.zero(4 + i)
	}
	t.sweep(name, n, unroll, func(v int, masked bool) {
		t.load(at(x, t.bytes(v)), t.vec(0), masked)
		for i := range height {
			t.load(a.at(i).Offset(t.bytes(v)), t.vec(1), masked)
			t.VFMADD231PD(t.vec(0), t.vec(1), t.vec(sum(i, v)))
		}
	}, t.pointers(x, a.first))
	for i := range height {
		s := sum(i, 0)
		for v := 1; v < unroll; v++ {
			t.VADDPD(t.vec(sum(i, v)), t.vec(s), t.vec(s))
		}
		if t.wide() {
			t.VEXTRACTF64X4(imm(1), t.vec(s), ymm(0))
			t.VADDPD(ymm(0), ymm(s), ymm(s))
		}
		t.VEXTRACTF128(imm(1), ymm(s), xmm(0))
		t.VADDPD(xmm(0), xmm(s), xmm(s))
		t.VUNPCKHPD(xmm(s), xmm(s), xmm(0))
		t.VADDSD(xmm(0), xmm(s), xmm(s))
	}
}

func (t *target) dot() {
	t.begin("dot", "func(x, y []float64) float64")
	t.dots("by", rows{first: t.base("y")}, 1, t.base("x"), t.length("x"))
	t.VZEROUPPER()
	t.Store(xmm(4), t.ReturnIndex(0))
	t.RET()
}

func (t *target) dotRows() {
	t.begin("dotRows", "func(alpha float64, a []float64, stride int, x, y []float64)")
	const alpha = 2
	t.scalar("alpha", alpha)
	top, y, left := t.base("a"), t.base("y"), t.length("y")
	a := rows{first: t.GP64(), stride: t.stride("stride"), triple: t.GP64()}
	t.LEAQ(indexed(a.stride, a.stride, 2), a.triple)
	for _, height := range []int{4, 1} {
		name := fmt.Sprint("rows", height)
		t.Label(name)
		t.CMPQ(left, imm(height))
		t.JLT(label(name + "done"))
		t.MOVQ(top, a.first)
		t.dots(name+"by", a, height, t.base("x"), t.length("x"))
		for i := range height {
			t.VFMADD213SD(at(y, 8*i), xmm(alpha), xmm(4+i))
			t.VMOVSD(xmm(4+i), at(y, 8*i))
		}
		t.LEAQ(indexed(top, a.stride, uint8(height)), top)
		t.ADDQ(imm(8*height), y)
		t.SUBQ(imm(height), left)
		t.JMP(label(name))
		t.Label(name + "done")
	}
	t.end()
}

func (t *target) axpy() {
	t.begin("axpy", "func(alpha float64, x, y []float64)")
	alpha, x, y := t.scalar("alpha", 2), t.base("x"), t.base("y")
	t.sweep("by", t.length("x"), 4, func(v int, masked bool) {
		t.load(at(x, t.bytes(v)), t.vec(0), masked)
		t.load(at(y, t.bytes(v)), t.vec(1), masked)
		t.VFMADD231PD(t.vec(0), alpha, t.vec(1))
		t.store(t.vec(1), at(y, t.bytes(v)), masked)
	}, t.pointers(x, y))
	t.end()
}

func (t *target) scale() {
	t.begin("scale", "func(alpha float64, x []float64)")
	alpha, x := t.scalar("alpha", 2), t.base("x")
	t.sweep("by", t.length("x"), 4, func(v int, masked bool) {
		t.load(at(x, t.bytes(v)), t.vec(0), masked)
		t.VMULPD(alpha, t.vec(0), t.vec(0))
		t.store(t.vec(0), at(x, t.bytes(v)), masked)
	}, t.pointers(x))
	t.end()
}

// narrow emits a conversion to float32 of whole vectors, of their square roots if root is set.
func (t *target) narrow(name string, root bool) {
	t.begin(name, "func(dst []float32, x []float64)")
	dst, x, n := t.base("dst"), t.base("x"), t.length("x")
	v, zero := t.vec(0), t.vec(1)
	t.zero(1)
	t.TESTQ(n, n)
	t.JEQ(label("done"))
	t.loop("next")
	t.VMOVUPD(at(x, 0), v)
	if root {
		t.VMAXPD(v, zero, v) // keeps NaN, and -0, which the addition turns into 0
		t.VADDPD(zero, v, v)
		t.VSQRTPD(v, v)
	}
	if t.wide() {
		t.VCVTPD2PS(v, ymm(0))
		t.VMOVUPS(ymm(0), at(dst, 0))
	} else {
		t.VCVTPD2PSY(v, xmm(0))
		t.VMOVUPS(xmm(0), at(dst, 0))
	}
	t.ADDQ(imm(t.bytes(1)), x)
	t.ADDQ(imm(t.bytes(1)/2), dst)
	t.SUBQ(imm(t.lanes), n)
	t.JGT(label("next"))
	t.Label("done")
	t.end()
}

// widen emits a conversion from float32 of whole vectors. It prefetches a page to either side, for callers that widen
// a long array piece by piece, upwards or downwards, with work in between.
func (t *target) widen() {
	t.begin("from32", "func(dst []float64, x []float32)")
	dst, x, n := t.base("dst"), t.base("x"), t.length("x")
	t.TESTQ(n, n)
	t.JEQ(label("done"))
	t.loop("next")
	t.PREFETCHT0(at(x, 4096))
	t.PREFETCHT0(at(x, -4096))
	t.VCVTPS2PD(at(x, 0), t.vec(0))
	t.VMOVUPD(t.vec(0), at(dst, 0))
	t.ADDQ(imm(t.bytes(1)/2), x)
	t.ADDQ(imm(t.bytes(1)), dst)
	t.SUBQ(imm(t.lanes), n)
	t.JGT(label("next"))
	t.Label("done")
	t.end()
}

const (
	expLow, expHigh = -746, 710 // exp is 0 below the one and +Inf above the other
	// Adding rounder rounds to an integer, and leaves that integer plus the
	// exponent's bias in the low bits.
	rounder = 0x1.8p52 + 1023
	ln2High = 0x1.62e42fefa39efp-1
	ln2Low  = math.Ln2 - ln2High
	// expDegree truncates the series at 2e-16 for |r| <= ln(2)/2.
	expDegree = 12
)

func inverseFactorial(n int) float64 {
	f := 1.0
	for i := 2; i <= n; i++ {
		f *= float64(i)
	}
	return 1 / f
}

func expNumbers() []float64 {
	numbers := []float64{expLow, expHigh, rounder, math.Log2E, ln2High, ln2Low}
	for n := 1; n <= expDegree; n++ {
		numbers = append(numbers, inverseFactorial(n))
	}
	return numbers
}

// exp emits exp(x) = 2^k exp(r), with k = round(x / ln 2) and r = x - k ln 2.
func (t *target) exp() {
	t.begin("exp", "func(dst, x []float64)")
	dst, x := t.base("dst"), t.base("x")
	r, k, sum, half, low, high := t.vec(0), t.vec(1), t.vec(2), t.vec(4), t.vec(5), t.vec(6)
	t.VMOVUPD(t.number(expLow), low)
	t.VMOVUPD(t.number(expHigh), high)
	t.sweep("by", t.length("x"), 1, func(_ int, masked bool) {
		t.load(at(x, 0), r, masked)
		t.VMAXPD(r, low, r) // in this order, NaN passes
		t.VMINPD(r, high, r)
		t.VMOVUPD(t.number(rounder), k)
		t.VFMADD231PD(t.number(math.Log2E), r, k)
		t.VSUBPD(t.number(rounder), k, k)
		t.VFNMADD231PD(t.number(ln2High), k, r)
		t.VFNMADD231PD(t.number(ln2Low), k, r)
		t.VMOVUPD(t.number(inverseFactorial(expDegree)), sum)
		for n := expDegree - 1; n >= 0; n-- {
			t.VFMADD213PD(t.number(inverseFactorial(n)), r, sum)
		}
		if t.wide() {
			t.VSCALEFPD(k, sum, sum)
		} else {
			// 2^k may be no normal number, but each of its halves is.
			t.VMOVUPD(t.number(rounder), half)
			t.VFMADD231PD(t.number(0.5), k, half)
			t.VSUBPD(t.number(rounder), half, r)
			t.VSUBPD(r, k, k)
			t.VADDPD(t.number(rounder), k, k)
			for _, power := range []reg.Register{half, k} {
				t.VPSLLQ(imm(52), power, power)
				t.VMULPD(power, sum, sum)
			}
		}
		t.store(sum, at(dst, 0), masked)
	}, t.pointers(dst, x))
	t.end()
}
