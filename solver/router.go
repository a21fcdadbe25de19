package solver

import (
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
)

// Router says which tasks an event belongs to. Thinning goes by a hash of the site and the time, so the answer depends
// on nothing else. A Router is not safe for concurrent use.
type Router struct {
	plan  *Plan
	frame model.Model // enough of the model to snap places
	tiles int
	index *partition.Index
	found []int32
	// nearby remembers the tiles that may want readings from each small square.
	nearby map[square][]int32
	side   float64
	// witnessed lists the tiles that each site is a witness of.
	witnessed map[uint64][]int32

	// The windows that want the last time asked about, and their shares of its readings.
	time    int64
	primed  bool
	windows []int32
	shares  []float64
}

// Router returns a router for the plan.
func (p *Plan) Router() *Router {
	r := &Router{plan: p, frame: model.Model{Space: p.Space, Layout: p.Layout, Sites: p.Sites}, tiles: len(p.Tasks) / p.Windows}
	boxes, reaches := make([]partition.Box, r.tiles), make([]float64, r.tiles)
	for i := range boxes {
		t := &p.Tasks[i]
		boxes[i], reaches[i] = partition.Plane.Union(t.Tile.Support(p.Space), t.Overlap.Region), t.Overlap.Bound()
		r.side += max(t.Tile.Core.Width(), t.Tile.Core.Height()) / float64(10*r.tiles)
	}
	r.nearby = map[square][]int32{}
	r.witnessed = map[uint64][]int32{}
	for tile, keys := range p.Witnesses {
		for _, key := range keys {
			r.witnessed[key] = append(r.witnessed[key], int32(tile))
		}
	}
	r.index = partition.NewIndex(boxes, reaches)
	return r
}

// timeLot is the number that a time's share must pass for its readings to be kept.
func timeLot(time int64) float64 { return partition.Uniform(partition.Mix(uint64(time))) }

// Readings appends to dst the tasks that need a reading at e.
func (r *Router) Readings(e partition.Event, dst []int32) []int32 {
	if !r.primed || e.Time != r.time {
		r.findWindows(e.Time)
	}
	site, _ := r.frame.Snap(e.Point)
	key := siteKey(site)
	lot, witnessed := partition.Uniform(key), r.witnessed[key]
	for _, tile := range witnessed {
		for _, w := range r.windows {
			dst = append(dst, w*int32(r.tiles)+tile)
		}
	}
	probe := partition.NewProbe(r.plan.Space, e.Point)
	for _, tile := range r.candidates(e.Point, lot) {
		if slices.Contains(witnessed, tile) {
			continue
		}
		overlap := &r.plan.Tasks[tile].Overlap
		share := overlap.Share(probe.Gap(&overlap.Region))
		for k, w := range r.windows {
			if task := w*int32(r.tiles) + tile; lot < share*r.shares[k] && (lot < share*farCorner || !r.cornered(task, e)) {
				dst = append(dst, task)
			}
		}
	}
	return dst
}

// square is a square of the coordinates, and the readings in it whose lot is at least 2^-level.
type square struct {
	i, j  float64
	level int
}

// candidates returns a few tiles, among which are all that want a reading with this lot at p.
func (r *Router) candidates(p partition.Point, lot float64) []int32 {
	_, exponent := math.Frexp(max(lot, 1e-18))
	key := square{math.Floor(p.X / r.side), math.Floor(p.Y / r.side), 2 * ((2 - exponent) / 2)}
	tiles, ok := r.nearby[key]
	if !ok {
		if len(r.nearby) > 1<<16 {
			clear(r.nearby)
		}
		centre := partition.NewProbe(r.plan.Space, partition.Point{X: (key.i + 0.5) * r.side, Y: (key.j + 0.5) * r.side})
		tiles = r.index.Near(&centre, math.Exp2(float64(key.level)/3), r.side*r.plan.Space.PerY(), nil)
		r.nearby[key] = tiles
	}
	return tiles
}

// farCorner is the share kept of a grid's readings that are far in both space and time. They say little, and are many.
const farCorner = 0.1

func (r *Router) cornered(task int32, e partition.Event) bool {
	t := &r.plan.Tasks[task]
	return r.plan.Layout == partition.Gridded && (e.Time < t.Window.NearFrom || e.Time > t.Window.NearTo) && !r.plan.Space.Contains(t.Fine, e.Point)
}

// findWindows thins tracks reading by reading, and other layouts by whole steps.
func (r *Router) findWindows(time int64) {
	r.time, r.primed, r.windows, r.shares = time, true, r.windows[:0], r.shares[:0]
	for w := range r.plan.Windows {
		share := r.plan.Tasks[w*r.tiles].Window.share(time)
		if r.plan.Layout != partition.Tracks && share < 1 {
			share = math.Ceil(max(0, share-timeLot(time)))
		}
		if share > 0 {
			r.windows, r.shares = append(r.windows, int32(w)), append(r.shares, share)
		}
	}
}

// Targets appends to dst, in order, the tasks whose blend weight at e is positive.
func (r *Router) Targets(e partition.Event, dst []int32) []int32 {
	probe := partition.NewProbe(r.plan.Space, e.Point)
	r.found = r.index.Near(&probe, 0, 0, r.found[:0])
	slices.Sort(r.found)
	for w := range r.plan.Windows {
		tasks := r.plan.Tasks[w*r.tiles:]
		if tasks[0].Tile.WeightTime(e.Time) == 0 {
			continue
		}
		for _, tile := range r.found {
			if tasks[tile].Tile.Weight(r.plan.Space, e) > 0 {
				dst = append(dst, int32(w*r.tiles)+tile)
			}
		}
	}
	return dst
}
