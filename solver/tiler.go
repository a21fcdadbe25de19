package solver

import (
	"fmt"
	"math"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/direct"
	"github.com/tilekrige/tilekrige/solver/field"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
	"github.com/tilekrige/tilekrige/solver/station"
)

const (
	// taskSeconds is what a task costs before it does anything.
	taskSeconds = 0.003
	// freshByte is the seconds of page faults for each byte of a cost.
	freshByte = 1.2e-9
	// inexact is how many times cheaper the field solver must be at stations, where its standard deviations rest most on
	// draws and the other solvers' are exact.
	inexact = 20
	// overMemory multiplies the score of a tile that does not fit, so that any tiling that does is better.
	overMemory = 1e12
	// maxHalvings bounds the search.
	maxHalvings = 30
)

// tiler cuts the domain by halving, as far as that makes each part cheaper.
type tiler struct {
	Request
	model *model.Model
	clock *clock
	// domain holds the targets, and everything holds the readings too.
	domain, everything partition.Box
	horizon            float64
	// layers is how many of the sites it takes to screen like one that reports at every step.
	layers float64
	root   samples
	// exactTargets says that root has the place of every target.
	exactTargets bool
	// perSite is the readings a site has, and perPlace the scattered targets a place has, on average.
	perSite, perPlace float64
	targets           float64
	view              around
}

// samples is what a core hands on to its parts: the sites, the places of scattered targets, and the sites' spacing.
type samples struct {
	sites, places sample
	spacing       float64
}

// tile is a core with the counts that cost its tasks. They are over all times.
type tile struct {
	partition.Tile
	overlap                partition.Overlap
	fine                   partition.Box
	kind                   Kind
	sites, places, targets float64
	// inner is how many of the sites lie in fine.
	inner float64
	// outer is the share of them outside the region.
	outer float64
}

func newTiler(m *model.Model, r Request) (*tiler, error) {
	t := &tiler{Request: r, model: m, clock: newClock(m, r)}
	space := m.Space
	if r.Readings.Space != space || (r.Grid == nil && r.At.Space != space) {
		return nil, fmt.Errorf("the model's coordinates are %s, and those of the readings and targets must be too", space)
	}
	places, sites := r.Readings.Sites()
	if m.Layout == partition.Gridded {
		places = places[:min(len(places), int(max(2048, r.Readings.Rows/256)))]
	}
	t.root.sites, t.perSite = newSample(space, places, sites), float64(r.Readings.Rows)/sites
	if r.Grid != nil {
		t.domain, t.targets = space.Domain(r.Grid.Box()), float64(r.Grid.NX)*float64(r.Grid.NY)*float64(len(r.Times))
	} else {
		t.domain, t.targets = space.Domain(r.At.Extent()), float64(r.At.Rows)
		places, total := r.At.Sites()
		t.root.places, t.perPlace = newSample(space, places, total), float64(r.At.Rows)/total
		t.exactTargets = t.root.places.weight == 1
	}
	t.everything = space.Domain(space.Union(t.domain, r.Readings.Extent()))
	for _, scale := range m.Scales {
		t.horizon = max(t.horizon, 2*float64(scale.Range)*scale.Anisotropy.Stretch())
	}
	_, perY := space.Metres(0)
	t.horizon = max(t.horizon, 2*m.Sites.DY*perY)

	_, events := r.Readings.Events()
	span := float64(r.Readings.MaxTime - r.Readings.MinTime)
	moments := min(float64(len(t.clock.readings)), 1+span/float64(t.clock.step))
	if m.Layout == partition.Tracks {
		t.layers = min(moments, 1+span/partition.Second/(3*fastest(m)))
	} else {
		t.layers = min(3, max(1, sites*moments/events))
	}
	t.view.survey(t.root.sites, space, t.domain)
	t.root.spacing = t.spacing(&t.view)
	return t, nil
}

// tiles returns the tiles for windows like w, and the score of one such window. If no tiling fits, the score is that of
// the smallest tile that does not.
func (t *tiler) tiles(w window, probing bool) ([]tile, float64, error) {
	if t.Tile == 0 {
		tiles, score := t.halve(t.assess(t.domain, t.root, w), w, descent{parent: math.Inf(1), probing: probing})
		return tiles, score, nil
	}
	cores := t.model.Space.Cut(t.domain, float64(t.Tile), MaxTasks)
	if cores == nil {
		return nil, 0, fmt.Errorf("--tile %s makes more than %d tiles", t.Tile, MaxTasks)
	}
	var tiles []tile
	var total, worst float64
	t.cover(cores, t.root, w, func(found tile, score float64) {
		tiles, total, worst = append(tiles, found), total+score, max(worst, score)
	})
	if worst >= overMemory {
		return nil, worst, nil
	}
	return tiles, total, nil
}

