// Package station kriges a tile that has few sites and any number of steps.
//
// The state x_t is each process at the sites. One factorisation of each scale's precision gives the covariance C of
// the state and the kriging weights w of every target place. A Kalman filter and a Bryson-Frazier smoother give the
// state's posterior mean and covariance P_t, and then
//
//	mean(s, t) = w' x_t,    variance(s, t) = [prior(s) - w' C w] + w' P_t w,
//
// which is exact, because each process is separable in space and time.
//
// Few targets are evaluated one by one, and many by blocks of places and batches of steps. A positive tolerance allows
// three shortcuts: covariances are held still once they settle, a block leaves out the changes in P_t that cannot
// matter to it, and far sites are left out of the variances, though never out of the means. The second is bounded
// strictly. The other two are checked on probes.
//
// Reference: Durbin and Koopman, Time Series Analysis by State Space Methods (2012), chapter 4.
package station

import (
	"context"
	"fmt"

	"github.com/tilekrige/tilekrige/solver/problem"
)

// varianceShare is the error allowed in a variance, as a share of it, for each unit of a problem's tolerance.
const varianceShare = 1.9

// route is a way from the filter to the targets.
type route int

const (
	byCarrying route = iota
	bySmoothing
	byMaps
)

// Solve gives the posterior of every target of p to sink.
func Solve(ctx context.Context, p *problem.Problem, sink problem.Sink) error {
	if p.Targets.Len() == 0 {
		return nil
	}
	out := newOutput(p, sink)
	if err := solve(ctx, p, out, shapeOf(p, out.wanted).cheapest()); err != nil {
		return fmt.Errorf("station solver: %w", err)
	}
	return nil
}

func solve(ctx context.Context, p *problem.Problem, out *output, way route) error {
	mem := borrowArena()
	defer arenas.Put(mem)
	s, err := newSpace(ctx, mem, p)
	if err != nil {
		return err
	}
	f := newFilter(p, s, mem)
	switch way {
	case byCarrying:
		return newPoints(f, out).solveCarrying(ctx)
	case bySmoothing:
		return newPoints(f, out).solveSmoothing(ctx)
	}
	return solveMaps(ctx, f, out)
}
