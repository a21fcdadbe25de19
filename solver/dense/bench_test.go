package dense

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

// measure reports the rate of the fastest batch of calls, which other work on
// the machine disturbs least.
func measure(b *testing.B, name string, flops float64, run func()) {
	b.Run(name, func(b *testing.B) {
		batch := 1 + int(2e5/(flops+500))
		best := time.Duration(1<<63 - 1)
		for b.Loop() {
			start := time.Now()
			for range batch {
				run()
			}
			best = min(best, time.Since(start))
		}
		ns := float64(best) / float64(batch)
		b.ReportMetric(ns, "ns/op")
		b.ReportMetric(flops/ns, "GFLOP/s")
	})
}

func benchEachSet(b *testing.B, bench func(b *testing.B, rng *rand.Rand)) {
	for _, name := range KernelSets() {
		b.Run(name, func(b *testing.B) {
			use(b, name)
			bench(b, rand.New(rand.NewPCG(1, 2)))
		})
	}
}

func letter(t Op) string { return string(rune(t.blas())) }

// BenchmarkSquare includes the copy that restores the operand of a routine that works in place.
func BenchmarkSquare(b *testing.B) {
	benchEachSet(b, func(b *testing.B, rng *rand.Rand) {
		for _, n := range []int{8, 16, 32, 64, 100, 128, 256, 600, 1024} {
			x, y, l, c := random(rng, n, n).Clone(), random(rng, n, n).Clone(), triangle(rng, n).Clone(), New(n, n)
			cube := float64(n * n * n)
			name := func(routine string) string { return fmt.Sprint(routine, "/", n) }
			for _, ta := range ops {
				for _, tb := range ops {
					measure(b, name("gemm"+letter(ta)+letter(tb)), 2*cube, func() { Gemm(ta, tb, 1, x, y, 0, c) })
				}
				measure(b, name("syrk"+letter(ta)), cube, func() { Syrk(ta, 1, x, 0, c) })
				measure(b, name("trsmL"+letter(ta)), cube, func() { c.CopyFrom(x); Trsm(Left, ta, l, c) })
				measure(b, name("trsmR"+letter(ta)), cube, func() { c.CopyFrom(x); Trsm(Right, ta, l, c) })
				measure(b, name("gemv"+letter(ta)), float64(2*n*n), func() { Gemv(ta, 1, x, y.Row(0), 0, c.Row(0)) })
				measure(b, name("trsv"+letter(ta)), float64(n*n), func() { copy(c.Row(0), x.Row(0)); Trsv(ta, l, c.Row(0)) })
			}
			measure(b, name("potrf"), cube/3, func() {
				c.CopyFrom(l)
				if err := Potrf(c); err != nil {
					b.Fatal(err)
				}
			})
			measure(b, name("potri"), 2*cube/3, func() { c.CopyFrom(l); Potri(c) })
		}
	})
}

// BenchmarkShapes times the products, m by n by k, of sparse solves and of map evaluation.
func BenchmarkShapes(b *testing.B) {
	benchEachSet(b, func(b *testing.B, rng *rand.Rand) {
		for _, s := range [][3]int{{4, 4, 4}, {24, 8, 4}, {40, 16, 8}, {60, 32, 16}, {16, 32, 60}, {300, 32, 100}, {8, 2000, 400}, {64, 2000, 400}, {64, 400, 2000}, {2000, 64, 400}, {365, 1024, 30}} {
			m, n, k := s[0], s[1], s[2]
			for _, ta := range ops {
				for _, tb := range ops {
					x, y, c := randomOp(rng, ta, m, k).Clone(), randomOp(rng, tb, k, n).Clone(), New(m, n)
					name := fmt.Sprintf("%s%s/%dx%dx%d", letter(ta), letter(tb), m, n, k)
					measure(b, name, float64(2*m*n*k), func() { Gemm(ta, tb, -1, x, y, 1, c) })
				}
			}
		}
	})
}

// BenchmarkVector counts one operation an element.
func BenchmarkVector(b *testing.B) {
	benchEachSet(b, func(b *testing.B, rng *rand.Rand) {
		const n = 1000
		x, y, narrow := random(rng, 1, n).Clone().Data, make([]float64, n), make([]float32, n)
		measure(b, "dot", n, func() { Dot(x, y) })
		measure(b, "axpy", n, func() { Axpy(1e-9, x, y) })
		measure(b, "exp", n, func() { Exp(y, x) })
		measure(b, "to32", n, func() { To32(narrow, x) })
		measure(b, "sqrtTo32", n, func() { SqrtTo32(narrow, x) })
	})
}
