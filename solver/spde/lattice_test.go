package spde

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/sparse"
)

const degree = partition.EarthRadius * partition.Radians

var (
	oblique = model.Anisotropy{Ratio: 2.5, Angle: 35}
	globe   = box(-180, -90, 180, 90)
)

func box(west, south, east, north float64) partition.Box {
	return partition.Box{MinX: west, MinY: south, MaxX: east, MaxY: north}
}

func newScale(order int, metres, dx, dy float64, a model.Anisotropy) model.Scale {
	return model.Scale{Range: partition.Length(metres), Order: order, Anisotropy: a, Lattice: model.Lattice{X0: 0.3 * dx, Y0: 0.1 * dy, DX: dx, DY: dy}}
}

// covariances returns those of the places through their stencils, and the remainders.
func covariances(t *testing.T, l *Lattice, places []partition.Point) (c dense.Matrix, remainders []float64) {
	t.Helper()
	q := l.Precision()
	x, y := Coordinates(l.scale.Lattice, l.Nodes)
	factor, err := sparse.Analyse(q, sparse.Dissect(q, x, y)).Factor(q.Value, nil)
	if err != nil {
		t.Fatal(err)
	}
	a := sparse.NewBuilder(len(places), q.Rows)
	for i, p := range places {
		s, remainder := l.Attach(p, false)
		remainders = append(remainders, remainder)
		for corner, node := range s.Node {
			a.Add(i, int(node), s.Weight[corner])
			for _, other := range s.Node {
				if q.Find(int(node), int(other)) < 0 {
					t.Fatalf("the precision's pattern lacks two corners of the cell at %v", p)
				}
			}
		}
	}
	c = dense.New(len(places), len(places))
	factor.Gram(a.Matrix(), c)
	return c, remainders
}

// scatter returns the box's corners and random places in it.
func scatter(b partition.Box, count int) []partition.Point {
	r := rand.New(rand.NewPCG(1, 2))
	places := []partition.Point{{X: b.MinX, Y: b.MinY}, {X: b.MaxX, Y: b.MaxY}}
	for range count {
		places = append(places, partition.Point{X: b.MinX + b.Width()*r.Float64(), Y: b.MinY + b.Height()*r.Float64()})
	}
	return places
}

// matern is the analytic correlation, from K_nu(r) = the integral over t > 0 of exp(-r cosh t) cosh(nu t).
func matern(order int, r float64) float64 {
	if r < 1e-6 {
		return 1
	}
	const step = 0.1
	nu, bessel := float64(order-1), 0.0
	for t := step / 2; t < 20; t += step {
		bessel += step * math.Exp(-r*math.Cosh(t)) * math.Cosh(nu*t)
	}
	return math.Pow(r, nu) * bessel / (math.Pow(2, nu-1) * math.Gamma(nu))
}

// flatCorrelation is the Matérn correlation with distances along great circles and directions as at the midpoint.
func flatCorrelation(space partition.Space, s model.Scale, p, q partition.Point) float64 {
	perX, perY := space.Metres((p.Y + q.Y) / 2)
	sin, cos := math.Sincos(math.Atan2((q.Y-p.Y)*perY, (space.Near(q.X, p.X)-p.X)*perX) - s.Anisotropy.Angle*partition.Radians)
	ratio := max(1, s.Anisotropy.Ratio)
	kappa := math.Sqrt(8*float64(s.Order-1)) / float64(s.Range)
	return matern(s.Order, kappa*space.Distance(p, q)*math.Sqrt(cos*cos/ratio+sin*sin*ratio))
}

// legendre is the correlation on the sphere, from its series.
func legendre(_ partition.Space, s model.Scale, p, q partition.Point) float64 {
	k, x := s.Kappa()*partition.EarthRadius, math.Cos(partition.Sphere.Distance(p, q)/partition.EarthRadius)
	sum, total, previous, current := 0.0, 0.0, 0.0, 1.0
	for l := 0.0; l < 600; l++ {
		weight := 2*l + 1
		for range s.Order {
			weight /= k*k + l*(l+1)
		}
		sum, total = sum+weight*current, total+weight
		previous, current = current, ((2*l+1)*x*current-l*previous)/(l+1)
	}
	return sum / total
}

