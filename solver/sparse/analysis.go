package sparse

import (
	"iter"
	"sync"
)

// Analysis is the structure of the Cholesky factor of every matrix with one
// pattern. It never changes, and goroutines may share it.
type Analysis struct {
	size      int     // rows of the matrix
	stored    int     // entries of the pattern
	order     []int32 // the nodes in the order of elimination
	fronts    []front
	nodes     []int32    // the rows of each front, in the matrix's numbering
	inParent  []int32    // parallel to nodes: the same row in the parent front
	pieces    []piece    // inParent again, cut up for the assembly
	entries   []entry    // the matrix's entries, column by column
	inColumn  [][2]int32 // parallel to order: where a column's entries start and end
	nonZeros  int        // of L
	stackSize int        // of the storage that fronts take turns in
	panelSize int        // of the largest front's columns of L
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
	first          int32 // its first column in Analysis.order
	nodeStart      int   // in Analysis.nodes
	pieceStart     int   // in Analysis.pieces
	factorStart    int   // in Factor.values
	stackStart     int   // in workspace.stack
}

// Analyse finds the structure of the factor of a symmetric pattern, with both
// triangles stored, when order[k] is the node eliminated k-th. It may change
// the order in ways that fill no more. It keeps neither argument and does not
// read pattern.Value.
func Analyse(pattern Matrix, order []int32) *Analysis {
	require(pattern.Rows == pattern.Cols && len(order) == pattern.Rows, "Analyse needs a square pattern and an order of its rows")
	a := permute(&pattern, order)
	parent := eliminationTree(a)
	fronts, columns := amalgamate(parent, columnCounts(a, parent))

	an := &Analysis{size: pattern.Rows, stored: len(pattern.Index), fronts: fronts}
	an.layOut()
	an.listRows(a, columns)
	an.placeEntries(a)
	// So far nodes has held rows of P A P'.
	an.order, an.nodes = renumber(columns, order), renumber(an.nodes, order)
	return an
}

// renumber replaces each element k of s by names[k].
func renumber(s, names []int32) []int32 {
	for i, k := range s {
		s[i] = names[k]
	}
	return s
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
	var places []int
	places, an.stackSize = an.stackPlaces(func(s int) int { return an.fronts[s].storage() })
	for s, start := range places {
		an.fronts[s].stackStart = start
	}
}

// trapezoid counts the entries on and below the diagonal of an h by w matrix.
func trapezoid(w, h int) int { return w*h - w*(w-1)/2 }

// listRows fills in nodes, each front's in the order of elimination. Row i of L
// has entries in the fronts on the paths from its earlier neighbours up to its
// own front.
func (an *Analysis) listRows(a *permuted, columns []int32) {
	type cursor struct {
		next         int
		parent, last int32
	}
	cursors := make([]cursor, len(an.fronts))
	home := make([]int32, an.size)
	for s, f := range an.fronts {
		own := columns[f.first:][:f.width]
		copy(an.nodes[f.nodeStart:], own)
		cursors[s] = cursor{f.nodeStart + len(own), f.parent, none}
		for _, node := range own {
			home[node] = int32(s)
		}
	}
	for _, node := range columns {
		top := home[node]
		for _, neighbour := range a.row(node) {
			for s := home[neighbour]; s < top && cursors[s].last != node; s = cursors[s].parent {
				c := &cursors[s]
				an.nodes[c.next] = node
				c.next, c.last = c.next+1, node
			}
		}
	}
}

// placeEntries fills in entries, inColumn, inParent and pieces.
func (an *Analysis) placeEntries(a *permuted) {
	an.entries, an.inColumn = a.entries, make([][2]int32, 0, an.size)
	an.pieces = make([]piece, 0, len(an.nodes)/4+len(an.fronts))
	local := make([]int32, an.size) // a node's row in this front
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

		for _, j := range nodes[:f.width] {
			entries := a.column(j)
			for k := range entries {
				entries[k].row = local[entries[k].row]
			}
			an.inColumn = append(an.inColumn, [2]int32(a.columnStart[j:]))
		}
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

// entriesOf returns the matrix's entries in one of the columns that f eliminates.
func (an *Analysis) entriesOf(f *front, col int) []entry {
	at := an.inColumn[int(f.first)+col]
	return an.entries[at[0]:at[1]]
}
