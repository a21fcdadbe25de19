package synthetic

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"

	"github.com/tilekrige/tilekrige/partition"
)

// The streams of random numbers.
const (
	streamNoise = iota
	streamPlaces
	streamGaps
	streamClouds
)

const (
	// batchPlaces is the most places in a batch.
	batchPlaces = 1 << 16
	// heldEvery says how many stations or readings along tracks there are for each one more that is held out.
	heldEvery = 5
	// passes is the number of tracks in each step.
	passes = 8
)

// fate says what becomes of the reading at a place.
type fate uint8

const (
	observed fate = iota
	held
	lost
)

// A batch is places at which the field is drawn at one time. Place i is stamped i intervals later, which on a track
// adds up to a thousandth of a step.
type batch struct {
	step           int
	time, interval int64
	places         []partition.Point
	fates          []fate
}

// arrange fills in the defaults that depend on the layout.
func (s *Simulation) arrange() (err error) {
	switch s.Layout {
	case partition.Stations:
		s.Places, s.Gaps = cmp.Or(s.Places, DefaultStations), cmp.Or(s.Gaps, new(0.1))
	case partition.Tracks:
		s.Places = cmp.Or(s.Places, DefaultPerStep)
	default:
		if s.grid, err = s.Choose(partition.NewCensus(s.space)); err != nil {
			return err
		}
		if cells := float64(s.grid.NX) * float64(s.grid.NY); cells > maxPlaces {
			return fmt.Errorf("the grid would have %.2g cells, and may have at most %d: check the unit of --cell", cells, maxPlaces)
		}
		_, perY := s.space.Metres(0)
		s.Gaps, s.Cloud = cmp.Or(s.Gaps, new(0.5)), cmp.Or(s.Cloud, partition.Length(30*s.grid.DY*perY))
	}
	return nil
}

// batches yields the same batches each time it is called. Each is overwritten by the next.
func (s *Simulation) batches() iter.Seq[*batch] {
	return func(yield func(*batch) bool) {
		b, gaps, tracks := new(batch), s.random(streamGaps), s.random(streamPlaces)
		// fill yields the n places that at gives.
		fill := func(n int, at func(i int) (partition.Point, fate)) bool {
			for first := 0; first < n; first += batchPlaces {
				b.places, b.fates = b.places[:0], b.fates[:0]
				for i := first; i < min(n, first+batchPlaces); i++ {
					p, f := at(i)
					b.places, b.fates = append(b.places, p), append(b.fates, f)
				}
				if !yield(b) {
					return false
				}
				b.time += int64(len(b.places)) * b.interval
			}
			return true
		}
		for more := true; more && b.step < s.Steps; b.step++ {
			b.time = s.Step.After(s.From, int64(b.step))
			switch s.Layout {
			case partition.Stations:
				more = fill(s.Places+s.Places/heldEvery, s.stations(gaps))
			case partition.Gridded:
				more = fill(s.grid.NX*s.grid.NY, s.cells(b.step))
			default:
				start, length := b.time, s.Step.After(s.From, int64(b.step)+1)-b.time
				for pass := 0; more && pass < passes; pass++ {
					n := (pass+1)*s.Places/passes - pass*s.Places/passes
					b.time = start + int64((float64(pass)+0.9*tracks.Float64())*float64(length)/passes)
					b.interval = length / 1000 / int64(max(1, 2*n))
					more = fill(n+n/heldEvery, s.track(tracks, n))
				}
			}
		}
	}
}

// within returns the point so far across and up the box, by area.
func (s *Simulation) within(across, up float64) partition.Point {
	b := s.box
	if s.space == partition.Plane {
		return partition.Point{X: b.MinX + across*b.Width(), Y: b.MinY + up*b.Height()}
	}
	south, north := math.Sin(b.MinY*partition.Radians), math.Sin(b.MaxY*partition.Radians)
	return partition.Point{X: b.MinX + across*b.Width(), Y: math.Asin(south+up*(north-south)) / partition.Radians}
}

// stations returns the stations of a step in turn: those that report, and then those held out.
func (s *Simulation) stations(gaps *rand.Rand) func(int) (partition.Point, fate) {
	places := s.random(streamPlaces)
	return func(i int) (partition.Point, fate) {
		p := s.within(places.Float64(), places.Float64())
		switch {
		case i >= s.Places:
			return p, held
		case gaps.Float64() < *s.Gaps:
			return p, lost
		}
		return p, observed
	}
}

// cells returns the cells of a step. Those under cloud are held out.
func (s *Simulation) cells(step int) func(int) (partition.Point, fate) {
	sky := newSky(partition.Mix(s.Seed^streamClouds)+uint64(step), *s.Gaps)
	perX, perY := s.space.Metres(s.box.Centre().Y)
	across, up := s.grid.DX*perX/float64(s.Cloud), s.grid.DY*perY/float64(s.Cloud)
	return func(cell int) (partition.Point, fate) {
		i, j := cell%s.grid.NX, cell/s.grid.NX
		if sky.cloudy(float64(i)*across, float64(j)*up) {
			return s.grid.At(i, j), held
		}
		return s.grid.At(i, j), observed
	}
}

// track returns n readings along a straight line between opposite sides of the box, and then places anywhere in it,
// which are held out.
func (s *Simulation) track(random *rand.Rand, n int) func(int) (partition.Point, fate) {
	enter, leave, phase, eastward := random.Float64(), random.Float64(), random.Float64(), random.IntN(2) == 0
	return func(i int) (partition.Point, fate) {
		if i >= n {
			return s.within(random.Float64(), random.Float64()), held
		}
		along := (float64(i) + phase) / float64(n)
		aside := enter + along*(leave-enter)
		if eastward {
			return s.within(along, aside), observed
		}
		return s.within(aside, along), observed
	}
}
