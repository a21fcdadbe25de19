package sparse

import (
	"math"
	"slices"
	"testing"
)

// fillByElimination returns the tree and the column counts of L from a dense
// Boolean elimination.
func fillByElimination(a Matrix, order []int32) (parent, count []int32) {
	n, rank := a.Rows, inversePermutation(order)
	l := make([]bool, n*n)
	eachEntry(a, func(i, j, _ int) { l[int(rank[i])*n+int(rank[j])] = true })
	parent, count = filled(n, none), filled(n, 1)
	for j := range n {
		for i := n - 1; i > j; i-- {
			if !l[i*n+j] {
				continue
			}
			parent[j] = int32(i)
			count[j]++
			for k := j + 1; k < i; k++ {
				l[i*n+k] = l[i*n+k] || l[k*n+j]
			}
		}
	}
	return parent, count
}

func TestTreeAndCountsMatchElimination(t *testing.T) {
	for seed := range 200 {
		rng := seeded(seed)
		n := 1 + rng.IntN(60)
		s := randomSystem(rng, n, rng.IntN(3*n))
		order := Dissect(s.a, s.x, s.y)
		a := permute(&s.a, order)
		wantParent, wantCount := fillByElimination(s.a, order)
		parent := eliminationTree(a)
		if count := columnCounts(a, parent); !slices.Equal(parent, wantParent) || !slices.Equal(count, wantCount) {
			t.Fatalf("seed %d: tree %v and counts %v, want %v and %v", seed, parent, count, wantParent, wantCount)
		}
	}
}

func TestCostsOfAFullMatrix(t *testing.T) {
	an := randomSystem(seeded(1), 10, 1000).analyse()
	if an.NonZeros() != 55 || an.FactorBytes() != 440 || an.Flops() != 385 {
		t.Errorf("%d nonzeros, %d bytes and %g flops, want 55, 440 and 385", an.NonZeros(), an.FactorBytes(), an.Flops())
	}
}

// exactFill returns the entries of L, without added zeros, in Dissect's order.
func exactFill(s system) float64 {
	a, sum := permute(&s.a, Dissect(s.a, s.x, s.y)), 0.0
	for _, c := range columnCounts(a, eliminationTree(a)) {
		sum += float64(c)
	}
	return sum
}

func TestDissectKeepsFillLow(t *testing.T) {
	const side = 100
	plain := lattice{nx: side, ny: side, squared: true}
	base := exactFill(plain.system())
	// George's bound for nested dissection of the 9-point stencil.
	if got, bound := exactFill(lattice{nx: side, ny: side, diagonals: true}.system()), 31.0/4*side*side*math.Log2(side); got > bound {
		t.Errorf("9 points: %g entries, above the bound of %g", got, bound)
	}
	stretched, sphere, box := plain, plain, plain
	stretched.stretched, sphere.cyclic, sphere.pole, box.diagonals = true, true, true, true
	twoScales := exactFill(stack{side: side, fine: 1, spacing: 10}.system())
	for name, c := range map[string]struct{ got, most float64 }{
		"diagonal cuts pay":       {base, 0.7 * exactFill(box.system())},
		"stretching is free":      {exactFill(stretched.system()), base},
		"a sphere costs little":   {exactFill(sphere.system()), 1.4 * base},
		"so does a coarse scale":  {twoScales, 1.5 * base},
		"site nodes fill nothing": {exactFill(stack{side: side, fine: 1, spacing: 10, sites: true}.system()), 1.01*twoScales + 6*side*side},
	} {
		if c.got > c.most {
			t.Errorf("%s: %g entries, want at most %g", name, c.got, c.most)
		}
	}
}

func TestDissectTakesAnyCoordinates(t *testing.T) {
	rng := seeded(1)
	odd := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 1e300, -1e300, 0, 1}
	for name, coordinate := range map[string]func() float64{
		"equal":      func() float64 { return 5 },
		"far apart":  func() float64 { return 1e12 * rng.NormFloat64() },
		"not finite": func() float64 { return odd[rng.IntN(len(odd))] },
	} {
		t.Run(name, func(t *testing.T) {
			s := lattice{nx: 12, ny: 11, squared: true}.system()
			for i := range s.x {
				s.x[i], s.y[i] = coordinate(), coordinate()
			}
			checkAgainstGonum(t, rng, s.a, s.analyse(), 2)
		})
	}
}
