package station

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/tilekrige/tilekrige/solver/dense"
)

// How many numbers of records the smoother keeps rather than filter twice. Records for means alone are less than half
// the size, so that storing them is always cheaper than making them again.
const (
	recordBudget     = 4 << 20
	meanRecordBudget = 16 << 20
)

// smoothed is the distribution of the state at a step given all readings. With P the filter's covariance, its
// covariance is P - P adjoint P.
type smoothed struct {
	mean, filtered dense.Matrix
	// adjoint has no rows when it is zero, or when no variances are wanted.
	adjoint dense.Matrix
	// repeat is whether the covariance is that of the step visited last.
	repeat bool
}

// record is what the smoother needs of one step of the filter. Steady steps share the covariance and the update of an
// earlier record.
type record struct {
	innovation
	mean dense.Matrix
	*shared
	own shared
}

type shared struct {
	update
	covariance dense.Matrix
}

// segmentLength returns how many steps' records are held at once, and how many numbers each holds. Earlier ones are made
// again from checkpoints.
func segmentLength(steps, sites, state, columns float64, noSD bool) (length, record float64) {
	record, budget := (state+sites)*(sites+columns), float64(meanRecordBudget)
	if !noSD {
		record, budget = record+state*state, recordBudget
	}
	return math.Ceil(min(steps, max(math.Sqrt(steps/2), budget/max(1, record)))), record
}

// smoother runs the filter forward and the adjoint backward.
type smoother struct {
	*filter
	wanted  []bool
	records []record
	// steady is whether the filter's covariance is held still at each step, and run how many steps follow it that are
	// like it.
	steady []bool
	run    []int32
	watch  *settler
	// reached is the first step that the filter has not yet been to.
	reached int
}

// smooth runs the Bryson-Frazier smoother, and calls visit at each wanted step: latest first, if variances are
// wanted.
func (f *filter) smooth(ctx context.Context, wanted []bool, visit func(t int, s smoothed) error) error {
	first, end := slices.Index(wanted, true), len(wanted)
	for !wanted[end-1] && f.series.start[end-1] == f.series.start[end] {
		end--
	}
	s := newSmoother(f, wanted[:end], end-first)

	// Segments are counted from the end, so that the last, which is filtered only once, is a whole one.
	starts := []int{end}
	for starts[0] > first {
		starts = slices.Insert(starts, 0, max(first, starts[0]-len(s.records)))
	}
	checkpoints := make([]belief, len(starts)-2)
	for k, from := 0, 0; k < len(starts)-1; k, from = k+1, starts[k] {
		if err := s.advance(ctx, from, starts[k], false); err != nil {
			return err
		}
		if k < len(checkpoints) {
			checkpoints[k] = f.newBelief()
			checkpoints[k].copyFrom(f.now)
		}
	}
	back := f.newAdjoint()
	for k := len(starts) - 2; k >= 0; k-- {
		if k < len(checkpoints) {
			f.now.copyFrom(checkpoints[k])
		}
		if err := s.advance(ctx, starts[k], starts[k+1], true); err != nil {
			return err
		}
		retreat := s.retreat
		if f.series.NoSD {
			retreat = s.retreatMeans
		}
		if err := retreat(ctx, back, starts[k], starts[k+1], k == 0, visit); err != nil {
			return err
		}
	}
	return nil
}

func newSmoother(f *filter, wanted []bool, smoothed int) *smoother {
	s := &smoother{filter: f, wanted: wanted, steady: make([]bool, len(wanted)), run: make([]int32, len(wanted)), watch: f.newSettler()}
	for t := len(wanted) - 1; t > 0; t-- {
		if f.series.repeats(t) {
			s.run[t-1] = s.run[t] + 1
		}
	}
	columns, n := f.series.Values.Cols, f.size()
	length, _ := segmentLength(float64(smoothed), float64(f.sites), float64(n), float64(columns), f.series.NoSD)
	s.records = make([]record, int(length))
	for i := range s.records {
		s.records[i] = record{innovation: f.newInnovation(), mean: f.mem.matrix(columns, n), own: shared{update: f.newUpdate()}}
		if i == 0 || !f.series.NoSD {
			s.records[i].own.covariance = f.mem.matrix(n, n)
		}
	}
	return s
}

// advance filters the steps from to to, and if keep, makes their records.
func (s *smoother) advance(ctx context.Context, from, to int, keep bool) error {
	r := &s.records[0]
	var last *shared
	for t := from; t < to; t++ {
		if keep {
			r = &s.records[t-from]
		}
		steady := s.steady[t] && t > from
		if !steady {
			last = &r.own
		}
		r.shared = last
		if err := s.step(ctx, t, &r.innovation, &r.update, steady); err != nil {
			return err
		}
		if keep {
			r.mean.CopyFrom(s.now.mean)
			if !steady && r.covariance.Rows > 0 {
				r.covariance.CopyFrom(s.now.covariance)
			}
		}
		if t == s.reached {
			s.watchForward(t)
		}
	}
	return nil
}

// watchForward decides, on the filter's first visit to step t, whether the rest of its run is steady.
func (s *smoother) watchForward(t int) {
	s.reached++
	if s.onStep != nil {
		s.onStep(t)
	}
	left := int(s.run[t])
	if left == 0 {
		s.watch.age = 0
	} else if !s.steady[t] && s.watch.settled(left, s.now.covariance) {
		for i := range left {
			s.steady[t+1+i] = true
		}
	}
}

// retreat takes the adjoint back through the recorded steps from to to. If last, nothing is wanted before them.
func (s *smoother) retreat(ctx context.Context, a *adjoint, from, to int, last bool, visit func(int, smoothed) error) error {
	for t := to - 1; t >= from; t-- {
		if err := ctx.Err(); err != nil {
			return err
		}
		r := &s.records[t-from]
		if !s.steady[t] {
			a.still, a.watch.age = false, 0
		} else if a.informed && !a.still {
			left := t - sort.Search(t, func(u int) bool { return s.steady[u] && u+int(s.run[u]) >= t })
			a.still = a.watch.settled(left, r.covariance, a.hessian, r.covariance)
		}
		if s.wanted[t] {
			if err := visit(t, a.smoothed(r)); err != nil {
				return err
			}
		}
		if t > from || !last {
			a.absorb(r)
			a.retreat(t)
		}
	}
	return nil
}

// retreatMeans is retreat for means alone, which needs the filter's covariance only at the first step. From there
// x_t = A x_(t-1) + Cov(e) g_t, where g_t is the gradient once step t's readings are in it.
func (s *smoother) retreatMeans(ctx context.Context, a *adjoint, from, to int, last bool, visit func(int, smoothed) error) error {
	for t := to - 1; t > from; t-- {
		r := &s.records[t-from]
		a.absorb(r)
		r.mean.CopyFrom(a.gradient)
		a.retreat(t)
	}
	x := a.smoothed(&s.records[0]).mean
	if !last {
		a.absorb(&s.records[0])
		a.retreat(from)
	}
	for t := from; t < to; t++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		if t > from {
			s.moveTo(t)
			s.forward.apply(x, s.sites, s.spare)
			s.addFresh(x, s.records[t-from].mean)
		}
		if s.wanted[t] {
			if err := visit(t, smoothed{mean: x}); err != nil {
				return err
			}
		}
	}
	return nil
}
