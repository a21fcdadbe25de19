package fit

import (
	"math"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
)

// refineLattices makes the coarse lattices of a gridded model finer where the waves that they cannot hold would be
// missed: until, at the shortest wave a lattice holds, its scale is a small part of the whole spectrum, or no longer
// becomes a much smaller one.
func refineLattices(m *model.Model) {
	if m.Layout != partition.Gridded {
		return
	}
	perX, perY := m.Space.Metres(m.Sites.Y0)
	width, height := m.Sites.DX*max(perX, perY/6), m.Sites.DY*perY
	cell := math.Sqrt(width * height)
	for k := range m.Scales {
		share := func(spacing float64) float64 {
			wave := math.Pi / spacing
			total := m.NoiseVariance() * cell * cell
			for _, p := range m.Processes {
				total += p.SiteSD * p.SiteSD * cell * cell
			}
			for i := range m.Scales {
				total += spectrum(m, i, wave)
			}
			return spectrum(m, k, wave) / total
		}
		l := &m.Scales[k].Lattice
		spacing := max(l.DX/m.Sites.DX*width, l.DY/m.Sites.DY*height)
		for spacing > 2*cell && share(spacing) > max(0.03, 1.25*share(2*cell)) {
			spacing *= 0.95
		}
		l.DX = min(l.DX, m.Sites.DX*max(1, math.Round(spacing/width)))
		l.DY = min(l.DY, m.Sites.DY*max(1, math.Round(spacing/height)))
	}
}

// spectrum returns scale k's spectral density, over all processes, at a wavenumber in radians per metre.
func spectrum(m *model.Model, k int, wave float64) float64 {
	s, variance := m.Scales[k], 0.0
	for _, p := range m.Processes {
		variance += p.SD[k] * p.SD[k]
	}
	return variance * s.CorrelationArea() * math.Pow(1+wave*wave/(s.Kappa()*s.Kappa()), -float64(s.Order))
}
