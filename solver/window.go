package solver

import (
	"fmt"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
)

// Window says which times a task reads. All are Unix microseconds, or spans of them.
type Window struct {
	// First and Last bound the task's targets and, if no reading lies among those, the nearest readings.
	First, Last int64
	// Readings from NearFrom to NearTo are taken as they are. The others are far, and pooled.
	NearFrom, NearTo int64
	// Far readings are all kept up to Reach from the targets, thinned beyond, and unused past Horizon.
	Reach, Horizon int64
	// On tracks, readings up to Linger from the targets say nearly as much as those among them.
	Linger int64
}

// share returns the share of the readings at a time that the window keeps.
func (w *Window) share(time int64) float64 {
	gap := max(w.First-time, time-w.Last)
	switch {
	case gap <= w.Reach:
		return 1
	case gap > w.Horizon:
		return 0
	}
	ratio := float64(w.Reach) / float64(gap)
	return ratio * ratio
}

// window is a Window with its blend and its counts.
type window struct {
	Window
	from, to, margin int64
	// steps counts those of the station and field solvers, and targetSteps those of them with targets.
	steps, targetSteps float64
	// times counts the distinct times that it reads.
	times float64
	// kept is the share of all readings that the window reads, near the share that stays unpooled, and pools the number
	// of pooled steps. aimed is the share of all targets.
	kept, near, pools, aimed float64
	// among is the share of all readings whose times lie among its targets', or linger.
	among float64
}

// clock is what planning knows of a job's times.
type clock struct {
	model             *model.Model
	readings, targets []int64 // distinct; for continuous times, a sample
	readingSample     []int64 // the times of a sample of the rows, in order
	targetSample      []int64
	pinned, whole     bool
	// everyTarget says that targets lists all their times.
	everyTarget bool
	// sampled says that readings does not list all of theirs.
	sampled bool
	// occupancy is the share of the moments at which a site reports, on average.
	occupancy float64
	bin, step int64 // step is the usual time from one reading to the next
}

func newClock(m *model.Model, r Request) *clock {
	c := &clock{model: m, bin: binFor(m, r.Readings), pinned: r.Grid != nil, whole: r.Window == partition.Forever, targets: r.Times, targetSample: r.Times}
	c.readings, c.readingSample = sampleTimes(r.Readings)
	if !c.pinned {
		c.targets, c.targetSample = sampleTimes(r.At)
	}
	c.step = max(c.bin, usualGap(c.readings))
	if c.step == 0 {
		c.step = max(1, usualGap(c.targets))
	}
	c.sampled = r.Readings.Times() == nil
	c.everyTarget = c.pinned || r.At.Times() != nil
	if c.bin == 0 && !c.pinned && (!c.everyTarget || len(c.targets) > 4*len(c.readings)+1000) {
		c.bin = roundStep(min(fastest(m)/10, float64(c.step)/partition.Second))
	}
	_, sites := r.Readings.Sites()
	_, events := r.Readings.Events()
	c.occupancy = events / sites / c.moments()
	return c
}

// moments returns how many steps the readings make.
func (c *clock) moments() float64 {
	bins := 1 + float64(c.readings[len(c.readings)-1]-c.readings[0])/float64(c.step)
	if c.sampled {
		return bins
	}
	return min(bins, float64(len(c.readings)))
}

// averaged reports whether sites report often enough for their own effects to be told from those of the times.
func (c *clock) averaged() bool {
	return c.model.Layout == partition.Gridded || (c.model.Layout == partition.Stations && c.occupancy >= 0.2)
}

func sampleTimes(c *partition.Census) (distinct, sample []int64) {
	events, _ := c.Events()
	for _, e := range events[:min(len(events), 8192)] {
		sample = append(sample, e.Time)
	}
	slices.Sort(sample)
	if distinct = c.Times(); distinct == nil {
		distinct = slices.Compact(slices.Concat([]int64{c.MinTime}, sample, []int64{c.MaxTime}))
	}
	return distinct, sample
}

