package pipeline

import (
	"context"
	"strings"

	"github.com/tilekrige/tilekrige/arrowio"
	"github.com/tilekrige/tilekrige/pipeline/holdout"
	"github.com/tilekrige/tilekrige/pipeline/queue"
	"github.com/tilekrige/tilekrige/pipeline/raster"
	"github.com/tilekrige/tilekrige/pipeline/store"
	"github.com/tilekrige/tilekrige/solver"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// solveBrief has the tiles kriged. A task takes one tile in one window.
type solveBrief struct {
	Blueprint document[blueprint]
	Tiles     int
	Routes    routing
	// Baseline, if not nil, has scattered targets predicted by inverse distance too, within steps at these times.
	Baseline []int64
}

// posterior locates what a tile says of its targets. For a map the file has a batch for each of its patch's pieces.
// For scattered targets it has one for each of Chunks, which increases.
type posterior struct {
	File   store.Info
	Chunks []int32
}

// solved is the result of a solve task.
type solved struct {
	posterior
	Readings, Targets int
	Stats             solver.Stats
}

func (*solveBrief) kind() string { return "solve" }
func (b *solveBrief) tasks() int { return b.Tiles }

func (b *solveBrief) do(ctx context.Context, t *task) (out solved, err error) {
	plan, err := b.Blueprint.load(ctx, t.workspace)
	if err != nil {
		return out, err
	}
	pieces, _ := b.Routes.Readings.to(t.index)
	table, err := t.readPieces(ctx, pieces)
	if err != nil {
		return out, err
	}
	readings := asReadings(table)

	var targets solver.Targets
	var columns arrowio.Table
	var batches []raster.Span
	if plan.Map != nil {
		targets, _, err = plan.mapTargets(ctx, t, b.Routes.Covariates) // the check stage found no gap
		batches = plan.patch(t.index).Pieces()
	} else {
		pieces, out.Chunks = b.Routes.Targets.to(t.index)
		table, err = t.readPieces(ctx, pieces)
		targets.Rows, batches = asReadings(table), spans(pieces)
		columns = arrowio.Table{column(table, colIndex), arrowio.Float32s(colWeight, plan.weights(t.index, targets.Rows))}
	}
	if err != nil {
		return out, err
	}
	result, err := plan.Plan.Solve(ctx, plan.Model, t.index, readings, targets)
	if err != nil {
		return out, queue.Mark(queue.Permanent, err)
	}
	columns = append(columns, arrowio.Float32s(colAnomaly, result.Anomaly))
	if result.SD != nil {
		columns = append(columns, arrowio.Float32s(colSD, result.SD))
	}
	if b.Baseline != nil {
		level, _ := priorReading(plan.Model)
		columns = append(columns, arrowio.Float32s(colBaseline, holdout.InverseDistance(plan.Plan.Space, b.Baseline, level, readings, targets.Rows)))
	}
	out.Readings, out.Targets, out.Stats = readings.Len(), targets.Len(), result.Stats
	out.File, err = t.writeTables(ctx, "", columns, func(yield func(arrowio.Table) bool) {
		for _, rows := range batches {
			if !yield(columns.Slice(rows.From, rows.To)) {
				return
			}
		}
	})
	return out, err
}

// spans returns where each piece lies when they are read as one table.
func spans(pieces []piece) []raster.Span {
	all, at := make([]raster.Span, len(pieces)), 0
	for i, p := range pieces {
		all[i] = raster.Span{From: at, To: at + p.Rows}
		at += p.Rows
	}
	return all
}

// weights returns a tile's blend weight at each row.
func (b *blueprint) weights(task int, rows *problem.Readings) []float32 {
	tile, weights := b.Plan.Tasks[task].Tile, make([]float32, rows.Len())
	for i := range weights {
		weights[i] = float32(tile.Weight(b.Plan.Space, rows.Event(i)))
	}
	return weights
}

// eachTile asks for a task for each tile that has targets.
func (p *prediction) eachTile(cost func(task int) problem.Cost) []order {
	wanted := make([]bool, len(p.Plan.Tasks))
	for task, size := range p.Sizes {
		wanted[task] = size > 0
	}
	for _, r := range p.routes.Targets {
		for _, task := range r.Tiles {
			wanted[task] = true
		}
	}
	var all []order
	for task, ok := range wanted {
		if ok {
			all = append(all, order{task, cost(task), strings.TrimPrefix(p.about+", "+p.describe(task), ", ")})
		}
	}
	return all
}

// solve kriges every tile that has targets. With baseline set it predicts by inverse distance too.
func (s *session) solve(ctx context.Context, baseline bool, predictions ...*prediction) (err error) {
	b := &batch{name: "solve"}
	for _, p := range predictions {
		brief := &solveBrief{Blueprint: p.stored, Tiles: len(p.Plan.Tasks), Routes: p.routes}
		if baseline {
			brief.Baseline = solver.DefaultTimes(p.training.Model, p.census)
		}
		p.solves, err = enlist(ctx, s, b, brief, p.eachTile(func(task int) problem.Cost {
			cost := p.Plan.Tasks[task].Cost
			cost.Bytes += p.coverBytes(task)
			return cost
		}))
		if err != nil {
			return err
		}
	}
	return s.run(ctx, b)
}

// posteriors locates the solved tiles, by task. A tile with no targets has no file.
func (p *prediction) posteriors() []posterior {
	all := make([]posterior, len(p.solves))
	for task, r := range p.solves {
		all[task] = r.Result.posterior
	}
	return all
}
