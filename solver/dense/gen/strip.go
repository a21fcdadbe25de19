package main

import (
	"fmt"

	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The strip's general registers. Its vector registers 0 to 3 are temporaries
// and the rest hold the tile.
var (
	args    = reg.RDI
	a       = rows{first: reg.RAX, fifth: reg.RBX, stride: reg.R8, triple: reg.R9}
	aCol    = reg.R10
	b       = reg.RSI // walks down B, and then down C
	bRow    = reg.R11
	bPanel  = reg.R12 // the top of this tile's panel of B
	c       = reg.RDX // the top of this tile of C
	cRow    = reg.R13
	steps   = reg.RCX
	columns = reg.R14 // still to do
	aStart  = reg.R15
)

const (
	// finishAdd is the middle one of the three values of the Go type finish.
	finishAdd = 1
	// prefetchDepth is the depth from which a tile lasts long enough to hide the
	// fetch of C.
	prefetchDepth = 48
)

func arg(name string) op.Mem { return field(args, "strip_"+name) }

// strip emits the micro-kernel: for each height, a loop over tiles of three
// vectors, and a last tile of one to three vectors whose last may be masked.
func (t *target) strip() {
	t.begin("strip", "func(s *byte)")
	t.Load(t.Param("s"), args)
	for _, m := range []struct {
		name string
		r    reg.Register
	}{{"a", aStart}, {"b", bPanel}, {"c", c}} {
		t.MOVQ(arg(m.name), m.r)
		t.MOVQ(arg(m.name+"At"), steps)
		t.LEAQ(indexed(m.r, steps, 8), m.r)
	}
	t.fieldStride(arg("aRow"), a.stride)
	t.fieldStride(arg("aCol"), aCol)
	t.fieldStride(arg("bRow"), bRow)
	t.fieldStride(arg("cRow"), cRow)
	t.LEAQ(indexed(a.stride, a.stride, 2), a.triple)
	t.MOVQ(arg("cols"), columns)
	t.MOVQ(arg("rows"), steps)
	for height := t.lanes; height > 1; height-- {
		t.CMPQ(steps, imm(height))
		t.JEQ(label(fmt.Sprint("rows", height)))
	}
	for height := 1; height <= t.lanes; height++ {
		t.tiles(height)
	}
}

// tile is one shape of register tile.
type tile struct {
	*target
	height, vectors int
	masked          bool
}

func (t tile) name(part string) string {
	return fmt.Sprintf("%s%dx%d%s", part, t.height, t.vectors, map[bool]string{true: "m"}[t.masked])
}

func (t tile) sum(i, v int) reg.Register { return t.vec(4 + i*panelVectors + v) }

func (t tile) isEdge(v int) bool { return t.masked && v == t.vectors-1 }

func (t *target) tiles(height int) {
	top := fmt.Sprint("rows", height)
	t.Label(top)
	t.MOVQ(aStart, a.first)
	if height > 4 {
		t.LEAQ(indexed(aStart, a.stride, 4), a.fifth)
	}
	t.CMPQ(columns, imm(panelVectors*t.lanes))
	t.JGT(label(tile{t, height, panelVectors, false}.name("tile")))
	for vectors := 1; vectors <= panelVectors; vectors++ {
		plain, masked := tile{t, height, vectors, false}, tile{t, height, vectors, true}
		if vectors < panelVectors {
			t.CMPQ(columns, imm(vectors*t.lanes))
			t.JGT(label(plain.name("wider")))
		}
		t.CMPQ(arg("edge"), op.I8(-1))
		t.JEQ(label(plain.name("tile")))
		masked.emit()
		t.end()
		t.Label(plain.name("tile"))
		plain.emit()
		if vectors == panelVectors {
			t.ADDQ(imm(t.bytes(panelVectors)), c)
			t.MOVQ(arg("bPanel"), steps)
			t.LEAQ(indexed(bPanel, steps, 8), bPanel)
			t.SUBQ(imm(panelVectors*t.lanes), columns)
			t.JGT(label(top))
			t.end()
			return
		}
		t.end()
		t.Label(plain.name("wider"))
	}
}

func (t tile) emit() {
	t.multiply()
	t.Label(t.name("finish"))
	t.MOVQ(c, b)
	t.VBROADCASTSD(arg("alpha"), t.vec(0))
	t.CMPQ(arg("finish"), imm(finishAdd))
	t.JEQ(label(t.name("add")))
	t.JGT(label(t.name("solve")))
	t.eachOfC(func(sum reg.Register, m op.Mem, masked bool) {
		t.VMULPD(t.vec(0), sum, sum)
		t.store(sum, m, masked)
	})
	t.JMP(label(t.name("done")))

	t.Label(t.name("solve"))
	t.solve()
	t.JMP(label(t.name("done")))

	// All loads come first: a load that overlaps the unselected lanes of an
	// earlier masked store would wait for it.
	t.Label(t.name("add"))
	t.eachOfC(func(sum reg.Register, m op.Mem, masked bool) {
		t.VFMADD213PD(t.operand(m, masked), t.vec(0), sum)
	})
	t.MOVQ(c, b)
	t.eachOfC(t.store)
	t.Label(t.name("done"))
}

// multiply leaves A B in the tile, and a at the first column past A.
func (t tile) multiply() {
	for i := range t.height {
		for v := range t.vectors {
			t.zero(4 + i*panelVectors + v)
		}
	}
	t.MOVQ(arg("depth"), steps)
	t.TESTQ(steps, steps)
	t.JEQ(label(t.name("finish")))
	if t.vectors == panelVectors && !t.masked {
		t.CMPQ(steps, imm(prefetchDepth))
		t.JLT(label(t.name("start")))
		t.MOVQ(c, b)
		t.eachOfC(func(_ reg.Register, m op.Mem, _ bool) { t.PREFETCHT0(m.Offset(t.bytes(1) - 8)) })
		t.Label(t.name("start"))
	}
	t.MOVQ(bPanel, b)
	widest := arg("edge").Offset(t.height - 1)
	if t.masked && t.wide() {
		t.setMask(widest)
	}
	t.loop(t.name("step"))
	if t.masked && !t.wide() {
		t.setMask(widest) // AVX2 has no register to keep it in
	}
	for v := range t.vectors {
		t.load(at(b, t.bytes(v)), t.vec(v), t.isEdge(v))
	}
	for i := range t.height {
		t.VBROADCASTSD(a.at(i), t.vec(3))
		for v := range t.vectors {
			t.VFMADD231PD(t.vec(v), t.vec(3), t.sum(i, v))
		}
	}
	t.ADDQ(bRow, b)
	t.advance(a, t.height, aCol)
	t.DECQ(steps)
	t.JNE(label(t.name("step")))
}

// solve substitutes down the tile, storing each row as it is finished.
func (t tile) solve() {
	t.eachOfC(func(sum reg.Register, m op.Mem, masked bool) {
		t.load(m, t.vec(1), masked)
		t.VSUBPD(sum, t.vec(1), sum)
	})
	t.MOVQ(c, b)
	t.VMOVSD(t.number(1), xmm(2))
	for i := range t.height {
		t.VDIVSD(a.at(i), xmm(2), xmm(0))
		t.VBROADCASTSD(xmm(0), t.vec(0))
		t.rowOfC(i, func(sum reg.Register, m op.Mem, masked bool) {
			t.VMULPD(t.vec(0), sum, sum)
			t.store(sum, m, masked)
		})
		for below := i + 1; below < t.height; below++ {
			t.VBROADCASTSD(a.at(below), t.vec(1))
			for v := range t.vectors {
				t.VFNMADD231PD(t.sum(i, v), t.vec(1), t.sum(below, v))
			}
		}
		if i < t.height-1 {
			t.advance(a, t.height, aCol)
		}
	}
}

// operand makes the vector at m usable by an arithmetic instruction.
func (t tile) operand(m op.Mem, masked bool) op.Op {
	if !masked {
		return m
	}
	t.load(m, t.vec(1), true)
	return t.vec(1)
}

type visitor func(sum reg.Register, m op.Mem, masked bool)

// eachOfC visits the tile's vectors and their places in C, from the row at b.
func (t tile) eachOfC(visit visitor) {
	for i := range t.height {
		t.rowOfC(i, visit)
	}
}

func (t tile) rowOfC(i int, visit visitor) {
	if t.masked {
		t.setMask(arg("edge").Offset(i))
	}
	for v := range t.vectors {
		visit(t.sum(i, v), at(b, t.bytes(v)), t.isEdge(v))
	}
	if i < t.height-1 {
		t.ADDQ(cRow, b)
	}
}
