package pipeline

import (
	"context"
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

// routeBrief has rows dealt out to the tiles that need them. A task takes one chunk, and writes one file with a batch
// for each tile.
type routeBrief struct {
	Blueprint document[blueprint]
	Cargo     cargo
	Rows      dataset
}

// route is the result of a route task. Batch i of its file has Rows[i] rows for tile Tiles[i], and Tiles increases.
type route struct {
	File  store.Info
	Tiles []int32
	Rows  []int
}

func (*routeBrief) kind() string { return "route" }
func (b *routeBrief) tasks() int { return len(b.Rows.Chunks) }

func (b *routeBrief) do(ctx context.Context, t *task) (route, error) {
	plan, err := b.Blueprint.load(ctx, t.workspace)
	if err != nil {
		return route{}, err
	}
	table, err := b.Rows.read(ctx, t.workspace, t.index)
	if err != nil {
		return route{}, err
	}
	var find func(partition.Event, []int32) []int32
	switch b.Cargo {
	case cargoReadings:
		find = plan.Plan.Router().Readings
	case cargoTargets:
		find, table = plan.Plan.Router().Targets, asTargets(table)
	default:
		find = plan.Cover.router(plan.Plan)
	}
	rows, lists := asReadings(table), make([][]int32, len(plan.Plan.Tasks))
	var found []int32
	for i := range rows.Len() {
		found = find(rows.Event(i), found[:0])
		for _, tile := range found {
			lists[tile] = append(lists[tile], int32(i))
		}
	}
	var r route
	for tile, list := range lists {
		if len(list) > 0 && (plan.Sizes == nil || plan.Sizes[tile] > 0) {
			r.Tiles, r.Rows = append(r.Tiles, int32(tile)), append(r.Rows, len(list))
		}
	}
	r.File, err = t.writeTables(ctx, "", table, func(yield func(arrowio.Table) bool) {
		var batch arrowio.Table
		for _, tile := range r.Tiles {
			if batch = pick(batch, table, lists[tile]); !yield(batch) {
				return
			}
		}
	})
	return r, err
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

// routes are the results of routing each chunk of a dataset.
type routes []route

// to returns the pieces that are for one tile, and the chunks that they came from.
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
	b, receipts := &batch{name: "route"}, map[*routes][]receipt[route]{}
	for _, p := range predictions {
		if p.stored, err = publish(ctx, s.store, p.blueprint); err != nil {
			return err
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
			if receipts[load.into], err = enlist(ctx, s, b, &routeBrief{p.stored, load.cargo, *load.rows}, load.rows.eachChunk()); err != nil {
				return err
			}
		}
	}
	if err := s.run(ctx, b); err != nil {
		return err
	}
	for into, r := range receipts {
		*into = results(r)
	}
	return nil
}
