// Package holdout divides readings into folds for cross-validation, and scores predictions of those held out.
//
// Neighbouring rows are never held out at random, since each would be predicted by the next and the score would say
// nothing of a map. A fold holds out whole stations, whole blocks of space, or the future.
//
// Reference: Gneiting and Raftery, "Strictly proper scoring rules, prediction, and estimation", JASA 102 (2007).
package holdout

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// Scheme says what a fold holds out.
type Scheme string

// The schemes.
const (
	// Stations holds out some places at all times.
	Stations Scheme = "stations"
	// Blocks holds out some squares of space at all times.
	Blocks Scheme = "blocks"
	// Future holds out a span of time, and trains on what came before it.
	Future Scheme = "future"
	// Column holds out the rows with one value in a column of the user's.
	Column Scheme = "column"
)

const (
	// DefaultFolds is the number of folds unless another is asked for.
	DefaultFolds = 5
	// MaxFolds is the most folds that there may be.
	MaxFolds = 1000
	// blocksAlong is the default number of blocks along the longer side of the readings' extent.
	blocksAlong = 10
	// futureShare is the share of the times that the folds of the future hold out between them, by default.
	futureShare = 0.2
)

// Request is what a user says of the folds. Zero fields are chosen from the readings.
type Request struct {
	Scheme Scheme `json:"scheme,omitempty"`
	Folds  int    `json:"folds,omitzero"`
	// Column names the user's own folds, in place of a scheme and a number.
	Column string `json:"column,omitempty"`
	// Block is the side of a block, and Horizon the span of time that a fold of the future holds out.
	Block   partition.Length   `json:"block,omitzero"`
	Horizon partition.Duration `json:"horizon,omitzero"`
}

// Validate reports a request that no readings could meet.
func (r Request) Validate() error {
	switch {
	case !slices.Contains([]Scheme{"", Stations, Blocks, Future}, r.Scheme):
		return fmt.Errorf("--holdout %s: give stations, blocks or future", r.Scheme)
	case r.Column != "" && r != Request{Column: r.Column}:
		return errors.New("--fold-column gives the folds, so --holdout, --folds, --block and --horizon do not apply: leave out one or the others")
	case r.Folds < 0 || r.Folds > MaxFolds || (r.Folds == 1 && r.Scheme != Future):
		return fmt.Errorf("--folds %d: give a number from 2 to %d", r.Folds, MaxFolds)
	case r.Block != 0 && r.Scheme != Blocks:
		return errors.New("--block needs --holdout blocks")
	case r.Horizon != 0 && (r.Scheme != Future || r.Horizon == partition.Forever):
		return errors.New("--horizon needs --holdout future, and a length such as 7d")
	}
	return nil
}

// Folds assigns each row to a fold. It can be stored as JSON.
type Folds struct {
	Scheme Scheme
	Space  partition.Space
	Seed   uint64
	// A block is Block metres square, counted from Corner. Stations have no blocks.
	Block  float64
	Corner partition.Point
	// Keys holds, for each fold but the first, the least key of its stations or blocks.
	Keys []uint64
	// Cuts holds the time after which each fold of the future starts, and then the last time.
	Cuts []int64
	// Labels holds each fold's text in the user's column, in order.
	Labels []string
}

// Divide returns the folds of the readings that c counts. labels lists the texts of the fold column, in order.
// Asking for at least as many folds as there are stations or blocks leaves out one at a time.
func (r Request) Divide(c *partition.Census, labels []string, seed uint64) (*Folds, error) {
	f := &Folds{Scheme: r.Scheme, Space: c.Space, Seed: seed}
	count := cmp.Or(r.Folds, DefaultFolds)
	// In one scattered survey each reading is a station.
	hasStations := c.Layout() == partition.Stations || (c.Layout() == partition.Tracks && c.MinTime == c.MaxTime)
	switch {
	case r.Column != "":
		if f.Scheme, f.Labels = Column, labels; len(labels) < 2 || len(labels) > MaxFolds {
			return nil, fmt.Errorf("--fold-column %s must hold from 2 to %d different values", r.Column, MaxFolds)
		}
		return f, nil
	case r.Scheme == Future:
		return f, f.cut(c, count, r.Horizon)
	case r.Scheme == Stations && !hasStations:
		return nil, fmt.Errorf("the readings are laid out as %s, so a station held out would be predicted by its next neighbour: give --holdout blocks", c.Layout())
	case r.Scheme == Blocks || !hasStations:
		extent := c.Extent()
		width, height := c.Space.Sides(extent)
		f.Scheme, f.Corner = Blocks, partition.Point{X: extent.MinX, Y: extent.MinY}
		f.Block = cmp.Or(float64(r.Block), max(width, height)/blocksAlong*(1+1e-6), 1)
	default:
		f.Scheme = Stations
	}
	return f, f.deal(c, count)
}

