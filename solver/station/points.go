package station

import (
	"context"
	"slices"

	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/problem"
)

const (
	// pointSlab is how many targets of a step are evaluated at once.
	pointSlab = 512
	// keptPlaces is the most places whose weights are kept from step to step.
	keptPlaces = 2048
)

// points evaluates targets one by one, exactly.
type points struct {
	*filter
	out    *output
	byStep groups
	// known and unexplained hold space.weights of every place, if they are few.
	known       dense.Matrix
	unexplained []float64
	places      []int32
}

func newPoints(f *filter, out *output) *points {
	p := &points{filter: f, out: out}
	p.byStep = groupPairs(out.Pairs, len(out.wanted), func(pair problem.Pair) int32 { return pair.Step })
	if len(out.Places) <= keptPlaces {
		p.unexplained = f.variances(len(out.Places))
		p.known = f.weights(f.mem, p.unexplained, out.every)
	}
	return p
}

// variances returns room for n variances, or nil if none are wanted.
func (f *filter) variances(n int) []float64 {
	if f.series.NoSD {
		return nil
	}
	return f.mem.vector(n)
}

// at returns the targets of step t, which are numbered offset + index[i].
func (p *points) at(t int) (offset int, index []int32) {
	switch {
	case !p.out.wanted[t]:
		return 0, nil
	case p.out.Steps != nil:
		return p.out.offsets[t], p.out.every
	}
	return 0, p.byStep.of(t)
}

// project sets the means of some of one step's targets under the belief. Unless variances is nil, it also sets those,
// and a row of cross to each target's covariance with the state.
func (p *points) project(index []int32, b belief, means dense.Matrix, variances []float64, cross dense.Matrix) {
	defer p.mem.release(p.mem.top)
	places := index
	if p.out.Steps == nil {
		p.places = p.places[:0]
		for _, i := range index {
			p.places = append(p.places, p.out.Pairs[i].Place)
		}
		places = p.places
	}
	var w dense.Matrix
	if p.known.Rows == 0 {
		w = p.weights(p.mem, variances, places)
	} else {
		w = p.mem.matrix(len(places), p.width())
		for i, place := range places {
			copy(w.Row(i), p.known.Row(int(place)))
		}
		for i := range variances {
			variances[i] = p.unexplained[places[i]]
		}
	}
	dense.Gemm(dense.N, dense.T, 1, b.mean.View(0, 0, means.Rows, w.Cols), w, 0, means)
	if variances == nil {
		return
	}
	dense.Gemm(dense.N, dense.N, 1, w, b.covariance.View(0, 0, w.Cols, p.size()), 0, cross)
	for i := range variances {
		variances[i] += dense.Dot(w.Row(i), cross.Row(i)[:w.Cols])
	}
}

// solveSmoothing evaluates each step's targets as the smoother passes it.
func (p *points) solveSmoothing(ctx context.Context) error {
	return p.smooth(ctx, p.out.wanted, func(t int, s smoothed) error {
		offset, all := p.at(t)
		for index := range slices.Chunk(all, pointSlab) {
			if err := ctx.Err(); err != nil {
				return err
			}
			top := p.mem.top
			means, variances := p.mem.matrix(s.mean.Rows, len(index)), p.variances(len(index))
			cross := p.mem.matrix(len(variances), p.size())
			p.project(index, belief{s.mean, s.filtered}, means, variances, cross)
			if s.adjoint.Rows > 0 {
				product := p.mem.matrix(cross.Rows, cross.Cols)
				dense.Gemm(dense.N, dense.N, 1, cross, s.adjoint, 0, product)
				for i := range variances {
					variances[i] -= dense.Dot(cross.Row(i), product.Row(i))
				}
			}
			p.out.emit(offset, index, means, variances)
			p.mem.release(top)
		}
		return nil
	})
}

// solveCarrying needs no smoother. It carries each target's covariance with the state along with the filter, so that
// later readings correct the target as they correct the state. It is for few targets, with variances.
func (p *points) solveCarrying(ctx context.Context) error {
	total, n, columns := p.out.Len(), p.size(), p.series.Values.Cols
	means, variances := p.mem.matrix(columns, total), p.mem.vector(total)
	cross, effects := p.mem.matrix(total, n), p.mem.vector(total*p.sites)
	in, u := p.newInnovation(), p.newUpdate()
	var numbers []int32
	for t := range p.series.Steps {
		if err := p.step(ctx, t, &in, &u, false); err != nil {
			return err
		}
		carried := len(numbers)
		old := cross.View(0, 0, carried, n)
		p.forward.apply(old, p.sites, p.spare)
		if read := len(in.design.sites); read > 0 && carried > 0 {
			effect := dense.Over(carried, read, effects)
			effect.Zero()
			in.design.gatherCols(1, old, effect)
			dense.Trsm(dense.Right, dense.T, u.root, effect)
			dense.Gemm(dense.N, dense.T, 1, in.surprise, effect, 1, means.View(0, 0, columns, carried))
			for i := range carried {
				variances[i] -= dense.Dot(effect.Row(i), effect.Row(i))
			}
			if t+1 < len(p.series.Steps) {
				dense.Gemm(dense.N, dense.N, -1, effect, u.gain, 1, old)
			}
		}
		if offset, index := p.at(t); len(index) > 0 {
			p.project(index, p.now, means.View(0, carried, columns, len(index)), variances[carried:][:len(index)], cross.View(carried, 0, len(index), n))
			for _, i := range index {
				numbers = append(numbers, int32(offset)+i)
			}
		}
	}
	p.out.emit(0, numbers, means, variances)
	return nil
}
