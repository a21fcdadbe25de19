package station

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/problem"
)

const (
	// thinShare is the part of varianceShare that leaving out far sites may use.
	thinShare = 1.0
	// leastRing is the fewest sites kept outside the targets' box, and mostKept the greatest share of the sites worth
	// a second filter. Each trial keeps ringGrowth times the ring of the one before.
	leastRing  = 30
	mostKept   = 0.8
	ringGrowth = 1.35
	// probesASide is how many places are watched along each side of the targets' box.
	probesASide = 5
)

// thin looks for a filter on fewer sites that gives nearly the same variances. A far reading moves a mean in proportion
// to its weight, but a variance only in proportion to the square, and a filter costs the cube of its sites.
//
// It finds the means from all sites, and meanwhile notes the filter's variances at every step at the places that far
// sites matter most to: those round the edge. It returns the smallest trial filter that matches them, with the means at
// each wanted step. Where there is no hope of one it returns f and no means.
func thin(ctx context.Context, f *filter, out *output) (*filter, map[int]dense.Matrix, error) {
	p := f.series.Problem
	if p.NoSD || p.Tolerance == 0 {
		return f, nil, nil
	}
	box := boxOf(p)
	nearest, inside := sitesByGap(p, box)
	if float64(inside+leastRing) > mostKept*float64(f.sites) {
		return f, nil, nil
	}
	means, columns := map[int]dense.Matrix{}, p.Values.Cols
	for t, wanted := range out.wanted {
		if wanted {
			means[t] = f.mem.matrix(columns, f.width())
		}
	}
	edge := edgePlaces(p, box)
	limits, top := f.mem.matrix(len(p.Steps), len(edge)), f.mem.top
	meansOnly, variancesOnly := *p, *p
	meansOnly.NoSD, variancesOnly.Values = true, dense.Matrix{Rows: p.Values.Rows}

	whole := newFilter(&meansOnly, f.space, f.mem)
	watch, reached := whole.newProbe(edge), 0
	whole.onStep = func(t int) {
		watch.variances(limits.Row(t))
		dense.Scale(1+thinShare*p.Tolerance, limits.Row(t))
		reached = t + 1
	}
	err := whole.smooth(ctx, out.wanted, func(t int, s smoothed) error {
		means[t].CopyFrom(s.mean.View(0, 0, columns, f.width()))
		return nil
	})
	for ring := float64(leastRing); err == nil && float64(inside)+ring <= mostKept*float64(f.sites); ring *= ringGrowth {
		f.mem.release(top)
		var part *space
		if part, err = f.only(f.mem, slices.Sorted(slices.Values(nearest[:inside+int(ring)]))); err != nil {
			break
		}
		var good bool
		trial := newFilter(&variancesOnly, part, f.mem)
		if good, err = trial.staysBelow(ctx, edge, limits.View(0, 0, reached, len(edge)), slices.Index(out.wanted, true)); good {
			return trial, means, nil
		}
	}
	f.mem.release(top)
	return f, means, err
}

// staysBelow reports whether the filter's variances at the places are within each step's row of limits, from
// step first on.
func (f *filter) staysBelow(ctx context.Context, places []int32, limits dense.Matrix, first int) (bool, error) {
	defer f.mem.release(f.mem.top)
	watch, in, u, got := f.newProbe(places), f.newInnovation(), f.newUpdate(), f.mem.vector(len(places))
	for t := range limits.Rows {
		if err := f.step(ctx, t, &in, &u, false); err != nil {
			return false, err
		}
		watch.variances(got)
		for i, limit := range limits.Row(t) {
			if got[i] > limit && t >= first {
				return false, nil
			}
		}
	}
	return true, nil
}

// probe reads a filter's variances at a few places.
type probe struct {
	*filter
	w, product  dense.Matrix
	unexplained []float64
}

func (f *filter) newProbe(places []int32) probe {
	p := probe{filter: f, product: f.mem.matrix(len(places), f.width()), unexplained: f.mem.vector(len(places))}
	p.w = f.weights(f.mem, p.unexplained, places)
	return p
}

func (p probe) variances(dst []float64) {
	dense.Gemm(dense.N, dense.N, 1, p.w, p.now.covariance.View(0, 0, p.width(), p.width()), 0, p.product)
	for i, v := range p.unexplained {
		dst[i] = v + dense.Dot(p.w.Row(i), p.product.Row(i))
	}
}

// boxOf returns the box of the target places.
func boxOf(p *problem.Problem) partition.Box {
	box, centre := partition.Box{MinX: math.Inf(1), MinY: math.Inf(1), MaxX: math.Inf(-1), MaxY: math.Inf(-1)}, p.Fine.Centre()
	for _, place := range p.Targets.Places {
		x := p.Model.Space.Near(place.X, centre.X)
		box = partition.Box{MinX: min(box.MinX, x), MinY: min(box.MinY, place.Y), MaxX: max(box.MaxX, x), MaxY: max(box.MaxY, place.Y)}
	}
	return box
}

// sitesByGap returns the sites, nearest the box first, and how many are in it.
func sitesByGap(p *problem.Problem, box partition.Box) (nearest []int32, inside int) {
	space, gaps := p.Model.Space, make([]float64, len(p.Sites))
	for i, site := range p.Sites {
		x := space.Near(site.X, box.Centre().X)
		if space.Contains(box, site) {
			inside++
		} else {
			gaps[i] = space.Distance(site, partition.Point{X: min(max(x, box.MinX), box.MaxX), Y: min(max(site.Y, box.MinY), box.MaxY)})
		}
	}
	nearest = upTo(len(gaps))
	slices.SortStableFunc(nearest, func(a, b int32) int { return cmp.Compare(gaps[a], gaps[b]) })
	return nearest, inside
}

// edgePlaces returns the target places nearest to points spread round the edge of their box.
func edgePlaces(p *problem.Problem, box partition.Box) []int32 {
	var points [4 * probesASide][2]float64
	var gaps [len(points)]float64
	for i := range probesASide {
		u := float64(i) / probesASide
		for side, point := range [4][2]float64{{u, 0}, {1, u}, {1 - u, 1}, {0, 1 - u}} {
			points[4*i+side], gaps[4*i+side] = [2]float64{box.MinX + point[0]*box.Width(), box.MinY + point[1]*box.Height()}, math.Inf(1)
		}
	}
	places, centre := make([]int32, len(points)), box.Centre()
	for i, place := range p.Targets.Places {
		x := p.Model.Space.Near(place.X, centre.X)
		for k, point := range &points {
			if gap := (x-point[0])*(x-point[0]) + (place.Y-point[1])*(place.Y-point[1]); gap < gaps[k] {
				places[k], gaps[k] = int32(i), gap
			}
		}
	}
	return places
}
