package station

import (
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// output hands posteriors to a sink.
type output struct {
	problem.Targets
	sink problem.Sink
	// wanted is whether each step has targets.
	wanted []bool
	// offsets is, when every place is wanted at each of Steps, the number of each step's first target.
	offsets []int
	// every lists the places.
	every []int32
	means [][]float64
}

func newOutput(p *problem.Problem, sink problem.Sink) *output {
	o := &output{Targets: p.Targets, sink: sink, wanted: make([]bool, len(p.Steps)), means: make([][]float64, p.Values.Cols)}
	o.every = upTo(len(o.Places))
	if o.Steps != nil {
		o.offsets = make([]int, len(p.Steps))
	}
	for k, t := range o.Steps {
		o.wanted[t], o.offsets[t] = true, k*len(o.Places)
	}
	for _, pair := range o.Pairs {
		o.wanted[pair.Step] = true
	}
	return o
}

// emit gives the sink a row of means for each column of values. It clears variances that rounding made negative.
func (o *output) emit(offset int, index []int32, means dense.Matrix, variances []float64) {
	for c := range o.means {
		o.means[c] = means.Row(c)
	}
	for i, v := range variances {
		if v < 0 {
			variances[i] = 0
		}
	}
	o.sink(offset, index, o.means, variances)
}

// groups holds the numbers of the pairs that have each key.
type groups struct{ start, members []int32 }

func groupPairs(pairs []problem.Pair, keys int, key func(problem.Pair) int32) groups {
	g := groups{make([]int32, keys+2), make([]int32, len(pairs))}
	for _, pair := range pairs {
		g.start[key(pair)+2]++
	}
	for k := range keys {
		g.start[k+2] += g.start[k+1]
	}
	for i, pair := range pairs {
		g.members[g.start[key(pair)+1]] = int32(i)
		g.start[key(pair)+1]++
	}
	return g
}

func (g groups) of(key int) []int32 { return g.members[g.start[key]:g.start[key+1]] }
