package solver

import (
	"errors"
	"fmt"
	"math"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/direct"
	"github.com/tilekrige/tilekrige/solver/field"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// MaxTasks is the most tiles times windows that a plan may have.
const MaxTasks = 200_000

const (
	usualMemory = 1 << 30
	// maxCopies is how many tasks a reading of a large job may go to, on average, before the tiles count as too small.
	maxCopies = 25
)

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
	if math.IsInf(float64(r.Tile), 1) {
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

// search returns the windows and the tiles, raising the memory if it must and may.
func (t *tiler) search() ([]window, []tile, error) {
	windows, estimate, err := t.chooseWindows()
	if err != nil {
		return nil, nil, err
	}
	if t.Solver == "" && t.Grid != nil && t.model.Layout == partition.Tracks && direct.Suits(t.model, t.domain) {
		t.Solver = Direct
		if others, cheaper, _ := t.chooseWindows(); cheaper < estimate {
			windows = others
		} else {
			t.Solver = ""
		}
	}
	top := largest(windows)
	tiles, score, err := t.tiles(top, false)
	if err != nil {
		return nil, nil, err
	}
	needed, routed := max(1, score/overMemory-1)*float64(t.Memory), 0.0
	for _, tile := range tiles {
		routed += t.task(tile, top).Readings * float64(len(windows))
	}
	copies := routed / float64(t.Readings.Rows)
	cramped := t.Tile == 0 && t.Window == 0 && routed > 1e8 && copies > maxCopies
	switch {
	case score < overMemory && !cramped:
		return windows, tiles, nil
	case t.Memory < t.Ceiling:
		t.Memory = int64(min(float64(t.Ceiling), 2*needed))
		return t.search()
	case cramped && t.Memory < usualMemory:
		return nil, nil, fmt.Errorf("tiles that fit in %d MiB would each need so much overlap that every reading is copied %.0f times: raise --memory",
			t.Memory>>20, copies)
	case cramped:
		return windows, tiles, nil
	}
	return nil, nil, fmt.Errorf("a tile needs about %.0f MiB and a task may use %d MiB: raise --memory, or lower --tile or --window",
		math.Ceil(needed/(1<<20)), t.Memory>>20)
}

// chooseWindows tries ever more windows for as long as that makes the job cheaper, and estimates its score.
func (t *tiler) chooseWindows() (windows []window, best float64, err error) {
	if t.Window > 0 {
		if windows, err = t.clock.windowsOf(t.Window); err != nil {
			return nil, 0, err
		}
		_, best, err = t.tiles(largest(windows), true)
		return windows, best, err
	}
	best = math.Inf(1)
	for count := 1; count == 1 || count <= len(t.clock.targets); count *= 2 {
		tried := t.clock.windows(count)
		_, score, err := t.tiles(largest(tried), true)
		if err != nil {
			return nil, 0, err
		}
		// A cut in time costs the slow processes more accuracy than one in space, so it has to gain more.
		if score *= float64(len(tried)); count > 1 {
			score *= 1.3
		}
		if score < best || best >= overMemory {
			best, windows = score, tried
		}
		if score < 0.2 || (score > 1.5*best && best < overMemory) {
			break
		}
	}
	return windows, best, nil
}
