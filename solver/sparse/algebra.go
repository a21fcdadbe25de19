package sparse

import "slices"

// Add returns a + b on the union of their patterns.
func Add(a, b Matrix) Matrix {
	require(a.Rows == b.Rows && a.Cols == b.Cols, "Add of matrices of different shapes")
	c := withCapacity(a.Rows, a.Cols, len(a.Index)+len(b.Index))
	for i := range a.Rows {
		p, pEnd, q, qEnd := a.Start[i], a.Start[i+1], b.Start[i], b.Start[i+1]
		for p < pEnd && q < qEnd {
			j, sum := min(a.Index[p], b.Index[q]), 0.0
			if a.Index[p] == j {
				sum += a.Value[p]
				p++
			}
			if b.Index[q] == j {
				sum += b.Value[q]
				q++
			}
			c.Index, c.Value = append(c.Index, j), append(c.Value, sum)
		}
		c.Index = append(append(c.Index, a.Index[p:pEnd]...), b.Index[q:qEnd]...)
		c.Value = append(append(c.Value, a.Value[p:pEnd]...), b.Value[q:qEnd]...)
		c.Start[i+1] = position(len(c.Index))
	}
	return c
}

// Mul returns a b. Its pattern depends on the two patterns alone: an entry
// that cancels stays.
func Mul(a, b Matrix) Matrix {
	require(a.Cols == b.Rows, "Mul of matrices whose shapes do not fit")
	c := withCapacity(a.Rows, b.Cols, 3*max(len(a.Index), len(b.Index)))
	sum := make([]float64, b.Cols)
	seen := make([]bool, b.Cols)
	for i := range a.Rows {
		weights := a.values(i)
		for p, k := range a.columns(i) {
			weight, values := weights[p], b.values(int(k))
			for q, j := range b.columns(int(k)) {
				if !seen[j] {
					seen[j] = true
					c.Index = append(c.Index, j)
				}
				sum[j] += weight * values[q]
			}
		}
		c.Start[i+1] = position(len(c.Index))
		row := c.columns(i)
		slices.Sort(row)
		for _, j := range row {
			c.Value = append(c.Value, sum[j])
			sum[j], seen[j] = 0, false
		}
	}
	return c
}

// withCapacity returns a matrix with no entries and room for the given number.
func withCapacity(rows, cols, entries int) Matrix {
	return Matrix{rows, cols, make([]int32, rows+1), make([]int32, 0, entries), make([]float64, 0, entries)}
}
