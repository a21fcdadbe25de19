package fit

import (
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
)

const (
	// wholeRows is the most rows that are all kept, and sampleRows about how many are kept of more.
	wholeRows  = 400_000
	sampleRows = 240_000
	// Times are kept in runs of runSteps, and at least leastRuns runs are.
	runSteps  = 12
	leastRuns = 3
	// blockSites is about how many sites a kept block holds at most.
	blockSites = 1024
	// positionBits is the resolution of a position within the data's extent.
	positionBits = 24
)

// Sampler picks the rows that a fit reads, from each row's place and time alone. It keeps some runs of times, and at
// those some sites: all sites in a few small blocks, one in 16 in blocks 16 times as large, and so on up to a thin
// spread over the whole extent. It is stored as JSON.
type Sampler struct {
	Whole  bool            `json:"whole"`
	Seed   uint64          `json:"seed"`
	Space  partition.Space `json:"space"`
	Extent partition.Box   `json:"extent"`
	// Runs holds the first time of each run and the time after its last. Without any, all times are kept.
	Runs   []int64 `json:"runs,omitempty"`
	Levels []Level `json:"levels,omitempty"`
}

// Level keeps a share of the sites in a share of the blocks, which halve the extent Depth times each way.
type Level struct {
	Depth  int     `json:"depth"`
	Blocks float64 `json:"blocks"`
	Sites  float64 `json:"sites"`
}

// NewSampler returns the sampler for the rows that c has counted.
func NewSampler(c *partition.Census, seed uint64) *Sampler {
	s := &Sampler{Whole: c.Rows <= wholeRows, Seed: seed, Space: c.Space}
	if c.Rows > 0 {
		s.Extent = c.Extent()
	}
	if s.Whole {
		return s
	}
	share := sampleRows / float64(c.Rows)
	sites, total := c.Sites()
	if share /= s.chooseRuns(c, share); share >= 1 {
		return s
	}
	depth := s.blockDepth(sites, total)
	for thin := 1.0; thin > share/4 && depth > 1; thin, depth = thin/16, depth-2 {
		s.Levels = append(s.Levels, Level{Depth: depth, Sites: thin})
	}
	// Sparser levels follow while the thin spread alone would leave a gap in the distances that are seen.
	for n := len(s.Levels); n > 0 && s.Levels[n-1].Sites > 4*share && s.Levels[n-1].Depth > 3; n++ {
		s.Levels = append(s.Levels, Level{Depth: s.Levels[n-1].Depth - 2, Sites: s.Levels[n-1].Sites / 16})
	}
	each := share / float64(len(s.Levels)+1)
	for i := range s.Levels {
		s.Levels[i].Blocks = each / s.Levels[i].Sites
	}
	s.Levels = append(s.Levels, Level{Blocks: 1, Sites: each})
	return s
}

// chooseRuns keeps about the given share of the times, or more if that would be too few, and returns the share kept.
func (s *Sampler) chooseRuns(c *partition.Census, share float64) float64 {
	// The ends of runs are quantiles of the rows' times, so that no run is empty.
	events, total := c.Events()
	times := make([]int64, len(events))
	for i, e := range events {
		times[i] = e.Time
	}
	slices.Sort(times)
	_, sites := c.Sites()
	steps := total / sites
	if distinct := c.Times(); c.Layout() == partition.Tracks {
		if steps = float64(len(distinct)); distinct == nil || steps > 400 {
			steps = 400
		}
	}
	runs := max(leastRuns, math.Floor(share*steps/runSteps))
	runs, share = min(runs, 64), max(share, leastRuns*runSteps/steps)
	if share > 0.7 {
		return 1
	}
	for k := range int(runs) {
		from := (float64(k) + (1-share)*partition.Uniform(partition.Mix(s.Seed+uint64(k)))) / runs
		s.Runs = append(s.Runs, quantileTime(times, from), quantileTime(times, from+share/runs))
	}
	return share
}

func quantileTime(sorted []int64, share float64) int64 {
	at, fraction := math.Modf(share * float64(len(sorted)-1))
	i := int(at)
	return sorted[i] + int64(fraction*float64(sorted[min(i+1, len(sorted)-1)]-sorted[i]))
}

// blockDepth returns the least depth at which a site shares its block with no more than blockSites others, on average.
func (s *Sampler) blockDepth(sites []partition.Point, total float64) int {
	for depth := 1; depth < positionBits; depth++ {
		counts, pairs := map[uint64]int{}, 0
		for _, p := range sites {
			block := s.position(p).block(depth)
			pairs += 2 * counts[block]
			counts[block]++
		}
		if n := float64(len(sites)); float64(pairs)/n*total/n <= blockSites {
			return depth
		}
	}
	return positionBits
}

// All reports whether every row is kept.
func (s *Sampler) All() bool { return s.Whole }

// Keep reports whether the fit wants a row at e.
func (s *Sampler) Keep(e partition.Event) bool {
	if s.Runs != nil {
		if after, _ := slices.BinarySearch(s.Runs, e.Time+1); after%2 == 0 {
			return false
		}
	}
	if s.Levels == nil {
		return true
	}
	p := s.position(e.Point)
	rank := s.rank(p)
	for _, l := range s.Levels {
		if rank >= l.Sites {
			continue
		}
		if partition.Uniform(partition.Mix(p.block(l.Depth)^partition.Mix(s.Seed+uint64(l.Depth)))) < l.Blocks {
			return true
		}
	}
	return false
}

// position is a place in units of the extent's longer side, so it does not depend on the units of the coordinates.
type position struct{ x, y uint64 }

func (s *Sampler) position(p partition.Point) position {
	b := s.Extent
	unit := (1<<positionBits - 1) / max(b.Width(), b.Height(), 1e-300)
	// The odd offset keeps the points of a grid away from the edges at which rounding decides.
	const offset = 0.381966
	return position{uint64(max(0, s.Space.Near(p.X, b.MinX+180-1e-6)-b.MinX)*unit + offset), uint64(max(0, p.Y-b.MinY)*unit + offset)}
}

func (p position) block(depth int) uint64 {
	return p.x>>(positionBits-depth)<<32 | p.y>>(positionBits-depth)
}

// rank is uniform on [0, 1). The sites of rank below a share are an even thinning of all sites.
func (s *Sampler) rank(p position) float64 {
	return partition.Uniform(partition.Mix(p.block(positionBits) ^ partition.Mix(^s.Seed)))
}
