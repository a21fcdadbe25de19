package dense

import (
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
)

// workout returns a function that runs every routine on n by n matrices from
// alloc, and the storage of its results.
func workout(n int, alloc func(size int) []float64) (run func() error, results [][]float64) {
	rng := rand.New(rand.NewPCG(3, 4))
	matrix := func(from Matrix) Matrix {
		m := Over(n, n, alloc(n*n))
		m.CopyFrom(from)
		return m
	}
	x, spd := matrix(random(rng, n, n).Matrix), matrix(triangle(rng, n).Matrix)
	l, b, c := matrix(spd), matrix(x), matrix(x)
	y, narrow := alloc(n), make([]float32, n)
	last := x.Row(n - 1)
	return func() error {
		l.CopyFrom(spd)
		if err := Potrf(l); err != nil {
			return err
		}
		b.TransposeFrom(x)
		Exp(y, last)
		for _, t := range ops {
			Trsm(Left, t, l, b)
			Trsm(Right, t, l, b)
			Gemm(t, N, 0.5, x, b, 0, c)
			Gemm(t, T, 0.5, x, c, 0.5, b)
			Syrk(t, -1, b, 1, c)
			Gemv(t, 1, c, last, 1, y)
			Trsv(t, l, y)
		}
		Axpy(Dot(last, y), last, y)
		Scale(0.5, y)
		To32(narrow, y)
		SqrtTo32(narrow, y)
		Trtri(l)
		Potri(l)
		l.Symmetrize()
		return nil
	}, [][]float64{l.Data, b.Data, c.Data, y}
}

func offsetBy(offset int) func(int) []float64 {
	return func(size int) []float64 { return make([]float64, offset+size)[offset:] }
}

func TestSameBitsAtAnyAlignmentAndFromManyGoroutines(t *testing.T) {
	forEachSet(t, func(t *testing.T, _ *rand.Rand) {
		for _, n := range []int{5, 37, 101} {
			var results [8][]float64
			var group sync.WaitGroup
			for offset := range results {
				group.Go(func() {
					run, out := workout(n, offsetBy(offset))
					if err := run(); err != nil {
						t.Error(err)
					}
					results[offset] = slices.Concat(out...)
				})
			}
			group.Wait()
			for offset, got := range results {
				if !slices.Equal(got, results[0]) { // NaN equals nothing
					t.Errorf("n=%d: results differ at offset %d", n, offset)
				}
			}
		}
	})
}

func TestNoAllocationInSteadyState(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector makes sync.Pool drop items")
	}
	forEachSet(t, func(t *testing.T, _ *rand.Rand) {
		for _, n := range []int{7, 101} {
			run, _ := workout(n, offsetBy(0))
			allocations := testing.AllocsPerRun(5, func() {
				if err := run(); err != nil {
					t.Fatal(err)
				}
			})
			if allocations != 0 {
				t.Errorf("n=%d: %v allocations a run", n, allocations)
			}
		}
	})
}

func TestUseKernels(t *testing.T) {
	use(t, "go")
	err := UseKernels("mmx")
	if err == nil || !strings.Contains(err.Error(), "choose from") || Kernels() != "go" {
		t.Errorf("got %v, and %q in use", err, Kernels())
	}
}
