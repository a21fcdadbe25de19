package solver

import (
	"math"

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

// speed returns the metres that change the field about as much as a second does, from the geometric means of the ranges
// and time scales. Time scales count as no less than least and no more than most.
func speed(m *model.Model, least, most float64) float64 {
	var sum, total float64
	for _, process := range m.Processes {
		for k, sd := range process.SD {
			sum += sd * sd * math.Log(float64(m.Scales[k].Range)/min(most, max(least, float64(process.TimeScale))))
			total += sd * sd
		}
	}
	if total == 0 {
		return 1
	}
	return 0.7 * math.Exp(sum/total)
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
	span := max(1e-6, float64(partition.Between(p.Steps[0].Time, p.Steps[len(p.Steps)-1].Time)))
	c := &culler{Problem: p, speed: speed(p.Model, span/1e4, 100*span)}
	for _, r := range p.Readings {
		probe, time := partition.NewProbe(space, p.Sites[r.Place]), p.Steps[r.Step].Time
		_, gap := probe.Gap(&t.Overlap.Region)
		late := c.speed * float64(max(0, t.Window.First-time, time-t.Window.Last)) / partition.Second
		c.add(space, probe.Point, c.speed*float64(partition.Between(t.Window.First, time)), gap*gap+late*late)
	}
	inside := 0.0
	for i, away := range c.away {
		if away == 0 && (c.nearest[i] < 0 || c.mismatch(i) > c.Noise[i]/8) {
			c.keep(i)
			inside++
		}
	}
	c.choose(int(witnesses(inside, float64(targets))), blendMargin(space, t.Tile))
	c.merge()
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
	white := 0.0 // on tracks the site scale is noise, which the solver adds whole
	for _, process := range c.Model.Processes {
		white += process.SiteSD * process.SiteSD
	}
	for i, near := range c.nearest {
		if mismatch := c.mismatch(i); mismatch <= (c.Noise[i]+white)/2 {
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
