package readings

import (
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/arrowio/internal/cells"
)

// maxMetres is beyond any projection of the Earth.
const maxMetres = 1e10

func (s *sieve) readCoordinates() error {
	for _, n := range [...]*numbers{&s.x, &s.y} {
		if len(s.rows) == 0 {
			return nil
		}
		if err := s.readNumbers(n, NoPosition, NoPosition); err != nil {
			return err
		}
		if s.columns[n.column].Kind == cells.Single {
			for _, i := range s.rows {
				n.values[i] = shortDecimal(n.values[i])
			}
		}
	}
	x, y := s.x.values, s.y.values
	xLimit, yLimit := maxMetres, maxMetres
	if s.binding.Geographic {
		xLimit, yLimit = 360, 90
	}
	s.skipOrigin()
	impossible := func(i int32) bool { return math.Abs(x[i]) > xLimit || math.Abs(y[i]) > yLimit }
	if !slices.ContainsFunc(s.rows, impossible) {
		return nil
	}
	// What cannot be a coordinate may be a code that was declared for all columns.
	general := codesFor(s.settings.Missing, true)
	err := s.skipMissing(NoPosition, s.x.column, func(i int32) bool {
		return math.Abs(x[i]) > xLimit && general.hasNumber(x[i]) || math.Abs(y[i]) > yLimit && general.hasNumber(y[i])
	})
	if at := slices.IndexFunc(s.rows, impossible); at >= 0 && err == nil {
		i := s.rows[at]
		return s.at(s.x.column, i, s.impossiblePlace(x[i], y[i], math.Abs(y[i]) > yLimit))
	}
	return err
}

// skipOrigin drops rows at 0,0, where many programs put a place that they do not
// know, unless the other rows show that it is a place like others.
func (s *sieve) skipOrigin() {
	x, y := s.x.values, s.y.values
	atOrigin := func(i int32) bool { return x[i] == 0 && y[i] == 0 }
	if s.originIsPlace || s.settings.Targets || slices.Contains(s.settings.Real, origin) {
		return
	}
	if !slices.Contains(s.settings.Missing, origin) {
		if s.binding.Geographic {
			s.originIsPlace = s.nearOriginOfGlobe()
		} else if slices.ContainsFunc(s.rows, atOrigin) {
			s.originIsPlace = s.nearOriginOfPlane()
		}
	}
	if !s.originIsPlace {
		s.skip(AtOrigin, atOrigin)
	}
}

// nearOriginOfGlobe reports whether other rows lie on the equator or near 0,0, as
// those of a grid, a swath or a row of buoys do.
func (s *sieve) nearOriginOfGlobe() bool {
	const near = 3 // degrees; the coast is at 5
	return slices.ContainsFunc(s.rows, func(i int32) bool {
		x, y := math.Abs(s.x.values[i]), math.Abs(s.y.values[i])
		return y <= near && x+y > 0 && (y == 0 || x <= near || x >= 360-near)
	})
}

// nearOriginOfPlane is false if the other rows lie together far from 0,0, as they
// do in a projection with a false origin.
func (s *sieve) nearOriginOfPlane() bool {
	const near = 100e3 // metres
	nearest, furthest := math.Inf(1), 0.0
	for _, i := range s.rows {
		if distance := math.Hypot(s.x.values[i], s.y.values[i]); distance > 0 {
			nearest, furthest = min(nearest, distance), max(furthest, distance)
		}
	}
	return furthest == 0 || nearest <= max(near, furthest/2)
}

// impossiblePlace names the likely cause of coordinates beyond their limits.
func (s *sieve) impossiblePlace(x, y float64, yIsWrong bool) *Error {
	xName, yName := s.view.name(s.x.column), s.view.name(s.y.column)
	name, v, limit := xName, x, "360 degrees"
	if yIsWrong {
		name, v, limit = yName, y, "90 degrees"
	}
	remedy := "correct it, or give " + missingFlag(name, v) + " if it stands for no value"
	switch {
	case !s.binding.Geographic:
		limit = "any map of the Earth in metres"
	case looksLikeCode(v) && math.Abs(v) > 180:
	case math.Abs(x) <= 90 && math.Abs(y) <= 360:
		remedy = "if longitude and latitude are swapped, give --lon " + quote(yName) + " --lat " + quote(xName) + "; else " + remedy
	default:
		remedy = "if the coordinates are projected, in metres, give --x " + quote(xName) + " --y " + quote(yName) + "; else " + remedy
	}
	return fault(remedy, "%s in column %.40q is beyond %s", formatNumber(v), name, limit)
}

// shortDecimal returns the decimal of seven digits that a float32 stands for, if
// there is one, so that a grid of 0.1 degrees is regular in float64 too.
func shortDecimal(v float64) float64 {
	scale := 1e6
	for size := math.Abs(v); size >= 10 && scale > 1; size /= 10 {
		scale /= 10
	}
	if short := math.RoundToEven(v*scale) / scale; float32(short) == float32(v) {
		return short
	}
	return v
}
