package sparse

import (
	"math"
	"slices"
)

var (
	// leafNodes is the size of a part that is not cut further.
	leafNodes = 8
)

const (
	// diagonalWeight discounts diagonal separators. Where one is about as small
	// as a straight one, the stencil is a diamond, and the parts it leaves have
	// thinner separators of their own.
	diagonalWeight = 0.8
	// heavyRatio is the ratio of degrees from which a node takes charge of an
	// edge, wherever its neighbour lies.
	heavyRatio = 3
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

// side is where a node lies relative to the cut being made.
type side uint8

const (
	below side = iota
	above
	separator // of this cut or an earlier one, or eliminated beforehand
)

// span is a closed interval of levels in one direction.
type span struct{ lo, hi int32 }

// vertex is a node with the spans of the edges in its charge. Every edge is in
// the charge of one of its ends, so the nodes whose spans straddle a cut
// separate the graph there.
type vertex struct {
	node  int32
	reach [directions]span
}

type dissection struct {
	graph  Matrix
	level  [][directions]int32
	side   []side
	spare  []vertex
	keys   []uint64
	starts [directions][]int32 // histograms of span.lo, zero between uses
	ends   [directions][]int32 // and of span.hi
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
	d := dissection{graph: pattern, side: make([]side, n)}
	bounds := d.place(x, y)

	order := make([]int32, 0, n)
	for i := range n {
		if isSimplicial(&pattern, i) {
			d.side[i] = separator
			order = append(order, int32(i))
		}
	}
	part := d.vertices(n - len(order))
	d.spare = make([]vertex, len(part))
	d.split(part, d.spare, bounds, order[len(order):n])
	return order[:n]
}

// place sets the nodes' levels and returns their range.
func (d *dissection) place(x, y []float64) (bounds [directions]span) {
	column, columns := cellRanks(x)
	row, rows := cellRanks(y)
	d.level = make([][directions]int32, len(x))
	for i := range d.level {
		d.level[i] = [directions]int32{column[i], row[i], column[i] + row[i], column[i] - row[i] + rows}
	}
	for dir, top := range [directions]int32{columns, rows, columns + rows, columns + rows} {
		bounds[dir].hi = top
		d.starts[dir], d.ends[dir] = make([]int32, top+1), make([]int32, top+1)
	}
	return bounds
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
	for i, s := range d.side {
		if s == separator {
			continue
		}
		lo, hi := d.level[i], d.level[i]
		neighbours := d.graph.columns(i)
		for _, j := range neighbours {
			degree := int(d.graph.Start[j+1] - d.graph.Start[j])
			if d.side[j] == separator || degree >= heavyRatio*len(neighbours) {
				continue
			}
			at := &d.level[j]
			hi[0], hi[1], hi[2], hi[3] = max(hi[0], at[0]), max(hi[1], at[1]), max(hi[2], at[2]), max(hi[3], at[3])
			if len(neighbours) >= heavyRatio*degree {
				lo[0], lo[1], lo[2], lo[3] = min(lo[0], at[0]), min(lo[1], at[1]), min(lo[2], at[2]), min(lo[3], at[3])
			}
		}
		v := vertex{node: int32(i)}
		for dir := range directions {
			v.reach[dir] = span{lo[dir], hi[dir]}
		}
		part = append(part, v)
	}
	return part
}

// split writes the nodes of part, whose spans lie within bounds, to order: those
// below the best cut, those above it, then the separator. It overwrites part
// and spare, which have the same length.
func (d *dissection) split(part, spare []vertex, bounds [directions]span, order []int32) {
	dir, level, ok := 0, int32(0), false
	if len(part) > leafNodes {
		dir, level, ok = d.bestCut(part, &bounds)
	}
	if !ok {
		for k := range part {
			order[k] = part[k].node
		}
		return
	}
	count := d.assignSides(part, dir, level)
	middle, end := count[below], count[below]+count[above]
	next := [...]int{below: 0, above: middle, separator: end}
	for k := range part {
		s := d.side[part[k].node]
		spare[next[s]] = part[k]
		next[s]++
	}
	d.lineUp(spare[end:], dir^1, order[end:])
	d.split(spare[:middle], part[:middle], bounds, order[:middle])
	d.split(spare[middle:end], part[middle:end], bounds, order[middle:end])
}

// bestCut returns the cut, between level and level+1 in direction dir, with the
// smallest separator for the product of the sizes of its two sides. It reports
// false if no cut leaves nodes on both sides. It shrinks bounds to fit part.
func (d *dissection) bestCut(part []vertex, bounds *[directions]span) (dir int, level int32, ok bool) {
	for k := range part {
		for along, s := range &part[k].reach {
			d.starts[along][s.lo]++
			d.ends[along][s.hi]++
		}
	}
	n := int32(len(part))
	bestSize, bestProduct := 1.0, 0.0
	for along := range bounds {
		starts, ends, b := d.starts[along], d.ends[along], &bounds[along]
		for starts[b.lo] == 0 {
			b.lo++
		}
		weight := 1.0
		if along >= alongSum {
			weight = diagonalWeight
		}
		var started, ended int32
		for at := b.lo; ended < n; at++ {
			started, ended = started+starts[at], ended+ends[at]
			starts[at], ends[at] = 0, 0
			size, product := weight*float64(started-ended), float64(ended)*float64(n-started)
			if size*bestProduct < bestSize*product {
				bestSize, bestProduct = size, product
				dir, level, ok = along, at, true
			}
			b.hi = at
		}
	}
	return dir, level, ok
}

// assignSides records the side of each node of part and counts them. A node
// that straddles the cut but has no neighbour left on one side joins the other.
func (d *dissection) assignSides(part []vertex, dir int, level int32) (count [separator + 1]int) {
	straddlers := d.keys[:0]
	for k := range part {
		v, s := &part[k], separator
		switch reach := v.reach[dir]; {
		case reach.hi <= level:
			s = below
		case reach.lo > level:
			s = above
		default:
			straddlers = append(straddlers, uint64(v.node))
		}
		d.side[v.node] = s
		count[s]++
	}
	for _, node := range straddlers {
		const both = 1<<below | 1<<above
		touched := 0
		for _, j := range d.graph.columns(int(node)) {
			if touched |= 1 << d.side[j]; touched&both == both {
				break
			}
		}
		if touched&both == both {
			continue
		}
		s := below
		if touched&(1<<above) != 0 {
			s = above
		}
		d.side[node] = s
		count[s]++
		count[separator]--
	}
	d.keys = straddlers
	return count
}

// lineUp writes the nodes of a separator to order, sorted along it, so that the
// stretch of it that borders a later part is contiguous in the fronts.
func (d *dissection) lineUp(nodes []vertex, along int, order []int32) {
	d.keys = d.keys[:0]
	for k := range nodes {
		node := nodes[k].node
		d.keys = append(d.keys, uint64(d.level[node][along])<<32|uint64(node))
	}
	slices.Sort(d.keys)
	for k, key := range d.keys {
		order[k] = int32(uint32(key))
	}
}