func TestCovarianceIsMaternAtARangeOfTwentyCells(t *testing.T) {
	var round model.Anisotropy
	for _, c := range []struct {
		name       string
		space      partition.Space
		fine       partition.Box
		dx, dy     float64
		anisotropy model.Anisotropy
		want       func(partition.Space, model.Scale, partition.Point, partition.Point) float64
	}{
		{"plane", partition.Plane, box(4e6, -20e3, 4.04e6, 15e3), 1e3, 1e3, round, flatCorrelation},
		{"oblique", partition.Plane, box(0, 0, 40e3, 35e3), 1e3, 1e3, oblique, flatCorrelation},
		{"mid latitude", partition.Sphere, box(5, 48, 11, 52), 0.15, 0.1, round, flatCorrelation},
		{"oblique in the south", partition.Sphere, box(5, -42, 10, -38), 0.13, 0.1, oblique, flatCorrelation},
		{"dateline", partition.Sphere, box(178, -12, 182, -8), 0.1, 0.1, round, flatCorrelation},
		{"north pole", partition.Sphere, box(-180, 87, 180, 90), 2, 0.1, round, flatCorrelation},
		{"wedge at the south pole", partition.Sphere, box(10, -90, 70, -86), 1.5, 0.1, round, flatCorrelation},
		{"near a pole", partition.Sphere, box(10, 82, 40, 86), 0.8, 0.1, round, flatCorrelation},
		{"ring", partition.Sphere, box(0, 50, 360, 60), 2.5, 1.5, round, legendre},
		{"globe", partition.Sphere, globe, 3, 3, round, legendre},
		{"globe, very long", partition.Sphere, globe, 9, 9, round, legendre},
		{"region, very long", partition.Sphere, box(-100, 30, -60, 50), 6, 5, round, legendre},
	} {
		for order := 2; order <= 3; order++ {
			t.Run(fmt.Sprint(c.name, " order ", order), func(t *testing.T) {
				_, perY := c.space.Metres(0)
				s := newScale(order, 20*c.dy*perY, c.dx, c.dy, c.anisotropy)
				l := NewLattice(c.space, s, c.fine)
				places := scatter(c.fine, 60)
				for i, p := range places[:40] {
					stencil, _ := l.Attach(p, false)
					places[i] = l.Nodes[stencil.Node[slices.Index(stencil.Weight[:], slices.Max(stencil.Weight[:]))]]
				}
				got, remainders := covariances(t, l, places)
				worst := 0.0
				for i, p := range places {
					for j, q := range places[:i+1] {
						// Two places between the nodes may lack as much as their remainders.
						lack := c.want(c.space, s, p, q) - got.At(i, j)
						worst = max(worst, -lack, lack-math.Sqrt(remainders[i]*remainders[j]))
					}
				}
				t.Logf("worst error %.3f", worst)
				if !(worst < 0.03) {
					t.Errorf("off by %.3f of the variance", worst)
				}
			})
		}
	}
}

func TestStationaryIsTheMiddleOfALargeLattice(t *testing.T) {
	for order := 1; order <= 3; order++ {
		for _, a := range []model.Anisotropy{{}, oblique} {
			s := newScale(order, 5, 1, 1.3, a)
			var places []partition.Point
			for k := range 4 * 7 {
				places = append(places, partition.Point{X: s.Lattice.X0 + float64(k%7-3), Y: s.Lattice.Y0 + 1.3*float64(k/7)})
			}
			got, _ := covariances(t, NewLattice(partition.Plane, s, box(-25, -25, 25, 25)), places)
			lags := Stationary(s, 1, 1.3, 4, 4)
			for k := range places {
				if want := lags.At(k%7-3, k/7) / lags.At(0, 0); !(math.Abs(got.At(3, k)-want) < 1e-4) {
					t.Errorf("order %d, %v, lag (%d, %d): %.6f, want %.6f", order, a, k%7-3, k/7, got.At(3, k), want)
				}
			}
		}
	}
}

func TestStencilAndRemainderHoldTheVariance(t *testing.T) {
	for order := 1; order <= 3; order++ {
		for _, cells := range []float64{0.3, 3, 12} {
			for _, a := range []model.Anisotropy{{}, oblique} {
				fine := box(0, 0, 30, 30)
				got, remainders := covariances(t, NewLattice(partition.Plane, newScale(order, cells, 1, 1, a), fine), scatter(box(5, 5, 25, 25), 30))
				for i, remainder := range remainders {
					if sum := got.At(i, i) + remainder; !(math.Abs(sum-1) < 0.01) {
						t.Fatalf("order %d, range %g cells, %v: %.4f", order, cells, a, sum)
					}
				}
			}
		}
	}
}

// Readings outside the fine part attach to the padding, or to nothing.
func TestPaddingKeepsTheVarianceRoughly(t *testing.T) {
	for order := 2; order <= 3; order++ {
		places := scatter(box(-40, -40, 60, 60), 300)
		got, remainders := covariances(t, NewLattice(partition.Plane, newScale(order, 12, 1, 1, model.Anisotropy{}), box(0, 0, 20, 20)), places)
		for i, remainder := range remainders {
			gap := math.Hypot(max(0, math.Abs(places[i].X-10)-10), max(0, math.Abs(places[i].Y-10)-10))
			if sum := got.At(i, i) + remainder; !(math.Abs(sum-1) < 0.03+0.015*gap) {
				t.Errorf("order %d, %.1f cells out: %.3f", order, gap, sum)
			}
		}
	}
}

type oddBox struct {
	name           string
	space          partition.Space
	fine           partition.Box
	metres, dx, dy float64
}

