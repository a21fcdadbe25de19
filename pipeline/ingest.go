package pipeline

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/tilekrige/tilekrige/arrowio"
	"github.com/tilekrige/tilekrige/arrowio/readings"
	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/holdout"
	"github.com/tilekrige/tilekrige/pipeline/store"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// ingestBytes is how much of the input small splits are gathered up to, to make one task. As compressed
// Parquet that can be a few million rows.
const ingestBytes = 4 << 20

// ingestBrief has a user's files read into chunks. A task reads a run of splits.
type ingestBrief struct {
	// Fingerprint ties the results to the job, and so to the versions of its files.
	Fingerprint string
	Layout      *readings.Layout
	// Starts holds each task's first split, and then the number of splits.
	Starts []int
	// Buckets is how many tally tasks want the rows' keys. It is zero for tables other than the readings.
	Buckets int

	opening sync.Mutex
	reader  *readings.Reader
}

// ingested is the result of an ingest task.
type ingested struct {
	Tally  readings.Tally
	Chunks []piece
	Keys   []store.Info
	Count  headcount
	Labels labels
}

// labels holds the distinct texts of each column of text, in order, up to one more than there may be folds.
type labels map[string][]string

func (l labels) add(column string, texts []string) {
	for i, text := range texts {
		if i > 0 && text == texts[i-1] {
			continue
		}
		if at, found := slices.BinarySearch(l[column], text); !found && len(l[column]) <= holdout.MaxFolds {
			l[column] = slices.Insert(l[column], at, text)
		}
	}
}

func (*ingestBrief) kind() string { return "ingest" }
func (b *ingestBrief) tasks() int { return len(b.Starts) - 1 }

func spaceOf(layout *readings.Layout) partition.Space {
	if layout.Geographic {
		return partition.Sphere
	}
	return partition.Plane
}

// open returns the reader, which is made once because it loads the stations file.
func (b *ingestBrief) open(ctx context.Context, w *workspace) (_ *readings.Reader, err error) {
	b.opening.Lock()
	defer b.opening.Unlock()
	if b.reader == nil {
		b.reader, err = readings.NewReader(ctx, w.open, b.Layout)
	}
	return b.reader, err
}

func (b *ingestBrief) do(ctx context.Context, t *task) (ingested, error) {
	reader, err := b.open(ctx, t.workspace)
	if err != nil {
		return ingested{}, inputFault(err)
	}
	c := chunker{task: t, buckets: b.Buckets, counter: newCounter(spaceOf(b.Layout)), result: ingested{Labels: labels{}}}
	for _, split := range b.Layout.Splits[b.Starts[t.index]:b.Starts[t.index+1]] {
		tally, err := reader.Read(ctx, split, func(batch *readings.Batch) error { return c.add(ctx, batchTable(batch)) })
		if err != nil {
			return ingested{}, inputFault(err)
		}
		c.result.Tally.Merge(tally)
	}
	if err := c.flush(ctx); err != nil {
		return ingested{}, err
	}
	c.result.Count, err = c.counter.finish(ctx, t, "")
	return c.result, err
}

// A chunker gathers batches of rows into chunks.
type chunker struct {
	*task
	buckets int
	rows    arrowio.Table
	keys    keys
	counter *counter
	result  ingested
}

func (c *chunker) add(ctx context.Context, batch arrowio.Table) error {
	for batch.Rows() > 0 {
		if c.rows == nil {
			c.rows = emptied(nil, batch)
		} else if c.rows.Rows() > chunkRows/16 {
			reserve(c.rows, chunkRows-c.rows.Rows()) // the input is large, so spare the copies of growing
		}
		n := min(batch.Rows(), chunkRows-c.rows.Rows())
		extend(c.rows, batch.Slice(0, n))
		if batch = batch.Slice(n, batch.Rows()); c.rows.Rows() == chunkRows {
			if err := c.flush(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *chunker) flush(ctx context.Context) error {
	if c.rows.Rows() == 0 {
		return nil
	}
	suffix, rows := fmt.Sprintf("-%d", len(c.result.Chunks)), asReadings(c.rows)
	info, err := c.writeTable(ctx, suffix, c.rows)
	if err != nil {
		return err
	}
	c.result.Chunks = append(c.result.Chunks, piece{File: info, Rows: rows.Len()})
	c.counter.add(rows)
	for _, column := range c.rows {
		c.result.Labels.add(column.Name, column.Str)
	}
	if c.buckets > 0 {
		info, err = c.writeTables(ctx, suffix+"-keys", keyColumns, c.keys.of(rows, c.buckets))
		c.result.Keys = append(c.result.Keys, info)
	}
	c.rows = emptied(c.rows, c.rows)
	return err
}

// A source is one of the user's tables after ingest.
type source struct {
	dataset
	layout *readings.Layout
	tally  readings.Tally
	census *partition.Census
	keys   []store.Info
	labels labels
}

// ingest reads a table into the store. The keys of its rows go into so many buckets, if any.
func (s *session) ingest(ctx context.Context, layout *readings.Layout, buckets int) (*source, error) {
	brief := &ingestBrief{Fingerprint: s.fingerprint, Layout: layout, Buckets: buckets}
	var sizes []float64
	for i, split := range layout.Splits {
		if i == 0 || sizes[len(sizes)-1]+float64(split.Bytes) > ingestBytes {
			brief.Starts, sizes = append(brief.Starts, i), append(sizes, 0)
		}
		sizes[len(sizes)-1] += float64(split.Bytes)
	}
	brief.Starts = append(brief.Starts, len(layout.Splits))
	rowBytes := float64(96 + 16*len(layout.Covariates))
	receipts, err := runStage(ctx, s, brief, orders(len(sizes), func(i int) problem.Cost {
		return problem.Cost{Seconds: 1e-8 * (1 + sizes[i]), Bytes: 16<<20 + rowBytes*min(chunkRows, sizes[i])}
	}))
	if err != nil {
		return nil, err
	}
	src := &source{layout: layout, labels: labels{}}
	for _, r := range results(receipts) {
		src.tally.Merge(r.Tally)
		src.Chunks, src.Counts = append(src.Chunks, r.Chunks...), append(src.Counts, r.Count)
		src.keys = append(src.keys, r.Keys...)
		for column, texts := range r.Labels {
			src.labels.add(column, texts)
		}
	}
	if err := layout.Check(src.tally); err != nil {
		return nil, inputFault(err)
	}
	src.census, err = src.dataset.census(ctx, s.store)
	return src, err
}
