package sparse

import "github.com/tilekrige/tilekrige/solver/dense"

// rowsAhead is how many eliminations before its turn a row of b is fetched.
const rowsAhead = 32

// Solve overwrites b, which has one right-hand side in each column, with A^-1 b.
// A multiple of 8 columns, or 1, 2 or 4, costs the least for each.
func (f *Factor) Solve(b dense.Matrix) { f.an.solve(&window{values: f.values}, b) }

func (an *Analysis) solve(w *window, b dense.Matrix) {
	require(b.Rows == an.size, "Solve needs one row of b for each row of the matrix")
	requireStorage(b)
	if b.Cols == 0 {
		return
	}
	blocks := kernels().cover(make([]*block, 0, usualBlocks), b.Cols)
	fronts, order := an.fronts, an.order
	for s := range fronts {
		fr := &fronts[s]
		for col := 0; col < int(fr.width); col += stripWidth {
			st := an.strip(w, fr, col, dense.N)
			st.apply(dense.N, &b, blocks, order[min(int(fr.first)+col+rowsAhead, len(order)-st.width):])
		}
	}
	for s := len(fronts) - 1; s >= 0; s-- {
		fr := &fronts[s]
		for col := lastStrip(int(fr.width)); col >= 0; col -= stripWidth {
			st := an.strip(w, fr, col, dense.T)
			st.apply(dense.T, &b, blocks, order[max(int(fr.first)+col-rowsAhead, 0):])
		}
	}
}

// apply carries out the strip's part of one substitution. With b1 and b2 the rows
// of b for the strip's triangle and for the rest,
//
//	dense.N:  b1 = L11^-1 b1, then b2 -= L21 b1
//	dense.T:  b1 = L11^-T (b1 - L21' b2)
//
// blocks cover b's columns, or are none for plain Go. upcoming names s.width rows
// that will soon be needed.
func (s *strip) apply(op dense.Op, b *dense.Matrix, blocks []*block, upcoming []int32) {
	if len(blocks) == 0 {
		if op == dense.N {
			s.forwardGo(b)
		} else {
			s.backwardGo(b)
		}
		return
	}
	col := 0
	for _, k := range blocks {
		kernel := k.forward
		if op == dense.T {
			kernel = k.backward
		}
		kernel(&s.values[0], &s.nodes[0], s.width, len(s.nodes), &b.Data[col], b.Stride, &upcoming[0])
		col += k.columns
	}
}

func (s *strip) forwardGo(b *dense.Matrix) {
	var own [stripWidth][]float64
	values := s.values
	for i, node := range s.nodes {
		row, n := b.Row(int(node)), min(i, s.width)
		if n == stripWidth {
			l0, l1, l2, l3, l4, l5 := values[0], values[1], values[2], values[3], values[4], values[5]
			x0, x1, x2, x3, x4, x5 := unrolled(&own, len(row))
			for c := range row {
				row[c] = row[c] - l0*x0[c] - l1*x1[c] - l2*x2[c] - l3*x3[c] - l4*x4[c] - l5*x5[c]
			}
		} else {
			for j, l := range values[:n] {
				dense.Axpy(-l, own[j], row)
			}
		}
		if i < s.width {
			dense.Scale(values[i], row)
			own[i] = row
			n++
		}
		values = values[n:]
	}
}

func (s *strip) backwardGo(b *dense.Matrix) {
	var own [stripWidth][]float64
	for i, node := range s.nodes[:s.width] {
		own[i] = b.Row(int(node))
	}
	end := len(s.values)
	for i := len(s.nodes) - 1; i >= 0; i-- {
		row, n := b.Row(int(s.nodes[i])), min(i, s.width)
		if i < s.width {
			end--
			dense.Scale(s.values[end], row)
		}
		end -= n
		values := s.values[end : end+n]
		if n < stripWidth {
			for j, l := range values {
				dense.Axpy(-l, row, own[j])
			}
			continue
		}
		l0, l1, l2, l3, l4, l5 := values[0], values[1], values[2], values[3], values[4], values[5]
		x0, x1, x2, x3, x4, x5 := unrolled(&own, len(row))
		for c, v := range row {
			x0[c] -= l0 * v
			x1[c] -= l1 * v
			x2[c] -= l2 * v
			x3[c] -= l3 * v
			x4[c] -= l4 * v
			x5[c] -= l5 * v
		}
	}
}

// unrolled returns the rows at a length that spares a loop its bounds checks.
func unrolled(rows *[stripWidth][]float64, n int) (x0, x1, x2, x3, x4, x5 []float64) {
	return rows[0][:n], rows[1][:n], rows[2][:n], rows[3][:n], rows[4][:n], rows[5][:n]
}
