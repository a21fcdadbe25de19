package main

import (
	"fmt"

	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// transpose emits the kernel for a blockRun, with and without masks.
func (t *target) transpose() {
	t.begin("transpose", "func(r *byte)")
	run := t.integer("r")
	arg := func(name string) op.Mem { return field(run, "blockRun_"+name) }
	matrix := func(name string) rows {
		first := t.GP64()
		t.MOVQ(arg(name), first)
		return t.rowsFrom(first, t.fieldStride(arg(name+"Row"), t.GP64()))
	}
	src, dst := matrix("src"), matrix("dst")
	count, both, down := t.GP64(), t.GP64(), t.GP64()
	t.MOVQ(arg("count"), count)
	t.IMUL3Q(imm(t.lanes), dst.stride, down)
	t.MOVQ(arg("load"), both)
	t.ANDQ(arg("store"), both)
	t.CMPQ(both, op.I8(-1))
	t.JNE(label("masked"))
	for _, name := range []string{"whole", "masked"} {
		masked := name == "masked"
		t.Label(name)
		// A row that is left out is skipped, not masked: a masked access to a page
		// that is not mapped takes hundreds of cycles.
		eachRow := func(pattern string, access func(i int)) {
			for i := range t.lanes {
				if masked {
					t.CMPB(arg(pattern).Offset(i), imm(0))
					t.JEQ(label(pattern + "done"))
					t.setMask(arg(pattern).Offset(i))
				}
				access(i)
			}
			if masked {
				t.Label(pattern + "done")
			}
		}
		for i := 0; masked && i < t.lanes; i++ {
			t.zero(4 + i)
		}
		eachRow("load", func(i int) { t.load(src.at(i), t.vec(4+i), masked) })
		transposed := t.shuffle(4)
		eachRow("store", func(i int) { t.store(transposed[i], dst.at(i), masked) })
		t.advance(src, t.lanes, imm(t.bytes(1)))
		t.advance(dst, t.lanes, down)
		t.DECQ(count)
		t.JNE(label(name))
		t.end()
	}
}

// shuffle transposes the block in the registers from first on, using as many
// again, and returns its rows. Each round exchanges between rows twice as far apart.
func (t *target) shuffle(first int) []reg.Register {
	from, to := make([]reg.Register, t.lanes), make([]reg.Register, t.lanes)
	for i := range t.lanes {
		from[i], to[i] = t.vec(first+i), t.vec(first+t.lanes+i)
	}
	for gap := 1; gap < t.lanes; gap *= 2 {
		for i := range t.lanes {
			if i&gap != 0 {
				continue
			}
			x, y, even, odd := from[i], from[i+gap], to[i], to[i+gap]
			switch {
			case gap == 1:
				t.VUNPCKLPD(y, x, even)
				t.VUNPCKHPD(y, x, odd)
			case t.wide():
				t.VSHUFF64X2(imm(0x88), y, x, even)
				t.VSHUFF64X2(imm(0xdd), y, x, odd)
			default:
				t.VPERM2F128(imm(0x20), y, x, even)
				t.VPERM2F128(imm(0x31), y, x, odd)
			}
		}
		from, to = to, from
	}
	return from
}

// pack reads the source row by row, the order that memory serves fastest.
func (t *target) pack() {
	t.begin("pack", "func(dst []float64, panelStep int, src []float64, stride, rows, cols int)")
	dst, step, src, stride := t.base("dst"), t.stride("panelStep"), t.base("src"), t.stride("stride")
	height, cols := t.integer("rows"), t.integer("cols")
	from, to, left := t.GP64(), t.GP64(), t.GP64()
	t.MOVQ(cols, left)
	t.ANDQ(imm(t.lanes-1), left)
	t.maskFirst(left)
	move := func(v int, masked bool) {
		t.load(at(from, t.bytes(v)), t.vec(0), masked)
		t.store(t.vec(0), at(to, t.bytes(v)), false)
	}

	t.Label("row")
	t.MOVQ(src, from)
	t.MOVQ(dst, to)
	t.MOVQ(cols, left)
	t.Label("panel")
	for v := range panelVectors {
		t.CMPQ(left, imm((v+1)*t.lanes))
		t.JLT(label(fmt.Sprint("partial", v)))
		move(v, false)
	}
	t.ADDQ(imm(t.bytes(panelVectors)), from)
	t.ADDQ(step, to)
	t.SUBQ(imm(panelVectors*t.lanes), left)
	t.JGT(label("panel"))
	t.Label("next")
	t.ADDQ(stride, src)
	t.ADDQ(imm(t.bytes(panelVectors)), dst)
	t.DECQ(height)
	t.JNE(label("row"))
	t.end()
	for v := range panelVectors {
		t.Label(fmt.Sprint("partial", v))
		move(v, true)
		t.JMP(label("next"))
	}
}

// factor eliminates with unscaled rows, as for L D L', so that each pivot waits
// for one division and not for a square root as well.
func (t *target) factor() {
	t.begin("factor", "func(u []float64, stride, n int)")
	u, n := t.rowsFrom(t.base("u"), t.stride("stride")), t.integer("n")
	row := func(i int) reg.Register { return t.vec(4 + i) }
	pivot, ratio, entry := t.vec(0), t.vec(1), t.vec(2)
	for i := range t.lanes {
		t.VMOVUPD(u.at(i), row(i))
	}
	for i := range t.lanes {
		if i > 0 {
			t.VMOVUPD(row(i), u.at(i))
		}
		t.VBROADCASTSD(u.at(i).Offset(8*i), pivot)
		if i < t.lanes-1 {
			t.VDIVPD(pivot, row(i), ratio)
		}
		for j := i + 1; j < t.lanes; j++ {
			t.VBROADCASTSD(u.at(i).Offset(8*j), entry)
			t.VFNMADD231PD(ratio, entry, row(j))
		}
		t.VSQRTSD(xmm(0), xmm(0), xmm(0))
		t.VBROADCASTSD(xmm(0), pivot)
		t.VDIVPD(pivot, row(i), row(i))
		t.VMOVUPD(row(i), u.at(i))
		if i < t.lanes-1 {
			t.CMPQ(n, imm(i+1))
			t.JEQ(label("done"))
		}
	}
	t.Label("done")
	t.end()
}
