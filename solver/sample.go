package solver

import (
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
)

// enough is how many members of a sample it takes to say anything of their density.
const enough = 12

// sample is the part of a uniform sample of places that matters to some tile. Each stands for weight of them.
type sample struct {
	places []*partition.Probe
	weight float64
}

func newSample(space partition.Space, places []partition.Point, total float64) sample {
	s := sample{make([]*partition.Probe, len(places)), total / float64(len(places))}
	for i, p := range places {
		s.places[i] = new(partition.NewProbe(space, p))
	}
	return s
}

// surveyed is the most members that one look at a region measures. The sample is in random order, so its start will do.
const surveyed = 3000

// around is a sample as seen from a region: the distances of its members in each sector.
type around struct {
	weight float64
	space  partition.Space
	region partition.Box
	gaps   [partition.Sectors][]float64
}

// survey looks at s from a region, reusing a's storage.
func (a *around) survey(s sample, space partition.Space, region partition.Box) {
	places := s.places[:min(len(s.places), surveyed)]
	a.weight, a.space, a.region = s.weight, space, region
	if len(places) < len(s.places) {
		a.weight *= float64(len(s.places)) / surveyed
	}
	for sector := range a.gaps {
		a.gaps[sector] = a.gaps[sector][:0]
	}
	for i := range places {
		sector, gap := places[i].Gap(&region)
		a.gaps[sector] = append(a.gaps[sector], gap)
	}
	for sector, gaps := range a.gaps {
		if sector != partition.Inside {
			slices.Sort(gaps)
		}
	}
}

// density returns the members per square metre in the region, grown until it holds enough of them.
func (a *around) density() float64 {
	var nearest []float64
	for _, gaps := range a.gaps {
		nearest = append(nearest, gaps[:min(len(gaps), enough)]...)
	}
	if len(nearest) == 0 {
		return 0
	}
	slices.Sort(nearest)
	count := min(enough, len(nearest))
	area := a.space.Area(a.space.Grow(a.region, nearest[count-1]))
	return a.weight * float64(max(count, len(a.gaps[partition.Inside]))) / max(area, 1e-12)
}

// reach returns how far a sector is empty, and how far it must be taken to hold count members. Where the sample is too
// thin to show either, the members are taken as evenly spread. Where the sector has too few, it is taken at least to
// the fallback.
func (a *around) reach(sector int, count, fallback float64) (empty, reach float64) {
	gaps, need := a.gaps[sector], count/a.weight
	rank := int(math.Ceil(need))
	if a.weight > 1 {
		rank = max(rank, enough/2)
	}
	if len(gaps) < rank {
		if len(gaps) > 0 && (a.weight == 1 || float64(len(gaps)) < need) {
			fallback = max(fallback, gaps[len(gaps)-1])
		}
		return 0, fallback
	}
	empty = max(0, gaps[0]-3*(gaps[rank-1]-gaps[0])/float64(rank))
	share := need / float64(rank)
	if sector%2 == 0 {
		share = math.Sqrt(share)
	}
	return empty, empty + (gaps[rank-1]-empty)*share
}

// inside estimates how many members the region holds.
func (a *around) inside() float64 {
	count := float64(len(a.gaps[partition.Inside]))
	if a.weight > 1 && count < enough {
		return 1.3 * a.density() * a.space.Area(a.region)
	}
	return a.weight * count
}

// kept estimates how many members an overlap keeps. It errs high where the sample is thin.
func (a *around) kept(o *partition.Overlap) float64 {
	count := 0.0
	for sector, gaps := range a.gaps {
		for _, gap := range gaps {
			count += o.Share(sector, gap)
		}
	}
	if a.weight == 1 {
		return count
	}
	if count < enough {
		reach := 0.0
		for _, r := range o.Reach {
			reach += 1.5 * r / (partition.Sectors - 1)
		}
		return 1.3 * a.density() * a.space.Area(a.space.Grow(a.region, reach))
	}
	return a.weight * (count + math.Sqrt(count))
}

// narrow returns the members of s that can still matter to a part of the region.
func (a *around) narrow(s sample, o *partition.Overlap) sample {
	var limit [partition.Sectors]float64
	for sector, gaps := range a.gaps {
		if limit[sector] = 2*o.Reach[sector] - o.Clear[sector]; len(gaps) > 0 {
			limit[sector] = max(limit[sector], gaps[min(len(gaps), enough)-1])
		}
	}
	near := sample{make([]*partition.Probe, 0, len(s.places)), s.weight}
	for _, p := range s.places {
		if sector, gap := p.Gap(&a.region); gap <= limit[sector] {
			near.places = append(near.places, p)
		}
	}
	return near
}

// inside returns the members in a box, and the smallest box that holds them.
func (s sample) inside(space partition.Space, box partition.Box) (sample, partition.Box) {
	in := sample{weight: s.weight}
	bounds := partition.Box{MinX: math.Inf(1), MinY: math.Inf(1), MaxX: math.Inf(-1), MaxY: math.Inf(-1)}
	for _, p := range s.places {
		if space.Contains(box, p.Point) {
			x := space.Near(p.X, box.Centre().X)
			in.places, bounds = append(in.places, p), partition.Plane.Union(bounds, partition.Box{MinX: x, MinY: p.Y, MaxX: x, MaxY: p.Y})
		}
	}
	return in, bounds
}
