package fit

import (
	"math"
	"slices"
	"time"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
)

const (
	// The most times, and the most nodes along a side of the map, that a spread has.
	spreadTimes = 2048
	spreadNodes = 96
)

// spread finds how the size of the errors varies with time and then with place, and scales their standard deviations
// to match.
func (f *fitter) spread(held residuals) model.Spread {
	// A held-out station is just like a new one. In holes, the errors in the large ones matter most, and even they tell
	// only part of what goes on in the real gaps.
	trust := 1.0
	if f.base.Layout != partition.Stations {
		const share = 0.3 // of the errors that are as good as independent
		total := 0.0
		for _, r := range held {
			total += r.sd * r.sd
		}
		for i, r := range held {
			held[i].weight = share * float64(len(held)) * r.sd * r.sd / total
		}
		trust = 0.65
	}
	var s model.Spread
	f.spreadInTime(&s, held, trust)
	// A site's errors are much alike from time to time, so together they count for little more than one.
	counts := make([]float64, len(f.sites))
	for _, r := range held {
		counts[f.site[r.row]]++
	}
	for i, r := range held {
		held[i].weight *= math.Pow(counts[f.site[r.row]], -0.75)
	}
	f.spreadInSpace(&s, held, trust)
	return s
}

func (f *fitter) spreadInTime(s *model.Spread, held residuals, trust float64) {
	times := f.spreadTimes()
	if times == nil {
		return
	}
	nodes := make([]int, len(held))
	for i, r := range held {
		t := f.rows.Time[r.row]
		at, _ := slices.BinarySearch(times, t)
		if nodes[i] = at; at > 0 && float64(t-times[at-1]) < 0.999*float64(times[at]-t) {
			nodes[i]--
		}
	}
	s.Factors = array{columns: len(times), rows: 1}.sizes(held, nodes, 0, trust)
	for _, t := range times[:len(s.Factors)] {
		s.Times = append(s.Times, time.UnixMicro(t).UTC())
	}
}

func (f *fitter) spreadInSpace(s *model.Spread, held residuals, trust float64) {
	l, a := f.spreadLattice()
	nodes := make([]int, len(held))
	for i, r := range held {
		p := f.sites[f.site[r.row]].point
		x := f.base.Space.Near(p.X, f.sampler.Extent.Centre().X)
		const nearest = 0.500001 // not a half, on which the points of a grid may lie
		nodes[i] = int((p.Y-l.Y0)/l.DY+nearest)*a.columns + int((x-l.X0)/l.DX+nearest)%a.columns
	}
	factors := a.sizes(held, nodes, 1, trust)
	if factors == nil {
		return
	}
	s.Lattice, s.Map = l, make([][]float32, a.rows)
	for at, factor := range factors {
		i, j := at%a.columns, at/a.columns
		// The margin leads to the factor of 1 outside.
		if j == 0 || j == a.rows-1 || (!a.cyclic && (i == 0 || i == a.columns-1)) {
			factor = 1
		}
		if s.Map[j] = append(s.Map[j], float32(factor)); a.cyclic && i == a.columns-1 {
			s.Map[j] = append(s.Map[j], s.Map[j][0])
		}
	}
}

// spreadTimes returns the sample's times, or some of them if they are many. It returns none if the sample skips times.
func (s *survey) spreadTimes() []int64 {
	if s.timeless() || s.sampler.Runs != nil {
		return nil
	}
	times := slices.Compact(slices.Clone(s.rows.Time))
	count := min(spreadTimes, max(2, len(s.site)/20))
	if len(times) <= count {
		return times
	}
	some := make([]int64, count)
	for i := range some {
		some[i] = times[i*(len(times)-1)/(count-1)]
	}
	return some
}

// spreadLattice covers the extent and a margin, with nodes no closer than the sites are.
func (s *survey) spreadLattice() (l model.Lattice, a array) {
	b := s.sampler.Extent
	width, height := s.base.Space.Sides(b)
	side := max(max(width, height)/spreadNodes, s.spacing)
	axis := func(from, extent, metres, unit float64) (origin, step float64, nodes int) {
		cells := math.Ceil(metres/side - 1e-3)
		if step = extent / cells; cells < 1 {
			step, cells = side/unit, 1
		}
		return from - step, step, int(cells) + 3
	}
	_, unit := s.base.Space.Metres(0)
	l.X0, l.DX, a.columns = axis(b.MinX, b.Width(), width, unit)
	l.Y0, l.DY, a.rows = axis(b.MinY, b.Height(), height, unit)
	if a.cyclic = s.base.Space == partition.Sphere && b.Width()+2*l.DX >= 360; a.cyclic {
		a.columns = int(math.Ceil(360/l.DX - 1e-3))
		l.X0, l.DX = b.Centre().X-180, 360/float64(a.columns)
	}
	return l, a
}
