package sparse

import (
	"math"
	"slices"
)

const (
	// leafNodes is the size of a part that is not cut further.
	leafNodes = 16
	// diagonalWeight discounts diagonal separators. Where one is about as small
	// as a straight one, the stencil is a diamond, and the parts it leaves have
	// thinner separators of their own.
	diagonalWeight = 0.8
	// heavyRatio is the ratio of degrees from which a node takes charge of an
	// edge, wherever its neighbour lies.
	heavyRatio = 2
	// simplicialDegree bounds the degree of nodes tested for being simplicial.
	simplicialDegree = 12
)

// The directions in which a cut can be sought. Each is at right angles to the
// one that differs from it in the last bit.
const (
	alongX = iota
	alongY
	alongSum
	alongDifference
	directions
)

// side is a set of the sides of the cut being made.
type side uint8

const (
	separator side = iota // of this cut or an earlier one, or eliminated beforehand
	below
	above
)

// point is a node's level in each direction. None is negative.
type point struct{ x, y, sum, difference int32 }

// span is a closed interval of levels in one direction.
type span struct{ lo, hi int32 }

func spans(lo, hi point) [directions]span {
	return [...]span{alongX: {lo.x, hi.x}, alongY: {lo.y, hi.y}, alongSum: {lo.sum, hi.sum}, alongDifference: {lo.difference, hi.difference}}
}

// vertex is a node with the spans of the edges in its charge. Every edge is in
// the charge of one of its ends, so the nodes whose spans straddle a cut
// separate the graph there.
type vertex struct {
	node  int32
	reach [directions]span
}

// tally counts the spans that start and that end at one level.
type tally struct{ starts, ends int32 }

func (s span) countIn(tallies []tally) {
	tallies[s.lo].starts++
	tallies[s.hi].ends++
}

type dissection struct {
	graph   Matrix
	points  []point
	side    []side
	keys    []uint64
	tallies [directions][]tally // for each level; zero between uses
}

// Dissect returns a fill-reducing order for a symmetric pattern with both
// triangles stored: order[k] is the node eliminated k-th.
//
// It is nested dissection by straight cuts, along the axes or the diagonals.
// x and y place the nodes, in units of the finest lattice's cells; wider gaps
// count as one cell, so stretched lattices cut as cleanly as even ones. Edges
// may have any length: lattices may wrap round, and coarse nodes may be tied to
// many fine ones. Any coordinates give a valid order, but nodes that share a
// cell are never separated.
func Dissect(pattern Matrix, x, y []float64) []int32 {
	n := pattern.Rows
	require(pattern.Cols == n && len(x) == n && len(y) == n, "Dissect needs a square pattern and one position a row")
	d := dissection{graph: pattern, side: slices.Repeat([]side{below}, n)}
	d.place(x, y)

	order := make([]int32, 0, n)
	for i := range n {
		if isSimplicial(&pattern, i) {
			d.side[i] = separator
			order = append(order, int32(i))
		}
	}
	part := d.vertices(n - len(order))
	d.split(part, make([]vertex, len(part)), [directions]int32{}, order[len(order):n])
	return order[:n]
}

// place sets the nodes' levels.
func (d *dissection) place(x, y []float64) {
	column, columns := cellRanks(x)
	row, rows := cellRanks(y)
	d.points = make([]point, len(x))
	for i := range d.points {
		d.points[i] = point{column[i], row[i], column[i] + row[i], column[i] - row[i] + rows}
	}
	for dir := range directions {
		d.tallies[dir] = make([]tally, columns+rows)
	}
}

// cellRanks numbers the occupied unit cells in ascending order, and returns the
// cell of each coordinate and the number of cells.
func cellRanks(coordinates []float64) ([]int32, int32) {
	// The cells' edges avoid whole and half numbers, where rounding errors
	// would split a line of a lattice.
	const shift = 0.3
	ranks := make([]int32, len(coordinates))
	ids := map[int64]int32{}
	var cells []int64
	for i, c := range coordinates {
		cell := int64(math.Floor(c + shift))
		id, ok := ids[cell]
		if !ok {
			id = int32(len(cells))
			ids[cell], cells = id, append(cells, cell)
		}
		ranks[i] = id
	}
	slices.Sort(cells)
	rankOf := make([]int32, len(cells))
	for rank, cell := range cells {
		rankOf[ids[cell]] = int32(rank)
	}
	for i, id := range ranks {
		ranks[i] = rankOf[id]
	}
	return ranks, int32(len(cells))
}

// isSimplicial reports whether node i has few neighbours, all tied to each
// other, so that eliminating it fills nothing.
func isSimplicial(a *Matrix, i int) bool {
	neighbours := a.columns(i)
	if len(neighbours) > simplicialDegree {
		return false
	}
	for k, u := range neighbours {
		if int(u) == i {
			continue
		}
		for _, v := range slices.Backward(neighbours[k+1:]) {
			if int(v) != i && a.Find(int(u), int(v)) < 0 {
				return false
			}
		}
	}
	return true
}

