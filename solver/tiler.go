package solver

import (
	"fmt"
	"math"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/direct"
	"github.com/tilekrige/tilekrige/solver/field"
	"github.com/tilekrige/tilekrige/solver/model"
)

// tiler knows a job well enough to say what any tile of it would need and cost.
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
	// directMap says that the direct solver was found the cheapest for a map.
	directMap bool
	view      around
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
	t.horizon = max(t.horizon, 2*m.Sites.DY*space.PerY())

	span, moments := float64(partition.Between(r.Readings.MinTime, r.Readings.MaxTime)), t.clock.moments()
	switch {
	case m.Layout != partition.Tracks:
		t.layers = min(10, max(1, 1/t.clock.occupancy))
	case white(m):
		t.layers = moments
	default:
		t.layers = min(moments, 1+span/(3*fastest(m)))
	}
	t.view.survey(t.root.sites, space, t.domain)
	t.root.spacing = t.spacing(&t.view)
	return t, nil
}

// assessment is a core's tile with its cheapest solver, its score, and the samples near it. The score is zero if the
// tile is known to have no target.
type assessment struct {
	tile
	score float64
	near  samples
}

func (t *tiler) assess(core partition.Box, s samples, w window) (a assessment) {
	base, region, places := t.frame(core, s)
	if a.near.places = places; t.exactTargets && len(places.places) == 0 {
		return a
	}
	sites := &t.view
	sites.survey(s.sites, t.model.Space, region)
	a.near.spacing = t.spacing(sites)
	base.fine, a.score = t.fine(region, a.near.spacing), math.Inf(1)
	for _, kind := range []Kind{Station, Direct, Field} {
		if t.allows(kind, region) {
			own := t.equip(base, kind, sites, a.near.spacing)
			if score := t.score(t.task(own, w)); score < a.score {
				a.tile, a.score = own, score
			}
		}
	}
	// A part of a grid may turn to the field solver, whose overlap is the deepest.
	overlap := a.overlap
	if t.model.Layout == partition.Gridded {
		overlap = t.overlap(sites, a.near.spacing, Field)
	}
	a.near.sites = sites.narrow(s.sites, &overlap)
	return a
}

// frame returns a core's tile with its margins and its counts of targets, the region that holds those targets, and the
// places of scattered targets near it.
func (t *tiler) frame(core partition.Box, s samples) (c tile, region partition.Box, near sample) {
	space := t.model.Space
	width, height := space.Sides(core)
	side, least := max(width, height), 0.05
	if t.model.Layout == partition.Gridded {
		least = 0.025 * min(width, height) / side
		// Tiles differ most where a map reaches far from any reading, and a wide blend then cancels much of it.
		if inside, _ := s.sites.inside(space, core); t.Grid != nil && inside.weight*float64(len(inside.places))*s.spacing*s.spacing < 0.6*space.Area(core) {
			least = 0.12
		}
	}
	c.Tile = space.NewTile(core, t.domain, min(0.12*side, max(0.6*s.spacing, least*side)))
	if region = c.Support(space); !space.Rings(t.domain) {
		region = partition.Plane.Clip(region, t.domain)
	}
	region.MinY, region.MaxY = max(region.MinY, t.domain.MinY), min(region.MaxY, t.domain.MaxY)
	if t.Grid != nil {
		c.places = min(float64(t.Grid.NX), region.Width()/t.Grid.DX+1) * min(float64(t.Grid.NY), region.Height()/t.Grid.DY+1)
		c.targets = c.places * float64(len(t.Times))
		return c, region, near
	}
	// A part's margin can pass its whole's, so the places handed on reach a little further.
	near, _ = s.places.inside(space, space.Grow(region, 0.15*side))
	places, bounds := near.inside(space, region)
	if t.exactTargets && len(places.places) > 0 && !space.Capped(region) {
		region = bounds
	}
	c.places = places.weight * float64(len(places.places)+1)
	c.targets = c.places * t.perPlace
	return c, region, near
}

// equip gives a tile a solver, the overlap that suits it, and the counts of sites that follow.
func (t *tiler) equip(c tile, kind Kind, sites *around, spacing float64) tile {
	c.kind, c.overlap = kind, t.overlap(sites, spacing, kind)
	inside := sites.inside()
	if c.sites = max(inside, sites.kept(&c.overlap)); t.listsSites(kind) {
		c.sites = min(max(c.sites, inside+leastWitnesses*t.layers), max(inside, float64(len(t.root.sites.places))))
	}
	if c.outer, c.inner = 1-inside/max(1, c.sites), c.sites; t.model.Layout == partition.Gridded {
		c.inner = min(c.sites, t.model.Space.Area(c.fine)/(spacing*spacing))
	}
	return c
}

// allows reports whether a solver may take a region. A map on a grid does not mix the direct solver with the others, because the
// stationary covariance and the lattices' differ by a few percent, which would show as seams.
func (t *tiler) allows(kind Kind, region partition.Box) bool {
	switch {
	case t.Solver != "":
		return kind == t.Solver
	case t.directMap:
		return kind == Direct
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
