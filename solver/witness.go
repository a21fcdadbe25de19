package solver

import (
	"math"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
)

// chooser picks the witnesses of a tile: the few points outside it that say the most about it. Counting outward would
// spend them all on the nearest clump. Instead it takes, again and again, the point that is furthest from any kept so
// far, relative to the square of its distance from the tile.
//
// Reference: Schäfer, Katzfuss and Owhadi, "Sparse Cholesky factorization by Kullback-Leibler minimization" (2021).
type chooser struct {
	at      [][4]float64 // in space and time, in metres
	away    []float64    // each point's squared distance from the tile; zero inside it
	apart   []float64    // and from the nearest point that is kept,
	nearest []int32      // which is this one, or -1
}

func (c *chooser) add(space partition.Space, p partition.Point, time, away float64) {
	xyz := space.Embed(p)
	c.at, c.away = append(c.at, [4]float64{xyz[0], xyz[1], xyz[2], time}), append(c.away, away)
	c.apart, c.nearest = append(c.apart, math.MaxFloat32), append(c.nearest, -1)
}

func (c *chooser) keep(kept int) {
	at, apart := c.at, c.apart[:len(c.at)]
	kx, ky, kz, kt := at[kept][0], at[kept][1], at[kept][2], at[kept][3]
	for i := range at {
		p := &at[i]
		x, y, z, t := p[0]-kx, p[1]-ky, p[2]-kz, p[3]-kt
		if d := x*x + y*y + (z*z + t*t); d < apart[i] {
			apart[i], c.nearest[i] = d, int32(kept)
		}
	}
	c.nearest[kept] = int32(kept)
}

// choose keeps up to count more points outside the tile, and returns them. Being nearer than margin gains a point
// nothing, since the tile has little weight that close to its edge.
func (c *chooser) choose(count int, margin float64) (chosen []int) {
	for range count {
		best, score := -1, 0.0
		for i, apart := range c.apart {
			if away := c.away[i] + margin*margin; c.away[i] > 0 && apart > score*away*away {
				best, score = i, apart/(away*away)
			}
		}
		if best < 0 {
			break
		}
		c.keep(best)
		chosen = append(chosen, best)
	}
	return chosen
}

// blendMargin returns a tile's margin in metres.
func blendMargin(space partition.Space, t partition.Tile) float64 {
	perX, perY := space.Metres(t.Core.Centre().Y)
	return max(t.MarginX*perX, t.MarginY*perY)
}

// leastWitnesses is the fewest sites that a tile of a network reads outside itself.
const leastWitnesses = 70

// siteKey returns a hash of a site.
func siteKey(s model.Site) uint64 { return partition.Mix(partition.Mix(uint64(s.I)) ^ uint64(s.J)) }

// listsSites reports whether the plan names a tile's witnesses, which takes a network small enough to know whole.
func (t *tiler) listsSites(kind Kind) bool {
	return t.model.Layout == partition.Stations && kind != Field && t.root.sites.weight == 1 && !t.untiled()
}

// witnessSites returns the keys of as many sites outside a tile as its overlap would hold.
func (t *tiler) witnessSites(c tile) []uint64 {
	var candidates chooser
	var places []partition.Point
	near := 3 * c.overlap.Bound()
	for i, p := range t.root.sites.places {
		// The sites are in random order, so their first part is a thinned copy.
		_, gap := p.Gap(&c.overlap.Region)
		if gap <= t.horizon && (i < sprinkled || float64(i)*gap*gap <= near*near*float64(len(t.root.sites.places))) {
			candidates.add(t.model.Space, p.Point, 0, gap*gap)
			places = append(places, p.Point)
		}
	}
	for i, away := range candidates.away {
		if away == 0 {
			candidates.keep(i)
		}
	}
	var keys []uint64
	for _, i := range candidates.choose(int(math.Ceil(c.sites*c.outer)), blendMargin(t.model.Space, c.Tile)) {
		site, _ := t.model.Snap(places[i])
		keys = append(keys, siteKey(site))
	}
	return keys
}
