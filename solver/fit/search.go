package fit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
)

// The prices of a model's parts: what each must gain in log likelihood for each row to be worth its solver's time and
// the risk of fitting noise. A hundredth is about 1% of the CRPS.
const (
	priceFree       = 1e-5 // a site scale, or any variance at stations
	priceScale      = 0.0004
	priceSmooth     = 0.001
	priceProcess    = 0.002
	priceAnisotropy = 0.002
	priceFine       = 0.008 // a process's field of order 2 on the finest lattice
	priceMatern32   = 0.01
	// On tracks, direction is bound up with time: near readings lie along the track and the others do not.
	priceTrackAnisotropy = 0.012
)

func (s *survey) price(m *model.Model) float64 {
	price := 0.0
	for _, p := range m.Processes {
		if price += priceProcess; p.Kernel == model.Matern32 {
			price += priceMatern32
		}
		if p.SiteSD > 0 {
			price += priceFree
		}
		for k, sd := range p.SD {
			if sd > 0 {
				price += s.fieldPrice(m, k)
			}
		}
	}
	for _, scale := range m.Scales {
		if price += priceScale; scale.Order == 3 {
			price += priceSmooth
		}
		if scale.Anisotropy.Ratio > 0 && s.tracks() && !s.timeless() {
			price += priceTrackAnisotropy
		} else if scale.Anisotropy.Ratio > 0 {
			price += priceAnisotropy
		}
	}
	return price
}

// fieldPrice is the price of scale k in one process. It falls with the number of the lattice's nodes.
func (s *survey) fieldPrice(m *model.Model, k int) float64 {
	if m.Layout == partition.Stations {
		return priceFree
	}
	coarser := 1.0
	if k > 0 {
		coarser = max(1, float64(m.Scales[k].Range)/max(20*s.spacing, 2*float64(m.Scales[0].Range)))
	}
	return priceScale + priceFine*[]float64{1: 0.6, 2: 1, 3: 2}[m.Scales[k].Order]/(coarser*coarser)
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

// trialSteps is how many steps a candidate gets.
const trialSteps = 5

// try optimises m for a few steps, and keeps it if it is the better.
func (s *searcher) try(ctx context.Context, m *model.Model) bool {
	if ctx.Err() != nil {
		return false
	}
	toBeat := s.best.loss + s.cost(s.best.model)
	e := s.optimise(ctx, m, s.quilt, trialSteps, roughly, toBeat-s.cost(m))
	better := e.loss+s.cost(e.model) < toBeat
	if better {
		s.best = e
	}
	return better
}

// search returns the best model near the first.
func (f *fitter) search(ctx context.Context, first *estimate, q quilt) *estimate {
	s := &searcher{fitter: f, quilt: q, best: first, evidence: 1.5 * q.overlap}
	if !f.timeless() {
		fast, slow := first.model.Processes[0].TimeScale, first.model.Processes[1].TimeScale
		if slow > 4*max(fast, partition.Duration(f.interval/4)) || !s.try(ctx, oneProcess(first.model)) {
			s.try(ctx, s.withProcess())
		}
	}
	s.try(ctx, s.withScale())
	for k := len(s.best.model.Scales) - 1; k > 0; k-- {
		if m := s.best.model; m.Scales[k].Range < 3*m.Scales[k-1].Range {
			s.try(ctx, oneScale(m, k))
		}
	}
	s.prune(ctx)
	for k := range s.best.model.Scales {
		m := clone(s.best.model)
		m.Scales[k].Anisotropy.Ratio = 1
		s.try(ctx, m)
	}
	for k := range s.best.model.Scales {
		if !s.try(ctx, s.withOrder(k, 3, 0.75)) && k == 0 && f.gridded() {
			s.try(ctx, s.withOrder(k, 1, 2))
		}
	}
	if !f.timeless() && !f.gridded() {
		m := clone(s.best.model)
		m.Processes[0].Kernel = model.Matern32
		s.try(ctx, m)
	}
	s.prune(ctx)
	return s.best
}

// withOrder gives scale k another order, and multiplies its range by the factor that usually goes with that.
func (s *searcher) withOrder(k, order int, factor partition.Length) *model.Model {
	m := clone(s.best.model)
	m.Scales[k].Order = order
	m.Scales[k].Range *= factor
	return m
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
	fast.TimeScale, slow.TimeScale = 0.8*fast.TimeScale, 3*slow.TimeScale
	m.Processes = slices.Insert(m.Processes, 1, added)
	return m
}

// withScale adds a scale in the widest gap among the spacing of the sites and the two ranges.
func (s *searcher) withScale() *model.Model {
	m := clone(s.best.model)
	short, long := float64(m.Scales[0].Range), float64(m.Scales[1].Range)
	added, shortest := model.Scale{Order: 2, Range: partition.Length(math.Sqrt(short * long))}, short/s.spacing > long/short
	if shortest {
		added.Range = partition.Length(math.Sqrt(short * s.spacing))
	}
	m.Scales = append(m.Scales, added)
	for j := range m.Processes {
		p := &m.Processes[j]
		sd := 0.5 * math.Hypot(p.SD[0], p.SD[1]*float64(added.Range)/long)
		if shortest {
			sd = 0.5 * math.Hypot(p.SiteSD, p.SD[0]*float64(added.Range)/short)
		}
		p.SD = append(p.SD, sd)
	}
	m.Scales[0].Range *= 0.9
	return m
}

// oneProcess returns m with its two processes made one.
func oneProcess(m *model.Model) *model.Model {
	m = clone(m)
	fast, slow := &m.Processes[0], m.Processes[1]
	share := slow.Variance() / m.Variance()
	fast.TimeScale *= partition.Duration(math.Pow(float64(slow.TimeScale/fast.TimeScale), share))
	fast.SiteSD = math.Hypot(fast.SiteSD, slow.SiteSD)
	for k, sd := range slow.SD {
		fast.SD[k] = math.Hypot(fast.SD[k], sd)
	}
	m.Processes = m.Processes[:1]
	return m
}

// oneScale returns m with scale k and the one before it made one.
func oneScale(m *model.Model, k int) *model.Model {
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
	for {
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
				change := -c.At(k, i) / c.At(i, i)
				if other.isVariance() {
					change = math.Log(max(0.3, 1+change))
				}
				other.set(m, other.get(m)+max(-1, min(1, change)))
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
		if chosen == nil || !s.try(ctx, chosen) {
			return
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
