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
	// spreadGain is the least gain in log likelihood for each row that earns a spread its place.
	spreadGain = 0.003
)

// spread finds how the size of the errors varies with time and then with place, and scales their standard deviations
// to match.
func (f *fitter) spread(held residuals) model.Spread {
	var s model.Spread
	// A held-out station is just like a new one. Errors in held-out holes tell less about those in real, larger gaps.
	trust := 0.65
	if f.base.Layout == partition.Stations {
		trust = 1.0
	}
	if f.base.Layout != partition.Stations {
		// The errors in large holes matter most, and say most about others like them.
		total := 0.0
		for i, r := range held {
			held[i].weight = math.Pow(r.sd, 2)
			total += held[i].weight
		}
		for i := range held {
			held[i].weight *= 0.3 * float64(len(held)) / total
		}
	}
	if times := f.spreadTimes(); times != nil && 1 > 0 {
		factors := sizeMap(held, len(times), 1, 0, trust, func(r residual) int {
			at, _ := slices.BinarySearch(times, f.rows.Time[r.row])
			if at > 0 && f.rows.Time[r.row]-times[at-1] < times[at]-f.rows.Time[r.row] {
				at--
			}
			return at
		})
		for i, factor := range factors {
			s.Times, s.Factors = append(s.Times, time.UnixMicro(times[i]).UTC()), append(s.Factors, factor)
		}
	}
	// A station's errors are much alike from time to time, so together they count for little more than one.
	counts := make([]float64, len(f.sites))
	for _, r := range held {
		counts[f.site[r.row]]++
	}
	for i, r := range held {
		held[i].weight *= math.Pow(counts[f.site[r.row]], -0.75)
	}
	lattice, columns, rows := f.spreadLattice()
	factors := sizeMap(held, columns, rows, 1, trust, func(r residual) int {
		p := f.sites[f.site[r.row]].point
		x := f.base.Space.Near(p.X, f.sampler.Extent.Centre().X)
		const nearest = 0.500001
		return int((p.Y-lattice.Y0)/lattice.DY+nearest)*columns + int((x-lattice.X0)/lattice.DX+nearest)
	})
	if factors == nil {
		return s
	}
	s.Lattice, s.Map = lattice, make([][]float32, rows)
	for i, factor := range factors {
		s.Map[i/columns] = append(s.Map[i/columns], float32(factor))
	}
	return s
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
func (s *survey) spreadLattice() (l model.Lattice, columns, rows int) {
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
	l.X0, l.DX, columns = axis(b.MinX, b.Width(), width, unit)
	l.Y0, l.DY, rows = axis(b.MinY, b.Height(), height, unit)
	return l, columns, rows
}

// tally holds, for each node, the sum of the errors' sizes and their number.
type tally struct{ sizes, counts []float64 }

// sizeMap returns the relative size of the errors at the nodes of an array, raised to the power trust, or nil
// if they are alike everywhere. It scales each error's standard deviation by what the other fold says.
//
// It works from wide averages to narrow ones, no narrower than finest, each shrunk towards the one before. How far is
// chosen by how well each fold's map predicts the other's errors, taken as Laplace so that a few large ones do not decide.
func sizeMap(held residuals, columns, rows, finest int, trust float64, node func(residual) int) []float64 {
	n, total, count := columns*rows, 0.0, 0.0
	const largest = 6
	for _, r := range held {
		total, count = total+r.weight*min(r.size(), largest), count+r.weight
	}
	if total == 0 {
		return nil
	}
	// The two folds, and then both.
	var tallies [3]tally
	var maps [3][]float64
	for i := range tallies {
		tallies[i], maps[i] = tally{make([]float64, n), make([]float64, n)}, slices.Repeat([]float64{1}, n)
	}
	for _, r := range held {
		at := node(r)
		for _, t := range []tally{tallies[r.fold], tallies[2]} {
			t.sizes[at] += r.weight * min(r.size(), largest) * count / total
			t.counts[at] += r.weight
		}
	}
	least := count
	for radius := max(columns, rows) / 4; ; radius /= 2 {
		var wide [3]tally
		for i, t := range tallies {
			wide[i] = tally{blur(t.sizes, columns, radius), blur(t.counts, columns, radius)}
		}
		strength := math.Inf(1)
		for prior := 16.0; prior < count; prior *= 3 {
			loss := wide[0].loss(maps[0], prior, tallies[1]) + wide[1].loss(maps[1], prior, tallies[0])
			if loss < least-3 {
				least, strength = loss, prior
			}
		}
		for i := 0; i < len(maps) && !math.IsInf(strength, 1); i++ {
			for at, before := range maps[i] {
				maps[i][at] = wide[i].shrunk(at, before, strength)
			}
		}
		if radius <= finest {
			break
		}
	}
	if count-least < spreadGain*count+10 {
		return nil
	}
	for i, r := range held {
		held[i].sd *= math.Pow(maps[1-r.fold][node(r)], trust)
	}
	for at, factor := range maps[2] {
		maps[2][at] = math.Round(100*math.Pow(factor, trust)) / 100
	}
	return maps[2]
}

func (t tally) shrunk(at int, before, prior float64) float64 {
	return max(0.2, (t.sizes[at]+prior*before)/(t.counts[at]+prior))
}

// loss returns the negative log likelihood of other's errors under the map shrunk towards before.
func (t tally) loss(before []float64, prior float64, other tally) (loss float64) {
	for at, count := range other.counts {
		if count > 0 {
			factor := t.shrunk(at, before[at], prior)
			loss += other.sizes[at]/factor + count*math.Log(factor)
		}
	}
	return loss
}

// blur returns sums weighted by a tent that is 1 at each node and 0 just beyond the radius.
func blur(values []float64, columns, radius int) []float64 {
	along := func(in []float64, stride, length int) []float64 {
		out := make([]float64, len(in))
		for at, v := range in {
			i := at / stride % length
			for d := max(-radius, -i); v != 0 && d <= min(radius, length-1-i); d++ {
				out[at+d*stride] += v * (1 - math.Abs(float64(d))/float64(radius+1))
			}
		}
		return out
	}
	return along(along(values, 1, columns), columns, len(values)/columns)
}
