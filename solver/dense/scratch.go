package dense

import "sync"

// scratch is pooled working storage with undefined contents.
type scratch struct{ data []float64 }

// minScratch makes every buffer one of the runtime's large objects, which start
// on a page and so on a cache line. Only speed depends on that.
const minScratch = 8 << 10

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

func borrow(n int) *scratch {
	s := scratchPool.Get().(*scratch)
	if len(s.data) < n {
		s.data = make([]float64, max(n+n/4, minScratch))
	}
	return s
}

func (s *scratch) release() { scratchPool.Put(s) }

func ceilDiv(n, d int) int { return (n + d - 1) / d }

// evenly returns the size of the fewest near-equal parts of n that do not exceed limit.
func evenly(n, limit int) int {
	if n <= limit {
		return n
	}
	return ceilDiv(n, ceilDiv(n, limit))
}

func roundUp(n, unit int) int { return ceilDiv(n, unit) * unit }

// spread pads a stride to an odd number of cache lines, so that successive rows
// fall into different cache sets.
func spread(n int) int { return (n+7)&^7 | 8 }
