package fit

import (
	"math"
	"slices"
)

// spreadGain is the least gain in log likelihood for each row that earns a spread its place.
const spreadGain = 0.003

// array is the shape of some nodes, which are numbered by rows. If it is cyclic, its last column is next to its first.
type array struct {
	columns, rows int
	cyclic        bool
}

// tally holds, for each node, the sum of the errors' sizes and their number.
type tally struct{ sizes, counts []float64 }

// sizes returns the relative size of the errors at the nodes of an array, raised to the power trust, or nil
// if they are alike everywhere. It scales each error's standard deviation by what the other fold says.
//
// It works from wide averages to narrow ones, no narrower than finest, each shrunk towards the one before. How far is
// chosen by how well each fold's map predicts the other's errors, taken as Laplace so that a few large ones do not decide.
func (a array) sizes(held residuals, nodes []int, finest int, trust float64) []float64 {
	n, total, count := a.columns*a.rows, 0.0, 0.0
	const largest = 6
	for _, r := range held {
		total, count = total+r.weight*min(r.size(), largest), count+r.weight
	}
	if total == 0 {
		return nil
	}
	// The two folds, and then both.
	var tallies [3]tally
	var maps [3][]float64
	for i := range tallies {
		tallies[i], maps[i] = tally{make([]float64, n), make([]float64, n)}, slices.Repeat([]float64{1}, n)
	}
	for i, r := range held {
		at := nodes[i]
		for _, t := range []tally{tallies[r.fold], tallies[2]} {
			t.sizes[at] += r.weight * min(r.size(), largest) * count / total
			t.counts[at] += r.weight
		}
	}
	least := count
	for radius := max(a.columns, a.rows) / 4; ; radius /= 2 {
		var wide [3]tally
		for i, t := range tallies {
			wide[i] = tally{a.blur(t.sizes, radius), a.blur(t.counts, radius)}
		}
		strength := math.Inf(1)
		for prior := 16.0; prior < count; prior *= 3 {
			loss := wide[0].loss(maps[0], prior, tallies[1]) + wide[1].loss(maps[1], prior, tallies[0])
			if loss < least-3 {
				least, strength = loss, prior
			}
		}
		for i := 0; i < len(maps) && !math.IsInf(strength, 1); i++ {
			for at, before := range maps[i] {
				maps[i][at] = wide[i].shrunk(at, before, strength)
			}
		}
		if radius <= finest {
			break
		}
	}
	if count-least < spreadGain*count+10 {
		return nil
	}
	for i, r := range held {
		held[i].sd *= math.Pow(maps[1-r.fold][nodes[i]], trust)
	}
	for at, factor := range maps[2] {
		maps[2][at] = math.Round(100*math.Pow(factor, trust)) / 100
	}
	return maps[2]
}

func (t tally) shrunk(at int, before, prior float64) float64 {
	return max(0.2, (t.sizes[at]+prior*before)/(t.counts[at]+prior))
}

// loss returns the negative log likelihood of other's errors under the map shrunk towards before.
func (t tally) loss(before []float64, prior float64, other tally) (loss float64) {
	for at, count := range other.counts {
		if count > 0 {
			factor := t.shrunk(at, before[at], prior)
			loss += other.sizes[at]/factor + count*math.Log(factor)
		}
	}
	return loss
}

// blur returns sums weighted by a tent that is 1 at each node and 0 just beyond the radius.
func (a array) blur(values []float64, radius int) []float64 {
	along := func(in []float64, stride, length int, cyclic bool) []float64 {
		out, slope := make([]float64, len(in)), 1/float64(radius+1)
		for at, v := range in {
			i := at / stride % length
			for d := -radius; v != 0 && d <= radius; d++ {
				to := i + d
				if cyclic {
					to = (to%length + length) % length
				}
				if to >= 0 && to < length {
					out[at+(to-i)*stride] += v * (1 - slope*math.Abs(float64(d)))
				}
			}
		}
		return out
	}
	return along(along(values, 1, a.columns, a.cyclic), a.columns, a.rows, false)
}
