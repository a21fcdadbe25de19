package spde

import (
	"math"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/sparse"
)

// element is one cell's share of M and of K, on its corners.
type element struct {
	nodes [4]int32
	mass  [4]float64
	k     [16]float64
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
			e = element{nodes: l.corners(i, j)}
			up := yy * width * perX * kappa / height / 4
			for half := range 2 {
				west, east := 2*half, 2*half+1
				across := 0.0
				if a, b := e.nodes[west], e.nodes[east]; a != b {
					across = xx * height / (l.apart(a, b) * edge[half]) / 4
				}
				// The bound keeps the corner's energy positive where merged or curved cells are far from rectangles.
				twist := math.Copysign(min(math.Abs(xy)/4, math.Sqrt(across*up)), xy)
				for side := range 2 {
					e.mass[west+side] = area[half] * width / 2
					e.k[5*(west+side)] += e.mass[west+side]
					if !l.cyclic && (i+side == 0 || i+side == len(l.x.lines)-1) {
						e.k[5*(west+side)] += l.leak(e.mass[west+side], math.Sqrt(xx)*height/2)
					}
					if (j+half == 0 || j+half == len(l.y.lines)-1) && edge[half] > 1e-12*kappa*perY {
						e.k[5*(west+side)] += l.leak(e.mass[west+side], math.Sqrt(yy)*edge[half]*width/2)
					}
					e.couple(west, east, west, east, across/2)
					e.couple(side, side+2, side, side+2, up/2)
					e.couple(west, east, side, side+2, twist)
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

// couple adds the energy 2 weight (f_b - f_a)(f_d - f_c).
func (e *element) couple(a, b, c, d int, weight float64) {
	for _, term := range [4]struct {
		i, j int
		sign float64
	}{{a, c, 1}, {b, d, 1}, {a, d, -1}, {b, c, -1}} {
		e.k[4*term.i+term.j] += term.sign * weight
		e.k[4*term.j+term.i] += term.sign * weight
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
	builder := sparse.NewBuilder(len(l.Nodes), len(l.Nodes))
	mass = make([]float64, len(l.Nodes))
	l.elements(func(e *element) {
		for a, i := range e.nodes {
			mass[i] += e.mass[a]
			for b, j := range e.nodes {
				if v := e.k[4*a+b]; v != 0 || l.scale.Order == 1 {
					builder.Add(int(i), int(j), v)
				}
			}
		}
	})
	return builder.Matrix(), mass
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
