package fit

import (
	"math"
	"slices"
	"sort"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/covariance"
)

const (
	// A patch has at most about so many rows and sites. Larger ones cost more and predict no better.
	patchRows  = 84
	patchSites = 48
	// givenShare is the share of a patch's sites that are only conditioned on.
	givenShare = 0.4
	// exactRows is the most rows that make a single patch, whose likelihood is the exact one.
	exactRows = 300
)

// patch is a few sites round an anchor, each at a few times. Its rows go site by site from the outermost in. The
// likelihood is that of its inner rows given the first ones.
type patch struct {
	frame   covariance.Frame
	places  []covariance.Place
	seconds []float64 // the distinct times

	rows        []int32 // of the survey
	place, time []int32 // of each row
	given       int     // how many rows are only conditioned on
}

// shape says how a patch is drawn.
type shape struct {
	sites, times int
	// thin is the share of all sites that the patch draws from. A thin patch is wide, and each of its sites lies in a hole.
	thin float64
	// pace is the distance, in diameters, that counts as much as a second.
	pace float64
	// scattered spreads half the times over the anchor's whole history. Otherwise they are consecutive.
	scattered bool
}

// pace returns a pace at which count sites of that thinning are found at about one time.
func (s *survey) pace(count int, thin float64) float64 {
	switch {
	case s.timeless():
		return 0
	case s.tracks():
		return s.trackPace
	}
	return 2 * math.Sqrt(float64(count)/(thin*s.crowd)) / s.interval
}

// thinning maps u in [0, 1) to no thinning for the given share of patches, and else evenly in its logarithm down to
// where count sites span the extent.
func (s *survey) thinning(u, compact, count float64) float64 {
	least := min(1, 2*count/s.crowd)
	return math.Pow(least, max(0, u-compact)/(1-compact))
}

// repeats returns how many times a patch takes at each site, at most want.
func (s *survey) repeats(want int) int {
	if s.tracks() {
		return 1
	}
	return max(1, min(want, int(math.Round(s.history))))
}

// quilt is the patches that a likelihood sums over.
type quilt struct {
	patches []*patch
	// overlap is how many times over the likelihood counts the same evidence. At stations, where much is static, that is
	// how often a site is an inner one.
	overlap, rowOverlap float64
}

func (s *survey) newQuilt(patches []*patch) quilt {
	seenRow, seenSite := make([]bool, len(s.site)), make([]bool, len(s.sites))
	var rows, sites, newRows, newSites float64
	for _, p := range patches {
		for a := p.given; a < len(p.rows); a++ {
			row := p.rows[a]
			if rows++; !seenRow[row] {
				seenRow[row], newRows = true, newRows+1
			}
			if a > 0 && p.place[a] == p.place[a-1] {
				continue
			}
			if sites++; !seenSite[s.site[row]] {
				seenSite[s.site[row]], newSites = true, newSites+1
			}
		}
	}
	return quilt{patches, sites / newSites, rows / newRows}
}

// fittingPatches returns patches with about the given number of rows in all, in a mixture of shapes.
func (s *survey) fittingPatches(rows int) quilt {
	var patches []*patch
	if len(s.site) <= exactRows {
		p := s.newPatch(0, shape{sites: len(s.sites), times: len(s.site), thin: 1}, 0)
		p.given = 0
		return s.newQuilt([]*patch{p})
	}
	// A new station is predicted from other stations, and a hole in a grid from its own cells' other times too.
	choices := [...]int{2, 3, 7}
	if s.gridded() {
		choices = [...]int{3, 5, 10}
	}
	// The nearest readings on a track lie along it and say little about the gaps between tracks, so where there are
	// plenty every patch is thinned.
	compact, densest := 0.25, 1.0
	if s.tracks() && !s.timeless() {
		compact, densest = 0, max(0.25, min(1, 3000/s.crowd))
	}
	for k := 0; rows > 0; k++ {
		times := s.repeats(choices[int(3*s.even(k, 1))])
		sh := shape{times: times, sites: min(patchSites, patchRows/times), scattered: s.even(k, 2) < 0.7}
		sh.thin = densest * s.thinning(s.even(k, 3), compact, float64(sh.sites)/densest)
		if sh.pace = s.pace(sh.sites, sh.thin); s.tracks() {
			sh.pace *= math.Exp2(4*s.even(k, 4) - 2)
		}
		p := s.newPatch(s.anchor(k), sh, k)
		patches, rows = append(patches, p), rows-len(p.rows)
	}
	return s.newQuilt(patches)
}

