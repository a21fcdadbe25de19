package spde

import (
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/sparse"
)

// element is one cell's share of M and of K, on its corners.
type element struct {
	column, row int
	nodes       [4]int32
	mass        [4]float64
	k           [16]float64
}

// elements visits every cell. At each corner the energy of the gradient comes from the two edges that meet there.
func (l *Lattice) elements(visit func(*element)) {
	kappa := l.scale.Kappa()
	var e element
	for j := range len(l.y.lines) - 1 {
		south, north := l.y.lines[j], l.y.lines[j+1]
		xx, xy, yy := l.scaleAt((south + north) / 2).Anisotropy.Tensor()
		perX, perY := l.space.Metres((south + north) / 2)
		height := (north - south) * perY * kappa
		var edge, area [2]float64 // for the south and north halves, per unit of X
		for half, y := range [2]float64{south, north} {
			along, _ := l.space.Metres(y)
			edge[half] = along * kappa
			middle := (south + north) / 2
			area[half] = kappa * kappa * l.space.Area(partition.Box{MaxX: 1, MinY: min(y, middle), MaxY: max(y, middle)})
		}
		for i := range len(l.x.lines) - 1 {
			width := l.x.size(i)
			e.column, e.row, e.nodes = i, j, l.corners(i, j)
			up := yy * width * perX * kappa / height / 2
			var across, twist [2]float64
			for half := range 2 {
				if a, b := e.nodes[2*half], e.nodes[2*half+1]; a != b {
					across[half] = xx * height / (l.apart(a, b) * edge[half]) / 2
				}
				// The bound keeps a corner's energy positive where merged or curved cells are far from rectangles.
				if xy != 0 {
					twist[half] = math.Copysign(min(math.Abs(xy)/4, math.Sqrt(across[half]*up)/2), xy)
				}
				e.mass[2*half], e.mass[2*half+1] = area[half]*width/2, area[half]*width/2
			}
			e.stiffen(across, up, twist)
			for corner, mass := range &e.mass {
				side, half := corner%2, corner/2
				e.k[5*corner] += mass
				if !l.cyclic && (i+side == 0 || i+side == len(l.x.lines)-1) {
					e.k[5*corner] += l.leak(mass, math.Sqrt(xx)*height/2)
				}
				if (j+half == 0 || j+half == len(l.y.lines)-1) && edge[half] > 1e-12*kappa*perY {
					e.k[5*corner] += l.leak(mass, math.Sqrt(yy)*edge[half]*width/2)
				}
			}
			visit(&e)
		}
	}
}

// leak returns what a node on the lattice's rim loses to the outside, given its mass and its length of rim. With no
// loss its variance would be doubled. The first term undoes that where cells are large, and the second where they are
// small.
func (l *Lattice) leak(mass, length float64) float64 {
	return max((math.Pow(2, 1/float64(l.scale.Order))-1)*mass, 0.6*length)
}

// stiffen sets k to the energy that, with dx the differences along the south and north edges and dy those along the
// west and east, is the sum of across dx^2, up dy^2 and, for each corner, 2 twist dx dy.
func (e *element) stiffen(across [2]float64, up float64, twist [2]float64) {
	south, north, both, gap := across[0], across[1], twist[0]+twist[1], twist[0]-twist[1]
	e.k = [16]float64{
		south + up + 2*twist[0], -south, -up - gap, -both,
		-south, south + up - 2*twist[0], both, gap - up,
		-up - gap, both, north + up - 2*twist[1], -north,
		-both, gap - up, -north, north + up + 2*twist[1],
	}
}

// apart returns the difference in X from node a to its eastern neighbour b.
func (l *Lattice) apart(a, b int32) float64 {
	d := l.Nodes[b].X - l.Nodes[a].X
	if d <= 0 {
		d += 360
	}
	return d
}