// cover assesses given cores, narrowing the samples on the way down to each.
func (t *tiler) cover(cores []partition.Box, s samples, w window, found func(tile, float64)) {
	box := cores[0]
	for _, core := range cores {
		box = partition.Plane.Union(box, core)
	}
	switch a := t.assess(box, s, w); {
	case a.score == 0:
	case len(cores) == 1:
		found(a.tile, a.score)
	default:
		t.cover(cores[:len(cores)/2], a.near, w, found)
		t.cover(cores[len(cores)/2:], a.near, w, found)
	}
}

// descent is what halve knows of the way to a core.
type descent struct {
	depth, losses int
	parent        float64 // the score of the core that was halved
	// probing follows only the dearer half, and counts it twice: a quick estimate of the score, without the tiles.
	probing bool
}

// halve returns the best tiling of a core that has been assessed. Halving can lose once and then gain, so it goes on
// until the second loss in a row, and for as long as the tile does not fit.
func (t *tiler) halve(whole assessment, w window, d descent) ([]tile, float64) {
	if whole.score == 0 {
		return nil, 0
	}
	space := t.model.Space
	if d.losses++; whole.score < d.parent/2 || whole.score >= overMemory || space.Capped(whole.Core) {
		d.losses = 0
	}
	if whole.score < 4*taskSeconds || d.depth == maxHalvings || d.losses > 1 {
		return []tile{whole.tile}, whole.score
	}
	d.depth, d.parent = d.depth+1, whole.score
	low, high := space.Halve(whole.Core)
	first, second := t.assess(low, whole.near, w), t.assess(high, whole.near, w)
	if second.score > first.score {
		first, second = second, first
	}
	tiles, sum := t.halve(first, w, d)
	switch {
	case sum >= min(whole.score, overMemory):
	case d.probing && second.score > 0:
		sum *= 1 + second.score/first.score
	case !d.probing:
		more, rest := t.halve(second, w, d)
		tiles, sum = append(tiles, more...), sum+rest
	}
	if min(sum, whole.score) >= overMemory {
		return nil, min(sum, whole.score)
	}
	if sum >= 0.97*whole.score {
		return []tile{whole.tile}, whole.score
	}
	return tiles, sum
}

// assessment is a core's tile with its cheapest solver, its score, and the samples near it. The score is zero if the
// tile is known to have no target.
type assessment struct {
	tile
	score float64
	near  samples
}

func (t *tiler) assess(core partition.Box, s samples, w window) (a assessment) {
	space := t.model.Space
	width, height := space.Sides(core)
	side := max(width, height)
	margin := min(0.12*side, max(0.6*s.spacing, 0.05*side))
	if t.model.Layout == partition.Gridded {
		margin = min(0.12*side, max(0.6*s.spacing, 0.025*side))
	}
	base := tile{Tile: space.NewTile(core, t.domain, margin)}
	region := base.Support(space)
	if !space.Rings(t.domain) {
		region = partition.Plane.Clip(region, t.domain)
	}
	region.MinY, region.MaxY = max(region.MinY, t.domain.MinY), min(region.MaxY, t.domain.MaxY)
	if t.Grid != nil {
		base.places = min(float64(t.Grid.NX), region.Width()/t.Grid.DX+1) * min(float64(t.Grid.NY), region.Height()/t.Grid.DY+1)
		base.targets = base.places * float64(len(t.Times))
	} else {
		// A part's margin can pass its whole's, so the samples handed on reach a little further.
		roomy := space.Grow(region, 0.15*side)
		a.near.places, _ = s.places.inside(space, roomy)
		places, bounds := a.near.places.inside(space, region)
		if t.exactTargets {
			if len(a.near.places.places) == 0 {
				return a
			}
			if len(places.places) > 0 && !space.Capped(region) {
				region = bounds
			}
		}
		base.places = places.weight * float64(len(places.places)+1)
		base.targets = base.places * t.perPlace
	}

	sites := &t.view
	sites.survey(s.sites, space, region)
	a.near.spacing = t.spacing(sites)
	base.fine = t.fine(region, a.near.spacing)
	a.score = math.Inf(1)
	for _, kind := range []Kind{Station, Direct, Field} {
		if kind != Direct || t.culls(kind) {
			base.overlap = t.overlap(sites, a.near.spacing, kind)
			base.sites = sites.kept(&base.overlap)
			base.outer = max(0, 1-sites.inside()/max(1, base.sites))
			if t.listsSites(kind) && base.sites*base.outer < leastWitnesses {
				inside := sites.inside()
				base.sites = min(inside+leastWitnesses, float64(len(t.root.sites.places)))
				base.outer = 1 - inside/base.sites
			}
			base.inner = base.sites
			if t.model.Layout == partition.Gridded {
				base.inner = min(base.sites, space.Area(base.fine)/(a.near.spacing*a.near.spacing))
			}
		}
		if base.kind = kind; !t.allows(kind, region) {
			continue
		}
		if own := t.score(t.task(base, w)); own < a.score {
			a.tile, a.score = base, own
		}
	}
	if t.model.Layout != partition.Gridded && a.kind != Field {
		base.overlap = a.overlap
	}
	a.near.sites = sites.narrow(s.sites, &base.overlap)
	return a
}

