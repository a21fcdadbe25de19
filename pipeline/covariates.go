package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tilekrige/tilekrige/arrowio"
	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/raster"
	"github.com/tilekrige/tilekrige/solver"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// cover describes a grid of covariates. A cell of a map takes those of the cover's cell that holds its centre, and if
// the cover is timed, of exactly its time.
type cover struct {
	Grid  partition.Grid
	Timed bool
}

// router returns a function that appends the tasks with any weight in the cover's cell at an event.
func (c *cover) router(plan *solver.Plan) func(partition.Event, []int32) []int32 {
	// A weight is greatest at the point of the cell that is nearest the tile's centre.
	nearest := func(centre, cell, side float64) float64 { return min(cell+0.7*side, max(cell-0.7*side, centre)) }
	inRow := map[float64][]int32{}
	return func(e partition.Event, dst []int32) []int32 {
		tasks, known := inRow[e.Y]
		if !known {
			for k := range plan.Tasks {
				if tile := &plan.Tasks[k].Tile; tile.WeightY(nearest(tile.Core.Centre().Y, e.Y, c.Grid.DY)) > 0 {
					tasks = append(tasks, int32(k))
				}
			}
			inRow[e.Y] = tasks
		}
		for _, k := range tasks {
			tile := &plan.Tasks[k].Tile
			x := nearest(plan.Space.Near(tile.Core.Centre().X, e.X), e.X, c.Grid.DX)
			if tile.WeightX(plan.Space, x) > 0 && (!c.Timed || tile.WeightTime(e.Time) > 0) {
				dst = append(dst, k)
			}
		}
		return dst
	}
}

// A gap is a target whose covariates are missing, or are given twice over.
type gap struct {
	At       partition.Event
	Conflict bool
}

// match returns the row of the cover for each place, or if it is timed for each target, or else the first gap.
func (c *cover) match(space partition.Space, rows *problem.Readings, places []partition.Point, times []int64) ([]int32, *gap) {
	const missing, conflicting = -1, -2
	if !c.Timed {
		times = times[:1]
	}
	slotOfCell, slots := map[[2]int]int{}, make([]int, len(places))
	for k, p := range places {
		i, j, ok := raster.Nearest(space, c.Grid, p)
		if !ok {
			i, j = -1, -1 // no row has this cell
		}
		slot, known := slotOfCell[[2]int{i, j}]
		if !known {
			slot = len(slotOfCell)
			slotOfCell[[2]int{i, j}] = slot
		}
		slots[k] = slot
	}
	held := slices.Repeat([]int32{missing}, len(slotOfCell)*len(times))
	for r := range rows.Len() {
		e := rows.Event(r)
		i, j, _ := raster.Nearest(space, c.Grid, e.Point)
		slot, wanted := slotOfCell[[2]int{i, j}]
		step, onTime := 0, true
		if c.Timed {
			step, onTime = slices.BinarySearch(times, e.Time)
		}
		if !wanted || !onTime {
			continue
		}
		if row := &held[step*len(slotOfCell)+slot]; *row == missing {
			*row = int32(r)
		} else if *row >= 0 && hashRow(0, rows, int(*row)) != hashRow(0, rows, r) {
			*row = conflicting
		}
	}
	matched := make([]int32, 0, len(places)*len(times))
	for step, time := range times {
		for k, slot := range slots {
			row := held[step*len(slotOfCell)+slot]
			if row < 0 {
				return nil, &gap{partition.Event{Point: places[k], Time: time}, row == conflicting}
			}
			matched = append(matched, row)
		}
	}
	return matched, nil
}

// mapTargets returns the targets of one task of a map, or the first whose covariates are not to be had.
func (b *blueprint) mapTargets(ctx context.Context, t *task, covariates routes) (solver.Targets, *gap, error) {
	patch := b.patch(t.index)
	targets := solver.Targets{Places: patch.Places(), Times: patch.Times()}
	if b.Cover == nil {
		return targets, nil, nil
	}
	pieces, _ := covariates.to(t.index)
	table, err := t.readPieces(ctx, pieces)
	if err != nil {
		return targets, nil, err
	}
	rows, gap := b.Cover.match(b.Plan.Space, asReadings(table), targets.Places, targets.Times)
	table = slices.DeleteFunc(table, func(c arrowio.Column) bool { return !strings.HasPrefix(c.Name, colCovariate) })
	targets.Covariates = asReadings(pick(nil, table, rows)).Covariates
	return targets, gap, nil
}

