package synthetic

import (
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
)

// A sky has clouds about one unit across: the places where smooth noise is below a threshold.
type sky struct {
	seed      uint64
	threshold float64
}

// newSky returns a sky of which the given share is cloudy on average.
func newSky(seed uint64, share float64) sky {
	s, levels := sky{partition.Mix(seed), math.Inf(-1)}, make([]float64, 4096)
	for i := range levels {
		levels[i] = s.level(float64(i)*math.Pi, float64(i)*math.E)
	}
	if slices.Sort(levels); share > 0 {
		s.threshold = levels[int(share*float64(len(levels)))]
	}
	return s
}

func (s sky) cloudy(x, y float64) bool { return s.level(x, y) < s.threshold }

// level adds a finer octave, turned so that the edges of clouds are ragged and do not follow the axes.
func (s sky) level(x, y float64) float64 {
	return s.noise(0.8*x+0.6*y, 0.8*y-0.6*x) + 0.4*s.noise(2.9*x-y+1e4, 2.9*y+x)
}

// noise interpolates smoothly between random numbers at the whole coordinates.
func (s sky) noise(x, y float64) float64 {
	i, j := math.Floor(x), math.Floor(y)
	corner := func(di, dj int64) float64 {
		return partition.Uniform(partition.Mix(s.seed + uint64(int64(i)+di)<<32 + uint64(int64(j)+dj)))
	}
	between := func(a, b, u float64) float64 { return a + (b-a)*u*u*(3-2*u) }
	return between(between(corner(0, 0), corner(1, 0), x-i), between(corner(0, 1), corner(1, 1), x-i), y-j)
}
