package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	// stripWidth is that of package sparse.
	stripWidth = 6
	// lookAhead is how many bytes ahead of its use the factor is fetched.
	lookAhead = 2048
)

// strip holds a kernel's arguments. The rows of b for the strip's triangle stay
// in registers while the other rows stream past.
type strip struct {
	width                                    int
	values, nodes, rows, b, stride, upcoming Register
}

func (s strip) label(name string) string { return fmt.Sprint(name, s.width) }

func (s strip) row(i int) Mem { return rowAt(Mem{Base: s.nodes, Disp: 4 * i}, s.b, s.stride) }

// triangle returns entry (i, j) of the triangle; (width, 0) is the first below it.
func (s strip) triangle(i, j int) Mem { return Mem{Base: s.values, Disp: 8 * (i*(i+1)/2 + j)} }

// stripKernel writes a function with one body for each width of strip.
func (b block) stripKernel(op string, body func(strip)) {
	b.begin(op, "func(values *float64, nodes *int32, width, rows int, b *float64, stride int, upcoming *int32)")
	s := strip{values: param("values"), nodes: param("nodes"), rows: param("rows"), b: param("b"), stride: byteStride("stride"), upcoming: param("upcoming")}
	width := param("width")
	for s.width = stripWidth; s.width > 1; s.width-- {
		CMPQ(width, U8(s.width))
		JNE(LabelRef(s.label("narrowerThan")))
		b.fetchRows(s)
		body(s)
		end()
		Label(s.label("narrowerThan"))
	}
	b.fetchRows(s)
	body(s)
	end()
}

// fetchRows asks for as many rows of b as the strip has columns, ahead of the
// strip that needs them: in no order that the processor could guess.
func (b block) fetchRows(s strip) {
	for i := range s.width {
		row := rowAt(Mem{Base: s.upcoming, Disp: 4 * i}, s.b, s.stride)
		for col := 0; col < b.vectors*b.lanes; col += 8 {
			PREFETCHT0(row.Offset(8 * col))
		}
	}
}

// subtract computes y -= l x.
func (b block) subtract(l Mem, x, y []VecVirtual) {
	factor := b.broadcast(l)
	for v := range y {
		b.pick(VFNMADD231SD, VFNMADD231PD)(factor, x[v], y[v])
	}
}

func (b block) forward(s strip) {
	own := make([][]VecVirtual, s.width)
	for i := range own {
		row := s.row(i)
		own[i] = b.load(row)
		for j := range i {
			b.subtract(s.triangle(i, j), own[j], own[i])
		}
		b.scale(b.broadcast(s.triangle(i, i)), own[i])
		b.store(own[i], row)
	}

	l, i := Mem{Base: GP64()}, GP64()
	LEAQ(s.triangle(s.width, 0), l.Base)
	MOVQ(U32(s.width), i)
	JMP(LabelRef(s.label("test")))
	Label(s.label("row"))
	PREFETCHT0(l.Offset(lookAhead))
	row := rowAt(Mem{Base: s.nodes, Index: i, Scale: 4}, s.b, s.stride)
	other := b.load(row)
	for j := range own {
		b.subtract(l.Offset(8*j), own[j], other)
	}
	b.store(other, row)
	ADDQ(U8(8*s.width), l.Base)
	INCQ(i)
	Label(s.label("test"))
	CMPQ(i, s.rows)
	JLT(LabelRef(s.label("row")))
}

// backward takes the rows last to first, so that the whole sweep reads the
// factor in one direction.
func (b block) backward(s strip) {
	own := make([][]VecVirtual, s.width)
	for i := range own {
		own[i] = b.load(s.row(i))
	}

	l, i := Mem{Base: GP64()}, GP64()
	MOVQ(s.rows, i)
	SUBQ(U8(s.width), i)
	JEQ(LabelRef(s.label("triangle")))
	IMUL3Q(U8(s.width), i, l.Base)
	LEAQ(s.triangle(s.width, 0).Idx(l.Base, 8), l.Base)
	Label(s.label("row"))
	SUBQ(U8(8*s.width), l.Base)
	PREFETCHT0(l.Offset(-lookAhead))
	other := b.load(rowAt(Mem{Base: s.nodes, Index: i, Scale: 4, Disp: 4 * (s.width - 1)}, s.b, s.stride))
	for j := range own {
		b.subtract(l.Offset(8*j), other, own[j])
	}
	DECQ(i)
	JNE(LabelRef(s.label("row")))

	Label(s.label("triangle"))
	for i := s.width - 1; i >= 0; i-- {
		b.scale(b.broadcast(s.triangle(i, i)), own[i])
		b.store(own[i], s.row(i))
		for j := i - 1; j >= 0; j-- {
			b.subtract(s.triangle(i, j), own[i], own[j])
		}
	}
}

// copyRows writes the function that moves a full strip's rows between a front
// and the factor, in either direction.
func (b block) copyRows() {
	b.begin("copyRows", "func(dst *float64, dstStep int, src *float64, srcStep, rows int)")
	dst, dstStep, src, srcStep := Mem{Base: param("dst")}, byteStride("dstStep"), Mem{Base: param("src")}, byteStride("srcStep")
	rows, dstAhead, srcAhead := param("rows"), GP64(), GP64()
	IMUL3Q(U8(lookAhead/(8*stripWidth)), dstStep, dstAhead)
	IMUL3Q(U8(lookAhead/(8*stripWidth)), srcStep, srcAhead)
	Label("row")
	PREFETCHT0(dst.Idx(dstAhead, 1))
	PREFETCHT0(src.Idx(srcAhead, 1))
	b.store(b.load(src), dst)
	ADDQ(dstStep, dst.Base)
	ADDQ(srcStep, src.Base)
	DECQ(rows)
	JNE(LabelRef("row"))
	end()
}
