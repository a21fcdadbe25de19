package station

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
	"github.com/tilekrige/tilekrige/solver/simulate"
)

// network describes daily readings from stations in a square of 2,000 km, with a fast and a slow process.
type network struct {
	sites, steps int
	// outage is the chance each day that a station stops, and length the mean days until it reads again.
	outage, length float64
	// cells is how many of the short scale's cells cross the square.
	cells float64
	// The targets are side by side places over the middle share of the square, at the first targetSteps steps.
	side, targetSteps int
	share             float64
}

func (n network) problem(t testing.TB, seed uint64) *problem.Problem {
	const width, day = 2000e3, 86400
	lattice := func(step float64) model.Lattice { return model.Lattice{DX: step, DY: step} }
	m := &model.Model{
		Space: partition.Plane, Layout: partition.Stations, Sites: lattice(1), NoiseSD: 1.2,
		Scales: []model.Scale{
			{Range: 400e3, Order: 2, Lattice: lattice(width / n.cells)},
			{Range: 3000e3, Order: 2, Lattice: lattice(1.5 * width / n.cells)},
		},
		Processes: []model.Process{{TimeScale: 2 * day, SiteSD: 1, SD: []float64{2.5, 9}}, {TimeScale: 90 * day, SiteSD: 1, SD: []float64{1, 18}}},
	}
	p := &problem.Problem{Model: m, Fine: partition.Box{MaxX: width, MaxY: width}, Tolerance: 0.01}
	r := rand.New(rand.NewPCG(seed, 0))
	for range n.sites {
		p.Sites = append(p.Sites, partition.Point{X: math.Round(width * r.Float64()), Y: math.Round(width * r.Float64())})
	}
	field, err := simulate.New(m, p.Fine, seed)
	if err != nil {
		t.Fatal(err)
	}
	var values []float64
	truth, out := make([]float64, n.sites), make([]bool, n.sites)
	for step := range n.steps {
		p.Steps = append(p.Steps, problem.Step{Time: int64(step) * day * partition.Second})
		field.Sample(p.Steps[step].Time, p.Sites, truth)
		for i, v := range truth {
			if out[i] = (out[i] && r.Float64() > 1/n.length) || r.Float64() < n.outage; !out[i] {
				p.Readings, p.Noise = append(p.Readings, problem.Pair{Place: int32(i), Step: int32(step)}), append(p.Noise, m.NoiseVariance())
				values = append(values, v+m.NoiseSD*r.NormFloat64())
			}
		}
		if step < n.targetSteps {
			p.Targets.Steps = append(p.Targets.Steps, int32(step))
		}
	}
	p.Values = dense.Over(len(values), 1, values)
	along := func(i int) float64 { return math.Round(width * (0.5 + n.share*((float64(i)+0.5)/float64(n.side)-0.5))) }
	for i := range n.side * n.side {
		p.Targets.Places = append(p.Targets.Places, partition.Point{X: along(i % n.side), Y: along(i / n.side)})
		p.Targets.Site = append(p.Targets.Site, -1)
	}
	return p
}

func BenchmarkSolve(b *testing.B) {
	for _, c := range []struct {
		name string
		network
	}{
		{"series", network{110, 1461, 1.5e-4, 150, 90, 5, 1461, 1}},
		{"complete", network{110, 1461, 0, 1, 90, 5, 1461, 1}},
		{"flickering", network{110, 1461, 0.02, 2, 90, 5, 1461, 1}},
		{"year", network{110, 400, 1.5e-4, 150, 90, 406, 365, 1}},
		{"patchy", network{110, 400, 0.02, 2, 90, 406, 365, 1}},
		{"tile", network{250, 12, 0.02, 2, 110, 5, 12, 0.45}},
		{"month", network{250, 30, 0.02, 2, 110, 50, 30, 0.45}},
		{"core", network{200, 100, 0.1, 1.1, 110, 64, 100, 0.27}},
		{"day", network{250, 1, 0.02, 2, 110, 400, 1, 0.45}},
	} {
		b.Run(c.name, func(b *testing.B) {
			p := c.problem(b, 1)
			for b.Loop() {
				if err := Solve(b.Context(), p, discard); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(1e9*Cost(sizeOf(p)).Seconds, "predicted-ns/op")
		})
	}
}
