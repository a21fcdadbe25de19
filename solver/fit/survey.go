package fit

import (
	"cmp"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// survey is where and when the sample was read. Its rows are in order of time.
type survey struct {
	rows *problem.Readings
	// base has the space, the layout and the lattice of sites.
	base    *model.Model
	sampler *Sampler

	site    []int32   // of each row
	seconds []float64 // of each row, since the first
	sites   []site
	index   index

	diameter float64 // of the data's extent, in metres
	spacing  float64 // the typical metres from a site to its nearest neighbour
	duration float64 // of the data, in seconds
	interval float64 // the typical seconds from one reading of a site to its next; on tracks, from time to time
	crowd    float64 // how many sites report at about one time, in all the data
	// trackPace is the diameters that are as far, in correlation, as a second is. It starts as a guess.
	trackPace float64
	history   float64 // how many readings the site of a typical row has
}

type site struct {
	point partition.Point
	at    [3]float32 // Cartesian, in diameters
	rank  float32
	rows  []int32
}

func newSurvey(c *partition.Census, sample *problem.Readings, seed uint64) (*survey, error) {
	s := &survey{base: &model.Model{Space: c.Space}, sampler: NewSampler(c, seed)}
	switch s.rows = s.fromWest(sample.Canonical()); {
	case s.rows.Len() < leastRows:
		return nil, nothingToFit("a fit needs %d distinct rows and there are %d", leastRows, s.rows.Len())
	case slices.Min(s.rows.Value) == slices.Max(s.rows.Value):
		return nil, nothingToFit("every reading is %g", s.rows.Value[0])
	}
	if err := s.base.Complete(c); err != nil {
		return nil, err
	}
	s.diameter = math.Hypot(c.Space.Sides(s.sampler.Extent))
	if c.Space == partition.Sphere {
		s.diameter = min(s.diameter, 2*partition.EarthRadius)
	}
	s.duration = float64(partition.Between(c.MinTime, c.MaxTime))
	s.trackPace = 2 / s.duration
	s.findSites()
	if len(s.sites) < leastSites {
		return nil, nothingToFit("a fit needs %d sites and there are %d", leastSites, len(s.sites))
	}
	s.measureTimes()
	_, total := c.Sites()
	s.crowd = max(total, float64(len(s.sites)))
	s.index = newIndex(s)
	s.measureSpacing()
	return s, nil
}

// fromWest reorders canonical rows on the sphere so that their order does not depend on where longitudes start.
func (s *survey) fromWest(r *problem.Readings) *problem.Readings {
	b := s.sampler.Extent
	if s.base.Space == partition.Plane || r.Len() == 0 || slices.Min(r.X) >= b.MinX {
		return r
	}
	order := make([]int32, r.Len())
	for i := range order {
		order[i] = int32(i)
	}
	for from, to := 0, 1; to <= len(order); to++ {
		if to == len(order) || r.Y[to] != r.Y[from] || r.Event(to).Time != r.Event(from).Time {
			slices.SortStableFunc(order[from:to], func(i, j int32) int {
				return cmp.Compare(s.sampler.position(r.Event(int(i)).Point).x, s.sampler.position(r.Event(int(j)).Point).x)
			})
			from = to
		}
	}
	return r.Select(order)
}

func (s *survey) findSites() {
	n := s.rows.Len()
	s.site, s.seconds = make([]int32, n), make([]float64, n)
	numbers := make(map[model.Site]int32, min(n, 1<<16))
	var counts []int
	west := 0.0
	if s.base.Space == partition.Sphere {
		west = s.sampler.Extent.MinX
	}
	origin := s.base.Space.Embed(partition.Point{X: s.sampler.Extent.MinX - west, Y: s.sampler.Extent.MinY})
	for i := range n {
		e := s.rows.Event(i)
		name, _ := s.base.Snap(e.Point)
		number, known := numbers[name]
		if !known {
			number = int32(len(s.sites))
			numbers[name] = number
			added := site{point: e.Point, rank: float32(s.sampler.rank(s.sampler.position(e.Point)))}
			for axis, v := range s.base.Space.Embed(partition.Point{X: e.X - west, Y: e.Y}) {
				added.at[axis] = float32((v - origin[axis]) / s.diameter)
			}
			s.sites, counts = append(s.sites, added), append(counts, 0)
		}
		counts[number]++
		s.site[i], s.seconds[i] = number, float64(partition.Between(s.rows.Event(0).Time, e.Time))
	}
	room := make([]int32, n)
	for k, count := range counts {
		s.sites[k].rows, room = room[:0:count], room[count:]
		s.history += float64(count) * float64(count) / float64(n)
	}
	for i, k := range s.site {
		s.sites[k].rows = append(s.sites[k].rows, int32(i))
	}
}

func (s *survey) tracks() bool { return s.base.Layout == partition.Tracks }

func (s *survey) gridded() bool { return s.base.Layout == partition.Gridded }

// timeless reports whether every row has the same time.
func (s *survey) timeless() bool { return s.interval == 0 }

func (s *survey) measureTimes() {
	var gaps []float64
	for k := 0; k < len(s.sites) && !s.tracks(); k += 1 + len(s.sites)/1000 {
		rows := s.sites[k].rows
		for i := 1; i < len(rows); i += 1 + len(rows)/50 {
			if gap := s.seconds[rows[i]] - s.seconds[rows[i-1]]; gap > 0 {
				gaps = append(gaps, gap)
			}
		}
	}
	if gaps == nil {
		for i := 1; i < len(s.seconds); i++ {
			if gap := s.seconds[i] - s.seconds[i-1]; gap > 0 {
				gaps = append(gaps, gap)
			}
		}
	}
	if gaps != nil {
		s.interval = quantile(gaps, 0.4)
	}
}

func (s *survey) measureSpacing() {
	var gaps []float64
	for k := range 200 {
		row := s.anchor(k)
		near := s.index.nearest(row, query{count: 2, thin: 1, pace: s.pace(2, 1)}, nil)
		gaps = append(gaps, s.base.Space.Distance(s.sites[near[0]].point, s.sites[s.site[row]].point))
	}
	s.spacing = max(quantile(gaps, 0.5), 1e-5*s.diameter)
	if s.gridded() {
		perX, perY := s.base.Space.Metres(s.base.Sites.Y0)
		s.spacing = math.Sqrt(max(perX, perY/6) * s.base.Sites.DX * perY * s.base.Sites.DY)
	}
}

// anchor returns the kth of a sequence of rows whose every stretch is spread evenly over the sample.
func (s *survey) anchor(k int) int32 {
	return int32(s.even(k, 0) * float64(len(s.site)))
}

// even returns the kth number of one of several sequences that fill [0, 1) evenly, and jointly so.
func (s *survey) even(k, sequence int) float64 {
	steps := [...]float64{math.Phi, math.Sqrt2, 1.7320508075688772, math.E, 2.6457513110645907}
	_, u := math.Modf(partition.Uniform(partition.Mix(s.sampler.Seed+uint64(sequence))) + float64(k)*steps[sequence])
	return u
}

// quantile sorts values and returns the one below which the share of them lies.
func quantile(values []float64, share float64) float64 {
	slices.Sort(values)
	return values[min(len(values)-1, int(share*float64(len(values))))]
}
