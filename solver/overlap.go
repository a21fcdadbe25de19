package solver

import (
	"math"
	"math/cmplx"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
)

// everywhere is a distance beyond any domain, in metres.
const everywhere = 1e15

// sprinkled is about how many readings a tile of tracks takes evenly from as far as the longest range.
const sprinkled = 2000

// screening returns the distance over which a reading's weight falls by a factor e, among readings so many metres
// apart.
//
// For a scale with spectrum S(k) seen through white noise of spectrum N, the weights decay as the imaginary part of the
// root of S(k) = -N. Shorter scales are noise to a longer one. The answer is the slowest decay among the scales.
func screening(m *model.Model, spacing float64) float64 {
	variances := make([]float64, len(m.Scales))
	own := m.NoiseVariance() + m.SiteVariance()
	for _, process := range m.Processes {
		for k, sd := range process.SD {
			variances[k] += sd * sd
		}
	}
	longest := 0.0
	for k, scale := range m.Scales {
		noise := own * spacing * spacing
		for i, other := range m.Scales {
			if other.Range < scale.Range {
				noise += variances[i] * max(other.CorrelationArea(), spacing*spacing)
			}
		}
		if signal := variances[k] * scale.CorrelationArea() / noise; signal > 0.3 {
			order := float64(scale.Order)
			root := cmplx.Sqrt(cmplx.Rect(math.Pow(signal, 1/order), math.Pi/order) - 1)
			longest = max(longest, scale.Anisotropy.Stretch()/(scale.Kappa()*math.Abs(imag(root))))
		}
	}
	return longest
}

// overlap chooses a region's readings. In each sector it takes as many as a band of some depth would hold at the
// region's own density, so it reaches across gaps.
func (t *tiler) overlap(sites *around, spacing float64, kind Kind) partition.Overlap {
	o := partition.Overlap{Region: sites.region, Horizon: t.horizon, Steep: kind != Field && !t.culls(kind)}
	if t.untiled() {
		for sector := range o.Reach {
			o.Reach[sector] = everywhere
		}
		return o
	}
	if t.model.Layout == partition.Tracks && !o.Steep {
		space := t.model.Space
		reached := space.Area(space.Clip(space.Grow(o.Region, t.horizon/2), t.everything)) / space.Area(t.everything)
		o.Floor = min(1, sprinkled/(reached*float64(t.Readings.Rows)))
	}
	if t.model.Layout == partition.Gridded && kind == Field {
		o.Dense, o.Cap = redundancy(t.model, spacing)
	}
	depth, layers := t.depth(spacing, kind), t.layers
	if t.culls(kind) {
		layers = min(layers, 3) // more would only be more to cull
	}
	width, height := t.model.Space.Sides(sites.region)
	for sector := range partition.Sectors {
		across := math.Pi / 4 * depth
		switch sector {
		case partition.Inside:
			continue
		case partition.Inside - 3, partition.Inside + 3:
			across = max(1, width/spacing)
		case partition.Inside - 1, partition.Inside + 1:
			across = max(1, height/spacing)
		}
		empty, reach := sites.reach(sector, depth*across*layers, depth*spacing)
		o.Reach[sector] = min(reach, t.horizon)
		o.Clear[sector] = min(empty, o.Reach[sector])
	}
	return o
}

// redundancy returns the distance past which a grid's readings inform only the longer scales, and the share of them
// that says nearly as much as all: neighbours have the shortest scale in common, which no averaging removes.
func redundancy(m *model.Model, spacing float64) (metres, share float64) {
	if len(m.Scales) == 0 {
		return 0, 0
	}
	k, variance := 0, 0.0
	for i, scale := range m.Scales {
		if scale.Range < m.Scales[k].Range {
			k = i
		}
	}
	for _, process := range m.Processes {
		variance += process.SD[k] * process.SD[k]
	}
	scale := m.Scales[k]
	shared := variance * scale.CorrelationArea() / (spacing * spacing)
	share = 5 * (m.NoiseVariance() + m.SiteVariance() + variance) / shared
	return 2.5 * float64(scale.Range) * scale.Anisotropy.Stretch(), min(1, max(0.25, share))
}

// depth returns the overlap's depth in spacings. It is deeper where readings screen each other less, and far deeper where
// they cost next to nothing: for the field solver, and on tracks, where they are culled. Tracks need it, since they pass
// at different times, and one hides little of what another says about the long scales.
func (t *tiler) depth(spacing float64, kind Kind) float64 {
	screen := screening(t.model, spacing) / spacing
	switch {
	case kind == Field:
		return min(100, max(8, 1.6*screen))
	case t.culls(kind):
		return min(8, max(4, 1.6*screen))
	}
	return min(4, max(1.8, 0.9*screen))
}

func (t *tiler) culls(kind Kind) bool {
	return kind == Direct && t.model.Layout == partition.Tracks && !t.untiled()
}

// fine returns where a region's lattices keep their spacing: far enough out that the readings which weigh most are
// resolved as they would be without tiles.
func (t *tiler) fine(region partition.Box, spacing float64) partition.Box {
	space := t.model.Space
	if t.untiled() {
		return t.everything
	}
	pad := 0.0
	for _, scale := range t.model.Scales {
		cell := scale.Lattice.DY * space.PerY()
		own := min(max(1.5*spacing, 3*cell, min(0.9*float64(scale.Range)*scale.Anisotropy.Stretch(), 10*cell)), 30*cell)
		if pad == 0 || own < pad {
			pad = own
		}
	}
	return space.Clip(space.Grow(region, pad), t.everything)
}
