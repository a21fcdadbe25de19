package sparse

import (
	"iter"
	"slices"
	"sync"
)

// Analysis is the structure of the Cholesky factor of every matrix with one
// pattern. It never changes, and goroutines may share it.
type Analysis struct {
	size      int // rows of the matrix
	stored    int // entries of the pattern
	fronts    []front
	nodes     []int32 // the rows of each front, in the matrix's numbering
	inParent  []int32 // parallel to nodes: the same row in the parent front
	pieces    []piece // inParent again, cut up for the assembly
	entries   []entry // the matrix's entries, front by front
	nonZeros  int     // of L
	stackSize int     // of the storage that fronts take turns in
	panelSize int     // of the largest front's columns of L
	// workspaces holds *workspace. Factors are many and long-lived, so they
	// keep none of their own.
	workspaces sync.Pool
}

// front is a dense symmetric matrix of order height, whose first width rows and
// columns are eliminated in it. The others belong to its ancestors.
type front struct {
	width, height  int32
	parent         int32
	child, sibling int32 // its first child; its parent's next
	entryEnd       int32 // where its part of Analysis.entries ends
	nodeStart      int   // in Analysis.nodes
	pieceStart     int   // in Analysis.pieces
	factorStart    int   // in Factor.values
	stackStart     int   // in workspace.stack
}

// entry places one entry of the matrix in the lower triangle of a front.
type entry struct {
	lower, upper int32 // positions in the pattern of the entry and its mirror image
	row, col     int32
}

// Analyse finds the structure of the factor of a symmetric pattern, with both
// triangles stored, when order[k] is the node eliminated k-th. It may change
// the order in ways that fill no more. It keeps neither argument and does not
// read pattern.Value.
func Analyse(pattern Matrix, order []int32) *Analysis {
	require(pattern.Rows == pattern.Cols && len(order) == pattern.Rows, "Analyse needs a square pattern and an order of its rows")
	mirror := mirrorPositions(&pattern)
	o := newOrdering(order)
	parent := eliminationTree(&pattern, o)
	count := columnCounts(&pattern, o, parent)

	an := &Analysis{size: pattern.Rows, stored: len(pattern.Index)}
	an.fronts, o = amalgamate(o, parent, count)
	an.layOut()
	an.listRows(&pattern, o)
	an.placeEntries(&pattern, mirror)
	return an
}

// NonZeros returns the number of entries of L that a Factor stores, including
// the zeros that make its blocks dense.
func (an *Analysis) NonZeros() int { return an.nonZeros }

// FactorBytes returns the memory that each Factor holds.
func (an *Analysis) FactorBytes() int { return 8 * an.nonZeros }

// Flops returns the floating-point operations of one factorisation. A selected
// inverse takes twice as many, and a solve 4 NonZeros for each column.
func (an *Analysis) Flops() float64 {
	sumOfSquares := func(n float64) float64 { return n * (n + 1) * (2*n + 1) / 6 }
	flops := 0.0
	for _, f := range an.fronts {
		flops += sumOfSquares(float64(f.height)) - sumOfSquares(float64(f.height-f.width))
	}
	return flops
}

// mirrorPositions returns the position of entry (j, i) for each entry (i, j).
func mirrorPositions(a *Matrix) []int32 {
	mirror := make([]int32, len(a.Index))
	next := slices.Clone(a.Start)
	for i := range a.Rows {
		for k := a.Start[i]; k < a.Start[i+1]; k++ {
			j := a.Index[k]
			require(next[j] < a.Start[j+1] && int(a.Index[next[j]]) == i, "the pattern is not symmetric")
			mirror[k] = next[j]
			next[j]++
		}
	}
	return mirror
}

// layOut gives each front its place in the shared arrays.
func (an *Analysis) layOut() {
	rows := 0
	for s := range an.fronts {
		f := &an.fronts[s]
		w, h := int(f.width), int(f.height)
		f.nodeStart, f.factorStart = rows, an.nonZeros
		rows += h
		an.nonZeros += trapezoid(w, h)
		an.panelSize = max(an.panelSize, w*h)
		if f.parent != none {
			parent := &an.fronts[f.parent]
			f.sibling, parent.child = parent.child, int32(s)
		}
	}
	an.nodes, an.inParent = make([]int32, rows), make([]int32, rows)
	an.layOutStack()
}

// trapezoid counts the entries on and below the diagonal of an h by w matrix.
func trapezoid(w, h int) int { return w*h - w*(w-1)/2 }

// listRows fills in nodes, each front's in the order of elimination. Row i of L
// has entries in the fronts on the paths from its earlier neighbours up to its
// own front.
func (an *Analysis) listRows(a *Matrix, o ordering) {
	type cursor struct {
		next         int
		parent, last int32
	}
	cursors := make([]cursor, len(an.fronts))
	home := make([]int32, an.size)
	first := int32(0)
	for s, f := range an.fronts {
		own := o.node[first : first+f.width]
		copy(an.nodes[f.nodeStart:], own)
		cursors[s] = cursor{f.nodeStart + len(own), f.parent, none}
		for _, node := range own {
			home[node] = int32(s)
		}
		first += f.width
	}
	for _, node := range o.node {
		top := home[node]
		for _, neighbour := range a.columns(int(node)) {
			for s := home[neighbour]; s < top && cursors[s].last != node; s = cursors[s].parent {
				c := &cursors[s]
				an.nodes[c.next] = node
				c.next, c.last = c.next+1, node
			}
		}
	}
}

// placeEntries fills in entries, inParent and pieces.
func (an *Analysis) placeEntries(a *Matrix, mirror []int32) {
	an.entries = make([]entry, 0, (len(a.Index)+an.size)/2)
	an.pieces = make([]piece, 0, len(an.nodes)/4+len(an.fronts))
	local := make([]int32, an.size) // a node's row in this front; none once eliminated
	for s := range an.fronts {
		f := &an.fronts[s]
		nodes := an.rows(f)
		for row, node := range nodes {
			local[node] = int32(row)
		}
		for child := range an.children(f) {
			inParent := an.rowsInParent(child)
			for k, node := range an.rows(child)[child.width:] {
				inParent[k] = local[node]
			}
			child.pieceStart = len(an.pieces)
			an.pieces = appendPieces(an.pieces, inParent)
		}

		for col, node := range nodes[:f.width] {
			for k := a.Start[node]; k < a.Start[node+1]; k++ {
				if row := local[a.Index[k]]; row != none {
					an.entries = append(an.entries, entry{max(k, mirror[k]), min(k, mirror[k]), row, int32(col)})
				}
			}
			local[node] = none
		}
		f.entryEnd = int32(len(an.entries))
	}
}

// children yields the fronts whose parent is f.
func (an *Analysis) children(f *front) iter.Seq[*front] {
	return func(yield func(*front) bool) {
		for c := f.child; c != none && yield(&an.fronts[c]); {
			c = an.fronts[c].sibling
		}
	}
}

// rows returns the nodes of a front.
func (an *Analysis) rows(f *front) []int32 {
	return an.nodes[f.nodeStart:][:f.height]
}

// rowsInParent returns the parent's rows for the rows that f does not eliminate.
func (an *Analysis) rowsInParent(f *front) []int32 {
	return an.inParent[f.nodeStart:][f.width:f.height]
}

// entriesOf returns the matrix's entries in the columns that front s eliminates.
func (an *Analysis) entriesOf(s int) []entry {
	start := int32(0)
	if s > 0 {
		start = an.fronts[s-1].entryEnd
	}
	return an.entries[start:an.fronts[s].entryEnd]
}
