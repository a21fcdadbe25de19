package fit

import (
	"math"
	"slices"
)

// blockRows is how many consecutive rows share a bounding box. Rows in order of time, y and x are close to the next.
const blockRows = 32

// tieBreak is how much a site's rank adds to its squared distance. It settles ties, which rounding would otherwise do.
const tieBreak = 0.05

// index finds the sites that were read nearest a row in space and time.
type index struct {
	survey *survey
	// boxes[0] bounds each block of rows, and boxes[1] each block of those.
	boxes [2][]box
}

type box struct {
	low, high   [3]float32
	first, last float64 // seconds
	rank        float32 // the least
}

func (b *box) cover(o box) {
	for axis := range 3 {
		b.low[axis], b.high[axis] = min(b.low[axis], o.low[axis]), max(b.high[axis], o.high[axis])
	}
	b.last, b.rank = o.last, min(b.rank, o.rank)
}

func newIndex(s *survey) index {
	x := index{survey: s}
	add := func(level, i int, b box) {
		if i%blockRows == 0 {
			x.boxes[level] = append(x.boxes[level], b)
		}
		x.boxes[level][i/blockRows].cover(b)
	}
	for i, k := range s.site {
		p := &s.sites[k]
		add(0, i, box{p.at, p.at, s.seconds[i], s.seconds[i], p.rank})
	}
	for i, b := range x.boxes[0] {
		add(1, i, b)
	}
	return x
}

// query asks for count sites whose rank is from low up to low + thin. A second apart counts as pace diameters.
type query struct {
	count           int
	low, thin, pace float64
}

// search is a query under way.
type search struct {
	query
	at      [3]float32
	seconds float64
	taken   []int32
	sites   []int32 // nearest first
	squares []float64
	worst   float64
}

// nearest returns the sites nearest a row, from the farthest to the nearest, leaving out those taken. The row's own
// site passes any thinning.
func (x index) nearest(row int32, q query, taken []int32) []int32 {
	s := x.survey
	h := search{query: q, at: s.sites[s.site[row]].at, seconds: s.seconds[row], taken: taken, worst: math.Inf(1)}
	if q.count == 0 {
		return nil
	}
	h.offer(s.site[row], 0)
	home := int(row) / blockRows / blockRows
	for step := range 2 * len(x.boxes[1]) {
		top := home + (step+1)/2*(1-step%2*2)
		if top < 0 || top >= len(x.boxes[1]) || !h.reaches(&x.boxes[1][top]) {
			continue
		}
		for b := top * blockRows; b < min((top+1)*blockRows, len(x.boxes[0])); b++ {
			if h.reaches(&x.boxes[0][b]) {
				h.scan(s, b*blockRows, min((b+1)*blockRows, len(s.site)))
			}
		}
	}
	slices.Reverse(h.sites)
	return h.sites
}

func (h *search) reaches(b *box) bool {
	if float64(b.rank) >= h.low+h.thin {
		return false
	}
	gap := h.pace * max(0, b.first-h.seconds, h.seconds-b.last)
	square := gap * gap
	for axis := 0; axis < 3 && square < h.worst; axis++ {
		gap = float64(max(0, b.low[axis]-h.at[axis], h.at[axis]-b.high[axis]))
		square += gap * gap
	}
	return square < h.worst
}

func (h *search) scan(s *survey, from, to int) {
	for i := from; i < to; i++ {
		p := &s.sites[s.site[i]]
		rank := float64(p.rank) - h.low
		if rank < 0 || rank >= h.thin {
			continue
		}
		dx, dy, dz, dt := p.at[0]-h.at[0], p.at[1]-h.at[1], p.at[2]-h.at[2], h.pace*(s.seconds[i]-h.seconds)
		if square := (float64(dx*dx+dy*dy+dz*dz) + dt*dt) * (1 + tieBreak*rank/h.thin); square < h.worst {
			h.offer(s.site[i], square)
		}
	}
}

func (h *search) offer(site int32, square float64) {
	if slices.Contains(h.taken, site) {
		return
	}
	drop := slices.Index(h.sites, site)
	if drop >= 0 && h.squares[drop] <= square {
		return
	}
	if drop < 0 && len(h.sites) == h.count {
		drop = h.count - 1
	}
	if drop >= 0 {
		h.sites, h.squares = slices.Delete(h.sites, drop, drop+1), slices.Delete(h.squares, drop, drop+1)
	}
	at, _ := slices.BinarySearch(h.squares, square)
	h.sites, h.squares = slices.Insert(h.sites, at, site), slices.Insert(h.squares, at, square)
	if len(h.sites) == h.count {
		h.worst = h.squares[h.count-1]
	}
}