// checkBrief has every target of a map checked for its covariates. A task takes one tile.
type checkBrief struct {
	Blueprint  document[blueprint]
	Tiles      int
	Covariates routes
}

func (*checkBrief) kind() string { return "check" }
func (b *checkBrief) tasks() int { return b.Tiles }

func (b *checkBrief) do(ctx context.Context, t *task) (*gap, error) {
	plan, err := b.Blueprint.load(ctx, t.workspace)
	if err != nil {
		return nil, err
	}
	_, gap, err := plan.mapTargets(ctx, t, b.Covariates)
	return gap, err
}

// checkCover fails, naming the map's first such row, if any target lacks its covariates.
func (s *session) checkCover(ctx context.Context, p *prediction) error {
	if p.Cover == nil {
		return nil
	}
	receipts, err := runStage(ctx, s, &checkBrief{p.stored, len(p.Plan.Tasks), p.routes.Covariates}, p.eachTile(func(task int) problem.Cost {
		return problem.Cost{Seconds: 1e-7 * float64(p.Sizes[task]), Bytes: p.coverBytes(task)}
	}))
	gaps := slices.DeleteFunc(results(receipts), func(g *gap) bool { return g == nil })
	if err != nil || len(gaps) == 0 {
		return err
	}
	first := slices.MinFunc(gaps, func(a, b *gap) int {
		return cmp.Or(cmp.Compare(a.At.Time, b.At.Time), cmp.Compare(a.At.Y, b.At.Y), cmp.Compare(a.At.X, b.At.X))
	})
	names := coordinateNames(p.Plan.Space)
	where := fmt.Sprintf("%s %.9g, %s %.9g", names[0], p.census.Longitude(first.At.X), names[1], first.At.Y)
	if p.Cover.Timed {
		where += ", " + raster.FormatTime(first.At.Time)
	}
	file, columns := s.spec.Inputs.CovariateGrid[0].Location, strings.Join(s.spec.Settings.Read.Covariates, ", ")
	if first.Conflict {
		return badInput("--covariate-grid %s has rows that differ in %s for the target at %s: give one row for each cell", file, columns, where)
	}
	return badInput("--covariate-grid %s has no complete row of %s for the target at %s, the first such: fill it in, or leave the target out with --mask, --bbox, --from or --to",
		file, columns, where)
}

// warnOfClasses names the classes of a categorical covariate that have no term in the model. Such a class may be one
// with no readings, which is no fault, or another spelling of one that has them.
func (s *session) warnOfClasses(m *model.Model, where string, found labels) {
	few := func(texts []string) string { return fmt.Sprintf("%.200s", strings.Join(texts, ", ")) }
	for _, name := range m.Trend.Columns() {
		var known []string
		for _, term := range m.Trend.Terms {
			if term.Column == name {
				known = append(known, term.Level)
			}
		}
		unknown := slices.DeleteFunc(slices.Clone(found[colCovariate+name]), func(class string) bool { return slices.Contains(known, class) })
		if len(unknown) > 0 {
			s.Log.Warn("the model does not know some classes, so they get no effect of their own; check their spelling",
				"covariate", name, "in", where, "unknown", few(unknown), "known", few(known))
		}
	}
}

// coverBytes estimates the memory that a task needs for the covariates at its targets.
func (p *prediction) coverBytes(task int) float64 {
	if p.Cover == nil {
		return 0
	}
	pieces, _ := p.routes.Covariates.to(task)
	values := p.Sizes[task]
	if !p.Cover.Timed {
		values /= p.Map.Reach(p.Plan.Tasks[task].Tile).Steps.Len()
	}
	return float64(countRows(pieces)+values) * float64(48+16*len(p.training.Model.Trend.Terms))
}
