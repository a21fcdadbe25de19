package dense

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTransposeAndSymmetrize(t *testing.T) {
	forEachSet(t, func(t *testing.T, rng *rand.Rand) {
		for _, r := range sizes {
			for _, c := range []int{0, 1, pick(rng, sizes), pick(rng, sizes), 517} {
				src, dst := random(rng, r, c), blank(rng, c, r)
				dst.TransposeFrom(src.Matrix)
				want := blank(rng, c, r).fill(func(i, j int) float64 { return src.At(j, i) })
				dst.expect(t, general(want.Matrix), "transpose %dx%d", r, c)
			}
			m := triangle(rng, r)
			want := blank(rng, r, r).fill(func(i, j int) float64 { return m.At(max(i, j), min(i, j)) })
			m.Symmetrize()
			m.expect(t, general(want.Matrix), "symmetrize %d", r)
		}
	})
}

func TestViewsShareAndClonesDoNot(t *testing.T) {
	m := Over(3, 3, []float64{1, 2, 3, 4, 5, 6, 7, 8, 9})
	corner := m.View(1, 1, 2, 2)
	clone := corner.Clone()
	corner.Zero()
	m.View(0, 0, 2, 1).CopyFrom(clone.View(0, 1, 2, 1))
	m.View(3, 3, 0, 0).Zero()
	if want := []float64{6, 2, 3, 9, 0, 0, 7, 0, 0}; !slices.Equal(m.Data, want) {
		t.Errorf("got %v, want %v", m.Data, want)
	}
	if want := []float64{5, 6, 8, 9}; !slices.Equal(clone.Data, want) {
		t.Errorf("clone is %v, want %v", clone.Data, want)
	}
	clone.View(0, 0, 1, 2).Zero()
	if want := []float64{0, 0, 8, 9}; !slices.Equal(clone.Data, want) {
		t.Errorf("clone without its first row is %v, want %v", clone.Data, want)
	}
}

func TestResizeReusesStorage(t *testing.T) {
	var m Matrix
	m.Resize(4, 6)
	first := &m.Data[0]
	m.Resize(2, 2)
	m.Resize(8, 3)
	if &m.Data[0] != first || m.Rows != 8 || m.Cols != 3 || m.Stride != 3 || len(m.Data) != 24 {
		t.Errorf("got %+v, moved: %v", m, &m.Data[0] != first)
	}
}

func TestMisusePanics(t *testing.T) {
	m, wide := New(4, 4), New(4, 5)
	short := Matrix{Rows: 4, Cols: 4, Stride: 4, Data: make([]float64, 15)}
	for name, call := range map[string]func(){
		"Over":            func() { Over(2, 2, make([]float64, 3)) },
		"View":            func() { m.View(2, 2, 1, 3) },
		"Row":             func() { m.Row(4) },
		"At":              func() { m.At(0, 4) },
		"Gemm shape":      func() { Gemm(N, T, 1, m, wide, 0, New(4, 4)) },
		"Gemm storage":    func() { Gemm(N, N, 1, m, m, 0, short) },
		"GemmLower shape": func() { GemmLower(N, N, 1, m, wide, 0, New(4, 5)) },
		"Trsm shape":      func() { Trsm(Right, N, m, wide) },
		"Trsm storage":    func() { Trsm(Left, N, m, short) },
		"Potrf storage":   func() { _ = Potrf(short) },
		"Potri shape":     func() { Potri(wide) },
		"Gemv shape":      func() { Gemv(T, 1, wide, m.Row(0), 0, m.Row(1)) },
		"Dot shape":       func() { Dot(m.Row(0), wide.Row(0)) },
		"To32 shape":      func() { To32(make([]float32, 3), m.Row(0)) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if r := recover(); r != badShape && r != badIndex && r != badData {
					t.Errorf("recovered %v", r)
				}
			}()
			call()
		})
	}
}
