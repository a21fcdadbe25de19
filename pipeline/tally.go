package pipeline

import (
	"context"
	"iter"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/tilekrige/tilekrige/arrowio"
	"github.com/tilekrige/tilekrige/arrowio/readings"
	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/store"
	"github.com/tilekrige/tilekrige/solver/problem"
	"github.com/tilekrige/tilekrige/telemetry"
)

// Copies and repeats are counted over the whole input, apart from any tiles. Ingest writes two 64-bit keys for each
// row, a hash of its place and time and a hash of all of it, in buckets by the first. A tally task counts the distinct
// keys of one bucket. The solvers drop copies themselves, by comparing rows.
const (
	bucketBytes = 8 << 20 // of input, which may be compressed to a byte or two a row
	maxBuckets  = 1024
)

var keyColumns = arrowio.Table{arrowio.Int64s("event", nil), arrowio.Int64s("whole", nil)}

// keys holds the keys of a chunk, by bucket.
type keys struct{ event, whole [][]int64 }

// of yields a table for each bucket.
func (k *keys) of(r *problem.Readings, buckets int) iter.Seq[arrowio.Table] {
	if k.event == nil {
		k.event, k.whole = make([][]int64, buckets), make([][]int64, buckets)
	}
	room := r.Len()/buckets*21/20 + 16
	for b := range buckets {
		k.event[b], k.whole[b] = slices.Grow(k.event[b][:0], room), slices.Grow(k.whole[b][:0], room)
	}
	for i := range r.X {
		event := hashEvent(r.Event(i))
		b, _ := bits.Mul64(event, uint64(buckets))
		k.event[b], k.whole[b] = append(k.event[b], int64(event)), append(k.whole[b], int64(hashRow(event, r, i)))
	}
	return func(yield func(arrowio.Table) bool) {
		for b := range buckets {
			if !yield(arrowio.Table{arrowio.Int64s("event", k.event[b]), arrowio.Int64s("whole", k.whole[b])}) {
				return
			}
		}
	}
}

// hashRow adds to hash all of row i but its place and time.
func hashRow(hash uint64, r *problem.Readings, i int) uint64 {
	number := func(column []float64) {
		if column != nil {
			hash = partition.Mix(hash ^ math.Float64bits(column[i]+0)) // adding zero turns -0 into 0
		}
	}
	number(r.Value)
	number(r.ErrorSD)
	for _, c := range r.Covariates {
		if number(c.Numbers); c.Levels != nil {
			for _, b := range []byte(c.Levels[i]) {
				hash = partition.Mix(hash ^ uint64(b))
			}
			hash = partition.Mix(hash ^ 256)
		}
	}
	return hash
}

// keySet counts distinct keys, by open addressing. The keys are hashes already.
type keySet struct {
	slots []int64
	zero  bool
	count int64
}

func newKeySet(most int) *keySet {
	return &keySet{slots: make([]int64, 1<<bits.Len(uint(most+most/4)))}
}

func (s *keySet) add(keys []int64) {
	mask := int64(len(s.slots) - 1)
	for _, key := range keys {
		i := key & mask
		for s.slots[i] != key && s.slots[i] != 0 {
			i = (i + 1) & mask
		}
		if s.slots[i] != key || (key == 0 && !s.zero) {
			s.slots[i], s.zero = key, s.zero || key == 0
			s.count++
		}
	}
}

// tallyBrief has the distinct keys counted. A task takes one bucket.
type tallyBrief struct {
	Keys    []store.Info
	Buckets int
}

// distinct is the result of a tally task.
type distinct struct{ Events, Rows int64 }

func (*tallyBrief) kind() string { return "tally" }
func (b *tallyBrief) tasks() int { return b.Buckets }

func (b *tallyBrief) do(ctx context.Context, t *task) (distinct, error) {
	tables, rows := make([]arrowio.Table, len(b.Keys)), 0
	for i, file := range b.Keys {
		var err error
		if tables[i], err = t.readPiece(ctx, piece{File: file, Batch: t.index}, new([]byte)); err != nil {
			return distinct{}, err
		}
		rows += tables[i].Rows()
	}
	set := newKeySet(rows)
	count := func(column int) int64 {
		for _, table := range tables {
			set.add(table[column].I64)
		}
		return set.count
	}
	events := count(0)
	if events == int64(rows) {
		return distinct{events, events}, nil
	}
	set = newKeySet(rows)
	return distinct{events, count(1)}, nil
}

// survey reads the readings into the store, and accounts for every row.
func (s *session) survey(ctx context.Context, layout *readings.Layout) (*source, *job.Readings, error) {
	var size int64
	for _, split := range layout.Splits {
		size += split.Bytes
	}
	buckets := int(min(maxBuckets, 1+size/bucketBytes))
	src, err := s.ingest(ctx, layout, buckets)
	if err != nil {
		return nil, nil, err
	}
	rows := float64(src.tally.Used) / float64(buckets)
	receipts, err := runStage(ctx, s, &tallyBrief{src.keys, buckets}, orders(buckets, func(int) problem.Cost {
		return problem.Cost{Seconds: 3e-8 * rows, Bytes: 56 * rows}
	}))
	if err != nil {
		return nil, nil, err
	}
	var all distinct
	for _, d := range results(receipts) {
		all.Events, all.Rows = all.Events+d.Events, all.Rows+d.Rows
	}
	_, sites := src.census.Sites()
	account := &job.Readings{
		Read: src.tally.Rows, Used: all.Rows, Skipped: src.tally.Skipped, Copies: src.tally.Used - all.Rows, Repeats: all.Rows - all.Events,
		Columns: layout.Names, Layout: src.census.Layout(), Sites: int64(sites), Extent: src.census.Extent(),
	}
	if layout.HasTime {
		account.From, account.To = instant(src.census.MinTime), instant(src.census.MaxTime)
	} else if layout.Options.Time != readings.NoTime && account.Repeats >= all.Events {
		s.Log.Warn("no column of times was found, yet most places have several readings, which are taken as of one time; give --time COLUMN, or --time none if that is right")
	}
	telemetry.CountRows(ctx, "read", account.Read)
	telemetry.CountRows(ctx, "skipped", account.Read-account.Used)
	return src, account, nil
}

// instant returns a time in Unix microseconds as it is shown to people.
func instant(t int64) *time.Time { return new(time.UnixMicro(t).UTC()) }