// operator returns K and the diagonal of M.
func (l *Lattice) operator() (k sparse.Matrix, mass []float64) {
	columns := len(l.x.lines)
	// ties holds K between each crossing of lines and the three by three crossings round it.
	ties, mass := make([][9]float64, len(l.ids)), make([]float64, len(l.Nodes))
	l.elements(func(e *element) {
		for a, node := range &e.nodes {
			mass[node] += e.mass[a]
			own, k := ties[(e.row+a/2)*columns+e.column+a%2][4-a/2*3-a%2:], e.k[4*a:][:4]
			own[0], own[1], own[3], own[4] = own[0]+k[0], own[1]+k[1], own[3]+k[2], own[4]+k[3]
		}
	})

	k = sparse.Matrix{Rows: len(mass), Cols: len(mass), Start: make([]int32, 1, len(mass)+1)}
	k.Index, k.Value = make([]int32, 0, 9*len(mass)), make([]float64, 0, 9*len(mass))
	gather := func(i, j int) {
		for tie, v := range &ties[j*columns+i] {
			if v == 0 && l.scale.Order > 1 {
				continue
			}
			if i, j := i+tie%3-1, j+tie/3-1; i >= 0 && i < columns && j >= 0 && j < len(l.y.lines) {
				addToLastRow(&k, l.ids[j*columns+i], v)
			}
		}
	}
	distinct := columns
	if l.cyclic {
		distinct--
	}
	for j := range l.y.lines {
		row := l.ids[j*columns:][:distinct]
		for i, node := range row {
			gather(i, j)
			if i == 0 && l.cyclic {
				gather(distinct, j)
			}
			if i+1 == distinct || row[i+1] != node {
				k.Start = append(k.Start, int32(len(k.Index)))
			}
		}
	}
	return k, mass
}

// addToLastRow adds v to an entry of the row that begins at the last of k's starts.
func addToLastRow(k *sparse.Matrix, column int32, v float64) {
	start, at := int(k.Start[len(k.Start)-1]), len(k.Index)
	for at > start && k.Index[at-1] >= column {
		at--
	}
	switch {
	case at == len(k.Index):
		k.Index, k.Value = append(k.Index, column), append(k.Value, v)
	case k.Index[at] == column:
		k.Value[at] += v
	default:
		k.Index, k.Value = slices.Insert(k.Index, at, column), slices.Insert(k.Value, at, v)
	}
}

// normaliser returns the diagonal of S.
func (l *Lattice) normaliser() []float64 {
	s := make([]float64, len(l.Nodes))
	for at, node := range l.ids {
		s[node] = l.sds[at/len(l.x.lines)]
	}
	return s
}

func powers(values []float64, power float64) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		out[i] = math.Pow(v, power)
	}
	return out
}

// Precision returns Q, with both triangles. Its pattern holds every pair of corners of a cell.
func (l *Lattice) Precision() sparse.Matrix {
	q, mass := l.operator()
	if l.scale.Order > 1 {
		step := q.Clone()
		step.ScaleRows(powers(mass, -1))
		for range l.scale.Order - 1 {
			q = sparse.Mul(q, step)
		}
	}
	s := l.normaliser()
	q.ScaleRows(s)
	q.ScaleCols(s)
	return q
}

// Root returns a sparse R with R R' = Q and a row for each node, so that R times white noise has covariance Q.
func (l *Lattice) Root() sparse.Matrix {
	root, mass := l.operator()
	switch l.scale.Order {
	case 1:
		root = l.operatorRoot()
	case 2:
		root.ScaleCols(powers(mass, -0.5))
	default:
		root.ScaleCols(powers(mass, -1))
		root = sparse.Mul(root, l.operatorRoot())
	}
	root.ScaleRows(l.normaliser())
	return root
}

// operatorRoot returns a root of K: the Cholesky factors of its elements, side by side.
func (l *Lattice) operatorRoot() sparse.Matrix {
	builder := sparse.NewBuilder(len(l.Nodes), 4*(len(l.x.lines)-1)*(len(l.y.lines)-1))
	column := 0
	l.elements(func(e *element) {
		if err := dense.Potrf(dense.Over(4, 4, e.k[:])); err != nil {
			panic("spde: an element with positive mass is not positive definite")
		}
		for a, node := range e.nodes {
			for b := range a + 1 {
				builder.Add(int(node), column+b, e.k[4*a+b])
			}
		}
		column += 4
	})
	return builder.Matrix()
}

// Coordinates returns the places in cells of frame, rounded so that those on one line compare equal, for sparse.Dissect.
func Coordinates(frame model.Lattice, places []partition.Point) (x, y []float64) {
	x, y = make([]float64, len(places)), make([]float64, len(places))
	for i, p := range places {
		x[i] = math.Round(1024*(p.X-places[0].X)/frame.DX) / 1024
		y[i] = math.Round(1024*(p.Y-places[0].Y)/frame.DY) / 1024
	}
	return x, y
}
