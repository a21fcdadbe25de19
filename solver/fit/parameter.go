package fit

import (
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/covariance"
	"github.com/tilekrige/tilekrige/solver/model"
)

type kind int

// The kinds of parameter. All but the last three are logarithms.
const (
	noiseVariance kind = iota
	siteVariance
	scaleVariance
	timeScale
	scaleRange
	// An anisotropy is log(ratio) times the cosine and the sine of twice its angle.
	stretchAlong
	stretchAcross
	coefficient
)

// parameter is one free number of a model. Scale also numbers a coefficient's term.
type parameter struct {
	kind           kind
	process, scale int
}

func (p parameter) isVariance() bool { return p.kind <= scaleVariance }

func (p parameter) shapesScale() bool { return p.kind >= scaleRange && p.kind <= stretchAcross }

// parameters lists what is free in m. A standard deviation of zero stays zero, and so does an anisotropy.
func (s *survey) parameters(m *model.Model) []parameter {
	list := []parameter{{kind: noiseVariance}}
	for j, p := range m.Processes {
		if p.SiteSD > 0 {
			list = append(list, parameter{siteVariance, j, 0})
		}
		for k, sd := range p.SD {
			if sd > 0 {
				list = append(list, parameter{scaleVariance, j, k})
			}
		}
		if !s.timeless() {
			list = append(list, parameter{timeScale, j, 0})
		}
	}
	for k, scale := range m.Scales {
		list = append(list, parameter{scaleRange, 0, k})
		if scale.Anisotropy.Ratio > 0 {
			list = append(list, parameter{stretchAlong, 0, k}, parameter{stretchAcross, 0, k})
		}
	}
	for k := range m.Trend.Terms {
		list = append(list, parameter{coefficient, 0, k})
	}
	return list
}

// sd returns where m holds the standard deviation that a variance stands for.
func (p parameter) sd(m *model.Model) *float64 {
	switch p.kind {
	case noiseVariance:
		return &m.NoiseSD
	case siteVariance:
		return &m.Processes[p.process].SiteSD
	}
	return &m.Processes[p.process].SD[p.scale]
}

func stretches(a model.Anisotropy) [2]float64 {
	sin, cos := math.Sincos(2 * a.Angle * partition.Radians)
	return [2]float64{math.Log(a.Ratio) * cos, math.Log(a.Ratio) * sin}
}

func (p parameter) get(m *model.Model) float64 {
	switch p.kind {
	case timeScale:
		return math.Log(float64(m.Processes[p.process].TimeScale))
	case scaleRange:
		return math.Log(float64(m.Scales[p.scale].Range))
	case stretchAlong, stretchAcross:
		return stretches(m.Scales[p.scale].Anisotropy)[p.kind-stretchAlong]
	case coefficient:
		return m.Trend.Terms[p.scale].Coefficient
	}
	return 2 * math.Log(*p.sd(m))
}

func (p parameter) set(m *model.Model, v float64) {
	switch p.kind {
	case timeScale:
		m.Processes[p.process].TimeScale = partition.Duration(math.Exp(v))
	case scaleRange:
		m.Scales[p.scale].Range = partition.Length(math.Exp(v))
	case stretchAlong, stretchAcross:
		a := stretches(m.Scales[p.scale].Anisotropy)
		a[p.kind-stretchAlong] = v
		m.Scales[p.scale].Anisotropy = model.Anisotropy{
			Ratio: math.Exp(math.Hypot(a[0], a[1])), Angle: math.Atan2(a[1], a[0]) / 2 / partition.Radians,
		}
	case coefficient:
		m.Trend.Terms[p.scale].Coefficient = v
	default:
		*p.sd(m) = math.Exp(v / 2)
	}
}

// leastNoise is the lower bound on the noise, as a share of the values' variance.
const leastNoise = covariance.Slack

// prior is a Gaussian, cut off at two bounds.
type prior struct{ mean, sd, low, high float64 }

// prior returns the prior of a parameter, with the values in units of their standard deviation.
func (s *survey) prior(p parameter) prior {
	between := func(low, high float64) prior {
		low, high = math.Log(low), math.Log(high)
		return prior{(low + high) / 2, (high - low) / 2, low, high}
	}
	switch p.kind {
	case noiseVariance:
		return between(leastNoise, 10)
	case timeScale:
		return between(s.interval/10, 100*s.duration)
	case scaleRange:
		longest := 2 * s.diameter
		if s.base.Space == partition.Sphere {
			longest = min(longest, partition.EarthRadius)
		}
		return between(min(s.spacing/2, longest/8), longest)
	case stretchAlong, stretchAcross:
		return prior{0, 0.5, -2, 2}
	case coefficient:
		return prior{0, coefficientSD, math.Inf(-1), math.Inf(1)}
	}
	return prior{-4.0, 8.0, math.Log(1e-7), math.Log(1e3)}
}

// priorAt is prior, but for a lasting process at stations. A few stations tell little of how a static field divides
// among the scales, and keeping some of each predicts better, so the prior falls steeply below half the local variance.
func (f *fitter) priorAt(p parameter, m *model.Model) prior {
	own := f.prior(p)
	if f.local > 0 && p.isVariance() && p.kind != noiseVariance && p.process == len(m.Processes)-1 {
		if own.mean = math.Log(f.local / 2); p.get(m) < own.mean {
			own.sd = 1
		}
	}
	return own
}

func clone(m *model.Model) *model.Model {
	c := *m
	c.Scales, c.Processes, c.Trend.Terms = slices.Clone(m.Scales), slices.Clone(m.Processes), slices.Clone(m.Trend.Terms)
	for j := range c.Processes {
		c.Processes[j].SD = slices.Clone(c.Processes[j].SD)
	}
	return &c
}
