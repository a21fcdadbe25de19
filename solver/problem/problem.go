// Package problem holds what goes into a solver and what comes out: [Readings] as users bring them, and the [Problem] of
// one tile, which every solver takes in the same form.
package problem

import (
	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
)

// Problem is zero-mean Gaussian kriging on one tile. With step t's gains g, a reading at place s is
//
//	value = sum over processes g_j f_j(s, t) + noise,
//
// and a target is the same sum without the noise.
type Problem struct {
	Model *model.Model
	// Fine is where the lattices keep the model's spacing. It holds every target. Readings may lie anywhere.
	Fine partition.Box
	// Crowded says that the sites outside Fine are too close together for their remainders to be independent. The field
	// solver then discounts them.
	Crowded bool
	// Steps are in strictly increasing time. A step may have no readings, no targets or neither.
	Steps []Step

	// Sites are the distinct places of the readings, snapped by the model.
	Sites []partition.Point
	// Readings index Sites and Steps, in order of step. A site may have several readings in one step.
	Readings []Pair
	// Values has a row for each reading. Its columns are kriged alike: the residual first, then any covariates.
	Values dense.Matrix
	// Noise is the positive variance of each reading's error.
	Noise []float64

	Targets Targets
	// NoSD asks for means alone.
	NoSD bool
	// Tolerance bounds what a solver's shortcuts may move a mean or a standard deviation by, in standard deviations.
	// Zero turns the shortcuts off.
	Tolerance float64
	// Seed keys a solver's random draws.
	Seed uint64
}

// Truncate drops all but the first n readings.
func (p *Problem) Truncate(n int) {
	p.Readings, p.Noise = p.Readings[:n], p.Noise[:n]
	p.Values = dense.Over(n, p.Values.Cols, p.Values.Data[:n*p.Values.Cols])
}

// Step is one time of a problem.
type Step struct {
	Time int64
	// Gains scales each process at this step; nil is all ones. A step that pools many far times holds little of the
	// fast processes. Steps with targets have no gains.
	Gains []float64
}

// Gain returns the step's gain on process j.
func (s Step) Gain(j int) float64 {
	if s.Gains == nil {
		return 1
	}
	return s.Gains[j]
}

// Pair is a place and a step, by index.
type Pair struct{ Place, Step int32 }

// Targets are either every place at each of Steps, or the listed Pairs.
type Targets struct {
	// Places are snapped by the model.
	Places []partition.Point
	// Site gives, for each place, the index in Problem.Sites of the site it belongs to, or -1. A target shares that
	// site's site scale. Off every site it gets the site scale's prior.
	Site []int32
	// Steps is increasing. Place i at Steps[k] is target k*len(Places) + i.
	Steps []int32
	// Pairs is used when Steps is nil. Pairs[i] is target i, and they come in any order.
	Pairs []Pair
}

// Len returns the number of targets.
func (t Targets) Len() int { return len(t.Steps)*len(t.Places) + len(t.Pairs) }

// Sink takes the posterior of the targets numbered offset + index[i]: mean[c][i] for each column c of the values, and
// variance[i], which is nil when no standard deviations are wanted. A solver gives each target once, in any order, and
// reuses the slices afterwards.
type Sink func(offset int, index []int32, mean [][]float64, variance []float64)

// Size is what a solver needs to know of a problem to estimate its cost.
type Size struct {
	Model *model.Model
	Fine  partition.Box
	// Columns is the number of columns of values.
	Columns int
	// The counts are estimates, so not whole. TargetSteps is how many of Steps have targets.
	Steps, Sites, Readings, TargetPlaces, TargetSteps, Targets float64
	// OuterSites is how many of Sites lie outside the box of the targets.
	OuterSites float64
	NoSD       bool
}

// Size returns p's size, but for OuterSites.
func (p *Problem) Size() Size {
	wanted := make([]bool, len(p.Steps))
	for _, pair := range p.Targets.Pairs {
		wanted[pair.Step] = true
	}
	size := Size{
		Model: p.Model, Fine: p.Fine, Columns: p.Values.Cols, NoSD: p.NoSD,
		Steps: float64(len(p.Steps)), Sites: float64(len(p.Sites)), Readings: float64(len(p.Readings)),
		TargetPlaces: float64(len(p.Targets.Places)), TargetSteps: float64(len(p.Targets.Steps)), Targets: float64(p.Targets.Len()),
	}
	for _, w := range wanted {
		if w {
			size.TargetSteps++
		}
	}
	return size
}

// Cost is an estimate of CPU seconds, and a generous one of bytes of memory, for a problem of some Size.
type Cost struct{ Seconds, Bytes float64 }
