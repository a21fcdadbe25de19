package sparse

import "github.com/tilekrige/tilekrige/solver/dense"

// rowsAhead is how many eliminations before its turn a row of b is fetched.
const rowsAhead = 32

// Solve overwrites b, which has one right-hand side in each column, with A^-1 b.
func (f *Factor) Solve(b dense.Matrix) {
	require(b.Rows == f.an.size, "Solve needs one row of b for each row of the matrix")
	requireStorage(b)
	if b.Rows == 0 || b.Cols == 0 {
		return
	}
	var blocks []*block
	if k := kernels(); k != nil {
		blocks = k.cover(make([]*block, 0, 64), b.Cols)
	}
	fronts, order, done := f.an.fronts, f.an.order, 0
	for s := range fronts {
		for first := 0; first < int(fronts[s].width); first += stripWidth {
			st, col := f.strip(&fronts[s], first), 0
			if blocks == nil {
				st.forward(b)
			}
			upcoming := &order[min(done+rowsAhead, len(order)-st.width)]
			done += st.width
			for _, k := range blocks {
				k.forward(&st.values[0], &st.nodes[0], st.width, len(st.nodes), &b.Data[col], b.Stride, upcoming)
				col += k.columns
			}
		}
	}
	for s := len(fronts) - 1; s >= 0; s-- {
		for first := lastStrip(int(fronts[s].width)); first >= 0; first -= stripWidth {
			st, col := f.strip(&fronts[s], first), 0
			if blocks == nil {
				st.backward(b)
			}
			done -= st.width
			upcoming := &order[max(done-rowsAhead, 0)]
			for _, k := range blocks {
				k.backward(&st.values[0], &st.nodes[0], st.width, len(st.nodes), &b.Data[col], b.Stride, upcoming)
				col += k.columns
			}
		}
	}
}

// forward computes b1 = L11^-1 b1, then b2 -= L21 b1, where b1 and b2 are the
// rows of b for the strip's triangle and for the rest.
func (s strip) forward(b dense.Matrix) {
	values := s.values
	for i, node := range s.nodes {
		row := b.Row(int(node))
		n := min(i, s.width)
		for j, l := range values[:n] {
			dense.Axpy(-l, b.Row(int(s.nodes[j])), row)
		}
		if i < s.width {
			dense.Scale(values[i], row)
			n++
		}
		values = values[n:]
	}
}

// backward computes b1 = L11^-T (b1 - L21' b2).
func (s strip) backward(b dense.Matrix) {
	end := len(s.values)
	for i := len(s.nodes) - 1; i >= 0; i-- {
		row := b.Row(int(s.nodes[i]))
		if i < s.width {
			end--
			dense.Scale(s.values[end], row)
		}
		n := min(i, s.width)
		end -= n
		for j, l := range s.values[end : end+n] {
			dense.Axpy(-l, row, b.Row(int(s.nodes[j])))
		}
	}
}
