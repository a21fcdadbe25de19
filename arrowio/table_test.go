package arrowio

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

// sample returns a table with a column of every kind.
func sample(rows int, seed uint64) Table {
	rng := rand.New(rand.NewPCG(seed, 0))
	t := Table{
		Float64s("x", nil), Float32s("mean", nil), Int64s("row", nil), Int32s("tile", nil),
		Timestamps("time", nil), Strings("name", nil), Binaries("geometry", nil),
	}
	for i := range rows {
		t[0].F64 = append(t[0].F64, rng.NormFloat64())
		t[1].F32 = append(t[1].F32, rng.Float32())
		t[2].I64 = append(t[2].I64, rng.Int64())
		t[3].I32 = append(t[3].I32, -rng.Int32())
		t[4].I64 = append(t[4].I64, int64(i/7)*86400e6)
		t[5].Str = append(t[5].Str, "é"+strconv.Itoa(i))
		t[6].Str = append(t[6].Str, "\x00\xff\x01"[:i%4])
	}
	return t
}

type tableWriter interface {
	Write(Table) error
	Close() error
}

var writers = map[string]func(io.Writer, Table) (tableWriter, error){
	"ipc": func(w io.Writer, t Table) (tableWriter, error) {
		return NewIPCWriter(w, t, map[string]string{"b": "2", "a": "1", "c": "3"})
	},
	"parquet": func(w io.Writer, t Table) (tableWriter, error) {
		return NewParquetWriter(w, t, map[string]string{"b": "2", "a": "1", "c": "3"})
	},
	"csv": func(w io.Writer, t Table) (tableWriter, error) { return NewCSVWriter(w, t) },
}

// write returns the error of Close alone, which must stand for all before it.
func write(format string, w io.Writer, tables ...Table) error {
	tw, err := writers[format](w, tables[0])
	if err != nil {
		return err
	}
	for _, t := range tables {
		if tw.Write(t) != nil {
			break
		}
	}
	return tw.Close()
}

func encode(t testing.TB, format string, tables ...Table) []byte {
	t.Helper()
	var b bytes.Buffer
	if err := write(format, &b, tables...); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

var errDiskFull = errors.New("disk full")

// failOnce fails one write and accepts the rest.
type failOnce struct{ calls, at int }

func (f *failOnce) Write(p []byte) (int, error) {
	if f.calls++; f.calls == f.at {
		return 0, errDiskFull
	}
	return len(p), nil
}

func TestEveryFailedWriteIsReported(t *testing.T) {
	tables := []Table{sample(3000, 1), sample(3000, 2)}
	for format := range writers {
		count := &failOnce{}
		if err := write(format, count, tables...); err != nil || count.calls < 4 {
			t.Fatalf("%s: %d writes, error %v", format, count.calls, err)
		}
		for at := 1; at <= count.calls; at++ {
			if err := write(format, &failOnce{at: at}, tables...); !errors.Is(err, errDiskFull) {
				t.Errorf("%s: failure of write %d of %d gave %v", format, at, count.calls, err)
			}
		}
	}
}

func TestEqualInputGivesEqualBytes(t *testing.T) {
	for format := range writers {
		first := encode(t, format, sample(2000, 1), sample(10, 2))
		for range 5 {
			encode(t, format, sample(3000, 3)) // leaves state in the shared compressor
			if !bytes.Equal(first, encode(t, format, sample(2000, 1), sample(10, 2))) {
				t.Fatalf("%s: bytes differ", format)
			}
		}
	}
}

func TestWritersRefuseMalformedTables(t *testing.T) {
	ragged, renamed := sample(3, 1), sample(3, 1)
	ragged[1].F32 = ragged[1].F32[:2]
	renamed[0].Name = "y"
	for format, open := range writers {
		for _, schema := range []Table{nil, {{Name: "kindless"}}, {Float64s("x", nil), Int32s("x", nil)}} {
			if _, err := open(io.Discard, schema); err == nil {
				t.Errorf("%s: accepted schema %v", format, schema)
			}
		}
		w, err := open(io.Discard, sample(0, 0))
		if err != nil {
			t.Fatal(err)
		}
		for _, bad := range []Table{ragged, renamed, ragged[:1]} {
			if w.Write(bad) == nil {
				t.Errorf("%s: accepted %v", format, bad)
			}
		}
	}
}

func TestRequire(t *testing.T) {
	table := sample(1, 1)
	if err := table.Require(Float64s("x", nil), Timestamps("time", nil)); err != nil {
		t.Error(err)
	}
	if table.Require(Int64s("time", nil)) == nil || table.Require(Float64s("y", nil)) == nil {
		t.Error("a wrong kind or name was accepted")
	}
}

func TestNoCSVCellIsAFormula(t *testing.T) {
	got := encode(t, "csv", Table{
		Strings("=SUM(A1)", []string{"=1+1", " @cmd", "-2", "a,\"b\"", "\tx"}),
		Float64s("x", []float64{-1.5, math.Inf(-1), math.NaN(), 5300000, 1e-9}),
		Float32s("v", []float32{0.1, 0, 1, 2, 3}),
		Timestamps("time", []int64{0, 1, 86400e6, -1e6, 0}),
	})
	const want = `'=SUM(A1),x,v,time
'=1+1,-1.5,0.1,1970-01-01T00:00:00Z
' @cmd,,0,1970-01-01T00:00:00.000001Z
'-2,,1,1970-01-02T00:00:00Z
"a,""b""",5300000,2,1969-12-31T23:59:59Z
'` + "\t" + `x,1e-09,3,1970-01-01T00:00:00Z
`
	if string(got) != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
