package sparse

import "github.com/tilekrige/tilekrige/solver/dense"

// kernelSet is the assembly for one instruction set. Each kernel has a plain Go
// twin beside its caller, which runs where there is no kernelSet.
type kernelSet struct {
	blocks             []block // widest first, down to one column
	scatterAdd, gather transferKernel
	copyRows           func(dst *float64, dstStep int, src *float64, srcStep, rows int)
}

// block holds the kernels for a fixed number of adjacent columns of a dense
// matrix. Strides count elements, and no count is zero.
type block struct {
	columns           int
	forward, backward stripKernel
	multiply          multiplyKernel
}

type (
	stripKernel    func(values *float64, nodes *int32, width, rows int, b *float64, stride int, upcoming *int32)
	multiplyKernel func(rows int, start, index *int32, value *float64, alpha float64, x *float64, xStride int, beta float64, y *float64, yStride int)
	transferKernel func(parent *float64, parentStride int, child *float64, childStride int, rows *int32, n int, pieces *int32)
)

// kernels returns the set that matches package dense's, or nil for plain Go.
func kernels() *kernelSet { return kernelSets[dense.Kernels()] }

// usualBlocks is room enough for what cover appends, up to about 500 columns.
const usualBlocks = 64

// cover appends to dst the blocks that make up a number of columns: none if k is nil.
func (k *kernelSet) cover(dst []*block, columns int) []*block {
	if k == nil {
		return dst
	}
	for i := range k.blocks {
		for b := &k.blocks[i]; columns >= b.columns; columns -= b.columns {
			dst = append(dst, b)
		}
	}
	return dst
}

// requireStorage panics unless m holds all its elements, since the assembly
// checks no bounds.
func requireStorage(m dense.Matrix) {
	require(m.Rows == 0 || m.Cols == 0 || m.Stride >= m.Cols && len(m.Data) >= (m.Rows-1)*m.Stride+m.Cols,
		"a dense matrix is larger than its storage")
}
