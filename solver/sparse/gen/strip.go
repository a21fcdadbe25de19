package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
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
	values, nodes, rows, b, stride, upcoming reg.Register
}

func (s strip) label(name string) string { return fmt.Sprint(name, s.width) }

func (s strip) row(i int) operand.Mem {
	return rowAt(operand.Mem{Base: s.nodes, Disp: 4 * i}, s.b, s.stride)
}

// triangle returns entry (i, j) of the triangle; (width, 0) is the first below it.
func (s strip) triangle(i, j int) operand.Mem {
	return operand.Mem{Base: s.values, Disp: 8 * (i*(i+1)/2 + j)}
}

// stripKernel writes a function with one body for each width of strip.
func (b block) stripKernel(op string, body func(strip)) {
	b.begin(op, "func(values *float64, nodes *int32, width, rows int, b *float64, stride int, upcoming *int32)")
	s := strip{values: param("values"), nodes: param("nodes"), rows: param("rows"), b: param("b"), stride: byteStride("stride"), upcoming: param("upcoming")}
	width := param("width")
	for s.width = stripWidth; s.width > 1; s.width-- {
		build.CMPQ(width, operand.U8(s.width))
		build.JNE(operand.LabelRef(s.label("narrowerThan")))
		b.fetchRows(s)
		body(s)
		end()
		build.Label(s.label("narrowerThan"))
	}
	b.fetchRows(s)
	body(s)
	end()
}

// fetchRows asks for as many rows of b as the strip has columns, ahead of the
// strip that needs them: in no order that the processor could guess.
func (b block) fetchRows(s strip) {
	for i := range s.width {
		row := rowAt(operand.Mem{Base: s.upcoming, Disp: 4 * i}, s.b, s.stride)
		for col := 0; col < b.vectors*b.lanes; col += 8 {
			build.PREFETCHT0(row.Offset(8 * col))
		}
	}
}

// subtract computes y -= l x.
func (b block) subtract(l operand.Mem, x, y []reg.VecVirtual) {
	factor := b.broadcast(l)
	for v := range y {
		b.pick(build.VFNMADD231SD, build.VFNMADD231PD)(factor, x[v], y[v])
	}
}

func (b block) forward(s strip) {
	own := make([][]reg.VecVirtual, s.width)
	for i := range own {
		row := s.row(i)
		own[i] = b.load(row)
		for j := range i {
			b.subtract(s.triangle(i, j), own[j], own[i])
		}
		b.scale(b.broadcast(s.triangle(i, i)), own[i])
		b.store(own[i], row)
	}

	l, i := operand.Mem{Base: build.GP64()}, build.GP64()
	build.LEAQ(s.triangle(s.width, 0), l.Base)
	build.MOVQ(operand.U32(s.width), i)
	build.JMP(operand.LabelRef(s.label("test")))
	build.Label(s.label("row"))
	build.PREFETCHT0(l.Offset(lookAhead))
	row := rowAt(operand.Mem{Base: s.nodes, Index: i, Scale: 4}, s.b, s.stride)
	other := b.load(row)
	for j := range own {
		b.subtract(l.Offset(8*j), own[j], other)
	}
	b.store(other, row)
	build.ADDQ(operand.U8(8*s.width), l.Base)
	build.INCQ(i)
	build.Label(s.label("test"))
	build.CMPQ(i, s.rows)
	build.JLT(operand.LabelRef(s.label("row")))
}

// backward takes the rows last to first, so that the whole sweep reads the
// factor in one direction.
func (b block) backward(s strip) {
	own := make([][]reg.VecVirtual, s.width)
	for i := range own {
		own[i] = b.load(s.row(i))
	}

	l, i := operand.Mem{Base: build.GP64()}, build.GP64()
	build.MOVQ(s.rows, i)
	build.SUBQ(operand.U8(s.width), i)
	build.JEQ(operand.LabelRef(s.label("triangle")))
	build.IMUL3Q(operand.U8(s.width), i, l.Base)
	build.LEAQ(s.triangle(s.width, 0).Idx(l.Base, 8), l.Base)
	build.Label(s.label("row"))
	build.SUBQ(operand.U8(8*s.width), l.Base)
	build.PREFETCHT0(l.Offset(-lookAhead))
	other := b.load(rowAt(operand.Mem{Base: s.nodes, Index: i, Scale: 4, Disp: 4 * (s.width - 1)}, s.b, s.stride))
	for j := range own {
		b.subtract(l.Offset(8*j), other, own[j])
	}
	build.DECQ(i)
	build.JNE(operand.LabelRef(s.label("row")))

	build.Label(s.label("triangle"))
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
	dst, dstStep, src, srcStep := operand.Mem{Base: param("dst")}, byteStride("dstStep"), operand.Mem{Base: param("src")}, byteStride("srcStep")
	rows, dstAhead, srcAhead := param("rows"), build.GP64(), build.GP64()
	build.IMUL3Q(operand.U8(lookAhead/(8*stripWidth)), dstStep, dstAhead)
	build.IMUL3Q(operand.U8(lookAhead/(8*stripWidth)), srcStep, srcAhead)
	build.Label("row")
	build.PREFETCHT0(dst.Idx(dstAhead, 1))
	build.PREFETCHT0(src.Idx(srcAhead, 1))
	b.store(b.load(src), dst)
	build.ADDQ(dstStep, dst.Base)
	build.ADDQ(srcStep, src.Base)
	build.DECQ(rows)
	build.JNE(operand.LabelRef("row"))
	end()
}
