// Package covariance evaluates a model's stationary covariance between events:
//
//	Cov(a, b) = sum over processes j of  T_j(|t_a - t_b|) (sum over scales k of SD_jk^2 R_k(a - b) + SiteSD_j^2 [same site]).
//
// R_k is the Matérn correlation, from interpolated tables. On the sphere it is taken of the chord in a local [Frame],
// which is positive definite with any anisotropy. The sphere's own operator gives increments that are 5% smaller in
// variance at a range of one Earth radius, and the gap shrinks as the range squared. A scale that lives on a grid's own
// points has that lattice's correlation. On tracks no two events are of the same site.
//
// [Covariance] fills matrices. [Frame], [Correlation] and [InTime] are its parts, for callers that vary the parameters.
//
// Reference: Stein, Interpolation of Spatial Data (1999), chapter 2.
package covariance

import (
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
)

// Slack is the noise, as a share of the variance, that keeps matrices positive definite in spite of the tables' errors.
// It matters only for a smooth scale whose range spans very many readings.
const Slack = 1e-6

// Covariance is the covariance of a model's field, noise left out, near one place. It is not safe for concurrent use.
type Covariance struct {
	Frame
	scales []*Correlation

	lags                   []Lag
	seconds, space, inTime []float64
	inSpace                dense.Matrix // a row for each scale
}

// New returns the covariance of a completed model in the frame at centre.
func New(m *model.Model, centre partition.Point) *Covariance {
	c := &Covariance{Frame: NewFrame(m, centre)}
	for _, s := range m.Scales {
		cell := c.Cell
		if s.Order > 1 && s.Lattice.DX*s.Lattice.DY > 1.5*m.Sites.DX*m.Sites.DY {
			cell = Cell{}
		}
		c.scales = append(c.scales, NewCorrelation(s, cell))
	}
	return c
}

// Events are places, from Locate, with their times in Unix microseconds.
type Events struct {
	Places []Place
	Times  []int64
	// Gains[j][i] scales process j at event i. Nil is all ones.
	Gains [][]float64
}

// Cross sets dst[i][j] to the covariance of a's event i and b's event j, taken as different readings: on tracks it
// leaves the site scale out. It is quickest with b the longer, and with events of one place next to each other in a.
func (c *Covariance) Cross(dst dense.Matrix, a, b Events) {
	for i := range a.Places {
		if i == 0 || a.Places[i] != a.Places[i-1] {
			c.correlate(a.Places[i], b.Places)
		}
		c.combine(dst.Row(i), a, i, b)
	}
}

// Lower sets the lower triangle of dst to the covariance of the events. Its diagonal is their whole variance, which
// without gains is the model's Variance.
func (c *Covariance) Lower(dst dense.Matrix, a Events) {
	for i, place := range a.Places {
		c.correlate(place, a.Places[:i])
		c.combine(dst.Row(i)[:i], a, i, a)
		variance := 0.0
		for j, p := range c.model.Processes {
			variance += a.gain(j, i) * a.gain(j, i) * p.Variance()
		}
		dst.Set(i, i, variance)
	}
}

func (e Events) gain(process, event int) float64 {
	if e.Gains == nil {
		return 1
	}
	return e.Gains[process][event]
}

// correlate fills inSpace.
func (c *Covariance) correlate(from Place, to []Place) {
	n := len(to)
	if n > len(c.lags) {
		c.lags = slices.Grow(c.lags, n)
		c.lags = c.lags[:cap(c.lags)]
		room := len(c.lags)
		c.seconds, c.space, c.inTime = make([]float64, room), make([]float64, room), make([]float64, room)
		c.inSpace = dense.New(len(c.scales), room)
	}
	if n == 0 {
		return
	}
	c.Lags(c.lags, from, to)
	for k, s := range c.scales {
		s.At(c.inSpace.Row(k), c.lags[:n])
	}
}

// combine sets dst to the covariances of a's event i with the first of b's, from inSpace.
func (c *Covariance) combine(dst []float64, a Events, i int, b Events) {
	n := len(dst)
	if n == 0 {
		return
	}
	seconds, space, inTime := c.seconds[:n], c.space[:n], c.inTime[:n]
	for k, t := range b.Times[:n] {
		seconds[k] = math.Abs(float64(t-a.Times[i])) * (1 / partition.Second)
	}
	clear(dst)
	for j, p := range c.model.Processes {
		gain := a.gain(j, i)
		clear(space)
		for k, sd := range p.SD {
			if sd > 0 {
				dense.Axpy(gain*sd*sd, c.inSpace.Row(k)[:n], space)
			}
		}
		if site := a.Places[i].Site; p.SiteSD > 0 && c.model.Layout != partition.Tracks {
			for k := range space {
				if b.Places[k].Site == site {
					space[k] += gain * p.SiteSD * p.SiteSD
				}
			}
		}
		if b.Gains != nil {
			for k, g := range b.Gains[j][:n] {
				space[k] *= g
			}
		}
		InTime(inTime, seconds, p)
		for k := range dst {
			dst[k] += space[k] * inTime[k]
		}
	}
}
