// Package preview keeps the small part of a run's readings and predictions that its report shows.
//
// A [Plan] chooses frames in time, a thinned grid and a few places to follow, so that the whole fits a fixed budget.
// Each task passes the rows that it has in memory anyway through a [Recorder], and stores the resulting [Sketch]. An
// [Album] joins the sketches.
package preview

import (
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/raster"
)

// The budget. With it the pictures of any job take less than 9 MB.
const (
	maxFrames = 100
	maxSide   = 640
	// Frames are dropped before a map is thinned to fewer cells a side than this. Gridded readings have finer detail.
	smoothSide, detailedSide = 96, 256
	// A byte of a frame costs about 10 ns on its way to the page. So the frames get bytes for each second of the job's
	// own CPU time, within bounds, and cost about 2% of it.
	bytesPerSecond, leastBytes, mostBytes = 2_000_000, 1_500_000, 7_000_000
	// maxReadings and maxTargets bound the points in all frames together.
	maxReadings, maxTargets = 150_000, 400_000
	// maxSeries bounds the predictions, and the readings, at one place.
	maxSeries = 1500
	// trackFrames is how many frames continuous times are cut into.
	trackFrames = 24
)

// Subject is the job to be shown. It has either a Map or Targets.
type Subject struct {
	Readings  *partition.Census
	Layout    partition.Layout // of the readings
	Map       *raster.Map
	Targets   *partition.Census
	Timed, SD bool
	// Seconds estimates the CPU time of the job.
	Seconds float64
}

func (s Subject) budget() int { return int(min(mostBytes, max(leastBytes, bytesPerSecond*s.Seconds))) }

// A Frame is one picture. It stands for Time, and shows the points from From to To.
type Frame struct {
	Time, From, To int64
	// Step is its place among a map's times.
	Step int
}

// A Thinning is every Stride-th column and row of a grid, from the first.
type Thinning struct {
	Of     partition.Grid
	Stride int
}

// Grid returns the points that are kept.
func (t *Thinning) Grid() partition.Grid {
	g, n := t.Of, t.Stride
	return partition.Grid{X0: g.X0, Y0: g.Y0, DX: g.DX * float64(n), DY: g.DY * float64(n), NX: ceilDiv(g.NX, n), NY: ceilDiv(g.NY, n)}
}

func (t *Thinning) cells() int {
	if t == nil {
		return 0
	}
	return t.Grid().NX * t.Grid().NY
}

