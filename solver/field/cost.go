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
	var nodes, across, along, entries, weights, thickness, slowest float64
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
		}
		slowest = max(slowest, process.Temporal().Correlation(float64(lag)))
	}
	if m.Space.Rings(size.Fine) {
		across *= 1.5
	}
	nonzeros := across*along*2.9*math.Log2(thickness+2) + 10*nodes
	flops := 13*across*across*along + 20*nonzeros
	if m.Layout != partition.Tracks {
		sites := size.Sites * float64(len(m.Processes))
		nodes, nonzeros, weights = nodes+sites, nonzeros+sites*(weights+2), weights+float64(len(m.Processes))
	}
	places := size.Sites + size.TargetPlaces
	entries += min(places*weights*weights/2, 2*entries+places*weights*2)
	factor := flops/45e9 + nonzeros*2e-9 + size.Readings/size.Steps*weights*weights*0.4e-9

	seconds := entries*40e-9 + places*200e-9 + size.Steps*factor + (size.Readings+size.Targets)*weights*10e-9
	bytes := entries*70 + places*(200+weights*(30+2*weights)) + size.Readings*(16+24*weights) + size.Targets*32
	bytes += (size.Steps+2)*(nonzeros*9+nodes*(4+32*float64(size.Columns))) + across*across*80
	if size.Steps <= 1 || slowest == 0 {
		if !size.NoSD {
			seconds += size.TargetSteps * 2 * factor
		}
		return problem.Cost{Seconds: seconds, Bytes: bytes + nonzeros*9}
	}
	sweeps := min(3+6*slowest*slowest/math.Sqrt(1.01-slowest), 3+3*math.Sqrt(size.Steps))
	seconds += sweeps * size.Steps * (nonzeros*2.5e-9 + nodes*30e-9) * math.Sqrt(float64(size.Columns))
	if !size.NoSD {
		batches := 1 + 2*slowest*slowest
		seconds += size.TargetSteps*(2+batches)*factor + batches*0.6*sweeps*size.Steps*(nonzeros*5e-9+nodes*150e-9)
		bytes += (size.Steps*4+4)*nodes*batch*8 + nonzeros*18
	}
	return problem.Cost{Seconds: seconds, Bytes: bytes}
}
