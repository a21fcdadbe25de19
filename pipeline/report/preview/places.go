package preview

import (
	"cmp"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/raster"
)

const (
	placeCount = 4
	// candidates is how many sites, and how many cells, are looked at to choose the places.
	candidates = 200
)

// A Place is followed through time.
type Place struct {
	// Point is a target, or the centre of the cell of a map in column I and row J.
	partition.Point
	I, J int
	// Site is the place whose readings are shown beside it. Remote says that there is none, and that the place was
	// chosen for lying far from the sites.
	Site   partition.Point
	Remote bool
}

// choosePlaces picks sites from one end of the map to the other, and between stations also the most remote cell.
func choosePlaces(s Subject) []Place {
	space, census := s.Readings.Space, cmp.Or(s.Targets, s.Readings)
	sites, total := census.Sites()
	if s.Map == nil && float64(census.Rows) < 2*total {
		return nil // targets that do not repeat make no series
	}
	var found []Place
	for _, site := range sites {
		place, ok := Place{Point: site}, true
		if s.Map != nil {
			place, ok = cellOf(s.Map, site)
		}
		if place.Site = site; ok && !slices.ContainsFunc(found, func(p Place) bool { return p.Point == place.Point }) {
			if found = append(found, place); len(found) == candidates {
				break
			}
		}
	}
	if s.Map == nil || (s.Layout != partition.Stations && len(found) > 0) {
		return spread(found, placeCount)
	}
	return append(spread(found, placeCount-1), remote(space, s.Map, sites[:min(len(sites), candidates)]))
}

// cellOf returns the cell that holds p, and whether the map keeps it.
func cellOf(m *raster.Map, p partition.Point) (Place, bool) {
	i, j, ok := raster.Nearest(m.Space, m.Grid, p)
	if !ok {
		return Place{}, false
	}
	_, ok = offset(keptSpans(m, j), i)
	return Place{Point: m.Grid.At(i, j), I: i, J: j}, ok
}

// spread returns up to n places, evenly ranked from west to east.
func spread(places []Place, n int) []Place {
	slices.SortStableFunc(places, func(a, b Place) int { return cmp.Compare(a.X, b.X) })
	chosen := make([]Place, min(n, len(places)))
	for k := range chosen {
		chosen[k] = places[(2*k+1)*len(places)/(2*len(chosen))]
	}
	return chosen
}

// remote returns, of some cells strewn over the map, the one that is farthest from the sites.
func remote(space partition.Space, m *raster.Map, sites []partition.Point) Place {
	var rows []int
	for j := range m.Grid.NY {
		if len(keptSpans(m, j)) > 0 {
			rows = append(rows, j)
		}
	}
	embedded := make([][3]float64, len(sites))
	for k, site := range sites {
		embedded[k] = space.Embed(site)
	}
	var best Place
	farthest := -1.0
	for k := range candidates {
		j := rows[(2*k+1)*len(rows)/(2*candidates)]
		spans := keptSpans(m, j)
		span, along := spans[k%len(spans)], math.Mod(float64(k)*math.Phi, 1)
		i := span.From + int(along*float64(span.Len()))
		at, nearest := space.Embed(m.Grid.At(i, j)), math.Inf(1)
		for _, e := range embedded {
			x, y, z := e[0]-at[0], e[1]-at[1], e[2]-at[2]
			nearest = min(nearest, x*x+y*y+z*z)
		}
		if nearest > farthest {
			best, farthest = Place{Point: m.Grid.At(i, j), I: i, J: j, Remote: true}, nearest
		}
	}
	return best
}

func keptSpans(m *raster.Map, j int) []raster.Span {
	if m.Mask == nil {
		return []raster.Span{{To: m.Grid.NX}}
	}
	return m.Mask[j]
}

// offset returns how many kept cells of a row come before column i, and whether that column is kept.
func offset(spans []raster.Span, i int) (before int, kept bool) {
	for _, s := range spans {
		if i < s.To {
			return before + max(0, i-s.From), i >= s.From
		}
		before += s.Len()
	}
	return before, false
}
