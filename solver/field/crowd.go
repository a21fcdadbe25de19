package field

import (
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/spde"
)

// discount is measured: with it, tiles came closest to the untiled solve on real and simulated clouded grids.
const discount = 2.5

// crowd inflates the remainders of the sites outside fine.
//
// Out there the lattice is too coarse for the short scales, or absent, and what it misses counts as each site's own.
// In truth neighbours share it, so that n sites within one patch of correlation say no more about the long scales than
// one does. Multiplying their remainders by about n has the same effect as averaging them.
func crowd(lattices spde.Lattices, fine partition.Box, sites []partition.Point, attached spde.Attachment) {
	m := lattices.Model
	var far []int32
	for i, p := range sites {
		if !m.Space.Contains(fine, p) {
			far = append(far, int32(i))
		}
	}
	perY := m.Space.PerY()
	patches := make([][2]int32, len(far))
	for k, scale := range m.Scales {
		side := math.Sqrt(scale.CorrelationArea())
		members := map[[2]int32]float64{}
		for n, i := range far {
			p := sites[i]
			band := math.Floor((p.Y - scale.Lattice.Y0) * perY / side)
			perX, _ := m.Space.Metres(scale.Lattice.Y0 + (band+0.5)*side/perY)
			patches[n] = [2]int32{int32(math.Floor((p.X - scale.Lattice.X0) * perX / side)), int32(band)}
			members[patches[n]]++
		}
		for n, i := range far {
			// A small remainder is fine detail, which fewer neighbours share.
			_, remainder := lattices.Scales[k].Attach(sites[i], m.Layout == partition.Gridded)
			extra := discount * math.Pow(remainder, 5) * (members[patches[n]] - 1)
			for j, process := range m.Processes {
				owner := attached.Site[j]
				if m.Layout == partition.Tracks {
					owner = attached.Loose
				}
				owner[i] += extra * process.SD[k] * process.SD[k]
			}
		}
	}
}

// passesForNoise reports whether process j's site variance at a crowded far site can go without a node of its own, as it
// can if it is soon forgotten or small beside the other processes'. Such nodes would outnumber the lattice's.
func (s *system) passesForNoise(j, site int, attached spde.Attachment) bool {
	if !s.Crowded || s.Model.Layout != partition.Gridded || s.Model.Space.Contains(s.Fine, s.Sites[site]) {
		return false
	}
	total := 0.0
	for _, variances := range attached.Site {
		total += variances[site]
	}
	return attached.Site[j][site] < 0.1*total || !slices.ContainsFunc(s.phi, func(phi []float64) bool { return phi[j] > 0.7 })
}
