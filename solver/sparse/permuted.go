package sparse

import "slices"

// entry is one entry of the lower triangle of P A P'.
type entry struct {
	lower, upper int32 // its positions in the pattern, below and above the diagonal
	row          int32 // in P A P' at first, and in its front once that is known
}

// permuted is the pattern of the lower triangle of P A P', both by columns and
// by rows, so that each step of the analysis reads it in sequence.
type permuted struct {
	columnStart, rowStart []int32
	entries               []entry // by columns, with the diagonal
	earlier               []int32 // by rows, without it
}

func (p *permuted) size() int { return len(p.rowStart) - 1 }

func (p *permuted) column(j int32) []entry { return p.entries[p.columnStart[j]:p.columnStart[j+1]] }

func (p *permuted) row(i int32) []int32 { return p.earlier[p.rowStart[i]:p.rowStart[i+1]] }

// permute returns the symmetric pattern a with node order[k] in place k.
func permute(a *Matrix, order []int32) *permuted {
	rank := inversePermutation(order)
	p := newPermuted(a, rank)
	// next is each row's first entry above the diagonal whose mirror image has
	// not been met. The rows below meet them in order.
	next := make([]int32, a.Rows)
	const asymmetric = "the pattern is not symmetric"
	for i, own := range rank {
		// Filling each list from its end leaves its start behind.
		inColumn, inRow := p.columnStart[own], p.rowStart[own]
		k, end := a.Start[i], a.Start[i+1]
		for ; k < end && int(a.Index[k]) < i; k++ {
			j := a.Index[k]
			mirror, other := next[j], rank[j]
			require(mirror < a.Start[j+1] && int(a.Index[mirror]) == i, asymmetric)
			next[j]++
			if other > own {
				inColumn--
				p.entries[inColumn] = entry{k, mirror, other}
				p.rowStart[other]--
				p.earlier[p.rowStart[other]] = own
			} else {
				inRow--
				p.earlier[inRow] = other
				p.columnStart[other]--
				p.entries[p.columnStart[other]] = entry{k, mirror, own}
			}
		}
		if k < end && int(a.Index[k]) == i {
			inColumn--
			p.entries[inColumn] = entry{k, k, own}
			k++
		}
		next[i], p.columnStart[own], p.rowStart[own] = k, inColumn, inRow
	}
	require(slices.Equal(next, a.Start[1:]), asymmetric)
	return p
}

// newPermuted makes room for the lists, with each start at its list's end.
func newPermuted(a *Matrix, rank []int32) *permuted {
	p := &permuted{columnStart: make([]int32, a.Rows+1), rowStart: make([]int32, a.Rows+1)}
	for i, own := range rank {
		neighbours, earlier := a.columns(i), int32(0)
		for _, j := range neighbours {
			earlier -= (rank[j] - own) >> 31 // by sign, since no branch could predict it
		}
		p.rowStart[own], p.columnStart[own] = earlier, int32(len(neighbours))-earlier
	}
	accumulate(p.columnStart)
	accumulate(p.rowStart)
	p.entries, p.earlier = make([]entry, p.columnStart[a.Rows]), make([]int32, p.rowStart[a.Rows])
	return p
}

func inversePermutation(order []int32) []int32 {
	rank := filled(len(order), none)
	for k, i := range order {
		require(0 <= i && int(i) < len(order) && rank[i] == none, "the order is not a permutation")
		rank[i] = int32(k)
	}
	return rank
}