func (s *survey) newPatch(anchor int32, sh shape, key int) *patch {
	// An outer fifth of the sites is drawn ever more thinly, and pins down the long scales.
	outer := sh.sites / 10
	if sh.sites >= len(s.sites) {
		outer = 0
	}
	// Thinned patches draw on different sites, but on low ranks, which the index and the sampler favour.
	low := min(1-sh.thin, 12*sh.thin) * partition.Uniform(partition.Mix(uint64(key)))
	sites := s.index.nearest(anchor, query{sh.sites - 2*outer, low, sh.thin, sh.pace}, nil)
	for _, thin := range []float64{sh.thin / 6, sh.thin / 40} {
		sites = append(s.index.nearest(anchor, query{outer, 0, max(thin, min(1, float64(sh.sites)/s.crowd)), sh.pace}, sites), sites...)
	}
	p := &patch{frame: covariance.NewFrame(s.base, s.sites[s.site[anchor]].point)}
	wanted := s.chooseTimes(anchor, sh, key)
	for k, number := range sites {
		if k == int(givenShare*float64(len(sites))) {
			p.given = len(p.rows)
		}
		p.places = append(p.places, p.frame.Locate(s.sites[number].point))
		for _, row := range s.readingsNear(s.sites[number].rows, wanted, sh.times) {
			time := slices.Index(p.seconds, s.seconds[row])
			if time < 0 {
				time, p.seconds = len(p.seconds), append(p.seconds, s.seconds[row])
			}
			p.rows, p.place, p.time = append(p.rows, row), append(p.place, int32(k)), append(p.time, int32(time))
		}
	}
	return p
}

// chooseTimes picks times from the history of the anchor's site.
func (s *survey) chooseTimes(anchor int32, sh shape, key int) []float64 {
	history := s.sites[s.site[anchor]].rows
	at, _ := slices.BinarySearch(history, anchor)
	count := min(sh.times, len(history))
	run := count
	if sh.scattered {
		run = (count + 1) / 2
	}
	var chosen []int
	first := max(0, min(at-(run-key%2)/2, len(history)-run))
	for i := range run {
		chosen = append(chosen, first+i)
	}
	for try := 0; len(chosen) < count; try++ {
		jump := int(math.Pow(float64(len(history)), s.even(key*sh.times+try, 4))) * (1 - (try+key/2)%2*2)
		if i := (at + jump + len(history)) % len(history); !slices.Contains(chosen, i) {
			chosen = append(chosen, i)
		}
	}
	times := make([]float64, count)
	for i, c := range chosen {
		times[i] = s.seconds[history[c]]
	}
	return times
}

// readingsNear returns the rows of a site's history that are nearest the wanted times, or all if there are at most
// limit.
func (s *survey) readingsNear(history []int32, wanted []float64, limit int) []int32 {
	if len(history) <= limit {
		return history
	}
	rows := make([]int32, 0, len(wanted))
	for _, t := range wanted {
		i := sort.Search(len(history)-1, func(i int) bool { return s.seconds[history[i]] >= t })
		if i > 0 && t-s.seconds[history[i-1]] < (s.seconds[history[i]]-t)*(1-1e-6) {
			i--
		}
		// A second instrument's reading at the same time shows the noise.
		if slices.Contains(rows, history[i]) && i+1 < len(history) {
			i++
		}
		if !slices.Contains(rows, history[i]) {
			rows = append(rows, history[i])
		}
	}
	return rows
}