// allows reports whether a solver may take a region. A map does not mix the direct solver with the others, because the
// stationary covariance and the lattices' differ by a few percent, which would show as seams.
func (t *tiler) allows(kind Kind, region partition.Box) bool {
	switch {
	case t.Solver != "":
		return kind == t.Solver
	case kind == Field:
		return field.Supports(t.model)
	}
	return kind == Station || (t.Grid == nil && direct.Suits(t.model, region))
}

// spacing returns the metres between the readings of one moment.
func (t *tiler) spacing(sites *around) float64 {
	if t.model.Layout == partition.Gridded {
		perX, perY := t.model.Space.Metres(min(80, math.Abs(sites.region.Centre().Y)))
		return math.Sqrt(t.model.Sites.DX * perX * t.model.Sites.DY * perY)
	}
	return max(1e-9*t.horizon, min(t.horizon, math.Sqrt(t.layers/sites.density())))
}

// score ranks tasks. It grows a little faster than their time, since short tasks share out better among workers. A
// task that is much of the job also leaves the other cores idle, and pays for touching memory that later ones reuse.
func (t *tiler) score(task Task) float64 {
	c := task.Cost
	if c.Bytes > float64(t.Memory) {
		return overMemory * (1 + c.Bytes/float64(t.Memory))
	}
	share := min(1, task.Targets/t.targets)
	seconds := c.Seconds + c.Bytes*freshByte*min(1, 2*share)
	if seconds > 0.5 {
		seconds *= 1 + share*share
	}
	if task.Solver == Field && t.model.Layout == partition.Stations && !t.NoSD {
		seconds *= inexact
	}
	return seconds * (1 + 0.12*math.Log2(1+2*seconds))
}

// task returns a tile's task in a window.
func (t *tiler) task(c tile, w window) Task {
	task := Task{Tile: c.Tile, Overlap: c.overlap, Window: w.Window, Fine: c.fine, Solver: c.kind, Bin: t.clock.bin}
	task.Tile.From, task.Tile.To, task.Tile.MarginTime = w.from, w.to, w.margin
	farSites := c.inner + (c.sites-c.inner)*farCorner
	task.Readings, task.Targets = t.perSite*(c.sites*w.near+farSites*max(0, w.kept-w.near)), c.targets*w.aimed
	size := problem.Size{
		Model: t.model, Fine: c.fine, Columns: 1, NoSD: t.NoSD, Steps: w.steps, TargetSteps: w.targetSteps,
		Readings: task.Readings, TargetPlaces: min(c.places, task.Targets), Targets: task.Targets,
	}
	if t.model.Layout != partition.Tracks {
		size.Readings = min(size.Readings, c.sites*t.perSite*w.near+farSites*w.pools)
	}
	size.Sites = min(c.sites, size.Readings)
	size.OuterSites = size.Sites * c.outer
	terms := float64(len(t.model.Trend.Terms))
	if t.model.Trend.Covariance != nil && !t.NoSD {
		size.Columns += len(t.model.Trend.Terms)
	}
	switch c.kind {
	case Station:
		task.Cost = station.Cost(size)
	case Field:
		task.Cost = field.Cost(size, partition.Between(0, t.clock.step))
	case Direct:
		if task.Culled = t.culls(Direct); task.Culled {
			inside := c.sites * (1 - c.outer) * t.perSite * w.among
			size.Readings = min(size.Readings, inside+witnesses(inside, size.Targets))
		}
		task.Cost, task.Bin = direct.Cost(size), 0
		if task.Culled {
			task.Cost.Seconds += task.Readings * (size.Readings*2e-9 + 300e-9)
		}
	}
	perTarget := 8 + 16*terms
	if t.Grid == nil {
		perTarget += 100
	}
	task.Cost.Seconds += taskSeconds + task.Readings*200e-9 + task.Targets*perTarget*1.5e-9
	// A tile's sites may have more readings than most, though hardly more than one at every time.
	most := max(task.Readings, min(2*task.Readings, task.Readings/w.kept/t.perSite*w.times))
	if t.model.Layout == partition.Tracks {
		most = task.Readings
	}
	if c.overlap.Floor > 0 {
		most += 3 * sprinkled
	}
	task.Cost.Bytes += 1<<20 + most*(150+48*terms) + task.Targets*perTarget + size.TargetPlaces*100
	return task
}
