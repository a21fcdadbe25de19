package fit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
)

// negligible is the price of a variance that costs the solver next to nothing.
const negligible = 1e-5

// price is what a model must gain in log likelihood for each row to be worth its solver's time. A hundredth is about 1%
// of the CRPS.
func (s *survey) price(m *model.Model) float64 {
	price := 0.0
	for _, p := range m.Processes {
		price += 0.002
		if p.Kernel == model.Matern32 {
			price += 0.01
		}
		if p.SiteSD > 0 {
			price += negligible
		}
		for k, sd := range p.SD {
			switch {
			case sd == 0:
			case m.Layout == partition.Stations:
				price += negligible
			default:
				// The solver's time grows with the lattice's nodes, which are fewer the longer the range.
				coarser := float64(m.Scales[k].Range) / max(12*s.spacing, float64(m.Scales[0].Range))
				if k == 0 {
					coarser = 1
				}
				price += 0.0005 + 0.008*[]float64{1: 0.6, 2: 1, 3: 2}[m.Scales[k].Order]/max(1, coarser*coarser)
			}
		}
	}
	for _, scale := range m.Scales {
		price += 0.0004 + 0.001*float64(max(0, scale.Order-2))
		if scale.Anisotropy.Ratio > 0 {
			price += 0.002
			// On tracks, direction is bound up with time: near readings lie along the track and the others do not.
			if s.tracks() && !s.timeless() {
				price += 0.01
			}
		}
	}
	return price
}

// searcher moves from model to neighbouring model while that pays.
type searcher struct {
	*fitter
	quilt quilt
	best  *estimate
	// evidence is the gain in log likelihood that a parameter must bring, given that patches overlap.
	evidence float64
}

func (s *searcher) cost(m *model.Model) float64 {
	// Only an addition needs evidence. A doubtful variance that is there already predicts better kept than dropped.
	added := max(0, len(s.parameters(m))-len(s.best.parameters))
	return s.price(m)*s.best.rows + s.evidence*float64(added)
}

// try optimises m for a few steps, and keeps it if it is the better.
func (s *searcher) try(ctx context.Context, name string, m *model.Model, steps int) bool {
	if ctx.Err() != nil {
		return false
	}
	e := s.optimise(ctx, m, s.quilt, steps, roughly, s.best.loss+s.cost(s.best.model)-s.cost(m))
	better := e.loss+s.cost(e.model) < s.best.loss+s.cost(s.best.model)
	if better {
		s.best = e
	}
	return better
}

// search returns the best model near the first.
func (f *fitter) search(ctx context.Context, first *estimate, q quilt) *estimate {
	s := &searcher{fitter: f, quilt: q, best: first, evidence: 1.5 * q.overlap}
	steps := 5
	if !f.timeless() {
		s.try(ctx, "process", s.withProcess(), steps)
	}
	s.try(ctx, "scale", s.withScale(), steps+2)
	for k := len(s.best.model.Scales) - 1; k > 0; k-- {
		if m := s.best.model; m.Scales[k].Range < 3*m.Scales[k-1].Range {
			s.try(ctx, "merge", merged(m, k), steps)
		}
	}
	s.prune(ctx)
	for k := range s.best.model.Scales {
		m := clone(s.best.model)
		m.Scales[k].Anisotropy.Ratio = 1
		s.try(ctx, "aniso", m, steps)
	}
	for k := range s.best.model.Scales {
		m := clone(s.best.model)
		m.Scales[k].Order = 3
		m.Scales[k].Range *= 0.75
		if !s.try(ctx, "smooth", m, steps) && k == 0 && f.gridded() {
			m = clone(s.best.model)
			m.Scales[k].Order = 1
			m.Scales[k].Range *= 2
			s.try(ctx, "rough", m, steps)
		}
	}
	if !f.timeless() && !f.gridded() {
		m := clone(s.best.model)
		m.Processes[0].Kernel = model.Matern32
		s.try(ctx, "m32", m, steps)
	}
	s.prune(ctx)
	return s.best
}

// withProcess adds a process between the fastest and the slowest.
func (s *searcher) withProcess() *model.Model {
	m := clone(s.best.model)
	fast, slow := &m.Processes[0], &m.Processes[len(m.Processes)-1]
	added := model.Process{SD: make([]float64, len(m.Scales))}
	added.TimeScale = partition.Duration(math.Sqrt(max(float64(fast.TimeScale), s.interval/2) * min(float64(slow.TimeScale), s.duration)))
	share := func(a, b *float64) float64 {
		sd := 0.25 * math.Hypot(*a, *b)
		*a, *b = 0.95**a, 0.95**b
		return sd
	}
	added.SiteSD = share(&fast.SiteSD, &slow.SiteSD)
	for k := range added.SD {
		added.SD[k] = share(&fast.SD[k], &slow.SD[k])
	}
	fast.TimeScale, slow.TimeScale = max(0.8*fast.TimeScale, partition.Duration(s.interval/10)), min(3*slow.TimeScale, partition.Duration(100*s.duration))
	m.Processes = slices.Insert(m.Processes, 1, added)
	return m
}

