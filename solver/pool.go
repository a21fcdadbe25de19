package solver

import (
	"math"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/problem"
)

const (
	// sitesPerKnot sets how smooth a time's effect is over a tile.
	sitesPerKnot = 25
	// backfits is how often the effects of sites and of times are each refitted.
	backfits = 4
)

// pool replaces the readings of each step that has gains with one reading a site. Times holds each reading's own time.
func pool(p *problem.Problem, times []int64) {
	var pooler *pooler
	kept := 0
	for from := 0; from < len(p.Readings); {
		step, to := p.Readings[from].Step, from
		for to < len(p.Readings) && p.Readings[to].Step == step {
			to++
		}
		if p.Steps[step].Gains == nil {
			copy(p.Readings[kept:], p.Readings[from:to])
			copy(p.Noise[kept:], p.Noise[from:to])
			copy(p.Values.Data[kept*p.Values.Cols:], p.Values.Data[from*p.Values.Cols:to*p.Values.Cols])
			kept += to - from
		} else {
			if pooler == nil {
				pooler = newPooler(p)
			}
			kept = pooler.average(from, to, times, kept)
		}
		from = to
	}
	p.Truncate(kept)
}

// pooler averages each site's readings over several times.
//
// A plain mean would mistake a warm day for a warm place wherever clouds hid the other days. So it fits
// value = site's effect + time's effect, the latter a smooth surface, and gives each site the mean it would have had
// with a reading at every time.
type pooler struct {
	*problem.Problem
	knots  int
	corner [][4]int32 // for each site, the knots round it and their weights
	weight [][4]float64
}

func newPooler(p *problem.Problem) *pooler {
	side := max(1, int(math.Sqrt(float64(len(p.Sites))/sitesPerKnot)))
	o := &pooler{Problem: p, knots: (side + 1) * (side + 1)}
	box := partition.Box{MinX: math.Inf(1), MinY: math.Inf(1), MaxX: math.Inf(-1), MaxY: math.Inf(-1)}
	places := make([]partition.Point, len(p.Sites))
	for i, site := range p.Sites {
		places[i] = partition.Point{X: p.Model.Space.Near(site.X, p.Fine.Centre().X), Y: site.Y}
		box = partition.Plane.Union(box, partition.Box{MinX: places[i].X, MinY: site.Y, MaxX: places[i].X, MaxY: site.Y})
	}
	box = partition.Plane.Clip(box, partition.Plane.Grow(p.Fine, max(p.Fine.Width(), p.Fine.Height())/4))
	locate := func(v, low, length float64) (int32, float64) {
		if !(length > 0) {
			return 0, 0
		}
		u := min(1, max(0, (v-low)/length)) * float64(side)
		cell := min(int(u), side-1)
		return int32(cell), u - float64(cell)
	}
	for _, place := range places {
		i, u := locate(place.X, box.MinX, box.Width())
		j, v := locate(place.Y, box.MinY, box.Height())
		at, row := j*int32(side+1)+i, int32(side+1)
		o.corner = append(o.corner, [4]int32{at, at + 1, at + row, at + row + 1})
		o.weight = append(o.weight, [4]float64{(1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v})
	}
	return o
}

func (o *pooler) surface(knots []float64, site int32) float64 {
	c, w := &o.corner[site], &o.weight[site]
	return w[0]*knots[c[0]] + w[1]*knots[c[1]] + w[2]*knots[c[2]] + w[3]*knots[c[3]]
}

// average pools readings from:to, writes the result from position kept on, and returns where it ends.
func (o *pooler) average(from, to int, times []int64, kept int) int {
	count, noise := make([]float64, len(o.Sites)), make([]float64, len(o.Sites))
	starts := []int{from}
	for i := from; i < to; i++ {
		count[o.Readings[i].Place]++
		noise[o.Readings[i].Place] += o.Noise[i]
		if i+1 == to || times[i+1] != times[i] {
			starts = append(starts, i+1)
		}
	}
	means := make([][]float64, o.Values.Cols)
	var scatter float64
	for c := len(means) - 1; c >= 0; c-- {
		means[c], scatter = o.effects(c, starts, count)
	}
	step, full := o.Readings[from].Step, float64(len(starts)-1)
	for site, n := range count {
		if n == 0 {
			continue
		}
		own := noise[site] / n
		o.Readings[kept] = problem.Pair{Place: int32(site), Step: step}
		o.Noise[kept] = own/n + max(0, scatter-own)*max(0, 1/n-1/full)
		for c, mean := range means {
			o.Values.Set(kept, c, mean[site])
		}
		kept++
	}
	return kept
}

// effects returns each site's mean of column c over all the times, and the variance that neither effect explains. Time
// t has the readings from starts[t] up to starts[t+1].
func (o *pooler) effects(c int, starts []int, count []float64) (sites []float64, scatter float64) {
	surfaces := dense.New(len(starts)-1, o.knots)
	sites = make([]float64, len(o.Sites))
	sum, mass := make([]float64, o.knots), make([]float64, o.knots)
	residual := func(t, i int) float64 {
		site := o.Readings[i].Place
		return o.Values.At(i, c) - sites[site] - o.surface(surfaces.Row(t), site)
	}
	change := make([]float64, len(sites))
	for range backfits {
		clear(change)
		for t := range surfaces.Rows {
			clear(sum)
			clear(mass)
			total := 0.0
			for i := starts[t]; i < starts[t+1]; i++ {
				r, site := residual(t, i), o.Readings[i].Place
				total += r
				for k, knot := range o.corner[site] {
					sum[knot], mass[knot] = sum[knot]+o.weight[site][k]*r, mass[knot]+o.weight[site][k]
				}
			}
			// A knot with few readings near it follows the time's overall level.
			level := total / float64(starts[t+1]-starts[t])
			for knot := range sum {
				surfaces.Row(t)[knot] += (sum[knot] + 2*level) / (mass[knot] + 2)
			}
			for i := starts[t]; i < starts[t+1]; i++ {
				change[o.Readings[i].Place] += residual(t, i)
			}
		}
		for site, n := range count {
			sites[site] += change[site] / max(1, n)
		}
	}
	clear(sum)
	freedom := float64(starts[surfaces.Rows] - starts[0])
	for t := range surfaces.Rows {
		for i := starts[t]; i < starts[t+1]; i++ {
			scatter += residual(t, i) * residual(t, i)
		}
		dense.Axpy(1/float64(surfaces.Rows), surfaces.Row(t), sum)
	}
	for site, n := range count {
		sites[site] += o.surface(sum, int32(site))
		freedom -= min(1, n)
	}
	return sites, scatter / max(1, freedom)
}
