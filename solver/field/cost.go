package field

import (
	"math"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/problem"
	"github.com/tilekrige/tilekrige/solver/spde"
)

// Cost estimates what Solve takes. Lag is the usual time from one step to the next.
//
// Under nested dissection a lattice with separators of s nodes costs about s^3 to factor, and each node of it about
// log(s) times the separators' thickness in nonzeros.
func Cost(size problem.Size, lag partition.Duration) problem.Cost {
	m := size.Model
	var nodes, across, along, entries, weights, thickness, siteScales, slowest float64
	fastest := 1.0
	for _, process := range m.Processes {
		for k, sd := range process.SD {
			if sd == 0 {
				continue
			}
			columns, rows := spde.Shape(m.Space, m.Scales[k], size.Fine)
			order := float64(m.Scales[k].Order)
			if m.Scales[k].Anisotropy.Ratio > 1 {
				order *= 1.25
			}
			nodes += float64(columns * rows)
			entries += float64(columns*rows) * (2*order*(order+1) + 5)
			across, along = across+order*float64(min(columns, rows)), along+order*float64(max(columns, rows))
			thickness, weights = max(thickness, float64(min(columns, rows))), weights+4
			if m.Layout == partition.Gridded && m.Scales[k].Lattice == m.Sites {
				weights -= 3
			}
		}
		if m.Layout == partition.Stations || (m.Layout == partition.Gridded && process.SiteSD > 0) {
			siteScales++
		}
		link := process.Temporal().Correlation(float64(lag))
		slowest, fastest = max(slowest, link), min(fastest, link)
	}
	if m.Space.Rings(size.Fine) {
		across *= 1.5
	}
	nonzeros := across*along*2.3*math.Log2(thickness+2) + 10*nodes
	flops := 9*across*across*along + 20*nonzeros
	sites := size.Sites
	if m.Layout == partition.Tracks || size.Steps <= 1 {
		sites = min(sites, size.TargetPlaces)
	}
	sites *= siteScales
	nodes, weights = nodes+sites, weights+siteScales
	nonzeros += sites * (weights + 2)
	places := size.Sites + size.TargetPlaces
	entries += min(places*weights*weights, 2*entries+places*weights*2)
	factor := flops/90e9 + nonzeros*2e-9 + size.Readings/size.Steps*weights*weights*0.4e-9

	seconds := entries*45e-9 + places*200e-9 + size.Steps*(factor+nonzeros*2e-9) + (size.Readings+size.Targets)*weights*10e-9
	bytes := entries*45 + places*(150+weights*(30+2*weights)) + size.Readings*(16+24*weights) + size.Targets*32
	bytes += nonzeros*8 + nodes*(4*size.Steps+8*float64(size.Columns)) + across*across*80
	if size.Steps <= 1 || slowest == 0 {
		if !size.NoSD {
			seconds += size.TargetSteps * 1.5 * factor
		}
		return problem.Cost{Seconds: seconds, Bytes: bytes}
	}
	sweeps := min(3+1.5*slowest*slowest/math.Sqrt(1.01-slowest), 2+2*math.Sqrt(size.Steps))
	bytes += nonzeros*8 + size.Steps*(nonzeros*4+nodes*32*float64(size.Columns))
	seconds += sweeps * size.Steps * (nonzeros*1.2e-9 + nodes*30e-9) * math.Sqrt(float64(size.Columns))
	if !size.NoSD {
		// Away from readings, the other steps account for this share of the fastest process's variance.
		drawn := 2 * fastest * fastest / (1 + fastest*fastest)
		batches := min(maxDraws, max(smallBatch, 0.3*drawn*drawn/(2*sdTarget*sdTarget))) / largeBatch
		seconds += size.TargetSteps*(2+batches)*factor + batches*0.7*sweeps*size.Steps*(nonzeros*2.5e-9+nodes*100e-9)
		bytes += (size.Steps*4 + 4) * nodes * largeBatch * 8
	}
	return problem.Cost{Seconds: seconds, Bytes: bytes}
}