func usualGap(times []int64) int64 {
	if len(times) < 2 {
		return 0
	}
	gaps := make([]int64, len(times)-1)
	for i := range gaps {
		gaps[i] = times[i+1] - times[i]
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2]
}

// windows cuts the targets' times into equal counts.
func (c *clock) windows(count int) []window {
	edges := []int64{c.targets[0] - c.step}
	for i := 1; i < count; i++ {
		at := i * len(c.targets) / count
		edges = append(edges, c.targets[at-1]+(c.targets[at]-c.targets[at-1])/2)
	}
	return c.between(append(edges, c.targets[len(c.targets)-1]+c.step))
}

// windowsOf cuts the targets' times into equal lengths.
func (c *clock) windowsOf(length partition.Duration) ([]window, error) {
	first := c.targets[0] - min(c.step, usualGap(c.targets))/2
	span, each := float64(c.targets[len(c.targets)-1]-first), float64(length)*partition.Second
	if each > span {
		return c.windows(1), nil
	}
	if span/each > MaxTasks || each < 1 {
		return nil, fmt.Errorf("--window %s makes %.3g windows, and the limit is %d", length, span/each, MaxTasks)
	}
	var edges []int64
	for i := range int(span/each) + 2 {
		edges = append(edges, first+int64(float64(i)*each))
	}
	return c.between(edges), nil
}

// between returns the windows between edges, less those known to have no targets.
func (c *clock) between(edges []int64) []window {
	var windows []window
	for i, from := range edges[:len(edges)-1] {
		w := window{from: from, to: edges[i+1]}
		if len(edges) > 2 {
			w.margin = max(1, min((w.to-w.from)/8, c.step*3/2))
		}
		targets := within(c.targets, w.from-w.margin+1, w.to+w.margin-1)
		switch {
		case c.everyTarget:
			if len(targets) == 0 {
				continue
			}
			w.First, w.Last = targets[0], targets[len(targets)-1]
		default:
			w.First, w.Last = max(c.targets[0], w.from-w.margin), min(c.targets[len(c.targets)-1], w.to+w.margin)
		}
		c.reach(&w.Window)
		c.count(&w, targets)
		windows = append(windows, w)
	}
	return windows
}

// reach sets how far from its targets a window reads. The fastest process needs the steps next to them as they are, and
// the slowest whatever it still correlates with. Steps are cheap at stations and dear on a grid.
func (c *clock) reach(w *Window) {
	first, last := c.readings[0], c.readings[len(c.readings)-1]
	span := max(last, w.Last) - min(first, w.First)
	_, typicalTime := typical(c.model, partition.Between(first, last))
	w.Linger = int64(min(typicalTime/2*partition.Second, float64(span)))
	if c.whole {
		w.NearFrom, w.NearTo, w.Reach, w.Horizon = min(first, w.First), max(last, w.Last), span, span
		return
	}
	var slowest, lasting float64 // the latter among the processes that matter
	for _, process := range c.model.Processes {
		if slowest = max(slowest, float64(process.TimeScale)*partition.Second); process.Variance() > 0.02*c.model.Variance() {
			lasting = max(lasting, float64(process.TimeScale)*partition.Second)
		}
	}
	w.Horizon = int64(min(5*slowest+float64(c.bin), float64(span)))
	// A forecast, or a map of a gap, rests on the nearest readings, so distances count from those.
	if at, _ := slices.BinarySearch(c.readings, w.First); len(within(c.readings, w.First, w.Last)) == 0 {
		if at > 0 && w.First-c.readings[at-1] <= w.Horizon {
			w.First = c.readings[at-1]
		}
		if at < len(c.readings) && c.readings[at]-w.Last <= w.Horizon {
			w.Last = c.readings[at]
		}
	}
	step, fast := float64(c.step), fastest(c.model)*partition.Second
	var near float64
	switch c.model.Layout {
	case partition.Stations:
		near, w.Reach = min(max(30*step, 4*fast), 100*step), c.spanning(w, 1000)
	case partition.Gridded:
		near, w.Reach = min(max(1.5*step, 2*fast), 4.5*step), c.spanning(w, 32)
	case partition.Tracks:
		near = min(max(1.5*step, 1.5*fast), 16*step, float64(span))
		w.Reach = int64(min(lasting, float64(span)))
	}
	margin := min(int64(min(near, float64(span))), w.Horizon)
	w.NearFrom, w.NearTo, w.Reach = w.First-margin, w.Last+margin, min(max(w.Reach, margin), w.Horizon)
}

