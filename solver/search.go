package solver

import (
	"fmt"
	"math"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/direct"
)

const (
	// maxHalvings bounds the search.
	maxHalvings = 30
	// maxCopies is how many tasks a reading of a large job may go to, on average, before the tiles count as too small.
	maxCopies = 25
)

// search returns the windows and the tiles, raising the memory if it must and may.
func (t *tiler) search() ([]window, []tile, error) {
	t.directMap = false
	windows, estimate, err := t.chooseWindows()
	if err != nil {
		return nil, nil, err
	}
	if t.Solver == "" && t.Grid != nil && t.model.Layout == partition.Tracks && direct.Suits(t.model, t.domain) {
		t.directMap = true
		others, cheaper, _ := t.chooseWindows()
		if t.directMap = cheaper < estimate; t.directMap {
			windows = others
		}
	}
	top := largest(windows)
	tiles, score, err := t.tiles(top, false)
	if err != nil {
		return nil, nil, err
	}
	needed, routed := t.bytes(score), 0.0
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
		// Stop once shorter windows no longer help a tile to fit.
		if score >= overMemory {
			if best < overMemory || (count > 4 && t.bytes(score) > 0.97*t.bytes(best)) {
				break
			}
			best, windows = score, tried
			continue
		}
		// A cut in time costs the slow processes more accuracy than one in space, so it has to gain more.
		if score *= float64(len(tried)); count > 1 {
			score *= 1.3
		}
		if score < best {
			best, windows = score, tried
		}
		if score < 0.2 || score > 1.5*best {
			break
		}
	}
	return windows, best, nil
}

// tiles returns the tiles for windows like w, and the score of one such window. If no tiling fits, the score is that of
// the smallest tile that does not.
func (t *tiler) tiles(w window, probing bool) ([]tile, float64, error) {
	if t.Tile == 0 {
		tiles, score := t.halve(t.assess(t.domain, t.root, w), w, descent{parent: math.Inf(1), probing: probing})
		return tiles, score, nil
	}
	cores := t.model.Space.Cut(t.domain, float64(t.Tile), MaxTasks)
	if cores == nil {
		return nil, 0, fmt.Errorf("--tile %s makes more than %d tiles", t.Tile, MaxTasks)
	}
	var tiles []tile
	var total, worst float64
	t.cover(cores, t.root, w, func(found tile, score float64) {
		tiles, total, worst = append(tiles, found), total+score, max(worst, score)
	})
	if worst >= overMemory {
		return nil, worst, nil
	}
	return tiles, total, nil
}

// cover assesses given cores, narrowing the samples on the way down to each.
func (t *tiler) cover(cores []partition.Box, s samples, w window, found func(tile, float64)) {
	box := cores[0]
	for _, core := range cores {
		box = partition.Plane.Union(box, core)
	}
	switch a := t.assess(box, s, w); {
	case a.score == 0:
	case len(cores) == 1:
		found(a.tile, a.score)
	default:
		t.cover(cores[:len(cores)/2], a.near, w, found)
		t.cover(cores[len(cores)/2:], a.near, w, found)
	}
}

// descent is what halve knows of the way to a core.
type descent struct {
	depth, losses int
	parent        float64 // the score of the core that was halved
	// probing follows only the dearer half, and counts it twice: a quick estimate of the score, without the tiles.
	probing bool
}

// halve returns the best tiling of a core that has been assessed. Halving can lose once and then gain, so it goes on
// until the second loss in a row, and for as long as the tile does not fit.
func (t *tiler) halve(whole assessment, w window, d descent) ([]tile, float64) {
	if whole.score == 0 {
		return nil, 0
	}
	space := t.model.Space
	if d.losses++; whole.score < d.parent/2 || whole.score >= overMemory || space.Capped(whole.Core) {
		d.losses = 0
	}
	if whole.score < 4*taskSeconds || d.depth == maxHalvings || d.losses > 1 {
		return []tile{whole.tile}, whole.score
	}
	d.depth, d.parent = d.depth+1, whole.score
	low, high := space.Halve(whole.Core)
	first, second := t.assess(low, whole.near, w), t.assess(high, whole.near, w)
	if second.score > first.score {
		first, second = second, first
	}
	tiles, sum := t.halve(first, w, d)
	switch {
	case sum >= min(whole.score, overMemory):
	case d.probing && second.score > 0:
		sum *= 1 + second.score/first.score
	case !d.probing:
		more, rest := t.halve(second, w, d)
		tiles, sum = append(tiles, more...), sum+rest
	}
	if min(sum, whole.score) >= overMemory {
		return nil, min(sum, whole.score)
	}
	if sum >= 0.97*whole.score {
		return []tile{whole.tile}, whole.score
	}
	return tiles, sum
}
