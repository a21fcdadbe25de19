package fit

import (
	"context"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
)

// lanes is how many parts a sum over patches has. It is fixed, so that the number of goroutines changes no bit.
const lanes = 8

// fitter holds what every stage of a fit shares.
type fitter struct {
	*survey
	values  *values
	workers int
	// local is the semivariance of neighbouring stations, once the slowest process is known to be a lasting one.
	local   float64
	scorers [lanes]scorer
}

// inLanes runs work for each lane, on as many goroutines as were asked for.
func (f *fitter) inLanes(work func(lane int, s *scorer)) {
	workers := min(lanes, f.workers)
	if workers <= 1 {
		for lane := range lanes {
			work(lane, &f.scorers[0])
		}
		return
	}
	var group sync.WaitGroup
	for w := range workers {
		group.Go(func() {
			for lane := w; lane < lanes; lane += workers {
				work(lane, &f.scorers[w])
			}
		})
	}
	group.Wait()
}

// estimate is a model with its objective, priors included.
type estimate struct {
	*objective
	model      *model.Model
	parameters []parameter
	penalty    float64 // the priors' share of the loss
	converged  bool
}

// sum returns the objective over the patches. Its loss is infinite if a covariance cannot be factored, or a sum overflows.
func (f *fitter) sum(k *kernel, patches []*patch) *objective {
	var parts [lanes]*objective
	f.inLanes(func(lane int, s *scorer) {
		parts[lane] = newObjective(len(k.parameters))
		for i := lane; i < len(patches); i += lanes {
			if s.add(parts[lane], k, patches[i], f.values) != nil {
				parts[lane].loss = math.Inf(1)
				return
			}
		}
	})
	for _, part := range parts[1:] {
		parts[0].add(part)
	}
	if total := floats.Sum(parts[0].information.Data) + parts[0].loss; math.IsNaN(total) || math.IsInf(total, 0) {
		parts[0] = newObjective(len(k.parameters))
		parts[0].loss = math.Inf(1)
	}
	return parts[0]
}

// evaluate puts m's scales and processes in order, and scores it. The priors count as often as the evidence does.
func (f *fitter) evaluate(m *model.Model, q quilt) *estimate {
	arrange(m)
	e := &estimate{model: m, parameters: f.parameters(m)}
	e.objective = f.sum(newKernel(m, e.parameters, q.patches), q.patches)
	for i, p := range e.parameters {
		prior := f.priorAt(p, m)
		prior.sd /= math.Sqrt(q.overlap)
		z := (p.get(m) - prior.mean) / prior.sd
		e.loss, e.penalty = e.loss+z*z/2, e.penalty+z*z/2
		e.gradient[i] += z / prior.sd
		e.information.Row(i)[i] += 1 / (prior.sd * prior.sd)
	}
	e.information.Symmetrize()
	return e
}

// optimise improves m by damped scoring, until a step would gain less than tolerance for each row or the steps run out.
// It gives up when it sees no way to bring the loss below hope.
func (f *fitter) optimise(ctx context.Context, m *model.Model, q quilt, steps int, tolerance, hope float64) *estimate {
	f.confine(m)
	best := f.evaluate(m, q)
	damping := 5e-4
	for ; ctx.Err() == nil && !math.IsInf(best.loss, 1); steps-- {
		next, gain := f.step(best, damping*best.rows)
		if best.converged = gain < tolerance*best.rows; best.converged || steps == 0 || best.loss-3*gain > hope {
			break
		}
		trial := f.evaluate(next, q)
		if gained := best.loss - trial.loss; !(gained > gain/4) {
			damping = max(6*damping, gain/best.rows)
		} else if gained > gain*0.6 {
			damping /= 3
		}
		if trial.loss < best.loss {
			best = trial
		}
	}
	return best
}

// confine moves m's parameters inside their bounds.
func (s *survey) confine(m *model.Model) {
	for _, p := range s.parameters(m) {
		prior := s.prior(p)
		p.set(m, max(prior.low, min(prior.high, p.get(m))))
	}
}

// stride is the most that a step moves the logarithm of a variance or a time scale. Ranges move half as far.
const stride = 2.0

// step returns the model that minimises e's damped quadratic within the bounds, and the gain it promises.
func (f *fitter) step(e *estimate, damping float64) (next *model.Model, gain float64) {
	n := len(e.parameters)
	move, low, high, damp := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	for i, p := range e.parameters {
		prior, reach := f.prior(p), stride
		switch damp[i] = damping; {
		case p.kind == coefficient:
			reach, damp[i] = math.Inf(1), 0
		case p.shapesScale():
			reach, damp[i] = stride/2, 4*damping
		}
		low[i], high[i] = max(-reach, prior.low-p.get(e.model)), min(reach, prior.high-p.get(e.model))
	}
	// Coordinate descent solves the bounded problem, and sweeps cost nothing beside a likelihood.
	for range 2000 {
		largest := 0.0
		for i := range move {
			row := e.information.Row(i)
			v := max(low[i], min(high[i], move[i]-(e.gradient[i]+dense.Dot(row, move)+damp[i]*move[i])/(row[i]+damp[i])))
			largest, move[i] = max(largest, math.Abs(v-move[i])), v
		}
		if largest < 1e-5 {
			break
		}
	}
	next = clone(e.model)
	for i, p := range e.parameters {
		p.set(next, p.get(e.model)+move[i])
		gain -= move[i] * (e.gradient[i] + dense.Dot(e.information.Row(i), move)/2)
	}
	return next, gain
}

// covariance returns the inverse of the information, with some parameters taken as known.
func (e *estimate) covariance(known func(parameter) bool) dense.Matrix {
	c := e.information.Clone()
	for i := range c.Rows {
		if c.Row(i)[i] *= 1 + 1e-9; known != nil && known(e.parameters[i]) {
			c.Row(i)[i] *= 1e12
		}
	}
	// The priors make the information positive definite, and sum lets only finite information through.
	if dense.Potrf(c) != nil {
		panic("fit: the information is not positive definite")
	}
	dense.Potri(c)
	c.Symmetrize()
	return c
}
