package pipeline

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/arrowio"
	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/store"
)

// cargo says what routed rows are.
type cargo string

const (
	cargoReadings   cargo = "readings"
	cargoTargets    cargo = "targets"
	cargoCovariates cargo = "covariates"
)

const (
	// maxDealt is the most copies of readings that a route task lists before it writes them out.
	maxDealt = 1 << 22
	// manyCopies is how many tiles must want the average reading for the plan to deserve a warning.
	manyCopies = 20
)

// routeBrief has rows dealt out to the tiles that need them. A task takes one chunk, and writes a file with a batch
// for each tile: one file, unless very many tiles want each row.
type routeBrief struct {
	Blueprint document[blueprint]
	Cargo     cargo
	Rows      dataset
}

// A route is a file of a route task. Its batch i has Rows[i] rows for tile Tiles[i], and Tiles increases.
type route struct {
	File  store.Info
	Tiles []int32
	Rows  []int
}

func (*routeBrief) kind() string { return "route" }
func (b *routeBrief) tasks() int { return len(b.Rows.Chunks) }

func (b *routeBrief) do(ctx context.Context, t *task) (routes, error) {
	plan, err := b.Blueprint.load(ctx, t.workspace)
	if err != nil {
		return nil, err
	}
	table, err := b.Rows.read(ctx, t.workspace, t.index)
	if err != nil {
		return nil, err
	}
	var find func(partition.Event, []int32) []int32
	limit := maxDealt
	switch b.Cargo {
	case cargoReadings:
		find = plan.Plan.Router().Readings
	case cargoTargets:
		// Merging counts on one route for each chunk. Only the few tiles that overlap at a target want it.
		find, table, limit = plan.Plan.Router().Targets, asTargets(table), math.MaxInt
	default:
		find = plan.Cover.router(plan.Plan)
	}
	var all routes
	var found []int32
	for rows, i := asReadings(table), 0; i < rows.Len() || all == nil; {
		lists := make([][]int32, len(plan.Plan.Tasks))
		for dealt := 0; i < rows.Len() && dealt < limit; i++ {
			found = find(rows.Event(i), found[:0])
			for _, tile := range found {
				lists[tile] = append(lists[tile], int32(i))
			}
			dealt += len(found)
		}
		r, err := writeRoute(ctx, t, len(all), plan, table, lists)
		if err != nil {
			return nil, err
		}
		all = append(all, r)
	}
	return all, nil
}

// writeRoute writes the listed rows of table for each tile, other than the tiles of a map that have no cells.
func writeRoute(ctx context.Context, t *task, number int, plan *blueprint, table arrowio.Table, lists [][]int32) (r route, err error) {
	for tile, list := range lists {
		if len(list) > 0 && (plan.Sizes == nil || plan.Sizes[tile] > 0) {
			r.Tiles, r.Rows = append(r.Tiles, int32(tile)), append(r.Rows, len(list))
		}
	}
	r.File, err = t.writeTables(ctx, fmt.Sprintf("-%d", number), table, func(yield func(arrowio.Table) bool) {
		var batch arrowio.Table
		for _, tile := range r.Tiles {
			if batch = pick(batch, table, lists[tile]); !yield(batch) {
				return
			}
		}
	})
	return r, err
}

// copies estimates how many tiles want the average reading.
func (p *prediction) copies() (copies float64) {
	for _, t := range p.Plan.Tasks {
		copies += t.Readings / float64(p.census.Rows)
	}
	return copies
}

// asTargets numbers the rows of a chunk, and leaves out what a solver must not see of held-out readings.
func asTargets(chunk arrowio.Table) arrowio.Table {
	index := make([]int32, chunk.Rows())
	for i := range index {
		index[i] = int32(i)
	}
	chunk = slices.DeleteFunc(chunk, func(c arrowio.Column) bool {
		return slices.Contains([]string{colValue, colErrorSD, colRow, colFold}, c.Name)
	})
	return append(chunk, arrowio.Int32s(colIndex, index))
}

// routes are the files of one or more route tasks, in order.
type routes []route

// to returns the pieces that are for one tile, and the routes that they came from. For targets those are the chunks.
func (rs routes) to(tile int) (pieces []piece, chunks []int32) {
	for chunk, r := range rs {
		if batch, ok := slices.BinarySearch(r.Tiles, int32(tile)); ok {
			pieces, chunks = append(pieces, piece{r.File, batch, r.Rows[batch]}), append(chunks, int32(chunk))
		}
	}
	return pieces, chunks
}

// routing holds the routes of all that the tiles of one prediction take.
type routing struct{ Readings, Targets, Covariates routes }

// route stores the plans, and deals out the rows that their tiles need.
func (s *session) route(ctx context.Context, predictions ...*prediction) (err error) {
	b, receipts := &batch{name: "route"}, map[*routes][]receipt[routes]{}
	for _, p := range predictions {
		if p.stored, err = publish(ctx, s.store, p.blueprint); err != nil {
			return err
		}
		copies := p.copies()
		if copies > manyCopies && copies*float64(p.census.Rows) > 4*maxDealt {
			s.Log.Warn("the tiles are small beside their overlaps, which costs time and disk; more --memory, or a larger --tile or --window, would be quicker",
				"copies_of_each_reading", int(copies))
		}
		for _, load := range []struct {
			cargo cargo
			rows  *dataset
			into  *routes
		}{
			{cargoReadings, &p.rows, &p.routes.Readings},
			{cargoTargets, p.targets, &p.routes.Targets},
			{cargoCovariates, p.covariates, &p.routes.Covariates},
		} {
			if load.rows == nil {
				continue
			}
			wanted := load.rows.eachChunk()
			for i, chunk := range load.rows.Chunks {
				wanted[i].cost.Bytes += 12 * min(maxDealt, float64(chunk.Rows)*max(2, copies))
			}
			if receipts[load.into], err = enlist(ctx, s, b, &routeBrief{p.stored, load.cargo, *load.rows}, wanted); err != nil {
				return err
			}
		}
	}
	if err := s.run(ctx, b); err != nil {
		return err
	}
	for into, r := range receipts {
		*into = slices.Concat(results(r)...)
	}
	return nil
}
