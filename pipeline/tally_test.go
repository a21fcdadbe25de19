package pipeline

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// The keys must call the same rows copies as the solvers do, which compare them.
func TestKeysCountWhatComparingRowsCounts(t *testing.T) {
	for seed := range uint64(50) {
		rng := rand.New(rand.NewPCG(seed, 0))
		number := func() float64 { return []float64{0, math.Copysign(0, -1), 1}[rng.IntN(3)] }
		r := &problem.Readings{Covariates: make([]model.Column, 3)}
		for range 1 + rng.IntN(500) {
			r.X, r.Y, r.Time = append(r.X, number()), append(r.Y, number()), append(r.Time, rng.Int64N(3))
			r.Value, r.Covariates[0].Numbers = append(r.Value, number()), append(r.Covariates[0].Numbers, number())
			for k := 1; k < 3; k++ {
				r.Covariates[k].Levels = append(r.Covariates[k].Levels, []string{"", "a", "aa"}[rng.IntN(3)])
			}
		}
		var got distinct
		for bucket := range new(keys).of(r, 1+rng.IntN(5)) {
			events, rows := newKeySet(bucket.Rows()), newKeySet(bucket.Rows())
			events.add(bucket[0].I64)
			rows.add(bucket[1].I64)
			got = distinct{got.Events + events.count, got.Rows + rows.count}
		}
		places := &problem.Readings{X: r.X, Y: r.Y, Time: r.Time}
		if want := (distinct{int64(places.Canonical().Len()), int64(r.Canonical().Len())}); got != want {
			t.Fatalf("seed %d: got %+v, want %+v", seed, got, want)
		}
	}
}

func TestKeySetHoldsZeroAndKeysThatCollide(t *testing.T) {
	s := newKeySet(8)
	if s.add([]int64{0, 16, 0, 32, 16, -1, 15, 0}); s.count != 5 {
		t.Errorf("got %d distinct keys, want 5", s.count)
	}
}
