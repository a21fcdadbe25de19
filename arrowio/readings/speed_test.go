package readings

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/tilekrige/tilekrige/arrowio"
)

// stationDays returns daily readings of 1,000 stations as CSV and as Parquet.
func stationDays(t testing.TB, days int) (csv, parquet string) {
	rng := rand.New(rand.NewPCG(1, 1))
	const n = 100_000
	lon, lat, times, values := make([]float64, n), make([]float64, n), make([]int64, n), make([]float64, n)
	table := arrowio.Table{arrowio.Float64s("lon", lon), arrowio.Float64s("lat", lat), arrowio.Timestamps("time", times), arrowio.Float64s("value", values)}
	var text, binary bytes.Buffer
	cw, cErr := arrowio.NewCSVWriter(&text, table)
	pw, pErr := arrowio.NewParquetWriter(&binary, table, nil)
	err := errors.Join(cErr, pErr)
	for first := 0; first < days && err == nil; first += n / 1000 {
		for i := range n {
			lon[i], lat[i] = float64(-1000000+i%1000*197)/1e4, float64(300000+i%1000*7919%150000)/1e4
			times[i], values[i] = int64(first+i/1000)*86400e6, math.Round(5000+1000*rng.NormFloat64())/100
		}
		err = errors.Join(cw.Write(table), pw.Write(table))
	}
	if err := errors.Join(err, cw.Close(), pw.Close()); err != nil {
		t.Fatal(err)
	}
	return text.String(), binary.String()
}

// scan reads a file without keeping it, and returns its number of rows.
func scan(t testing.TB, content string, yield func(*Batch) error) int64 {
	open := one(content).open
	layout, err := Inspect(t.Context(), open, list("in"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	reader, err := NewReader(t.Context(), open, layout)
	var total Tally
	for i := 0; i < len(layout.Splits) && err == nil; i++ {
		var tally Tally
		tally, err = reader.Read(t.Context(), layout.Splits[i], yield)
		total.Merge(tally)
	}
	if err != nil {
		t.Fatal(err)
	}
	return total.Used
}

func TestMemoryDoesNotGrowWithTheFile(t *testing.T) {
	live := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	csv, parquet := stationDays(t, 700)
	for _, content := range []string{csv, parquet} {
		var samples []int64
		rows := 0
		scan(t, content, func(b *Batch) error {
			if rows += b.Len(); rows >= 150_000*(len(samples)+1) {
				samples = append(samples, live())
			}
			return nil
		})
		if len(samples) != 4 || samples[3]-samples[0] > 1<<20 {
			t.Errorf("live bytes while reading %.4q: %v", content, samples)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	csv, parquet := stationDays(b, 2000)
	for _, c := range []struct{ name, content string }{{"csv", csv}, {"csv.gz", gzipped(b, csv)}, {"parquet", parquet}} {
		b.Run(c.name, func(b *testing.B) {
			var rows int64
			for b.Loop() {
				rows += scan(b, c.content, func(*Batch) error { return nil })
			}
			b.ReportMetric(float64(rows)/1e6/b.Elapsed().Seconds(), "Mrows/s")
		})
	}
}
