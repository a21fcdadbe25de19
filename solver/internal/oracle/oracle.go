// Package oracle is what the solvers are tested against: dense textbook kriging on gonum, and random small problems.
//
// With K the covariance of the readings, noise included, and k a target's covariances with them,
//
//	mean = k' K^-1 values,    variance = prior - k' K^-1 k.
//
// Covariances in space come from the dense inverse of each lattice's precision, and in time from the kernel's formula.
//
// Reference: Cressie, Statistics for Spatial Data (1993), chapter 3.
package oracle

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/problem"
	"github.com/tilekrige/tilekrige/solver/spde"
)

// Covariance returns the dense inverse of the lattice's precision.
func Covariance(l *spde.Lattice) *mat.SymDense {
	q := l.Precision()
	full := mat.NewSymDense(q.Rows, nil)
	for i := range q.Rows {
		for at := q.Start[i]; at < q.Start[i+1]; at++ {
			full.SetSym(i, int(q.Index[at]), q.Value[at])
		}
	}
	if err := factor(full).InverseTo(full); err != nil {
		panic(err)
	}
	return full
}

func factor(a *mat.SymDense) *mat.Cholesky {
	var f mat.Cholesky
	if !f.Factorize(a) {
		panic("oracle: a matrix is not positive definite")
	}
	return &f
}

// prior holds the covariances of a problem's places: its sites, then its target places.
type prior struct {
	*problem.Problem
	spde.Attachment
	scales []*mat.SymDense
	// site is the site that each place belongs to, or -1.
	site []int32
	// toSites remembers, for each place, its covariance with each site in each process.
	toSites map[int32][][]float64
}

func newPrior(p *problem.Problem) *prior {
	lattices := spde.NewLattices(p.Model, p.Fine)
	c := &prior{Problem: p, Attachment: lattices.Attach(slices.Concat(p.Sites, p.Targets.Places)), toSites: map[int32][][]float64{}}
	for _, l := range lattices.Scales {
		c.scales = append(c.scales, Covariance(l))
	}
	for i := range p.Sites {
		c.site = append(c.site, int32(i))
	}
	c.site = append(c.site, p.Targets.Site...)
	return c
}

// inSpace returns process j's covariance between two places.
func (c *prior) inSpace(j int, a, b int32) float64 {
	sum := 0.0
	for k, sd := range c.Model.Processes[j].SD {
		from, to := c.Stencils[k][a], c.Stencils[k][b]
		for u := range 4 {
			for v := range 4 {
				sum += sd * sd * from.Weight[u] * to.Weight[v] * c.scales[k].At(int(from.Node[u]), int(to.Node[v]))
			}
		}
	}
	if a == b || (c.site[a] >= 0 && c.site[a] == c.site[b]) {
		sum += math.Sqrt(c.Site[j][a] * c.Site[j][b])
	}
	return sum
}

// toReadings returns the covariances of the field at a place and step with the readings, without their noise.
func (c *prior) toReadings(at problem.Pair) []float64 {
	if c.toSites[at.Place] == nil {
		for j := range c.Model.Processes {
			row := make([]float64, len(c.Sites))
			for i := range row {
				row[i] = c.inSpace(j, at.Place, int32(i))
			}
			c.toSites[at.Place] = append(c.toSites[at.Place], row)
		}
	}
	out, now := make([]float64, len(c.Readings)), c.Steps[at.Step]
	for j, process := range c.Model.Processes {
		inTime := make([]float64, len(c.Steps))
		for t, then := range c.Steps {
			inTime[t] = now.Gain(j) * then.Gain(j) * process.Temporal().Correlation(math.Abs(float64(then.Time-now.Time))/partition.Second)
		}
		inSpace := c.toSites[at.Place][j]
		for i, r := range c.Readings {
			out[i] += inTime[r.Step] * inSpace[r.Place]
		}
	}
	return out
}

// root returns U, where U'U is the covariance of the readings.
func (c *prior) root() *mat.TriDense {
	k := mat.NewSymDense(len(c.Readings), nil)
	for i, r := range c.Readings {
		row := c.toReadings(r)
		row[i] += c.Noise[i] + c.Loose[r.Place]
		for j, v := range row[:i+1] {
			k.SetSym(i, j, v)
		}
	}
	var u mat.TriDense
	factor(k).UTo(&u)
	return &u
}

// Redraw overwrites each column of the values with a draw from the problem's own model.
func Redraw(p *problem.Problem, r *rand.Rand) {
	if len(p.Readings) == 0 {
		return
	}
	for i := range p.Values.Data {
		p.Values.Data[i] = r.NormFloat64()
	}
	v := p.Values
	blas64.Trmm(blas.Left, blas.Trans, 1, newPrior(p).root().RawTriangular(), blas64.General{Rows: v.Rows, Cols: v.Cols, Stride: v.Stride, Data: v.Data})
}

// Target returns the place and step of the target with the given number.
func Target(t problem.Targets, number int) problem.Pair {
	if t.Steps == nil {
		return t.Pairs[number]
	}
	return problem.Pair{Place: int32(number % len(t.Places)), Step: t.Steps[number/len(t.Places)]}
}

// Solve returns the exact posterior of every target, with variances whatever p asks.
func Solve(p *problem.Problem) Posterior {
	c := newPrior(p)
	readings, targets := len(p.Readings), p.Targets.Len()
	out := newPosterior(p.Values.Cols, targets)
	for i := range targets {
		place := Target(p.Targets, i).Place + int32(len(p.Sites))
		out.Variance[i] = c.Loose[place]
		for j := range p.Model.Processes {
			out.Variance[i] += c.inSpace(j, place, place)
		}
	}
	if readings == 0 || targets == 0 {
		return out
	}

	// The rows are the targets' covariances with the readings, then the columns of values.
	rows := mat.NewDense(targets+p.Values.Cols, readings, nil)
	for i := range readings {
		for column, v := range p.Values.Row(i) {
			rows.Set(targets+column, i, v)
		}
	}
	for i := range targets {
		at := Target(p.Targets, i)
		at.Place += int32(len(p.Sites))
		rows.SetRow(i, c.toReadings(at))
	}
	blas64.Trsm(blas.Right, blas.NoTrans, 1, c.root().RawTriangular(), rows.RawMatrix())
	for i := range targets {
		out.Variance[i] -= mat.Dot(rows.RowView(i), rows.RowView(i))
		for column := range out.Mean {
			out.Mean[column][i] = mat.Dot(rows.RowView(i), rows.RowView(targets+column))
		}
	}
	return out
}
