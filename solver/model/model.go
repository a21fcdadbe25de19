// Package model says what is kriged, and reads and writes it as model.json:
//
//	transform(reading(s, t)) = trend(covariates) + sum over processes f_j(s, t) + noise.
//
// A process has a kernel in time. In space it is a sum of scales, each a Matérn field on its own lattice, plus a site
// scale that is independent from place to place. Processes share the scales and differ in how much of each they hold.
//
// Reference: Lindgren, Rue and Lindström, "An explicit link between Gaussian fields and Gaussian Markov random
// fields", JRSS B 73 (2011).
package model

import (
	"math"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/temporal"
)

// Model is everything a solver needs besides the readings. Standard deviations are in the transformed value's units.
type Model struct {
	// Space says whether coordinates are metres or degrees.
	Space partition.Space `json:"coordinates"`
	// Layout says what becomes of the variance that a lattice is too coarse to hold. At stations it joins the site
	// scale. On tracks it is independent from reading to reading, as the site scale is. On a grid that is so between the grid's
	// points, and what the coarser lattices miss is left out.
	Layout    partition.Layout `json:"layout,omitempty"`
	Transform Transform        `json:"transform,omitzero"`
	Trend     Trend            `json:"trend"`
	Scales    []Scale          `json:"scales"`
	Processes []Process        `json:"processes"`
	// NoiseSD is the standard deviation of a reading's own error. A row's stated error adds to it.
	NoiseSD float64 `json:"noise_sd"`
	// Sites is the lattice to which places snap: those nearest one node are one site. On a grid it is that grid.
	Sites Lattice `json:"sites,omitzero"`
	// Spread, when present, scales the standard deviations from time to time.
	Spread Spread `json:"spread,omitzero"`
}

// Scale is a Matérn field of unit variance: the solution of (kappa^2 - div H grad)^(Order/2) f = white noise.
type Scale struct {
	Name string `json:"name"`
	// Range is the distance at which the correlation has fallen to about 0.14: the geometric mean over directions.
	Range partition.Length `json:"range"`
	// Order is the power of the operator in the precision: 2 for a smoothness of 1, or 3 for a smoothness of 2. Order 1
	// is rougher than any Matérn field and exists only on its lattice, so it is for the own grid of gridded data.
	Order      int        `json:"order"`
	Anisotropy Anisotropy `json:"anisotropy,omitzero"`
	Lattice    Lattice    `json:"lattice,omitzero"`
	// Formula has the station solver take this scale's correlations from the Matérn formula, because its lattice is
	// too large to be worth factoring for so few sites.
	Formula bool `json:"formula,omitempty"`
}

// Kappa returns the operator's inverse length, per metre.
func (s Scale) Kappa() float64 {
	return math.Sqrt(8*max(0.5, float64(s.Order-1))) / float64(s.Range)
}

// Flat reports whether the scale's formula holds over a box. On the sphere, an anisotropy that follows east and north
// is constant in no one frame over more than a few thousand kilometres.
func (s Scale) Flat(space partition.Space, box partition.Box) bool {
	width, height := space.Sides(box)
	return space == partition.Plane || s.Anisotropy.Ratio <= 1 || max(width, height) <= 3e6
}

// CorrelationArea returns the integral of the scale's correlation over the plane, in square metres: its spectrum at
// zero. For order 1 it is typical of ranges from a few cells to a few hundred.
func (s Scale) CorrelationArea() float64 {
	return 4 * math.Pi * max(0.15, float64(s.Order-1)) / (s.Kappa() * s.Kappa())
}

// Anisotropy stretches a scale along one direction. The zero value is isotropic.
type Anisotropy struct {
	// Ratio is the longest range over the shortest.
	Ratio float64 `json:"ratio"`
	// Angle is the direction of the longest range, in degrees anticlockwise from east.
	Angle float64 `json:"angle_deg"`
}

// Tensor returns H, whose determinant is 1, in the frame of east and north.
func (a Anisotropy) Tensor() (xx, xy, yy float64) {
	if a.Ratio == 0 || a.Ratio == 1 {
		return 1, 0, 1
	}
	sin, cos := math.Sincos(a.Angle * partition.Radians)
	return a.Ratio*cos*cos + sin*sin/a.Ratio, (a.Ratio - 1/a.Ratio) * sin * cos, a.Ratio*sin*sin + cos*cos/a.Ratio
}

