package solver

import (
	"errors"
	"fmt"
	"math"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/field"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// MaxTasks is the most tiles times windows that a plan may have.
const MaxTasks = 200_000

const usualMemory = 1 << 30

// Request describes a job to plan.
type Request struct {
	Readings *partition.Census

	// A map is Grid at each of Times, which increase. Data with no time has the one time 0.
	Grid  *partition.Grid
	Times []int64
	// At counts scattered targets, when there is no Grid.
	At *partition.Census

	// Tile is the side of a tile's core and Window its length in time. Zero chooses it, and infinity does not cut.
	Tile   partition.Length
	Window partition.Duration
	// Memory is the bytes that one task should use, by default 1 GiB. Where no tiling fits that, or none is
	// wanted, a task may use up to Ceiling.
	Memory, Ceiling int64
	NoSD            bool
	Seed            uint64
	// Solver is the solver for every task. Empty picks the cheapest for each.
	Solver Kind
}

func (r Request) untiled() bool { return math.IsInf(float64(r.Tile), 1) }

// Plan is a job cut into tasks. It can be stored as JSON.
type Plan struct {
	Space  partition.Space
	Layout partition.Layout
	Sites  model.Lattice
	NoSD   bool
	Seed   uint64
	// Tasks lists the tiles of the first window, then the same tiles for each later one.
	Tasks   []Task
	Windows int
	// Witnesses lists, for each tile of a network, the keys of the sites that it reads besides those its overlap keeps.
	Witnesses [][]uint64
}

// Task is one tile in one window.
type Task struct {
	Tile    partition.Tile
	Overlap partition.Overlap
	Window  Window
	// Fine is where the lattices keep the model's spacing.
	Fine   partition.Box
	Solver Kind
	// Chosen says that the planner picked the solver, so that Solve may pick a cheaper one once it has the readings.
	Chosen bool
	// Averaged says that each site's readings at far times are averaged, where otherwise they only share a step.
	Averaged bool
	// Culled says that the solver gets only a choice of the readings outside the tile.
	Culled bool
	// Bin is the length of the bins that times fall in, in microseconds, or zero if each time is a step.
	Bin int64
	// Cost includes holding the readings and the results. It and the counts are estimates.
	Cost              problem.Cost
	Readings, Targets float64
}

// NewPlan chooses the tiles, windows and solvers that do the job in the least time. The model must be complete. Its
// errors are faults of the request.
func NewPlan(m *model.Model, r Request) (*Plan, error) {
	switch {
	case r.Readings == nil || r.Readings.Rows == 0:
		return nil, errors.New("there are no readings")
	case r.Grid == nil && (r.At == nil || r.At.Rows == 0), r.Grid != nil && len(r.Times) == 0:
		return nil, errors.New("there is nothing to predict")
	case r.Solver != "" && r.Solver != Station && r.Solver != Field && r.Solver != Direct:
		return nil, fmt.Errorf("there is no solver %q: choose station, field or direct", r.Solver)
	case r.Solver == Field && !field.Supports(m):
		return nil, errors.New("the field solver needs exponential kernels in time: choose another solver")
	}
	if r.Memory == 0 {
		r.Memory = usualMemory
	}
	if r.untiled() {
		r.Memory = max(r.Memory, r.Ceiling)
	}
	tiler, err := newTiler(m, r)
	if err != nil {
		return nil, err
	}
	windows, tiles, err := tiler.search()
	if err != nil {
		return nil, err
	}
	if len(windows)*len(tiles) > MaxTasks {
		return nil, fmt.Errorf("%d tiles in %d windows pass the limit of %d tasks: raise --tile, --window or --memory", len(tiles), len(windows), MaxTasks)
	}
	p := &Plan{Space: m.Space, Layout: m.Layout, Sites: m.Sites, NoSD: r.NoSD, Seed: r.Seed, Windows: len(windows)}
	for i, tile := range tiles {
		var keys []uint64
		if tiler.listsSites(tile.kind) {
			keys, tiles[i].overlap = tiler.witnessSites(tile), partition.Overlap{Region: tile.overlap.Region}
		}
		p.Witnesses = append(p.Witnesses, keys)
	}
	for _, w := range windows {
		for _, tile := range tiles {
			p.Tasks = append(p.Tasks, tiler.task(tile, w))
		}
	}
	return p, nil
}
