package partition

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"maps"
	"math"
	"slices"
)

// The limits that keep a census small.
const (
	sampleSize   = 1 << 15
	maxAxisNodes = 1 << 17
	maxTimes     = 1 << 18
)

// Event is a place and a time.
type Event struct {
	Point
	Time int64
}

// Census summarises the places and times of any number of rows in a few megabytes. It does not depend on the order of
// the rows, nor on how they were shared among censuses that were then merged.
type Census struct {
	Space            Space
	Rows             int64
	MinTime, MaxTime int64

	bounds Box
	wedges [360][2]float64 // on the sphere, the least and greatest longitude within each degree
	xs, ys distinct[float64]
	times  distinct[int64]
	sites  sample
	events sample
}

// NewCensus returns a census of no rows.
func NewCensus(space Space) *Census {
	inf := math.Inf(1)
	c := &Census{Space: space, MinTime: math.MaxInt64, MaxTime: math.MinInt64, bounds: Box{inf, inf, -inf, -inf}}
	c.xs.limit, c.ys.limit, c.times.limit = maxAxisNodes, maxAxisNodes, maxTimes
	for i := range c.wedges {
		c.wedges[i] = [2]float64{inf, -inf}
	}
	return c
}

// Add counts rows. Times is nil for data with no time.
func (c *Census) Add(x, y []float64, times []int64) {
	for i := range x {
		e := Event{Point: Point{x[i] + 0, y[i] + 0}} // adding zero turns -0 into 0
		if times != nil {
			e.Time = times[i]
		}
		c.cover(e.Point)
		c.MinTime, c.MaxTime = min(c.MinTime, e.Time), max(c.MaxTime, e.Time)
		c.xs.add(e.X)
		c.ys.add(e.Y)
		c.times.add(e.Time)
		site := HashPoint(e.Point)
		c.sites.add(site, Event{Point: e.Point})
		c.events.add(Mix(site^uint64(e.Time)), e)
	}
	c.Rows += int64(len(x))
}

func (c *Census) cover(p Point) {
	if b := &c.bounds; p.X < b.MinX || p.X > b.MaxX || p.Y < b.MinY || p.Y > b.MaxY {
		*b = Box{min(b.MinX, p.X), min(b.MinY, p.Y), max(b.MaxX, p.X), max(b.MaxY, p.Y)}
	}
	if c.Space == Sphere {
		x := Sphere.Near(p.X, 0)
		if w := &c.wedges[min(359, max(0, int(x+180)))]; x < w[0] || x > w[1] {
			*w = [2]float64{min(w[0], x), max(w[1], x)}
		}
	}
}

// Merge adds the rows that other has counted.
func (c *Census) Merge(other *Census) {
	c.Rows += other.Rows
	c.MinTime, c.MaxTime = min(c.MinTime, other.MinTime), max(c.MaxTime, other.MaxTime)
	c.bounds = Plane.Union(c.bounds, other.bounds)
	for i, w := range other.wedges {
		c.wedges[i] = [2]float64{min(c.wedges[i][0], w[0]), max(c.wedges[i][1], w[1])}
	}
	c.xs.merge(&other.xs)
	c.ys.merge(&other.ys)
	c.times.merge(&other.times)
	c.sites.merge(&other.sites)
	c.events.merge(&other.events)
}

// narrowGap is the degrees of empty longitude up to which rows still count as ringing the sphere.
const narrowGap = 15

// Extent returns the smallest box that holds every row. On the sphere it leaves out the widest empty range of
// longitudes, and starts at a longitude written the way the rows write theirs.
func (c *Census) Extent() Box {
	b := c.bounds
	if c.Space == Plane || c.Rows == 0 {
		return b
	}
	widest, last := 360-b.Width(), math.Inf(-1)
	for _, w := range c.wedges {
		last = max(last, w[1]-360)
	}
	for _, w := range c.wedges {
		if w[0] > w[1] {
			continue
		}
		if gap := w[0] - last; gap > max(widest, narrowGap)*1.001 {
			widest, b.MinX = gap, c.Longitude(w[0])
			b.MaxX = b.MinX + 360 - gap
		}
		last = w[1]
	}
	b.MaxX = min(b.MaxX, b.MinX+360)
	return b
}

// Longitude writes x the way the rows do: from 0 to 360 if any of theirs passes 180, else from -180 to 180. On the
// plane it returns x.
func (c *Census) Longitude(x float64) float64 {
	switch {
	case x >= c.bounds.MinX && x <= c.bounds.MaxX:
		return x
	case c.bounds.MaxX > 180:
		return c.Space.Near(x, 180)
	}
	return c.Space.Near(x, 0)
}

// Times returns the distinct times in order, or nil when there are none or too many to keep.
func (c *Census) Times() []int64 { return c.times.sorted() }

// Axes returns the distinct values of X and of Y in order, each nil when there are none or too many to keep.
func (c *Census) Axes() (xs, ys []float64) { return c.xs.sorted(), c.ys.sorted() }

// Sites returns a uniform sample of the distinct places, in random order, and an estimate of how many there are. Up to
// 32,768 it is all of them, exactly.
func (c *Census) Sites() (sites []Point, total float64) {
	events, total := c.sites.result()
	sites = make([]Point, len(events))
	for i, e := range events {
		sites[i] = e.Point
	}
	return sites, total
}

// Events returns a uniform sample of the distinct pairs of place and time, as Sites does of places.
func (c *Census) Events() (events []Event, total float64) { return c.events.result() }

