package pipeline

import (
	"context"
	"io"
	"math"

	"github.com/tilekrige/tilekrige/arrowio"
	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/holdout"
	"github.com/tilekrige/tilekrige/pipeline/store"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// chunkRows is the most rows in a chunk, the unit in which the stages after ingest take a user's table.
const chunkRows = 1 << 19

// chunkCost estimates a task that passes over a chunk and makes a copy or two of it.
func chunkCost(chunk piece) problem.Cost {
	return problem.Cost{Seconds: 1e-7 * float64(1+chunk.Rows), Bytes: 3 * float64(chunk.File.Size)}
}

// A dataset is a user's table in the store, or one side of one fold of it.
type dataset struct {
	Chunks []piece
	Counts []headcount
	// Side, if not nil, keeps some of the chunks' rows.
	Side *holdout.Side
}

// read returns the dataset's rows of one chunk.
func (d *dataset) read(ctx context.Context, w *workspace, chunk int) (arrowio.Table, error) {
	t, err := w.readPiece(ctx, d.Chunks[chunk], new([]byte))
	if err != nil || d.Side == nil {
		return t, err
	}
	return pick(nil, t, d.Side.Rows(asReadings(t), column(t, colFold).Str)), nil
}

// eachChunk asks for a task for each chunk.
func (d *dataset) eachChunk() []order {
	return orders(len(d.Chunks), func(i int) problem.Cost { return chunkCost(d.Chunks[i]) })
}

// census returns the census of the whole dataset, which must not be empty.
func (d *dataset) census(ctx context.Context, st store.Store) (*partition.Census, error) {
	var all *partition.Census
	for _, count := range d.Counts {
		data, err := store.ReadFile(ctx, st, count.Census.Name)
		c := new(partition.Census)
		if err == nil && (digest(data) != count.Digest || c.UnmarshalBinary(data) != nil) {
			err = store.ErrCorrupt
		}
		switch {
		case err != nil:
			return nil, reading(count.Census.Name, err)
		case all == nil:
			all = c
		default:
			all.Merge(c)
		}
	}
	return all, nil
}

// least returns the dataset's least reading.
func (d *dataset) least() extreme {
	least := noExtreme
	for _, count := range d.Counts {
		least.consider(count.Least)
	}
	return least
}

// A headcount summarises some of a dataset's rows.
type headcount struct {
	Census store.Info
	Digest string // of the census
	Least  extreme
}

// An extreme is the least of some readings. Ties go by a hash, so that the order of rows does not matter.
type extreme struct {
	Value float64
	At    partition.Event
}

var noExtreme = extreme{Value: math.MaxFloat64}

func (e *extreme) consider(other extreme) {
	if other.Value < e.Value || (other.Value == e.Value && hashEvent(other.At) < hashEvent(e.At)) {
		*e = other
	}
}

func hashEvent(e partition.Event) uint64 {
	return partition.Mix(partition.HashPoint(e.Point) ^ uint64(e.Time))
}

// A counter makes a headcount.
type counter struct {
	census *partition.Census
	least  extreme
}

func newCounter(space partition.Space) *counter {
	return &counter{partition.NewCensus(space), noExtreme}
}

func (c *counter) add(r *problem.Readings) {
	c.census.Add(r.X, r.Y, r.Time)
	for i, v := range r.Value {
		if v <= c.least.Value {
			c.least.consider(extreme{v, r.Event(i)})
		}
	}
}

// finish stores the census as one of t's files.
func (c *counter) finish(ctx context.Context, t *task, suffix string) (headcount, error) {
	data, err := c.census.MarshalBinary()
	if err != nil {
		return headcount{}, err
	}
	info, err := t.write(ctx, t.stem+suffix+".census", func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
	return headcount{info, digest(data), c.least}, err
}