// spanning returns how far from a window's targets one must go to pass so many steps on either side, or all there are.
func (c *clock) spanning(w *Window, steps int) int64 {
	if c.bin > 0 {
		return int64(steps) * c.bin
	}
	from, _ := slices.BinarySearch(c.readings, w.First)
	to, _ := slices.BinarySearch(c.readings, w.Last)
	return max(w.First-c.readings[max(0, from-steps)], c.readings[min(len(c.readings)-1, to+steps)]-w.Last)
}

func (c *clock) count(w *window, targets []int64) {
	var kept []int64
	for _, time := range within(c.readings, w.First-w.Horizon, w.Last+w.Horizon) {
		if timeLot(time) < w.share(time) {
			kept = append(kept, time)
		}
	}
	line := (&Task{Window: w.Window, Bin: c.bin}).timeline(c.model, kept, targets, c.pinned)
	w.steps, w.times = max(1, float64(len(line.steps))), float64(len(kept))
	if c.sampled {
		// Any bin may have a reading that the sample lacks.
		bins := float64(min(w.NearTo, c.readings[len(c.readings)-1])-max(w.NearFrom, c.readings[0])) / float64(c.bin)
		w.steps = max(w.steps, bins)
		w.times = math.Inf(1)
	}
	for _, step := range line.steps {
		if step.Time < w.NearFrom || step.Time > w.NearTo {
			w.pools++
		}
	}
	w.targetSteps = max(1, min(float64(len(targets)), w.steps-w.pools))
	for _, time := range within(c.readingSample, w.First-w.Horizon, w.Last+w.Horizon) {
		w.kept += w.share(time)
	}
	w.kept = upperShare(w.kept, len(c.readingSample))
	w.near = upperShare(float64(len(within(c.readingSample, w.NearFrom, w.NearTo))), len(c.readingSample))
	w.among = upperShare(float64(len(within(c.readingSample, w.First-w.Linger, w.Last+w.Linger))), len(c.readingSample))
	if w.aimed = float64(len(targets)) / float64(len(c.targets)); !c.pinned {
		w.aimed = upperShare(float64(len(within(c.targetSample, w.First, w.Last))), len(c.targetSample))
	}
}

// upperShare returns a share of a sample that the true share is unlikely to pass.
func upperShare(count float64, of int) float64 {
	return min(1, (count+math.Sqrt(count)+1)/float64(of))
}

// within returns the sorted times from first to last, both included.
func within(times []int64, first, last int64) []int64 {
	from, _ := slices.BinarySearch(times, first)
	to, _ := slices.BinarySearch(times, last+1)
	return times[from:max(from, to)]
}

// largest returns a window that is as large as any of them in every count.
func largest(windows []window) window {
	top := windows[0]
	for _, w := range windows {
		top.steps, top.targetSteps, top.pools = max(top.steps, w.steps), max(top.targetSteps, w.targetSteps), max(top.pools, w.pools)
		top.among = max(top.among, w.among)
		top.times, top.kept, top.near, top.aimed = max(top.times, w.times), max(top.kept, w.kept), max(top.near, w.near), max(top.aimed, w.aimed)
	}
	return top
}
