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
	at      [][4]float64
	speed   float64   // metres a second
	away    []float64 // each reading's squared distance from the targets
	apart   []float64 // and from the nearest reading that is kept,
	nearest []int32   // which is this one
}

// cull thins the readings of tracks, which lie close together along their way and far apart across it.
//
// Those among the targets are all kept. Of the others it keeps some: again and again, the one that is furthest
// from any kept so far, relative to its distance from the targets. A dropped reading so near a kept one that they differ
// by less than the noise is averaged into it.
//
// Reference: Schäfer, Katzfuss and Owhadi, "Sparse Cholesky factorization by Kullback-Leibler minimization" (2021).
func cull(p *problem.Problem, t *Task, targets int) {
	if float64(len(p.Readings)) <= witnesses(0, 0) {
		return
	}
	c, inside := newCuller(p, t), 0.0
	for i, away := range c.away {
		if away == 0 && (c.nearest[i] < 0 || c.mismatch(i) > c.Noise[i]/8) {
			c.keep(i)
			inside++
		}
	}
	for range int(witnesses(inside, float64(targets))) {
		best, score := -1, 0.0
		for i, apart := range c.apart {
			if away := c.away[i]; away > 0 && apart > score*away {
				best, score = i, apart/away
			}
		}
		if best < 0 {
			break
		}
		c.keep(best)
	}
	c.merge()
}

func newCuller(p *problem.Problem, t *Task) *culler {
	span := max(1e-6, float64(partition.Between(p.Steps[0].Time, p.Steps[len(p.Steps)-1].Time)))
	c := &culler{Problem: p, speed: speed(p.Model, span/1e4, 100*span)}
	for _, r := range p.Readings {
		place, time := p.Sites[r.Place], p.Steps[r.Step].Time
		probe, xyz := partition.NewProbe(p.Model.Space, place), p.Model.Space.Embed(place)
		_, gap := probe.Gap(&t.Overlap.Region)
		late := c.speed * float64(max(0, t.Window.First-time, time-t.Window.Last)) / partition.Second
		c.at = append(c.at, [4]float64{xyz[0], xyz[1], xyz[2], c.speed * float64(partition.Between(t.Window.First, time))})
		c.away, c.apart, c.nearest = append(c.away, gap*gap+late*late), append(c.apart, math.MaxFloat32), append(c.nearest, -1)
	}
	return c
}

func (c *culler) keep(kept int) {
	k := c.at[kept]
	for i := range c.at {
		p := &c.at[i]
		x, y, z, t := p[0]-k[0], p[1]-k[1], p[2]-k[2], p[3]-k[3]
		if d := x*x + y*y + z*z + t*t; d < c.apart[i] {
			c.apart[i], c.nearest[i] = d, int32(kept)
		}
	}
	c.nearest[kept] = int32(kept)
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
