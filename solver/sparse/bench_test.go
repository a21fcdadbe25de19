//go:build unix

package sparse

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/tilekrige/tilekrige/solver/dense"
)

var benchmarkSystems = []struct {
	name  string
	build func() system
}{
	{"150x150-13", lattice{nx: 150, ny: 150, squared: true}.system},
	{"150x150-25", lattice{nx: 150, ny: 150, squared: true, diagonals: true}.system},
	{"500x300-13", lattice{nx: 500, ny: 300, squared: true}.system},
	{"500x300-25", lattice{nx: 500, ny: 300, squared: true, diagonals: true}.system},
	{"sphere", lattice{nx: 200, ny: 100, squared: true, cyclic: true, pole: true}.system},
	{"fine-coarse", stack{side: 200, fine: 1, spacing: 8}.system},
	{"fine-coarse-site", stack{side: 200, fine: 1, spacing: 8, sites: true}.system},
	{"2fine-coarse-site", stack{side: 150, fine: 2, spacing: 8, sites: true}.system},
}

func cpuNanoseconds(b *testing.B) float64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return float64(usage.Utime.Nano() + usage.Stime.Nano())
}

// perNode benchmarks the least CPU time that work takes, for each of n nodes.
// If prepare is not nil, it runs before each repeat and is not counted.
func perNode(b *testing.B, name string, n int, flops float64, prepare, work func()) {
	b.Run(name, func(b *testing.B) {
		least := 1e18
		for b.Loop() {
			if prepare != nil {
				prepare()
			}
			start := cpuNanoseconds(b)
			work()
			least = min(least, cpuNanoseconds(b)-start)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(least/float64(n), "cpu-ns/node")
		if flops > 0 {
			b.ReportMetric(flops/least, "GFLOP/s")
		}
	})
}

func BenchmarkSolver(b *testing.B) {
	for _, c := range benchmarkSystems {
		b.Run(c.name, func(b *testing.B) { benchmarkSolver(b, c.build()) })
	}
}

func benchmarkSolver(b *testing.B, s system) {
	n, order := s.a.Rows, Dissect(s.a, s.x, s.y)
	an := Analyse(s.a, order)
	b.Logf("%d nodes, %.1f nonzeros and %.0f flops a node", n, float64(an.NonZeros())/float64(n), an.Flops()/float64(n))
	perNode(b, "dissect", n, 0, nil, func() { Dissect(s.a, s.x, s.y) })
	perNode(b, "analyse", n, 0, nil, func() { Analyse(s.a, order) })
	perNode(b, "all-three", n, 0, nil, func() { mustFactor(b, s.analyse(), s.a, nil) })

	// Take turns among more factors than the caches hold, as a sweep does.
	factors, turn := make([]*Factor, 1+128<<20/an.FactorBytes()), 0
	for i := range factors {
		factors[i] = mustFactor(b, an, s.a, nil)
	}
	next := func() *Factor {
		turn++
		return factors[turn%len(factors)]
	}
	selected := make([]float64, len(s.a.Value))
	perNode(b, "factor", n, an.Flops(), nil, func() { mustFactor(b, an, s.a, next()) })
	perNode(b, "inverse", n, 2*an.Flops(), nil, func() { next().SelectedInverse(selected) })
	for _, k := range []int{1, 3, 4, 16, 32, 48, 150} {
		x, y := dense.New(n, k), dense.New(n, k)
		for i := range x.Data {
			x.Data[i] = float64(i%7) - 3
		}
		perNode(b, fmt.Sprint("solve-", k), n, float64(4*k*an.NonZeros()), func() { y.CopyFrom(x) }, func() { next().Solve(y) })
		perNode(b, fmt.Sprint("multiply-", k), n, float64(2*k*len(s.a.Value)), nil, func() { s.a.MulDense(1, x, 1, y) })
	}
}

// BenchmarkStations follows a tile of stations from its lattice to their covariance.
func BenchmarkStations(b *testing.B) {
	l := lattice{nx: 100, ny: 100}
	root := l.system().a
	l.squared = true
	s, sites := l.system(), bilinearRows(seeded(1), l, 275)
	n, f, covariance := s.a.Rows, mustFactor(b, s.analyse(), s.a, nil), dense.New(sites.Rows, sites.Rows)
	perNode(b, "build", n, 0, nil, func() { blockDiagonal(system{root, s.x, s.y}) })
	perNode(b, "square", n, 0, nil, func() { Mul(root, root) })
	perNode(b, "all-three", n, 0, nil, func() { mustFactor(b, s.analyse(), s.a, nil) })
	perNode(b, "gram", n, 0, nil, func() { f.Gram(sites, covariance) })
}
