package arrowio

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/metadata"
	"github.com/apache/arrow/go/v15/parquet/pqarrow"
)

// A gridMap is one step of a prediction: a grid with smooth values.
type gridMap Table

func newMap(nx, ny int) gridMap {
	rng := rand.New(rand.NewPCG(1, 1))
	t := gridMap{
		Timestamps("time", make([]int64, nx*ny)), Float64s("x", nil), Float64s("y", nil),
		Float32s("mean", nil), Float32s("sd", nil), Float32s("sd_obs", nil),
	}
	for j := range ny {
		for i := range nx {
			x, y := -100+0.04*float64(i), 32+0.04*float64(j)
			sd := 1 + 0.5*math.Sin(3*x)*math.Cos(2*y) + 1e-3*rng.Float64()
			t[1].F64, t[2].F64 = append(t[1].F64, x), append(t[2].F64, y)
			t[3].F32 = append(t[3].F32, float32(60+10*math.Sin(x)*math.Cos(y)))
			t[4].F32, t[5].F32 = append(t[4].F32, float32(sd)), append(t[5].F32, float32(math.Hypot(sd, 2)))
		}
	}
	return t
}

// step sets the time, in place.
func (m gridMap) step(day int) Table {
	for i := range m[0].I64 {
		m[0].I64[i] = int64(day) * 86400e6
	}
	return Table(m)
}

// checkParquet compares a file with the tables written, through Arrow's reader.
func checkParquet(t *testing.T, data []byte, want ...Table) *metadata.FileMetaData {
	t.Helper()
	f, err := file.NewParquetReader(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	r, err := pqarrow.NewFileReader(f, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	if err != nil {
		t.Fatal(err)
	}
	got, err := r.ReadTable(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	for i := range want[0] {
		column, start := got.Column(i).Data().Chunk(0), int64(0)
		for _, table := range want {
			expected, err := toArray(&table[i])
			if err != nil {
				t.Fatal(err)
			}
			end := start + int64(table.Rows())
			if !array.Equal(array.NewSlice(column, start, end), expected) {
				t.Errorf("column %s differs in rows %d to %d", table[i].Name, start, end)
			}
			start = end
		}
		if start != int64(column.Len()) {
			t.Errorf("read %d rows of %d", column.Len(), start)
		}
	}
	return f.MetaData()
}

func TestParquetRoundTrip(t *testing.T) {
	tables := []Table{sample(140000, 1), sample(0, 1), sample(1, 2), sample(1, 2), sample(1, 3)}
	meta := checkParquet(t, encode(t, "parquet", tables...), tables...)
	if keys := meta.KeyValueMetadata().Keys(); !slices.Equal(keys, []string{"a", "b", "c"}) {
		t.Errorf("metadata keys %v", keys)
	}
	// DuckDB cannot read small version 2 pages under zstd.
	for _, c := range meta.RowGroups[1].Columns {
		if pages := c.MetaData.EncodingStats; len(pages) != 1 || pages[0].PageType.String() != "DATA_PAGE" || pages[0].Encoding.String() != "PLAIN" {
			t.Errorf("pages %v", pages)
		}
	}
	times := meta.RowGroups[0].Columns[4].MetaData.Statistics
	if lo, hi := view[int64](times.MinValue)[0], view[int64](times.MaxValue)[0]; lo != 0 || hi != 19999*86400e6 {
		t.Errorf("time statistics %d to %d", lo, hi)
	}
}

func TestParquetSeesChangesToAReusedTable(t *testing.T) {
	var out bytes.Buffer
	reused := newMap(50, 40)
	w, err := NewParquetWriter(&out, Table(reused), nil)
	if err != nil {
		t.Fatal(err)
	}
	var want []Table
	for day := range 4 {
		fresh := newMap(50, 40).step(day)
		if day >= 2 {
			for _, table := range []Table{fresh, Table(reused)} {
				table[1].F64[1999] = 7
				clear(table[3].F32)
			}
		}
		want = append(want, fresh)
		if err := w.Write(reused.step(day)); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	meta := checkParquet(t, out.Bytes(), want...)
	for group, codec := range map[int]compress.Compression{1: compress.Codecs.Uncompressed, 2: compress.Codecs.Zstd} {
		if got := compress.Compression(meta.RowGroups[group].Columns[3].MetaData.Codec); got != codec {
			t.Errorf("mean in group %d is %v, want %v", group, got, codec)
		}
	}
}

func TestParquetGivesNoRangeForNaN(t *testing.T) {
	for _, v := range [][]float64{{math.NaN(), 1}, {1, math.NaN(), 2}} {
		if c := Float64s("x", v); statistics(&c).HasMin {
			t.Errorf("%v has a range", v)
		}
	}
}

// copier costs what a write to the page cache costs at least.
type copier struct {
	buffer [1 << 20]byte
	n      int
}

func (c *copier) Write(p []byte) (int, error) {
	for part := range slices.Chunk(p, len(c.buffer)) {
		c.n += copy(c.buffer[:], part)
	}
	return len(p), nil
}

// BenchmarkWriteParquet writes maps of (time, x, y, mean, sd, sd_obs), on one
// grid and on grids that differ from one row group to the next.
func BenchmarkWriteParquet(b *testing.B) {
	for name, grids := range map[string][]gridMap{
		"one grid":  {newMap(500, 330)},
		"new grids": {newMap(500, 330), newMap(330, 500)},
	} {
		b.Run(name, func(b *testing.B) {
			out := new(copier)
			w, err := NewParquetWriter(out, Table(grids[0]), nil)
			if err != nil {
				b.Fatal(err)
			}
			for day := 0; b.Loop(); day++ {
				if err := w.Write(grids[day%len(grids)].step(day)); err != nil {
					b.Fatal(err)
				}
			}
			rows := float64(b.N * Table(grids[0]).Rows())
			b.ReportMetric(rows/1e6/b.Elapsed().Seconds(), "Mrows/s")
			b.ReportMetric(float64(out.n)/rows, "B/row")
		})
	}
}
