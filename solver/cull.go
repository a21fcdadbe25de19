package solver

import (
	"cmp"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// witnesses returns how many of the readings round a tile of tracks the direct solver keeps. A few hundred predict within
// 1% as well as all. Targets that outnumber the readings among them form a map, in which even that would show as seams,
// so they get more, in proportion to the tile's perimeter.
func witnesses(inside, targets float64) float64 {
	return 240 + 28*math.Sqrt(min(inside, max(0, targets-inside)))
}

// typical returns the geometric means of the model's ranges, in metres, and of its time scales, in seconds, weighted by
// their variances. A time scale counts as neither very much less nor very much more than the readings' span.
func typical(m *model.Model, span partition.Duration) (metres, seconds float64) {
	span = max(span, 1e-6)
	var total float64
	for _, process := range m.Processes {
		for k, sd := range process.SD {
			metres += sd * sd * math.Log(float64(m.Scales[k].Range))
			seconds += sd * sd * math.Log(float64(min(100*span, max(span/1e4, process.TimeScale))))
			total += sd * sd
		}
	}
	if total == 0 {
		return 1, float64(span)
	}
	return math.Exp(metres / total), math.Exp(seconds / total)
}

// semivariance returns about half the variance of the difference of the field's scales over a short lag.
func semivariance(m *model.Model, metres, seconds float64) float64 {
	sum := 0.0
	for _, process := range m.Processes {
		inTime := 1 - process.Temporal().Correlation(seconds)
		for k, sd := range process.SD {
			x := metres * m.Scales[k].Kappa() * m.Scales[k].Anisotropy.Stretch()
			sum += sd * sd * min(1, inTime+x*x/2*math.Log1p(2/max(x, 1e-9)))
		}
	}
	return sum
}

// culler chooses among a tile's readings. It sees them in space and time, with time scaled to metres.
type culler struct {
	*problem.Problem
	chooser
	speed float64 // metres a second
}

// cull thins the readings of tracks, which lie close together along their way and far apart across it. It keeps those
// among the targets, and witnesses of the others. A reading so near a kept one that they differ by less than the noise
// is averaged into it.
func cull(p *problem.Problem, t *Task, targets int) {
	if float64(len(p.Readings)) <= witnesses(0, 0) {
		return
	}
	space := p.Model.Space
	metres, seconds := typical(p.Model, partition.Between(p.Steps[0].Time, p.Steps[len(p.Steps)-1].Time))
	c := &culler{Problem: p, speed: 0.7 * metres / seconds}
	for _, r := range p.Readings {
		probe, time := partition.NewProbe(space, p.Sites[r.Place]), p.Steps[r.Step].Time
		_, gap := probe.Gap(&t.Overlap.Region)
		lag := max(0, t.Window.First-time, time-t.Window.Last)
		if gap == 0 && lag <= t.Window.Linger {
			lag = 0
		}
		late := c.speed * float64(lag) / partition.Second
		c.add(space, probe.Point, c.speed*float64(partition.Between(t.Window.First, time)), gap*gap+late*late)
	}
	inside := c.keepInside()
	c.choose(int(witnesses(inside, float64(targets))), blendMargin(space, t.Tile))
	c.merge()
}

// mostInside bounds the readings kept among a tile's targets, for when the plan's sample missed a clump of them.
const mostInside = 4000

// keepInside keeps the readings among the targets that differ from each other, and returns how many.
func (c *culler) keepInside() (kept float64) {
	var inside []int
	for i, away := range c.away {
		if away == 0 {
			inside = append(inside, i)
		}
	}
	if len(inside) > mostInside {
		// In an order that spreads them over the whole time, should the bound be reached.
		slices.SortFunc(inside, func(a, b int) int { return cmp.Compare(partition.Mix(uint64(a)), partition.Mix(uint64(b))) })
	}
	for _, i := range inside {
		if kept < mostInside && (c.nearest[i] < 0 || c.mismatch(i) > c.Noise[i]/8) {
			c.keep(i)
			kept++
		}
	}
	return kept
}

// mismatch returns the semivariance between reading i and the nearest one kept.
func (c *culler) mismatch(i int) float64 {
	near := c.nearest[i]
	lag := math.Abs(float64(partition.Between(c.Steps[c.Readings[i].Step].Time, c.Steps[c.Readings[near].Step].Time)))
	return semivariance(c.Model, math.Sqrt(max(0, c.apart[i]-c.speed*c.speed*lag*lag)), lag)
}

// merge leaves only the kept readings, each averaged with the dropped ones that say the same.
func (c *culler) merge() {
	n := len(c.Readings)
	weight, spread, sums := make([]float64, n), make([]float64, n), dense.New(n, c.Values.Cols)
	site := c.Model.SiteVariance() // on tracks it is noise, which the solver adds whole
	for i, near := range c.nearest {
		if mismatch := c.mismatch(i); mismatch <= (c.Noise[i]+site)/2 {
			weight[near] += 1 / c.Noise[i]
			spread[near] += mismatch / c.Noise[i]
			dense.Axpy(1/c.Noise[i], c.Values.Row(i), sums.Row(int(near)))
		}
	}
	kept := 0
	for i, w := range weight {
		if w == 0 {
			continue
		}
		c.Readings[kept], c.Noise[kept] = c.Readings[i], (1+spread[i])/w
		for column, sum := range sums.Row(i) {
			c.Values.Set(kept, column, sum/w)
		}
		kept++
	}
	c.Truncate(kept)
}
