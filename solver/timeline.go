package solver

import (
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// poolSpan is how long a pool of far steps may be, as a share of its distance from the window's targets.
const poolSpan = 0.7

// timeline gives each time of a task its step. Step i takes the times from starts[i] up to the next start.
type timeline struct {
	model    *model.Model
	averaged bool
	steps    []problem.Step
	starts   []int64
}

// timeline makes the steps for the distinct, increasing times of readings and targets. Near the targets each time is a
// step, or falls in a bin if the task has them. The targets of a map are pinned: they keep their own times. Far times
// share a step with more of their neighbours the further they are.
func (t *Task) timeline(m *model.Model, readings, targets []int64, pinned bool) *timeline {
	line := &timeline{model: m, averaged: t.Averaged}
	if t.Solver == Direct && m.Layout == partition.Tracks {
		line.addNear(readings, targets, 0, true)
		return line
	}
	from, _ := slices.BinarySearch(readings, t.Window.NearFrom)
	to, _ := slices.BinarySearch(readings, t.Window.NearTo+1)
	var before [][]int64
	for end := from; end > 0; {
		start := end - 1
		for start > 0 && float64(readings[end-1]-readings[start-1]) <= poolSpan*float64(t.Window.First-readings[end-1]) {
			start--
		}
		before, end = append(before, readings[start:end]), start
	}
	for _, pool := range slices.Backward(before) {
		line.addFar(pool)
	}
	line.addNear(readings[from:to], targets, t.Bin, pinned)
	for start := to; start < len(readings); {
		end := start + 1
		for end < len(readings) && float64(readings[end]-readings[start]) <= poolSpan*float64(readings[start]-t.Window.Last) {
			end++
		}
		line.addFar(readings[start:end])
		start = end
	}
	return line
}

func (l *timeline) add(step problem.Step, start int64) {
	if n := len(l.steps); n > 0 && step.Time <= l.steps[n-1].Time {
		return // a bin's centre has crossed its neighbour, which then takes its times
	}
	l.steps, l.starts = append(l.steps, step), append(l.starts, start)
}

func (l *timeline) addNear(readings, targets []int64, bin int64, pinned bool) {
	all := slices.Concat(readings, targets)
	if len(all) == 0 {
		return
	}
	first, last := slices.Min(all), slices.Max(all)
	times := all[:0]
	for i, time := range all {
		if bin > 0 && (i < len(readings) || !pinned) {
			time = min(last, max(first, int64(math.Round(float64(time)/float64(bin)))*bin))
			if at, _ := slices.BinarySearch(targets, time-bin/2); pinned && at < len(targets) && targets[at] <= time+bin/2 {
				continue
			}
		}
		times = append(times, time)
	}
	slices.Sort(times)
	times = slices.Compact(times)
	l.add(problem.Step{Time: times[0]}, first)
	for i, time := range times[1:] {
		l.add(problem.Step{Time: time}, time-(time-times[i]-1)/2)
	}
}

// addFar adds one step for several times. Where sites repeat it stands for their mean, in which each process has the
// variance of its mean over those times.
func (l *timeline) addFar(times []int64) {
	step := problem.Step{Time: times[0] + (times[len(times)-1]-times[0])/2}
	if len(times) > 1 && l.averaged {
		stride := 1 + len(times)/32
		for _, process := range l.model.Processes {
			kernel, sum, pairs := process.Temporal(), 0.0, 0.0
			for a := 0; a < len(times); a += stride {
				for _, b := range times {
					sum, pairs = sum+kernel.Correlation(math.Abs(float64(partition.Between(times[a], b)))), pairs+1
				}
			}
			step.Gains = append(step.Gains, math.Sqrt(sum/pairs))
		}
	}
	l.add(step, times[0])
}

func (l *timeline) locate(time int64) int32 {
	i, found := slices.BinarySearch(l.starts, time)
	if !found {
		i--
	}
	return int32(max(0, i))
}

// drift returns the variance of the field at a time given the field at its step. A pooled step accounts for it itself.
func (l *timeline) drift(step int32, time int64) float64 {
	s := l.steps[step]
	if s.Time == time || s.Gains != nil {
		return 0
	}
	sum := 0.0
	for _, process := range l.model.Processes {
		rho := process.Temporal().Correlation(math.Abs(float64(partition.Between(s.Time, time))))
		sum += process.Variance() * (1 - rho*rho)
	}
	return sum
}

// roundSteps are the lengths a bin may have, in seconds. Longer ones are whole weeks.
var roundSteps = []float64{1e-3, 0.01, 0.1, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400, 172800, 345600}

func roundStep(seconds float64) int64 {
	const week = 7 * 86400
	if seconds >= week {
		return int64(seconds/week) * week * partition.Second
	}
	i, found := slices.BinarySearch(roundSteps, seconds)
	if !found {
		i = max(0, i-1)
	}
	return int64(math.Round(roundSteps[i] * partition.Second))
}

// fastest returns the shortest time scale of the model's processes, in seconds, passing over those of zero.
func fastest(m *model.Model) float64 {
	scale := math.Inf(1)
	for _, process := range m.Processes {
		if process.TimeScale > 0 {
			scale = min(scale, float64(process.TimeScale))
		}
	}
	return scale
}

// white reports whether a process is independent from each time to the next.
func white(m *model.Model) bool {
	return slices.ContainsFunc(m.Processes, func(p model.Process) bool { return p.TimeScale == 0 })
}

// fewTimes is the most times that are always steps, however slowly the field changes.
const fewTimes = 64

// synchronous reports whether a site reports at a tenth of the census's times or more, on average.
func synchronous(c *partition.Census) bool {
	_, sites := c.Sites()
	_, events := c.Events()
	return events > 0.1*sites*float64(len(c.Times()))
}

// binFor returns the length of the bins for continuous times, or zero when the census's times are steps already.
//
// A bin is short enough that the field moves within it by little more than the noise. Times count as continuous when
// they are many and binning would at least halve their number, unless the sites are synchronous.
func binFor(m *model.Model, c *partition.Census) int64 {
	span := float64(partition.Between(c.MinTime, c.MaxTime))
	if span <= 0 {
		return 0
	}
	noise := m.NoiseVariance() / m.Variance()
	bin := roundStep(min(fastest(m)*min(0.3, max(0.1, 2*noise)), span/4))
	times := c.Times()
	if times == nil {
		return max(bin, roundStep(span/1e5))
	}
	if len(times) <= fewTimes || white(m) {
		return 0
	}
	bins := 1
	for i, time := range times[1:] {
		if time/bin != times[i]/bin {
			bins++
		}
	}
	if 2*bins > len(times) || synchronous(c) {
		return 0
	}
	return bin
}

// maxDefaultTimes bounds the steps of a default map of continuous times.
const maxDefaultTimes = 500

// DefaultTimes returns the times a map has unless told otherwise: the readings' own or, if those are continuous, even
// steps that are no shorter than a bin nor much shorter than the field's usual time scale.
func DefaultTimes(m *model.Model, c *partition.Census) []int64 {
	bin, span := binFor(m, c), partition.Between(c.MinTime, c.MaxTime)
	if own := c.Times(); bin == 0 && (len(own) <= maxDefaultTimes || m.Layout == partition.Gridded || synchronous(c)) {
		return own
	}
	_, usual := typical(m, span)
	step := max(bin, roundStep(min(usual/4, float64(span)/24)))
	step *= (c.MaxTime-c.MinTime)/step/maxDefaultTimes + 1
	var times []int64
	for time := int64(math.Ceil(float64(c.MinTime)/float64(step))) * step; time <= c.MaxTime; time += step {
		times = append(times, time)
	}
	if times == nil {
		return []int64{c.MinTime}
	}
	return times
}
