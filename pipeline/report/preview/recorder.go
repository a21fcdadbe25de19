package preview

import (
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/raster"
)

// Rows are predictions or readings. A column that they lack is nil, and the values are in either Narrow or Wide.
type Rows struct {
	X, Y      []float64
	Time      []int64
	Narrow    []float32
	Wide      []float64
	SD, SDObs []float32
}

func (r *Rows) value(i int) float64 {
	if r.Wide != nil {
		return r.Wide[i]
	}
	return float64(r.Narrow[i])
}

func (r *Rows) time(i int) int64 {
	if r.Time == nil {
		return 0
	}
	return r.Time[i]
}

// A Recorder makes one task's sketch.
type Recorder struct {
	Sketch
	plan    *Plan
	scratch []float64
}

// Recorder returns a recorder with an empty sketch.
func (p *Plan) Recorder() *Recorder { return &Recorder{plan: p} }

func (r *Recorder) sample(place int, rows *Rows, i int) {
	s := Sample{Place: place, Time: rows.time(i), Value: rows.value(i)}
	if rows.SD != nil {
		s.SD, s.SDObs = rows.SD[i], rows.SDObs[i]
	}
	// Under a transform a prediction can overflow.
	if sum := s.Value + float64(s.SDObs); !math.IsInf(sum, 0) && !math.IsNaN(sum) {
		r.Samples = append(r.Samples, s)
	}
}

// AddBlock records a block of a map. It does not use the rows' X and Y.
func (r *Recorder) AddBlock(m *raster.Map, b raster.Block, rows *Rows) {
	starts := make([]int, b.Rows.Len()+1) // of each row of the grid, within a step
	for k := range b.Rows.Len() {
		cells, _ := offset(keptSpans(m, b.Rows.From+k), m.Grid.NX)
		starts[k+1] = starts[k] + cells
	}
	cells := starts[b.Rows.Len()]
	for k, place := range r.plan.Places {
		if place.J < b.Rows.From || place.J >= b.Rows.To {
			continue
		}
		before, _ := offset(keptSpans(m, place.J), place.I)
		for stride, step := r.plan.SeriesStride, b.Steps.From; step < b.Steps.To; step++ {
			if step%stride == 0 {
				r.sample(k, rows, (step-b.Steps.From)*cells+starts[place.J-b.Rows.From]+before)
			}
		}
	}
	stride := r.plan.Map.Stride
	kept := raster.Span{From: ceilDiv(b.Rows.From, stride), To: ceilDiv(b.Rows.To, stride)}
	for f, frame := range r.plan.Frames {
		if frame.Step < b.Steps.From || frame.Step >= b.Steps.To || kept.Len() == 0 {
			continue
		}
		start := func(j int) int { return (frame.Step-b.Steps.From)*cells + starts[j-b.Rows.From] }
		strip := Strip{Frame: f, First: kept.From}
		if rows.Wide != nil {
			strip.Value = thinRows(r, m, kept, start, rows.Wide)
		} else {
			strip.Value = thinRows(r, m, kept, start, rows.Narrow)
		}
		if rows.SD != nil {
			strip.SD = thinRows(r, m, kept, start, rows.SD)
		}
		r.Strips = append(r.Strips, strip)
	}
}

// thinRows returns some rows of the thinned map. start says where a row of the whole grid begins in values.
func thinRows[F float32 | float64](r *Recorder, m *raster.Map, rows raster.Span, start func(j int) int, values []F) Values {
	stride, width := r.plan.Map.Stride, r.plan.Map.Grid().NX
	if n := rows.Len() * width; len(r.scratch) != n || m.Mask != nil {
		r.scratch = blank(n)
	}
	for k := range rows.Len() {
		j := (rows.From + k) * stride
		at, line := start(j), r.scratch[k*width:][:width]
		for _, span := range keptSpans(m, j) {
			for i, end := ceilDiv(span.From, stride), ceilDiv(span.To, stride); i < end; i++ {
				line[i] = float64(values[at+i*stride-span.From])
			}
			at += span.Len()
		}
	}
	return encode(r.scratch)
}

// AddTargets records the predictions at scattered targets.
func (r *Recorder) AddTargets(rows *Rows) {
	r.addSamples(rows, func(p Place) partition.Point { return p.Point })
	r.addClouds(rows, r.inView(r.plan.TargetShare))
}

// AddReadings records readings.
func (r *Recorder) AddReadings(rows *Rows) {
	r.addSamples(rows, func(p Place) partition.Point {
		if p.Remote {
			return partition.Point{X: math.NaN()}
		}
		return p.Site
	})
	image := r.plan.Image
	if image == nil {
		r.addClouds(rows, r.inView(r.plan.ReadingShare))
		return
	}
	r.addClouds(rows, func(p partition.Point) (partition.Point, bool) {
		i, j, ok := raster.Nearest(r.plan.Space, image.Of, p)
		n := image.Stride
		return partition.Point{X: float64(i / n), Y: float64(j / n)}, ok && i%n == 0 && j%n == 0
	})
}

// inView keeps a share of the places in the view, the same ones in every frame.
func (r *Recorder) inView(share float64) func(partition.Point) (partition.Point, bool) {
	space, view := r.plan.Space, r.plan.View
	return func(p partition.Point) (partition.Point, bool) {
		if partition.Uniform(partition.HashPoint(p)) >= share || !space.Contains(view, p) {
			return p, false
		}
		return partition.Point{X: space.Near(p.X, view.Centre().X), Y: p.Y}, true
	}
}

// addSamples keeps the rows that lie at the plan's places.
func (r *Recorder) addSamples(rows *Rows, where func(Place) partition.Point) {
	for k, place := range r.plan.Places {
		var found []int
		at := where(place)
		for i, x := range rows.X {
			if x == at.X && rows.Y[i] == at.Y {
				found = append(found, i)
			}
		}
		for _, i := range atMost(found, maxSeries) {
			r.sample(k, rows, i)
		}
	}
}

// atMost thins a list evenly to n items or fewer, in place.
func atMost[T any](list []T, n int) []T {
	if len(list) <= n {
		return list
	}
	for k := range n {
		list[k] = list[k*len(list)/n]
	}
	return slices.Clip(list[:n])
}

// addClouds keeps the rows that lie in a frame and that locate accepts, at the positions that it gives.
func (r *Recorder) addClouds(rows *Rows, locate func(partition.Point) (partition.Point, bool)) {
	type columns struct{ x, y, value, sd []float64 }
	frames, f := make([]columns, len(r.plan.Frames)), 0
	for i, x := range rows.X {
		if i == 0 || rows.time(i) != rows.time(i-1) {
			f = r.plan.frameAt(rows.time(i))
		}
		if f < 0 {
			continue
		}
		if p, ok := locate(partition.Point{X: x, Y: rows.Y[i]}); ok {
			c := &frames[f]
			c.x, c.y, c.value = append(c.x, p.X), append(c.y, p.Y), append(c.value, rows.value(i))
			if rows.SD != nil {
				c.sd = append(c.sd, float64(rows.SD[i]))
			}
		}
	}
	for f, c := range frames {
		if c.x != nil {
			r.Clouds = append(r.Clouds, Cloud{f, encode(c.x), encode(c.y), encode(c.value), encode(c.sd)})
		}
	}
}
