package sparse

import (
	"math"
	"slices"
)

// Matrix is a matrix in compressed sparse row form. Row i has the values
// Value[Start[i]:Start[i+1]] in the columns Index[Start[i]:Start[i+1]], which
// ascend strictly. An entry that is zero stays in the pattern. A Matrix is
// passed by value, and copies share their storage.
type Matrix struct {
	Rows, Cols int
	Start      []int32
	Index      []int32
	Value      []float64
}

// columns returns the columns of the entries of row i.
func (a *Matrix) columns(i int) []int32 { return a.Index[a.Start[i]:a.Start[i+1]] }

// values returns the values of the entries of row i.
func (a *Matrix) values(i int) []float64 { return a.Value[a.Start[i]:a.Start[i+1]] }

// Find returns the position of entry (i, j) in Value, or -1 if the pattern has
// no such entry.
func (a Matrix) Find(i, j int) int {
	k, found := slices.BinarySearch(a.columns(i), int32(j))
	if !found {
		return -1
	}
	return int(a.Start[i]) + k
}

// Clone returns a copy of a with its own storage.
func (a Matrix) Clone() Matrix {
	return Matrix{a.Rows, a.Cols, slices.Clone(a.Start), slices.Clone(a.Index), slices.Clone(a.Value)}
}

// ScaleRows overwrites a with diag(d) a.
func (a Matrix) ScaleRows(d []float64) {
	require(len(d) == a.Rows, "ScaleRows needs one factor a row")
	for i, factor := range d {
		row := a.values(i)
		for k := range row {
			row[k] *= factor
		}
	}
}

// ScaleCols overwrites a with a diag(d).
func (a Matrix) ScaleCols(d []float64) {
	require(len(d) == a.Cols, "ScaleCols needs one factor a column")
	for k, j := range a.Index {
		a.Value[k] *= d[j]
	}
}

// Transpose returns a'.
func (a Matrix) Transpose() Matrix {
	t := Matrix{a.Cols, a.Rows, bucketStarts(a.Index, a.Cols), make([]int32, len(a.Index)), make([]float64, len(a.Index))}
	next := slices.Clone(t.Start)
	for i := range a.Rows {
		values := a.values(i)
		for k, j := range a.columns(i) {
			t.Index[next[j]], t.Value[next[j]] = int32(i), values[k]
			next[j]++
		}
	}
	return t
}

// bucketStarts returns, for each key from 0 to n inclusive, how many of keys
// are smaller.
func bucketStarts(keys []int32, n int) []int32 {
	start := make([]int32, n+1)
	for _, key := range keys {
		start[key+1]++
	}
	accumulate(start)
	return start
}

// accumulate replaces counts by their running sums.
func accumulate(counts []int32) {
	sum := int32(0)
	for i, c := range counts {
		sum += c
		counts[i] = sum
	}
}

// position converts a count of entries or nodes to the type that indexes them.
func position(n int) int32 {
	require(n <= math.MaxInt32, "more than 2^31 - 1 rows, columns or entries")
	return int32(n)
}

// require panics on a caller's bug.
func require(ok bool, message string) {
	if !ok {
		panic("sparse: " + message)
	}
}
