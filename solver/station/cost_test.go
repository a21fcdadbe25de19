package station

import (
	"math"
	"runtime"
	"testing"

	"github.com/tilekrige/tilekrige/solver/internal/oracle"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

func sizeOf(p *problem.Problem) problem.Size { return shapeOf(p, newOutput(p, nil).wanted).Size }

func discard(int, []int32, [][]float64, []float64) {}

// Everything allocated, garbage included, is more than the peak.
func TestCostBoundsMemory(t *testing.T) {
	problems := []*problem.Problem{
		network{20, 600, 0.02, 2, 12, 30, 600, 1}.problem(t, 1),
		network{150, 6, 0.02, 2, 60, 4, 6, 0.5}.problem(t, 1),
		network{120, 40, 0.02, 2, 40, 120, 30, 1}.problem(t, 1),
		network{10, 2, 0.02, 2, 130, 300, 2, 1}.problem(t, 1),
		network{160, 30, 0.1, 2, 40, 60, 30, 0.25}.problem(t, 1),
		oracle.Random(5, oracle.Options{Sites: 80, Steps: 30, Places: 5000, Columns: 12, Pairs: true}),
	}
	problems[3].Model.Scales[0].Order, problems[3].Model.Scales[0].Anisotropy = 3, model.Anisotropy{Ratio: 2, Angle: 30}
	for i, p := range problems {
		for _, p.NoSD = range []bool{false, true} {
			var before, after runtime.MemStats
			runtime.GC() // Two collections empty the pools.
			runtime.GC()
			runtime.ReadMemStats(&before)
			if err := Solve(t.Context(), p, discard); err != nil {
				t.Fatal(err)
			}
			runtime.ReadMemStats(&after)
			if used, bound := float64(after.TotalAlloc-before.TotalAlloc), Cost(sizeOf(p)).Bytes; !(used <= bound && bound < 6*used) {
				t.Errorf("problem %d, NoSD %v: allocated %.3g bytes against a bound of %.3g", i, p.NoSD, used, bound)
			}
		}
	}
}

func TestCostIsFiniteForEmptyAndFractionalSizes(t *testing.T) {
	p := oracle.Random(1, oracle.Options{})
	for _, count := range []float64{0, 0.3, 1, 1e6} {
		c := Cost(problem.Size{Model: p.Model, Fine: p.Fine, Columns: 1, Steps: count, Sites: count, Readings: count, TargetPlaces: count, TargetSteps: count, Targets: count})
		if !(c.Seconds > 0 && c.Bytes > 0) || math.IsInf(c.Seconds+c.Bytes, 0) {
			t.Errorf("counts of %g: %+v", count, c)
		}
	}
}

func BenchmarkCost(b *testing.B) {
	size := sizeOf(network{250, 12, 0.02, 2, 110, 5, 12, 0.45}.problem(b, 1))
	for b.Loop() {
		Cost(size)
	}
}
