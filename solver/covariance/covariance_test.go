package covariance

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/spde"
)

// matern is the textbook correlation, with the Bessel function from its integral over cosh.
func matern(order int, u float64) float64 {
	if u == 0 {
		return 1
	}
	nu := float64(order - 1)
	bessel := quad.Fixed(func(t float64) float64 { return math.Exp(-u*math.Cosh(t)) * math.Cosh(nu*t) }, 0, math.Acosh(1+50/u), 300, nil, 0)
	return math.Pow(2, 1-nu) * math.Pow(u, nu) * bessel
}

func twoProcesses(space partition.Space, layout partition.Layout) *model.Model {
	return &model.Model{
		Space: space, Layout: layout, Sites: model.Lattice{DX: 1e-3, DY: 1e-3},
		Scales: []model.Scale{
			{Range: 20e3, Order: 2, Anisotropy: model.Anisotropy{Ratio: 3, Angle: 30}},
			{Range: 90e3, Order: 3},
		},
		Processes: []model.Process{
			{TimeScale: 5, SiteSD: 0.5, SD: []float64{1, 2}, Kernel: model.Matern32},
			{TimeScale: 60, SiteSD: 0.3, SD: []float64{0.7, 0}},
		},
	}
}

func scatter(c *Covariance, n int, side float64) (Events, []partition.Point) {
	random := rand.New(rand.NewPCG(1, 2))
	var e Events
	points := make([]partition.Point, n)
	for i := range points {
		if points[i] = (partition.Point{X: math.Round(side * random.Float64()), Y: math.Round(side * random.Float64())}); i%4 == 3 {
			points[i] = points[i-1]
		}
		e.Places, e.Times = append(e.Places, c.Locate(points[i])), append(e.Times, random.Int64N(20*partition.Second))
	}
	return e, points
}

func TestMatchesTheTextbook(t *testing.T) {
	for _, layout := range []partition.Layout{partition.Stations, partition.Tracks} {
		m := twoProcesses(partition.Plane, layout)
		c := New(m, partition.Point{X: 3e4})
		const n = 16
		e, points := scatter(c, n, 6e4)
		e.Gains = [][]float64{make([]float64, n), make([]float64, n)}
		for i := range n {
			e.Gains[0][i], e.Gains[1][i] = 1/float64(i+1), 1+float64(i%3)
		}
		lower, cross := dense.New(n, n), dense.New(n, n)
		c.Lower(lower, e)
		c.Cross(cross, e, e)
		for a := range n {
			for b := range a + 1 {
				dx, dy := points[a].X-points[b].X, points[a].Y-points[b].Y
				sin, cos := math.Sincos(math.Pi / 6)
				short := matern(2, math.Sqrt(8)/20e3*math.Hypot((cos*dx+sin*dy)/math.Sqrt(3), (cos*dy-sin*dx)*math.Sqrt(3)))
				long := matern(3, 4/90e3*math.Hypot(dx, dy))
				want := 0.0
				for j, p := range m.Processes {
					v := p.SD[0]*p.SD[0]*short + p.SD[1]*p.SD[1]*long
					if a == b || (layout == partition.Stations && points[a] == points[b]) {
						v += p.SiteSD * p.SiteSD
					}
					want += e.Gains[j][a] * e.Gains[j][b] * v * p.Temporal().Correlation(math.Abs(float64(e.Times[a]-e.Times[b]))/partition.Second)
				}
				if math.Abs(lower.At(a, b)-want) > 1e-7 || (a != b && math.Abs(cross.At(b, a)-want) > 1e-7) {
					t.Fatalf("%s (%d, %d): %v and %v, want %v", layout, a, b, lower.At(a, b), cross.At(b, a), want)
				}
			}
		}
	}
}

func TestInTimeAtTheExtremes(t *testing.T) {
	got := make([]float64, 2)
	for scale, want := range map[partition.Duration]float64{0: 0, partition.Forever: 1} {
		if InTime(got, []float64{0, 1e-6}, model.Process{TimeScale: scale}); got[0] != 1 || math.Abs(got[1]-want) > 1e-20 {
			t.Errorf("time scale %v: %v", scale, got)
		}
	}
}

func TestGridHasItsLatticesCorrelation(t *testing.T) {
	const side = 30
	for order := 1; order <= 3; order++ {
		for _, cells := range []float64{2, 8, 40, 100} {
			// The grid straddles the dateline, and the seam of the sites' numbering.
			sites := model.Lattice{X0: 0, Y0: 50, DX: 0.01, DY: 0.01}
			s := model.Scale{Range: partition.Length(cells * 1000), Order: order, Anisotropy: model.Anisotropy{Ratio: 2, Angle: 40}, Lattice: sites}
			m := &model.Model{Space: partition.Sphere, Layout: partition.Gridded, Sites: sites, Scales: []model.Scale{s}, Processes: []model.Process{{SD: []float64{1}}}}
			c := New(m, partition.Point{X: 180, Y: 50})
			e := Events{Times: make([]int64, side*side)}
			for i := range side * side {
				e.Places = append(e.Places, c.Locate(partition.Point{X: 179.85 + 0.01*float64(i%side), Y: 49.85 + 0.01*float64(i/side)}))
			}
			matrix := dense.New(side*side, side*side)
			c.Lower(matrix, e)
			want := spde.Stationary(s, c.Cell.Width, c.Cell.Height, side, side)
			const from = 14*side + 14
			for to := from + 1; to < side*side; to++ {
				exact := want.At(to%side-14, to/side-14) / want.At(0, 0)
				// The error is a share of the variogram, and grows where the lattice's table gives way to the Matérn.
				share := 0.03
				if math.Hypot(float64(to%side-14), float64(to/side-14)) < 4 {
					// Order 3 gives up its fade's flat top to stay positive definite.
					share = []float64{1: 0.005, 2: 0.005, 3: 0.015}[order]
				}
				if got := matrix.At(to, from); math.Abs(got-exact) > share*(1-exact) {
					t.Fatalf("order %d, range %v cells, point %d: %v, want %v", order, cells, to, got, exact)
				}
			}
			for i := range matrix.Rows {
				matrix.Set(i, i, matrix.At(i, i)+Slack)
			}
			if err := dense.Potrf(matrix); err != nil {
				t.Errorf("order %d, range %v cells: %v", order, cells, err)
			}
		}
	}
}

func TestPositiveDefiniteOnTheWholeSphere(t *testing.T) {
	m := twoProcesses(partition.Sphere, partition.Tracks)
	m.Scales[0].Range, m.Scales[1].Range = 9e6, 2e7
	m.Processes[0].SiteSD, m.Processes[1].SiteSD = 1e-3, 0
	c := New(m, partition.Point{X: 10, Y: 90})
	random := rand.New(rand.NewPCG(3, 4))
	e := Events{Times: make([]int64, 400)}
	for range e.Times {
		e.Places = append(e.Places, c.Locate(partition.Point{X: 360 * random.Float64(), Y: 180*random.Float64() - 90}))
	}
	matrix := dense.New(400, 400)
	c.Lower(matrix, e)
	if err := dense.Potrf(matrix); err != nil {
		t.Fatal(err)
	}
}

func BenchmarkCross(b *testing.B) {
	c := New(twoProcesses(partition.Plane, partition.Tracks), partition.Point{})
	e, _ := scatter(c, 512, 1e5)
	matrix := dense.New(512, 512)
	for b.Loop() {
		c.Cross(matrix, e, e)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/(512*512), "ns/entry")
}
