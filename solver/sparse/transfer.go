package sparse

import "github.com/tilekrige/tilekrige/solver/dense"

// scatterAdd adds the lower triangle of child to parent(rows, rows).
func scatterAdd(parent, child dense.Matrix, rows []int32) {
	for i, row := range rows {
		dst, src := parent.Row(int(row)), child.Row(i)[:i+1]
		for j, col := range rows[:i+1] {
			dst[col] += src[j]
		}
	}
}

// gather sets child to parent(rows, rows).
func gather(child, parent dense.Matrix, rows []int32) {
	for i, row := range rows {
		dst, src := child.Row(i)[:len(rows)], parent.Row(int(row))
		for j, col := range rows {
			dst[j] = src[col]
		}
	}
}
