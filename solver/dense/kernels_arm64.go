package dense

// The NEON set is the Go set with the strip's product, where nearly all the
// arithmetic is, in assembly. Every arm64 processor has NEON.

func machineKernels() []kernelSet {
	return []kernelSet{{name: "neon", isa: isaNEON, lanes: goLanes, packed: 48 << 10}}
}

func accumulate(t *tile, s *strip, bAt, cols int) {
	j := 0
	if active.isa == isaNEON && s.depth > 0 {
		r1, r2, r3 := s.rowOffsets()
		a := [goLanes]*float64{&s.a[s.aAt], &s.a[s.aAt+r1], &s.a[s.aAt+r2], &s.a[s.aAt+r3]}
		j = cols &^ (goLanes - 1)
		accumulateNEON(t, &a, s.aCol, &s.b[bAt], s.bRow, s.depth, j)
	}
	accumulateGo(t, s, bAt, j, cols)
}

// accumulateNEON fills the first cols columns of the tile, for cols of 0, 4, 8
// or 12 and depth > 0. a holds the start of each row of A.
//
//go:noescape
func accumulateNEON(t *tile, a *[goLanes]*float64, aCol int, b *float64, bRow, depth, cols int)