var oddBoxes = []oddBox{
	{"point", partition.Plane, box(7, 7, 7, 7), 10, 1, 1},
	{"line", partition.Plane, box(0, 7, 30, 7), 10, 1, 1},
	{"range far above the box", partition.Plane, box(0, 0, 5, 5), 1e4, 100, 100},
	{"range far above the cells", partition.Plane, box(0, 0, 20, 20), 100, 1, 1},
	{"range far below the cells", partition.Plane, box(0, 0, 20, 20), 0.01, 1, 1},
	{"point on the sphere", partition.Sphere, box(180, 45, 180, 45), 10 * degree, 1, 1},
	{"the pole alone", partition.Sphere, box(0, 90, 0, 90), 10 * degree, 10, 1},
	{"touching a pole", partition.Sphere, box(20, 80, 60, 90), 10 * degree, 5, 1},
	{"touching a pole, short range", partition.Sphere, box(20, -90, 60, -85), 0.2 * degree, 5, 1},
	{"ring", partition.Sphere, box(-180, -3, 180, 3), 20 * degree, 3, 3},
	{"nearly a ring", partition.Sphere, box(-170, -3, 172, 3), 20 * degree, 3, 3},
	{"ring that cells do not divide", partition.Sphere, box(3, 20, 363, 30), 40 * degree, 7, 4},
	{"range far above the globe", partition.Sphere, globe, 1000 * degree, 30, 15},
	{"range far above a region", partition.Sphere, box(0, 40, 10, 50), 300 * degree, 4, 3},
	{"range far below the globe's cells", partition.Sphere, globe, degree, 15, 15},
}

func forOddBoxes(t *testing.T, check func(*testing.T, *Lattice, oddBox)) {
	for _, c := range oddBoxes {
		for order := 1; order <= 3; order++ {
			for _, a := range []model.Anisotropy{{}, oblique} {
				t.Run(fmt.Sprint(c.name, " order ", order, a), func(t *testing.T) {
					check(t, NewLattice(c.space, newScale(order, c.metres, c.dx, c.dy, a), c.fine), c)
				})
			}
		}
	}
}

func TestOddBoxesKeepTheVariance(t *testing.T) {
	forOddBoxes(t, func(t *testing.T, l *Lattice, c oddBox) {
		if columns, rows := Shape(c.space, l.scale, c.fine); len(l.Nodes) > columns*rows {
			t.Errorf("%d nodes in %d columns and %d rows", len(l.Nodes), columns, rows)
		}
		places := scatter(c.fine, 30)
		got, remainders := covariances(t, l, places)
		for i, remainder := range remainders {
			// The triangles round a pole are far from the rectangles that the normalisation assumes.
			limit := 0.1
			if c.space == partition.Sphere && math.Abs(places[i].Y) > 90-2*c.dy {
				limit = 0.35
			}
			if sum := got.At(i, i) + remainder; !(math.Abs(sum-1) < limit) || remainder == 1 {
				t.Fatalf("at %v the stencil holds %.3f and the remainder is %.3f", places[i], got.At(i, i), remainder)
			}
		}
	})
}

func TestRootSquaresToThePrecision(t *testing.T) {
	forOddBoxes(t, func(t *testing.T, l *Lattice, _ oddBox) {
		q, root := l.Precision(), l.Root()
		square := sparse.Mul(root, root.Transpose())
		for i := range square.Value {
			square.Value[i] *= -1
		}
		gap := sparse.Add(q, square)
		for i := range gap.Rows {
			for at := gap.Start[i]; at < gap.Start[i+1]; at++ {
				j := int(gap.Index[at])
				if !(math.Abs(gap.Value[at]) < 1e-11*math.Sqrt(q.Value[q.Find(i, i)]*q.Value[q.Find(j, j)])) {
					t.Fatalf("entry (%d, %d) is off by %g", i, j, gap.Value[at])
				}
			}
		}
	})
}

func TestLayoutsPlaceTheRemainder(t *testing.T) {
	s := newScale(2, 4, 1, 1, model.Anisotropy{})
	fine, places := box(0, 0, 10, 10), []partition.Point{{X: 4.8, Y: 4.6}, {X: 1e3}}
	_, remainder := NewLattice(partition.Plane, s, fine).Attach(places[0], false)
	for layout, want := range map[partition.Layout][4]float64{
		partition.Stations: {9 + 4*remainder, 13, 0, 0},
		partition.Gridded:  {9, 13, 0, 0},
		partition.Tracks:   {0, 0, 9 + 4*remainder, 13},
	} {
		m := &model.Model{Space: partition.Plane, Layout: layout, Scales: []model.Scale{s}, Processes: []model.Process{{SiteSD: 3, SD: []float64{2}}}}
		a := NewLattices(m, fine).Attach(places)
		if got := [4]float64{a.Site[0][0], a.Site[0][1], a.Loose[0], a.Loose[1]}; got != want || remainder < 0.1 {
			t.Errorf("%s: %v, want %v", layout, got, want)
		}
	}
}