// Stretch returns the longest range as a multiple of the mean range.
func (a Anisotropy) Stretch() float64 { return math.Sqrt(max(1, a.Ratio)) }

// Lattice is the endless array of nodes (X0 + i DX, Y0 + j DY), in the model's coordinates.
type Lattice struct {
	X0 float64 `json:"x0"`
	Y0 float64 `json:"y0"`
	DX float64 `json:"dx"`
	DY float64 `json:"dy"`
}

// The names of the kernels in time.
const (
	Exponential = "exponential"
	Matern32    = "matern32"
)

// Process is a field that is separable in space and time.
type Process struct {
	Name string `json:"name"`
	// Kernel is Exponential, which is the default, or Matern32.
	Kernel string `json:"kernel,omitempty"`
	// TimeScale is the kernel's scale. Zero makes all times independent, and "forever" makes the process static.
	TimeScale partition.Duration `json:"time_scale"`
	// SiteSD is the standard deviation of the site scale.
	SiteSD float64 `json:"site_sd"`
	// SD holds a standard deviation for each of the model's scales, zero for those the process lacks.
	SD []float64 `json:"scale_sd"`
}

// Temporal returns the process's kernel in time.
func (p Process) Temporal() temporal.Kernel {
	if p.Kernel == Matern32 {
		return temporal.Matern32{Scale: float64(p.TimeScale)}
	}
	return temporal.Exponential{Scale: float64(p.TimeScale)}
}

// Variance returns the process's variance at any one place.
func (p Process) Variance() float64 {
	v := p.SiteSD * p.SiteSD
	for _, sd := range p.SD {
		v += sd * sd
	}
	return v
}

// Variance returns the field's prior variance: that of a reading, less the noise.
func (m *Model) Variance() float64 {
	v := 0.0
	for _, p := range m.Processes {
		v += p.Variance()
	}
	return v
}

// SiteVariance returns the part of the field's variance that is the site scale's.
func (m *Model) SiteVariance() float64 {
	v := 0.0
	for _, p := range m.Processes {
		v += p.SiteSD * p.SiteSD
	}
	return v
}

// NoiseFloor is the least noise the solvers use, as a share of the field's standard deviation. Below it, two readings
// that differ at one place would make their equations singular.
const NoiseFloor = 1e-4

// NoiseVariance returns the variance of a reading's own error, floor included.
func (m *Model) NoiseVariance() float64 {
	return max(m.NoiseSD*m.NoiseSD, NoiseFloor*NoiseFloor*m.Variance())
}

// Site names a site: a node of the model's lattice of sites.
type Site struct{ I, J int64 }

// Snap returns the site of p and the position that stands for p. That is the site's node, except between the points
// of a grid, where p keeps its own position and shares the site scale of the cell it is in.
func (m *Model) Snap(p partition.Point) (Site, partition.Point) {
	l := m.Sites
	if m.Space == partition.Sphere {
		if math.Abs(p.Y) >= 90 && m.Layout != partition.Gridded {
			p.X = l.X0
		}
		p.X = m.Space.Near(p.X, l.X0)
	}
	u, v := (p.X-l.X0)/l.DX, (p.Y-l.Y0)/l.DY
	i, j := math.Floor(u+0.5), math.Floor(v+0.5)
	if m.Space == partition.Sphere && math.Abs(i*l.DX-180) < l.DX/100 {
		i, u, p.X = -i, u-2*i, p.X-360 // half a turn east is half a turn west
	}
	site := Site{int64(i), int64(j)}
	if m.Layout != partition.Gridded || max(math.Abs(u-i), math.Abs(v-j)) <= partition.Jitter {
		p = m.Position(site)
	}
	return site, p
}

// Position returns the node of a site.
func (m *Model) Position(s Site) partition.Point {
	p := partition.Point{X: m.Sites.X0 + float64(s.I)*m.Sites.DX, Y: m.Sites.Y0 + float64(s.J)*m.Sites.DY}
	if m.Space == partition.Sphere {
		p.Y = max(-90, min(90, p.Y))
	}
	return p
}
