package fit

import (
	"math"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
)

// start returns the first model: a short and a long scale in a fast and a slow process, which share the
// variance that the flat model leaves.
func (f *fitter) start(flat *model.Model) *model.Model {
	m := clone(flat)
	bounds := f.prior(parameter{kind: scaleRange})
	long := min(f.diameter/2, 0.7*math.Exp(bounds.high))
	short := min(6*f.spacing, long/5)
	m.Scales = []model.Scale{{Range: partition.Length(short), Order: 2}, {Range: partition.Length(long), Order: 2}}
	m.NoiseSD = 0.15
	site := 0.15
	if f.tracks() || f.history < 1.2 {
		site = 0
	}
	m.Processes = []model.Process{{TimeScale: partition.Forever, SiteSD: site, SD: []float64{0.4, 0.7}}}
	if !f.timeless() {
		fast := 1.5 * f.interval
		if f.tracks() {
			fast = max(fast, f.duration/20)
		}
		m.Processes = []model.Process{
			{TimeScale: partition.Duration(fast), SiteSD: site, SD: []float64{0.3, 0.5}},
			{TimeScale: partition.Duration(max(20*fast, f.duration/2)), SiteSD: site, SD: []float64{0.3, 0.5}},
		}
	}
	for _, p := range f.parameters(m) {
		if p.isVariance() {
			*p.sd(m) *= max(flat.NoiseSD, 0.02)
		}
	}
	return m
}

// learnPace sets the pace on tracks from the distance and the time over which m loses a quarter of its correlation.
func (s *survey) learnPace(m *model.Model) {
	lost := func(metres, seconds float64) bool {
		kept := 0.0
		for _, p := range m.Processes {
			for k, sd := range p.SD {
				kept += sd * sd * math.Exp(-2*metres/float64(m.Scales[k].Range)) * p.Temporal().Correlation(seconds)
			}
		}
		return kept < 0.75*m.Variance()
	}
	metres, seconds := s.spacing, s.interval
	for ; metres < s.diameter && !lost(metres, 0); metres *= 1.2 {
	}
	for ; seconds < 4*s.duration && !lost(0, seconds); seconds *= 1.2 {
	}
	s.trackPace = metres / s.diameter / seconds
}

// localVariance returns half the mean squared difference of the residuals at the two innermost sites of each patch.
func (f *fitter) localVariance(flat *model.Model, patches []*patch) float64 {
	sum, pairs, y := 1e-3, 1.0, make([]float64, 2)
	for _, p := range patches {
		inner := int32(len(p.places) - 1)
		for a, row := range p.rows {
			for b := a - 1; p.place[a] == inner && b >= 0 && p.place[b] >= inner-1; b-- {
				if p.place[b] != inner && p.time[a] == p.time[b] {
					f.values.residuals(y, flat, []int32{row, p.rows[b]})
					sum, pairs = sum+(y[0]-y[1])*(y[0]-y[1])/2, pairs+1
				}
			}
		}
	}
	return sum / pairs
}