// key orders stations or blocks at random.
func (f *Folds) key(p partition.Point) uint64 {
	if f.Scheme == Blocks {
		_, perY := f.Space.Metres(p.Y)
		row := math.Floor((p.Y - f.Corner.Y) * perY / f.Block)
		perX, _ := f.Space.Metres(f.Corner.Y + (row+0.5)*f.Block/perY)
		p = partition.Point{X: math.Floor((f.Space.Near(p.X, f.Corner.X+179.999) - f.Corner.X) * perX / f.Block), Y: row}
	}
	return partition.Mix(partition.HashPoint(p) ^ partition.Mix(f.Seed))
}

// deal shares the stations or blocks equally among the folds.
func (f *Folds) deal(c *partition.Census, count int) error {
	sites, _ := c.Sites()
	keys := make([]uint64, len(sites))
	for i, p := range sites {
		keys[i] = f.key(p)
	}
	slices.Sort(keys)
	if keys = slices.Compact(keys); len(keys) < 2 {
		return errors.New("the readings are all at one station or in one block, so none can be held out: give a smaller --block, or --holdout future")
	}
	count = min(count, len(keys))
	for k := 1; k < count; k++ {
		f.Keys = append(f.Keys, keys[k*len(keys)/count])
	}
	return nil
}

// cut divides the end of the readings' times into count spans.
func (f *Folds) cut(c *partition.Census, count int, horizon partition.Duration) error {
	times := c.Times()
	if times == nil {
		events, _ := c.Events()
		for _, e := range events {
			times = append(times, e.Time)
		}
		slices.Sort(times)
		times = slices.Compact(times)
	}
	last := len(times) - 1
	steps := max(1, int(futureShare*float64(len(times)))/count)
	f.Cuts = []int64{c.MaxTime}
	for k := 1; k <= count && k*steps <= last; k++ {
		cut := times[last-k*steps]
		if horizon > 0 {
			cut = c.MaxTime - int64(min(float64(k)*float64(horizon)*partition.Second, 1<<62))
		}
		if cut >= c.MinTime {
			f.Cuts = append(f.Cuts, cut)
		}
	}
	if slices.Reverse(f.Cuts); len(f.Cuts) < 2 {
		return errors.New("--holdout future needs readings from before the time that it holds out: give a shorter --horizon, or readings at more times")
	}
	return nil
}

// Len returns the number of folds.
func (f *Folds) Len() int {
	switch f.Scheme {
	case Column:
		return len(f.Labels)
	case Future:
		return len(f.Cuts) - 1
	}
	return len(f.Keys) + 1
}

// Name names a fold for people.
func (f *Folds) Name(fold int) string {
	if f.Scheme == Column {
		return f.Labels[fold]
	}
	return fmt.Sprint(fold + 1)
}

// of returns the fold that holds out a row, which is -1 for the past that every fold of the future trains on.
func (f *Folds) of(e partition.Event, label string) int {
	var fold int
	switch f.Scheme {
	case Column:
		fold, _ = slices.BinarySearch(f.Labels, label)
	case Future:
		fold, _ = slices.BinarySearch(f.Cuts, e.Time)
		fold--
	default:
		var first bool
		if fold, first = slices.BinarySearch(f.Keys, f.key(e.Point)); first {
			fold++
		}
	}
	return fold
}

// Side is the rows that one fold holds out, or those that it trains on.
type Side struct {
	Folds *Folds
	Fold  int
	Held  bool
}

// Rows lists the side's rows of r. labels is the user's fold column, if there is one.
func (s *Side) Rows(r *problem.Readings, labels []string) []int32 {
	var rows []int32
	for i := range r.Len() {
		var label string
		if labels != nil {
			label = labels[i]
		}
		fold := s.Folds.of(r.Event(i), label)
		trains := fold < s.Fold || (fold > s.Fold && s.Folds.Scheme != Future)
		if (s.Held && fold == s.Fold) || (!s.Held && trains) {
			rows = append(rows, int32(i))
		}
	}
	return rows
}