// withScale adds a scale in the widest gap among the spacing of the sites and the two ranges.
func (s *searcher) withScale() *model.Model {
	m := clone(s.best.model)
	short, long := float64(m.Scales[0].Range), float64(m.Scales[1].Range)
	added, from := model.Scale{Order: 2, Range: partition.Length(math.Sqrt(short * long))}, 1
	if short/s.spacing > long/short {
		added.Range, from = partition.Length(math.Sqrt(short*s.spacing)), 0
	}
	m.Scales = append(m.Scales, added)
	for j := range m.Processes {
		p := &m.Processes[j]
		sd := 0.5 * math.Hypot(p.SD[0], p.SD[1]*float64(added.Range)/long)
		if from == 0 {
			sd = 0.5 * math.Hypot(p.SiteSD, p.SD[0]*float64(added.Range)/short)
		}
		p.SD = append(p.SD, sd)
	}
	m.Scales[0].Range *= 0.9
	return m
}

// merged returns m with scale k and the one before it made one.
func merged(m *model.Model, k int) *model.Model {
	m = clone(m)
	var short, long float64
	for _, p := range m.Processes {
		short, long = short+p.SD[k-1]*p.SD[k-1], long+p.SD[k]*p.SD[k]
		p.SD[k-1], p.SD[k] = math.Hypot(p.SD[k-1], p.SD[k]), 0
	}
	// This keeps the variogram at short lags, which goes as the variance over the range squared.
	a, b := float64(m.Scales[k-1].Range), float64(m.Scales[k].Range)
	m.Scales[k-1].Range = partition.Length(math.Sqrt((short + long) / (short/(a*a) + long/(b*b))))
	tidy(m)
	return m
}

// prune drops the variances that are not worth their cost, one by one. The quadratic says which to try, and how the
// other parameters make up for it.
func (s *searcher) prune(ctx context.Context) {
	for refused := 0; refused < 1 && ctx.Err() == nil; {
		// With the ranges free, a variance would seem ill determined, since it trades against its range.
		e, c := s.best, s.best.covariance(parameter.shapesScale)
		var chosen *model.Model
		most := 0.0
		for i, p := range e.parameters {
			if p.kind != siteVariance && p.kind != scaleVariance {
				continue
			}
			m := clone(e.model)
			for k, other := range e.parameters {
				change, prior := -c.At(k, i)/c.At(i, i), s.prior(other)
				if other.isVariance() {
					change = math.Log(max(0.3, 1+change))
				}
				other.set(m, max(prior.low, min(prior.high, other.get(m)+max(-1, min(1, change)))))
			}
			*p.sd(m) = 0
			if tidy(m); len(m.Scales) == 0 {
				continue
			}
			// To first order, a variance vanishes when its logarithm falls by 1.
			loss := 0.5 / c.At(i, i)
			if saving := s.cost(e.model) - s.cost(m) - loss; saving > most {
				chosen, most = m, saving
			}
		}
		if chosen == nil {
			return
		}
		if !s.try(ctx, "prune", chosen, 3) {
			refused++
		}
	}
}

// tidy removes the processes and scales that have no variance.
func tidy(m *model.Model) {
	m.Processes = slices.DeleteFunc(m.Processes, func(p model.Process) bool { return p.Variance() == 0 })
	for k := len(m.Scales) - 1; k >= 0; k-- {
		if slices.ContainsFunc(m.Processes, func(p model.Process) bool { return p.SD[k] > 0 }) {
			continue
		}
		m.Scales = slices.Delete(m.Scales, k, k+1)
		for j := range m.Processes {
			m.Processes[j].SD = slices.Delete(m.Processes[j].SD, k, k+1)
		}
	}
}

// arrange puts the scales in order of range and the processes in order of time scale. A scale of order 1 stays first.
func arrange(m *model.Model) {
	slices.SortStableFunc(m.Processes, func(a, b model.Process) int { return cmp.Compare(a.TimeScale, b.TimeScale) })
	for i := range m.Scales {
		for k := i; k > 0 && m.Scales[k].Range < m.Scales[k-1].Range && m.Scales[k-1].Order > 1; k-- {
			m.Scales[k], m.Scales[k-1] = m.Scales[k-1], m.Scales[k]
			for _, p := range m.Processes {
				p.SD[k], p.SD[k-1] = p.SD[k-1], p.SD[k]
			}
		}
	}
}
