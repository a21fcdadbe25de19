package solver

import (
	"context"
	"fmt"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// Krige plans and solves a job that fits in memory, on one goroutine, and blends its tiles. It predicts at the rows of
// at, and fills in the request's censuses. The model is completed from the readings.
func Krige(ctx context.Context, m *model.Model, readings, at *problem.Readings, r Request) (*Result, error) {
	r.Readings, r.At, r.Grid = partition.NewCensus(m.Space), partition.NewCensus(m.Space), nil
	r.Readings.Add(readings.X, readings.Y, readings.Time)
	r.At.Add(at.X, at.Y, at.Time)
	if err := m.Complete(r.Readings); err != nil {
		return nil, err
	}
	if err := m.Validate(); err != nil {
		return nil, err
	}
	plan, err := NewPlan(m, r)
	if err != nil {
		return nil, err
	}
	router := plan.Router()
	needed, wanted := plan.share(readings, router.Readings), plan.share(at, router.Targets)

	blend := &Result{Anomaly: make([]float32, at.Len())}
	if !r.NoSD {
		blend.SD = make([]float32, at.Len())
	}
	total := make([]float64, at.Len())
	for task, rows := range wanted {
		part, err := plan.Solve(ctx, m, task, readings.Select(needed[task]), Targets{Rows: at.Select(rows)})
		if err != nil {
			return nil, err
		}
		for k, i := range rows {
			weight := plan.Tasks[task].Tile.Weight(m.Space, at.Event(int(i)))
			total[i] += weight
			share := float32(weight / total[i])
			blend.Anomaly[i] += share * (part.Anomaly[k] - blend.Anomaly[i])
			if !r.NoSD {
				blend.SD[i] += share * (part.SD[k] - blend.SD[i])
			}
		}
	}
	if row := slices.Index(total, 0); row >= 0 {
		return nil, fmt.Errorf("no tile covers target %d", row)
	}
	return blend, nil
}

// share returns, for each task, the rows that route sends to it.
func (p *Plan) share(rows *problem.Readings, route func(partition.Event, []int32) []int32) [][]int32 {
	shares := make([][]int32, len(p.Tasks))
	var tasks []int32
	for i := range rows.Len() {
		tasks = route(rows.Event(i), tasks[:0])
		for _, task := range tasks {
			shares[task] = append(shares[task], int32(i))
		}
	}
	return shares
}
