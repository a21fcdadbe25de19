// Package simulate draws a field from a model, one time after another.
//
// A scale's white noise w becomes a draw on its lattice as Q^-1 R w, where R R' = Q, and each process moves its own
// draws through time by its kernel's state-space form. That is the model exactly, while a lattice has at most 400,000
// nodes. A larger one is cut into independent patches that overlap by three ranges, and are blended by weights whose
// squares sum to one. Variances stay exact, and covariances within an overlap fall by at most 2% of the variance.
//
// Time and memory follow the area of the box, not the number of places: each new time costs one pass over the lattices.
//
// Reference: Rue and Held, Gaussian Markov Random Fields (2005), section 2.4.
package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
)

// Field is one draw from a model, without its trend, noise or transform. It is not safe for concurrent use.
type Field struct {
	model  *model.Model
	scales []*scale
	sites  *siteScale
	// time is that of the last call, once started.
	time    int64
	started bool
}

// New returns the draw with the given seed from a complete model, for places in box.
func New(m *model.Model, box partition.Box, seed uint64) (*Field, error) {
	f := &Field{model: m, sites: newSiteScale(m, seed)}
	room := &budget{factorBytes: keptFactorBytes}
	for k, own := range m.Scales {
		s, err := newScale(m, k, box, rand.New(rand.NewPCG(seed, uint64(k))), room)
		if err != nil {
			return nil, fmt.Errorf("simulating scale %q: %w", own.Name, err)
		}
		f.scales = append(f.scales, s)
	}
	return f, nil
}

// Sample sets dst to the field at the places. A time may come any number of times, but never after a later one. The
// values depend on the seed and on the times that went before, not on how a time's places are ordered or split.
func (f *Field) Sample(time int64, places []partition.Point, dst []float64) {
	if f.started && time < f.time {
		panic("simulate: time went backwards")
	}
	if !f.started || time > f.time {
		lag := float64(partition.Between(f.time, time))
		if !f.started {
			lag = sinceNever
		}
		for _, s := range f.scales {
			s.advance(lag)
		}
		f.time, f.started = time, true
	}
	remainders := make([]float64, len(f.scales))
	for i, place := range places {
		site, place := f.model.Snap(place)
		sum := 0.0
		for k, s := range f.scales {
			var value float64
			value, remainders[k] = s.at(place)
			sum += value
		}
		for j, p := range f.model.Processes {
			variance := p.SiteSD * p.SiteSD
			for k, sd := range p.SD {
				variance += remainders[k] * sd * sd
			}
			if variance > 0 {
				sum += math.Sqrt(variance) * f.sites.at(j, site, time)
			}
		}
		dst[i] = sum
	}
}