// thin returns the finest thinning of g with at most side points along each axis, or nil if g has no points.
func thin(g partition.Grid, side int) *Thinning {
	if g.NX <= 0 || g.NY <= 0 {
		return nil
	}
	return &Thinning{g, ceilDiv(max(g.NX, g.NY), side)}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// Plan says what to keep.
type Plan struct {
	Space partition.Space
	// View is the box that the pictures show.
	View   partition.Box
	Frames []Frame
	// Times is how many times the predictions have, or zero if they are continuous.
	Times int
	// Map is nil if the targets are points. Image is nil unless the readings are drawn as a grid, and not as points.
	Map, Image *Thinning
	// ReadingShare and TargetShare are the shares of the places whose points are kept.
	ReadingShare, TargetShare float64
	Places                    []Place
	// SeriesStride is the number of a map's steps from one prediction of a series to the next.
	SeriesStride int
}

// NewPlan chooses what to keep of a job.
func NewPlan(s Subject) *Plan {
	p := &Plan{Space: s.Readings.Space}
	var times []int64
	if s.Map != nil {
		times = s.Map.Times
		p.View, p.Times, p.SeriesStride = cellEdges(s.Map.Grid), len(times), ceilDiv(len(times), maxSeries)
		p.Frames = chooseFrames(times, p.chooseGrids(s))
	} else {
		p.View = padded(p.Space, s.Targets.Extent())
		if times = s.Targets.Times(); times != nil && (len(times) <= trackFrames || s.Targets.Rows >= 8*int64(len(times))) {
			p.Times, p.Frames = len(times), chooseFrames(times, maxFrames)
		} else {
			p.Frames = evenFrames(s.Targets.MinTime, s.Targets.MaxTime)
		}
		p.TargetShare = maxTargets / p.rowsInFrames(s.Targets)
		p.Image = thin(p.readingsGrid(s), min(maxSide, int(math.Sqrt(float64(s.budget()/2/valueBytes/len(p.Frames))))))
	}
	p.matchReadings(s)
	p.ReadingShare = maxReadings / p.rowsInFrames(s.Readings)
	if s.Timed && len(times) != 1 {
		p.Places = choosePlaces(s)
	}
	return p
}

// chooseGrids thins a map and any gridded readings, and returns how many frames of them the budget allows.
func (p *Plan) chooseGrids(s Subject) int {
	least, layers := smoothSide, 1
	if s.SD {
		layers++
	}
	own := p.readingsGrid(s)
	if s.Layout == partition.Gridded {
		least = detailedSide
	}
	frames := 0
	for side := maxSide; frames < min(p.Times, maxFrames) && side >= least; side -= 32 {
		thinned := thin(s.Map.Grid, side)
		if g := thinned.Grid(); p.Map != nil && thinned.Stride > p.Map.Stride && max(g.NX, g.NY) < least*3/4 {
			break
		}
		p.Map, p.Image = thinned, thin(own, side)
		frames = s.budget() / (valueBytes * (layers*p.Map.cells() + p.Image.cells()))
	}
	return max(1, min(frames, maxFrames))
}

// readingsGrid returns the grid of gridded readings, cut or continued to the view. For others it has no points.
func (p *Plan) readingsGrid(s Subject) partition.Grid {
	if s.Layout != partition.Gridded {
		return partition.Grid{}
	}
	g, _ := s.Readings.Grid()
	space, box := p.Space, p.View
	axis := func(first, step, low, high float64) (float64, int) {
		from := math.Ceil((low - first) / step)
		return first + from*step, int(min(math.MaxInt32, math.Floor((high-first)/step)-from+1))
	}
	g.X0, g.NX = axis(space.Near(g.X0, box.Centre().X), g.DX, box.MinX, box.MaxX)
	g.Y0, g.NY = axis(g.Y0, g.DY, box.MinY, box.MaxY)
	return g
}

func cellEdges(g partition.Grid) partition.Box {
	b := g.Box()
	return partition.Box{MinX: b.MinX - g.DX/2, MinY: b.MinY - g.DY/2, MaxX: b.MaxX + g.DX/2, MaxY: b.MaxY + g.DY/2}
}

// padded leaves room round points, even if they lie at one place or along one line.
func padded(space partition.Space, b partition.Box) partition.Box {
	perX, perY := space.Metres(0)
	side := max(b.Width(), b.Height(), 1000/max(perX, perY))
	x, y := max(side/25, (side/3-b.Width())/2), max(side/25, (side/3-b.Height())/2)
	if space != partition.Sphere {
		return partition.Box{MinX: b.MinX - x, MinY: b.MinY - y, MaxX: b.MaxX + x, MaxY: b.MaxY + y}
	}
	x = min(x, (360-b.Width())/2)
	return partition.Box{MinX: b.MinX - x, MinY: max(-90, b.MinY-y), MaxX: b.MaxX + x, MaxY: min(90, b.MaxY+y)}
}

// chooseFrames spreads at most n frames over times. Each reaches half way to the times before and after its own.
func chooseFrames(times []int64, n int) []Frame {
	last := len(times) - 1
	frames := make([]Frame, min(n, len(times)))
	for f := range frames {
		k := f * last / max(1, len(frames)-1)
		before, after := times[k]-times[max(0, k-1)], times[min(last, k+1)]-times[k]
		switch k {
		case 0:
			before = after
		case last:
			after = before
		}
		frames[f] = Frame{Time: times[k], From: times[k] - before/2, To: times[k] + max(0, after-1)/2, Step: k}
	}
	return frames
}

// evenFrames cuts the time from first to last into equal parts.
func evenFrames(first, last int64) (frames []Frame) {
	for from, length := first, (last-first)/trackFrames+1; from <= last; from += length {
		frames = append(frames, Frame{Time: from + length/2, From: from, To: from + length - 1})
	}
	return frames
}

// matchReadings narrows each frame to its own time if the readings have that time, so that a place shows one reading.
func (p *Plan) matchReadings(s Subject) {
	if s.Layout == partition.Tracks || p.Times == 0 {
		return
	}
	times := s.Readings.Times()
	for f, frame := range p.Frames {
		if _, found := slices.BinarySearch(times, frame.Time); found {
			p.Frames[f].From, p.Frames[f].To = frame.Time, frame.Time
		}
	}
}

// rowsInFrames estimates how many of the rows that c counts fall in a frame. It is at least one.
func (p *Plan) rowsInFrames(c *partition.Census) float64 {
	var inside, all float64
	if times := c.Times(); times != nil {
		for _, t := range times {
			if all++; p.frameAt(t) >= 0 {
				inside++
			}
		}
	} else {
		all = float64(c.MaxTime-c.MinTime) + 1
		for _, f := range p.Frames {
			inside += float64(max(0, min(f.To, c.MaxTime)-max(f.From, c.MinTime)+1))
		}
	}
	return max(1, float64(c.Rows)*inside/max(1, all))
}

// frameAt returns the frame that shows the points of a time, or -1.
func (p *Plan) frameAt(t int64) int {
	f, _ := slices.BinarySearchFunc(p.Frames, t, func(f Frame, t int64) int {
		if f.To < t {
			return -1
		}
		return 1
	})
	if f == len(p.Frames) || p.Frames[f].From > t {
		return -1
	}
	return f
}
