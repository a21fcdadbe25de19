package sparse

import "slices"

// Builder collects the entries of a Matrix in any order.
type Builder struct {
	rows, cols int32
	row, col   []int32
	value      []float64
}

// NewBuilder returns a Builder for a rows by cols matrix with no entries.
func NewBuilder(rows, cols int) *Builder {
	require(rows >= 0 && cols >= 0, "negative size")
	return &Builder{rows: position(rows), cols: position(cols)}
}

// Add adds v to entry (i, j), which joins the pattern even if v is zero.
func (b *Builder) Add(i, j int, v float64) {
	require(0 <= i && i < int(b.rows) && 0 <= j && j < int(b.cols), "entry outside the matrix")
	b.row = append(b.row, int32(i))
	b.col = append(b.col, int32(j))
	b.value = append(b.value, v)
}

// Matrix returns the matrix built so far. Values added to one entry are summed
// in the order they came. The Builder stays usable.
func (b *Builder) Matrix() Matrix {
	n := position(len(b.value))
	t := Matrix{int(b.cols), int(b.rows), bucketStarts(b.col, int(b.cols)), make([]int32, n), make([]float64, n)}
	next := slices.Clone(t.Start)
	for k, j := range b.col {
		t.Index[next[j]], t.Value[next[j]] = b.row[k], b.value[k]
		next[j]++
	}
	// Transposing sorts each row, which brings its duplicates together.
	return sumDuplicates(t.Transpose())
}

// sumDuplicates merges, in place, neighbouring entries of a row that share a
// column.
func sumDuplicates(a Matrix) Matrix {
	var kept, k int32
	for i := range a.Rows {
		for end := a.Start[i+1]; k < end; k++ {
			if kept > a.Start[i] && a.Index[kept-1] == a.Index[k] {
				a.Value[kept-1] += a.Value[k]
				continue
			}
			a.Index[kept], a.Value[kept] = a.Index[k], a.Value[k]
			kept++
		}
		a.Start[i+1] = kept
	}
	a.Index, a.Value = a.Index[:kept], a.Value[:kept]
	return a
}
