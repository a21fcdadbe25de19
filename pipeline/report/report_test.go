package report

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/raster"
	"github.com/tilekrige/tilekrige/pipeline/report/preview"
	"github.com/tilekrige/tilekrige/solver/model"
)

// swollen returns a run that fills the budget for frames, readings, series and tiles, with a long name for everything.
func swollen(name string) *Run {
	const steps, stations, hour = 1500, 1650, 3600 * partition.Second
	rng, rows := rand.New(rand.NewPCG(1, 2)), new(preview.Rows)
	m := &raster.Map{Space: partition.Plane, Grid: partition.Grid{DX: 1, DY: 1, NX: 132, NY: 132}}
	for k := range steps {
		m.Times = append(m.Times, 1.7e15+int64(k)*hour)
	}
	for range stations {
		x, y := 131*rng.Float64(), 131*rng.Float64()
		for _, t := range m.Times {
			rows.X, rows.Y, rows.Time, rows.Narrow = append(rows.X, x), append(rows.Y, y), append(rows.Time, t), append(rows.Narrow, rng.Float32())
		}
	}
	census := partition.NewCensus(partition.Plane)
	census.Add(rows.X, rows.Y, rows.Time)
	plan := preview.NewPlan(preview.Subject{Readings: census, Layout: partition.Stations, Map: m, Timed: true, SD: true, Seconds: 1000})
	observed, predicted, r := plan.Readings(), plan.Predictions(), plan.Recorder()
	r.AddReadings(rows)
	observed.Add(&r.Sketch)
	r, layout := plan.Recorder(), raster.NewLayout(m)
	for file := range layout.Files() {
		for _, block := range layout.File(file) {
			r.AddBlock(m, block, &preview.Rows{Time: layout.RowTimes(block, nil), Narrow: rows.Narrow, SD: rows.Narrow, SDObs: rows.Narrow})
		}
	}
	predicted.Add(&r.Sketch)

	run := &Run{Manifest: new(job.Manifest), Model: new(model.Model), Plan: plan, Predicted: predicted.Layer(), Observed: observed.Layer()}
	run.Inputs.Readings = []job.Input{{Location: "/home/secret/" + name}}
	run.Readings = job.Readings{Read: 1, Used: 1, Sites: stations, Layout: partition.Stations, From: new(time.Time), To: new(time.Time)}
	run.Readings.Columns.Value, run.Output = name, job.Output{Rows: 1, Grid: &m.Grid}
	for range 100_000 {
		run.Tiles = append(run.Tiles, job.Tile{Seconds: rng.Float64(), Solver: "station", Readings: 1e6, Targets: 1e7, Tile: partition.Tile{
			Core: partition.Box{MinX: rng.Float64(), MinY: rng.Float64(), MaxX: rng.Float64(), MaxY: rng.Float64()},
		}})
	}
	for range 100 {
		run.Model.Trend.Terms = append(run.Model.Trend.Terms, model.Term{Column: name, Level: name})
		run.Model.Scales = append(run.Model.Scales, model.Scale{Name: name, Range: 1, Order: 2})
		run.Model.Processes = append(run.Model.Processes, model.Process{Name: name, SiteSD: 1, SD: make([]float64, 100)})
	}
	return run
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestTheLargestPage(t *testing.T) {
	run := swollen(strings.Repeat("<script>", 1<<17))
	var page bytes.Buffer
	if err := run.Write(&page); err != nil {
		t.Fatal(err)
	}
	if page.Len() >= 10e6 || page.Len() < 7e6 {
		t.Errorf("the page has %d bytes, want a full one under 10 MB", page.Len())
	}
	if n := strings.Count(page.String(), "<script"); n != 2 || strings.Contains(page.String(), "secret") {
		t.Errorf("the page has %d scripts, want 2, or it names a directory", n)
	}
	if err := run.Write(fullDisk{}); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("a failed write gives %v", err)
	}
}

func TestFigures(t *testing.T) {
	for _, c := range [][2]string{
		{number(-0.012345), "−0.0123"}, {number(999.7), "1,000"}, {number(1234567.8), "1,234,568"}, {number(1e-9), "1e−09"},
		{percent(0), "0%"}, {percent(1e-6), "<0.1%"}, {percent(0.951), "95.1%"}, {percent(0.99999), ">99.9%"}, {percent(1), "100%"},
		{measure(partition.Length(1500)), "1.5\u00a0km"}, {measure(partition.Forever), "forever"}, {plural(2, "random process"), "2 random processes"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
