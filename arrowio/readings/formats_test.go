package readings

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tilekrige/tilekrige/arrowio"
)

var frameOptions = Options{Covariates: list("height", "land"), SplitBytes: 3200}

// frameRows returns the rows of every file in testdata/same.
func frameRows() (rows []string) {
	for i := range 300 {
		if i%11 != 3 {
			rows = append(rows, fmt.Sprintf(`%v %v %s %v %v "class %d"`, -3+float64(i%20)/4, 50+float64(i%7)/2,
				time.Date(2021, 3, 4+i/20, 0, 0, 0, 0, time.UTC).Format(time.DateOnly),
				float64(i*37%301-150)/4, float64(int32(uint32(i)*2654435761)), i*i%13/3))
		}
	}
	return rows
}

func sameFiles(t testing.TB) files {
	entries, err := os.ReadDir("testdata/same")
	if err != nil || len(entries) == 0 {
		t.Fatal("no test files: ", err)
	}
	all := files{}
	for _, e := range entries {
		all[e.Name()] = testdata(t, "same/"+e.Name())
	}
	return all
}

// Among these files is each kind that Arrow v15's own Parquet reader fails on:
// BYTE_STREAM_SPLIT (duckdb_v2, stream_split), DELTA int64 (deltas,
// duckdb_plain_v2), dictionaries across row groups (pandas_categories), LZ4 and
// short decimals (decimal32, decimal_integers).
func TestFilesOfOtherLibraries(t *testing.T) {
	for name, content := range sameFiles(t) {
		t.Run(name, func(t *testing.T) {
			one(content).expect(t, frameOptions, skips{NoValue: 27}, frameRows()...)
		})
	}
	one(gzipped(t, testdata(t, "same/pandas.parquet"))).expect(t, frameOptions, skips{NoValue: 27}, frameRows()...)
}

func TestRarerTypes(t *testing.T) {
	for _, name := range []string{"rare.parquet", "rare.arrow"} {
		in := one(testdata(t, name))
		in.expect(t, Options{Keep: list("valid")}, skips{NoTimestamp: 1}, `4e+09 -100 2021-03-04T01:00:00 7 "true"`)
		in.expect(t, Options{Where: list("valid=False"), Time: NoTime}, skips{Filtered: 1}, "1000 100 8")
		in.refuse(t, Options{Value: "date", Time: NoTime}, "holds times")
	}
	for _, name := range []string{"same/nested.parquet", "same/nested.arrow"} {
		one(testdata(t, name)).refuse(t, Options{Keep: list("tags")}, `"tags" holds lists`)
	}
}

func TestRowsKeepTheirNumbersAcrossSplits(t *testing.T) {
	for _, name := range []string{"same/pandas_categories.parquet", "same/nested.arrow"} {
		in := one(testdata(t, name))
		r, err := in.read(t, Options{Targets: true, SplitBytes: 3200})
		if err != nil || len(r.layout.Splits) != 3 || r.rows[299] != "1.75 52.5 2021-03-18 #299" {
			t.Errorf("%s: %v, splits %v", name, err, r.layout.Splits)
		}
		in.refuse(t, Options{Lat: "height", Where: list("time>=2021-03-17"), SplitBytes: 3200}, "in, row 261:")
	}
}

func TestOwnOutputsAreInput(t *testing.T) {
	table := arrowio.Table{
		arrowio.Timestamps("time", []int64{0, 86400e6}), arrowio.Float64s("lon", []float64{1.5, 2}), arrowio.Float64s("lat", []float64{3, 4}),
		arrowio.Float32s("mean", []float32{0.25, -1}), arrowio.Strings("name", list("a", "b,c")),
	}
	var ipc, parquet, csv bytes.Buffer
	pw, pErr := arrowio.NewParquetWriter(&parquet, table, nil)
	cw, cErr := arrowio.NewCSVWriter(&csv, table)
	iw, iErr := arrowio.NewIPCWriter(&ipc, table, nil)
	if err := errors.Join(pErr, cErr, iErr, iw.Write(table), iw.Close(), pw.Write(table), pw.Close(), cw.Write(table), cw.Close()); err != nil {
		t.Fatal(err)
	}
	for _, b := range []*bytes.Buffer{&ipc, &parquet, &csv} {
		one(b.String()).expect(t, Options{Value: "mean", Keep: list("name")}, nil, `1.5 3 1970-01-01 0.25 "a"`, `2 4 1970-01-02 -1 "b,c"`)
	}
}

func TestFormatsThatAreRefused(t *testing.T) {
	one(testdata(t, "decimal32.arrow")).refuse(t, Options{}, "decimal32", "as Parquet")

	// In the footer each column's name is followed by its codec: 7, or 5 for Hadoop's.
	content := testdata(t, "same/lz4.parquet")
	one(strings.Replace(content, "lon\x15\x0e", "lon\x15\x0a", 1)).refuse(t, Options{}, "Hadoop's LZ4", "zstd or snappy")
}

func TestTruncatedFilesAreRefused(t *testing.T) {
	for name, content := range sameFiles(t) {
		for cut := len(content) - 1; cut > 8; cut -= 1 + (len(content)-cut)/4 {
			t.Run(name, func(t *testing.T) { one(content[:cut]).refuse(t, Options{}, "damaged or cut short") })
		}
	}
	stream := testdata(t, "same/stream.arrows")
	betweenBatches := strings.LastIndex(stream[:len(stream)-8], "\xff\xff\xff\xff")
	one(stream[:betweenBatches]).refuse(t, Options{}, "ends early")
}

// Without checksums a flipped bit may change a value, but never how many rows
// there are. With them it changes nothing unnoticed in a page.
func TestAFlippedBitNeverLosesRows(t *testing.T) {
	want := frameRows()
	for name, content := range sameFiles(t) {
		damaged := []byte(content)
		for at := 8; at < len(content); at += 41 {
			damaged[at] ^= 1 << (at % 8)
			r, err := one(string(damaged)).read(t, frameOptions)
			damaged[at] = content[at]
			if _, refused := errors.AsType[*Error](err); refused {
				continue
			}
			if err != nil || r.tally.Rows != 300 {
				t.Fatalf("%s, byte %d: %d rows and error %v", name, at, r.tally.Rows, err)
			}
			if name == "checksums.parquet" && at < 6000 && !slices.Equal(r.rows, want) {
				t.Fatalf("byte %d changed a value in spite of its checksum", at)
			}
		}
	}
}
