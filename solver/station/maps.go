package station

import (
	"context"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/problem"
)

const (
	// batchBudget is how many numbers a batch may hold, unless that leaves it fewer than leastBatch steps.
	batchBudget = 10 << 20
	leastBatch  = 4
	// mostBatchRows bounds a batch's steps times columns, so that a block's results stay in cache.
	mostBatchRows = 512
)

// batchLength returns how many of the steps go in each batch.
func batchLength(steps, width, columns float64, noSD bool) float64 {
	most := mostBatchRows / max(1, columns)
	if !noSD {
		most = min(most, batchBudget/max(1, width*(width+1)/2))
	}
	return math.Ceil(steps / max(1, math.Ceil(steps/max(leastBatch, math.Floor(most)))))
}

// maps evaluates many places at many steps, a block of places and a batch of steps at a time.
type maps struct {
	*blocker
	out     *output
	blocks  [][]int32
	byPlace groups
	// slots is, for each step, one more than its place in the batch being evaluated, or zero.
	slots []int32
	// spread is the space that variances come from, and allowance the share of them that a batch may leave out.
	spread    *space
	allowance float64
}

func solveMaps(ctx context.Context, f *filter, out *output) (err error) {
	p := f.series.Problem
	m := &maps{blocker: newBlocker(f), out: out, blocks: cutBlocks(f.mem, p.Model.Space, p.Fine, out.Places), slots: make([]int32, len(p.Steps))}
	if out.Steps == nil {
		m.byPlace = groupPairs(out.Pairs, len(out.Places), func(pair problem.Pair) int32 { return pair.Place })
	}
	var means map[int]dense.Matrix
	if f, means, err = thin(ctx, f, out); err != nil {
		return err
	}
	if m.spread, m.allowance = f.space, varianceShare*p.Tolerance; f.sites < f.all {
		m.allowance -= thinShare * p.Tolerance
	}
	kinds, left := m.kinds()
	var batches [2]*batch
	for kind, count := range left {
		if count > 0 {
			batches[kind] = newBatch(f, int(batchLength(float64(count), float64(f.width()), float64(p.Values.Cols), p.NoSD)), p.Values.Cols)
		}
	}
	return f.smooth(ctx, out.wanted, func(t int, s smoothed) error {
		b := batches[kinds[t]]
		if means != nil {
			s.mean = means[t]
		}
		b.add(f, t, s)
		if left[kinds[t]]--; left[kinds[t]] > 0 && len(b.steps) < cap(b.steps) {
			return nil
		}
		err := m.evaluate(ctx, b)
		b.steps = b.steps[:0]
		return err
	})
}

// kinds sorts the wanted steps into two kinds, and counts each. A step with far fewer readings than usual has a
// covariance that differs everywhere, and would make a batch of usual steps as costly as itself.
func (m *maps) kinds() (kinds []uint8, counts [2]int) {
	start := m.series.start
	var readings []int32
	for t, wanted := range m.out.wanted {
		if wanted {
			readings = append(readings, start[t+1]-start[t])
		}
	}
	slices.Sort(readings)
	usual := readings[len(readings)*3/4]
	kinds = make([]uint8, len(m.out.wanted))
	for t, wanted := range m.out.wanted {
		if !m.series.NoSD && start[t+1]-start[t] < usual/2 {
			kinds[t] = 1
		}
		if wanted {
			counts[kinds[t]]++
		}
	}
	return kinds, counts
}

// evaluate emits every target at the batch's steps.
func (m *maps) evaluate(ctx context.Context, b *batch) error {
	b.close()
	clear(m.slots)
	for slot, t := range b.steps {
		m.slots[t] = int32(slot + 1)
	}
	p := m.series.Problem
	columns := p.Values.Cols
	// Times the inverse of C, the means need only a place's covariances and not its weights.
	dual := b.means.View(0, 0, len(b.steps)*columns, b.means.Cols)
	m.divide(dense.T, dual)
	m.divide(dense.N, dual)
	for _, places := range m.blocks {
		if err := ctx.Err(); err != nil {
			return err
		}
		top := m.mem.top
		block := m.block(places)
		means := m.mem.matrix(len(b.steps)*columns, len(places))
		block.apply(means, dual)
		variances := dense.Matrix{Rows: len(b.steps)}
		if !p.NoSD {
			variances = m.mem.matrix(len(b.steps), len(places))
			block.weigh(m.spread)
			m.spread.rebase(block.basis)
			b.variances(variances, block, m.allowance, siteFloor*p.Model.Variance())
		}
		if m.out.Steps == nil {
			m.emitPairs(places, means, variances)
		} else {
			for slot, t := range b.steps {
				m.out.emit(m.out.offsets[t], places, means.View(slot*columns, 0, columns, len(places)), variances.Row(slot))
			}
		}
		m.mem.release(top)
	}
	return nil
}

// emitPairs picks the listed targets out of a block's results.
func (m *maps) emitPairs(places []int32, means, variances dense.Matrix) {
	columns := m.series.Values.Cols
	index := make([]int32, 0, pointSlab)
	pickedMeans, picked := m.mem.matrix(columns, pointSlab), m.variances(pointSlab)
	flush := func() {
		m.out.emit(0, index, pickedMeans.View(0, 0, columns, len(index)), picked[:min(len(picked), len(index))])
		index = index[:0]
	}
	for i, place := range places {
		for _, number := range m.byPlace.of(int(place)) {
			slot := int(m.slots[m.out.Pairs[number].Step]) - 1
			if slot < 0 {
				continue
			}
			for c := range columns {
				pickedMeans.Set(c, len(index), means.At(slot*columns+c, i))
			}
			if picked != nil {
				picked[len(index)] = variances.At(slot, i)
			}
			if index = append(index, number); len(index) == pointSlab {
				flush()
			}
		}
	}
	if len(index) > 0 {
		flush()
	}
}