// storedCensus is a census as it is encoded.
type storedCensus struct {
	Space                        Space
	Rows, MinTime, MaxTime       int64
	Bounds                       Box
	Wedges                       [360][2]float64
	Xs, Ys                       []float64
	Times                        []int64
	SiteX, SiteY, EventX, EventY []float64
	EventTime                    []int64
}

// MarshalBinary encodes the census for another process of the same build.
func (c *Census) MarshalBinary() ([]byte, error) {
	s := storedCensus{
		Space: c.Space, Rows: c.Rows, MinTime: c.MinTime, MaxTime: c.MaxTime, Bounds: c.bounds, Wedges: c.wedges,
		Xs: c.xs.sorted(), Ys: c.ys.sorted(), Times: c.times.sorted(),
	}
	sites, _ := c.Sites()
	for _, p := range sites {
		s.SiteX, s.SiteY = append(s.SiteX, p.X), append(s.SiteY, p.Y)
	}
	events, _ := c.Events()
	for _, e := range events {
		s.EventX, s.EventY, s.EventTime = append(s.EventX, e.X), append(s.EventY, e.Y), append(s.EventTime, e.Time)
	}
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(s)
	return out.Bytes(), err
}

// UnmarshalBinary decodes what MarshalBinary wrote.
func (c *Census) UnmarshalBinary(data []byte) error {
	var s storedCensus
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&s); err != nil {
		return err
	}
	*c = *NewCensus(s.Space)
	c.Rows, c.MinTime, c.MaxTime, c.bounds, c.wedges = s.Rows, s.MinTime, s.MaxTime, s.Bounds, s.Wedges
	c.xs.restore(s.Xs, s.Rows)
	c.ys.restore(s.Ys, s.Rows)
	c.times.restore(s.Times, s.Rows)
	for i, x := range s.SiteX {
		p := Point{x, s.SiteY[i]}
		c.sites.kept = append(c.sites.kept, hashed{HashPoint(p), Event{Point: p}})
	}
	for i, x := range s.EventX {
		e := Event{Point{x, s.EventY[i]}, s.EventTime[i]}
		c.events.kept = append(c.events.kept, hashed{Mix(HashPoint(e.Point) ^ uint64(e.Time)), e})
	}
	c.sites.trim()
	c.events.trim()
	return nil
}

// distinct is a set that gives up, and forgets its values, once it passes its limit.
type distinct[T float64 | int64] struct {
	values   map[T]struct{}
	last     T
	limit    int
	overflow bool
}

func (d *distinct[T]) add(v T) {
	if d.overflow || (v == d.last && d.values != nil) {
		return
	}
	if d.values == nil {
		d.values = map[T]struct{}{}
	}
	d.values[v], d.last = struct{}{}, v
	if len(d.values) > d.limit {
		d.values, d.overflow = nil, true
	}
}

func (d *distinct[T]) merge(other *distinct[T]) {
	if other.overflow {
		d.values, d.overflow = nil, true
	}
	for v := range other.values {
		d.add(v)
	}
}

func (d *distinct[T]) restore(values []T, rows int64) {
	d.overflow = rows > 0 && len(values) == 0
	for _, v := range values {
		d.add(v)
	}
}

func (d *distinct[T]) sorted() []T { return slices.Sorted(maps.Keys(d.values)) }

// sample keeps the distinct events with the smallest hashes.
type sample struct {
	kept    []hashed
	trimmed int    // how many of kept are known to be sorted and distinct
	ceiling uint64 // when not zero, hashes from here up cannot be in the sample
	recent  []uint64
}

type hashed struct {
	hash uint64
	Event
}

func (s *sample) add(hash uint64, e Event) {
	if s.ceiling != 0 && hash >= s.ceiling {
		return
	}
	// Stations come again and again, and most repeats end here.
	if s.recent == nil {
		s.recent = make([]uint64, sampleSize)
	}
	slot := &s.recent[hash%sampleSize]
	if *slot == hash && hash != 0 {
		return
	}
	*slot = hash
	if s.kept = append(s.kept, hashed{hash, e}); len(s.kept) >= 2*sampleSize {
		s.trim()
	}
}

func (s *sample) merge(other *sample) {
	for _, h := range other.kept {
		s.add(h.hash, h.Event)
	}
}

func (s *sample) trim() {
	if s.trimmed == len(s.kept) {
		return
	}
	slices.SortFunc(s.kept, func(a, b hashed) int { return cmp.Compare(a.hash, b.hash) })
	s.kept = slices.CompactFunc(s.kept, func(a, b hashed) bool { return a.hash == b.hash })
	if len(s.kept) > sampleSize {
		s.kept, s.ceiling = s.kept[:sampleSize+1], s.kept[sampleSize].hash
	}
	s.trimmed = len(s.kept)
}

func (s *sample) result() (events []Event, total float64) {
	s.trim()
	events = make([]Event, len(s.kept))
	for i, h := range s.kept {
		events[i] = h.Event
	}
	if s.ceiling == 0 {
		return events, float64(len(events))
	}
	return events, max(float64(len(events)+1), sampleSize/Uniform(s.ceiling))
}

// Mix scrambles the bits of v. It is a bijection, and the finaliser of the SplitMix64 generator.
func Mix(v uint64) uint64 {
	v += 0x9e3779b97f4a7c15
	v = (v ^ v>>30) * 0xbf58476d1ce4e5b9
	v = (v ^ v>>27) * 0x94d049bb133111eb
	return v ^ v>>31
}

// HashPoint returns a hash of p's coordinates.
func HashPoint(p Point) uint64 { return Mix(Mix(math.Float64bits(p.X+0)) ^ math.Float64bits(p.Y+0)) }

// Uniform maps a hash to [0, 1).
func Uniform(hash uint64) float64 { return float64(hash>>11) / (1 << 53) }
