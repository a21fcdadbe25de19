package pipeline

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/raster"
	"github.com/tilekrige/tilekrige/solver"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/telemetry"
)

// maxTaskMemory is the most that a plan gives one task, however large the machine, so that several run at once.
const maxTaskMemory = 4 << 30 / 3

// A blueprint is a model and a plan: all that the stages from route to merge share.
type blueprint struct {
	Model *model.Model
	Plan  *solver.Plan
	Timed bool
	// Map is nil when the targets are rows. Sizes then is too; otherwise it counts each task's targets.
	Map   *raster.Map
	Sizes []int
	// Cover is the grid of the covariates, if a map has any.
	Cover *cover

	laying sync.Once
	laid   *raster.Layout
}

func (b *blueprint) layout() *raster.Layout {
	b.laying.Do(func() { b.laid = raster.NewLayout(b.Map) })
	return b.laid
}

func (b *blueprint) patch(task int) *raster.Patch { return b.layout().Patch(b.Plan.Tasks[task].Tile) }

// describe names a task's tile for people.
func (b *blueprint) describe(task int) string {
	t, names := b.Plan.Tasks[task], coordinateNames(b.Plan.Space)
	core := t.Tile.Core
	text := fmt.Sprintf("tile %d (%s %.7g to %.7g, %s %.7g to %.7g", task, names[0], core.MinX, core.MaxX, names[1], core.MinY, core.MaxY)
	if b.Timed {
		text += fmt.Sprintf(", %s to %s", raster.FormatTime(t.Window.First), raster.FormatTime(t.Window.Last))
	}
	return text + ")"
}

// A prediction is one model's way from readings to solved tiles.
type prediction struct {
	*training
	*blueprint
	targets      *dataset // nil for a map
	targetCensus *partition.Census
	covariates   *dataset // on a grid, or nil
	stored       document[blueprint]

	routes   routing
	solves   []receipt[solved]
	sketches sketches
}

// plan cuts the job of predicting at to into tasks.
func (s *session) plan(ctx context.Context, set *training, to *destination) (_ *prediction, err error) {
	_, end := telemetry.Start(ctx, "plan")
	defer func() { end(err) }()
	settings, m := s.spec.Settings, set.Model
	request := solver.Request{
		Readings: set.census, Tile: settings.Tile, Window: settings.Window, Memory: min(maxTaskMemory, s.Memory/3), Ceiling: s.TaskMemory,
		NoSD: settings.NoSD && !m.NeedsSD(), Seed: settings.Seed, Solver: settings.Solver,
	}
	if settings.Untiled {
		request.Tile = partition.Length(math.Inf(1))
	}
	p := &prediction{training: set, blueprint: &blueprint{Model: m, Timed: to.timed}}
	if to.rows != nil {
		p.targets, p.targetCensus, request.At = to.rows, to.census, to.census
	} else {
		if p.Map, err = s.chooseMap(set, to); err != nil {
			return nil, err
		}
		request.Grid, request.Times = &p.Map.Grid, p.Map.Times
		p.covariates, p.Cover = to.covariates, to.cover
	}
	if p.Plan, err = solver.NewPlan(m, request); err != nil {
		return nil, userFault(err)
	}
	if p.Map != nil {
		for task := range p.Plan.Tasks {
			p.Sizes = append(p.Sizes, p.patch(task).Len())
		}
	}
	return p, nil
}