// vertices returns the count nodes that remain to be ordered. An edge is in the
// charge of its much better connected end, or else of its lower end.
func (d *dissection) vertices(count int) []vertex {
	part := make([]vertex, 0, count)
	start, points := d.graph.Start, d.points
	for i, s := range d.side {
		if s == separator {
			continue
		}
		lo, hi := points[i], points[i]
		own := int(start[i+1] - start[i])
		for _, j := range d.graph.columns(i) {
			degree := int(start[j+1] - start[j])
			if d.side[j] == separator || degree >= heavyRatio*own {
				continue
			}
			p := points[j]
			hi = point{max(hi.x, p.x), max(hi.y, p.y), max(hi.sum, p.sum), max(hi.difference, p.difference)}
			if own >= heavyRatio*degree {
				lo = point{min(lo.x, p.x), min(lo.y, p.y), min(lo.sum, p.sum), min(lo.difference, p.difference)}
			}
		}
		part = append(part, vertex{int32(i), spans(lo, hi)})
	}
	return part
}

// split writes the nodes of part, whose spans start at floor or above, to order: those
// below the best cut, those above it, then the separator. It overwrites part
// and spare, which have the same length.
func (d *dissection) split(part, spare []vertex, floor [directions]int32, order []int32) {
	dir, level, ok := 0, int32(0), false
	if len(part) > leafNodes {
		dir, level, ok = d.bestCut(part, &floor)
	}
	if !ok {
		for k := range part {
			order[k] = part[k].node
		}
		return
	}
	lower, upper, between := d.cut(part, spare, dir, level)
	end := len(lower) + len(upper)
	d.lineUp(between, dir^1, order[end:])
	d.split(lower, part[:len(lower)], floor, order[:len(lower)])
	d.split(upper, part[len(lower):end], floor, order[len(lower):end])
}

// bestCut returns the cut, between level and level+1 in direction dir, with the
// smallest separator for the product of the sizes of its two sides. It reports
// false if no cut leaves nodes on both sides. It raises floor to fit part.
func (d *dissection) bestCut(part []vertex, floor *[directions]int32) (dir int, level int32, ok bool) {
	t0, t1, t2, t3 := d.tallies[0], d.tallies[1], d.tallies[2], d.tallies[3]
	for k := range part {
		r := &part[k].reach
		r[0].countIn(t0)
		r[1].countIn(t1)
		r[2].countIn(t2)
		r[3].countIn(t3)
	}
	n := int32(len(part))
	bestSize, bestProduct := 1.0, 0.0
	for along, tallies := range &d.tallies {
		for tallies[floor[along]].starts == 0 {
			floor[along]++
		}
		weight := 1.0
		if along >= alongSum {
			weight = diagonalWeight
		}
		var started, ended int32
		for at := floor[along]; ended < n; at++ {
			started, ended = started+tallies[at].starts, ended+tallies[at].ends
			tallies[at] = tally{}
			size, product := weight*float64(started-ended), float64(ended)*float64(n-started)
			if size*bestProduct < bestSize*product {
				bestSize, bestProduct = size, product
				dir, level, ok = along, at, true
			}
		}
	}
	return dir, level, ok
}

// cut moves the nodes on the two sides of a cut from part to the two ends of
// spare, and the separator to the start of part.
func (d *dissection) cut(part, spare []vertex, dir int, level int32) (lower, upper, between []vertex) {
	low, high, straddling, sides := 0, len(spare), 0, d.side
	for k := range part {
		switch v := &part[k]; {
		case v.reach[dir].hi <= level:
			sides[v.node] = below
			spare[low] = *v
			low++
		case v.reach[dir].lo > level:
			high--
			sides[v.node] = above
			spare[high] = *v
		default:
			sides[v.node] = separator
			part[straddling] = *v
			straddling++
		}
	}
	// A node with no neighbour left on one side separates nothing.
	between = part[:0]
	for k := range part[:straddling] {
		switch v := &part[k]; d.sidesTouched(v.node) {
		case below | above:
			between = append(between, *v)
		case above:
			high--
			sides[v.node] = above
			spare[high] = *v
		default:
			sides[v.node] = below
			spare[low] = *v
			low++
		}
	}
	return spare[:low], spare[high:], between
}

// sidesTouched returns the sides on which a node has neighbours. It starts with
// the first and last, which in a lattice are the farthest apart.
func (d *dissection) sidesTouched(node int32) (touched side) {
	neighbours := d.graph.columns(int(node))
	for i, j := 0, len(neighbours)-1; i <= j && touched != below|above; i, j = i+1, j-1 {
		touched |= d.side[neighbours[i]] | d.side[neighbours[j]]
	}
	return touched
}

// lineUp writes the nodes of a separator to order, sorted along it, so that the
// stretch of it that borders a later part is contiguous in the fronts.
func (d *dissection) lineUp(nodes []vertex, along int, order []int32) {
	d.keys = d.keys[:0]
	for k := range nodes {
		node := nodes[k].node
		d.keys = append(d.keys, uint64(nodes[k].reach[along].lo+nodes[k].reach[along].hi)<<32|uint64(node))
	}
	slices.Sort(d.keys)
	for k, key := range d.keys {
		order[k] = int32(uint32(key))
	}
}
