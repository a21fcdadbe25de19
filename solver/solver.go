// Package solver kriges. [NewPlan] cuts a job into tiles and windows and picks the cheapest solver for each, a [Router]
// says which readings each of those tasks needs, and [Plan.Solve] turns them into a posterior. [Krige] does all three in
// memory.
//
// The solvers take the same model. The station solver is a dense Kalman smoother, for few sites and many steps. The
// field solver sweeps a sparse one, for grids and swaths. The direct solver is textbook kriging, for few readings.
package solver

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/direct"
	"github.com/tilekrige/tilekrige/solver/field"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
	"github.com/tilekrige/tilekrige/solver/station"
)

// Kind names a solver.
type Kind string

// The solvers.
const (
	Station Kind = "station"
	Field   Kind = "field"
	Direct  Kind = "direct"
)

// tolerance is how far, in standard deviations, a solver's shortcuts may move a result.
const tolerance = 0.01

// Targets are where a task predicts: each of Places at each of Times, time by time, or else each of Rows.
type Targets struct {
	Places []partition.Point
	Times  []int64
	// Covariates go with Places. A column has a value for each place, or one for each target.
	Covariates []model.Column

	Rows *problem.Readings
}

// Len returns the number of targets.
func (t Targets) Len() int {
	if t.Rows != nil {
		return t.Rows.Len()
	}
	return len(t.Places) * len(t.Times)
}

// Result is the posterior of the transformed field at a task's targets. See model.Predict.
type Result struct {
	// Anomaly is the mean less the trend's constant.
	Anomaly []float32
	// SD is nil when the plan wants no standard deviations.
	SD    []float32
	Stats Stats
}

// Stats says how a task was solved.
type Stats struct {
	Solver Kind `json:"solver"`
	// Readings and Steps are counted after far steps are pooled.
	Readings int `json:"readings"`
	Steps    int `json:"steps"`
	field.Stats
}

// Solve kriges the targets of a task from the readings that the router gave it, which may come in any order. Exact
// copies count once.
func (p *Plan) Solve(ctx context.Context, m *model.Model, task int, readings *problem.Readings, targets Targets) (*Result, error) {
	t := &p.Tasks[task]
	result := &Result{Anomaly: make([]float32, targets.Len()), Stats: Stats{Solver: t.Solver}}
	if !p.NoSD {
		result.SD = make([]float32, targets.Len())
	}
	if targets.Len() == 0 {
		return result, nil
	}
	posed, err := p.pose(m, t, readings.Canonical(), targets)
	if err != nil {
		return nil, err
	}
	posed.Seed = partition.Mix(p.Seed) ^ uint64(task)
	result.Stats.Readings, result.Stats.Steps = len(posed.Readings), len(posed.Steps)
	sink := posed.sink(result)
	switch result.Stats.Solver = t.solverFor(&posed.Problem); result.Stats.Solver {
	case Station:
		err = station.Solve(ctx, &posed.Problem, sink)
	case Field:
		result.Stats.Stats, err = field.Solve(ctx, &posed.Problem, sink)
	case Direct:
		err = direct.Solve(ctx, &posed.Problem, sink)
	default:
		err = fmt.Errorf("there is no solver %q", t.Solver)
	}
	if err != nil {
		return nil, fmt.Errorf("%s solver: %w", result.Stats.Solver, err)
	}
	if slices.ContainsFunc(result.Anomaly, notFinite) || slices.ContainsFunc(result.SD, notFinite) {
		return nil, fmt.Errorf("%s solver: a result is not finite", result.Stats.Solver)
	}
	return result, nil
}

func notFinite(v float32) bool { return !(v >= -math.MaxFloat32 && v <= math.MaxFloat32) }

// solverFor returns the task's solver, unless a few of its sites turn out to have so many readings that the direct
// solver would take much longer than the station solver.
func (t *Task) solverFor(p *problem.Problem) Kind {
	if t.Solver != Direct || !t.Chosen || p.Model.Layout != partition.Stations {
		return t.Solver
	}
	if size := p.Size(); direct.Cost(size).Seconds > 2*station.Cost(size).Seconds {
		return Station
	}
	return Direct
}
