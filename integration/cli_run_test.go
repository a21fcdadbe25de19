package integration

import (
	"encoding/hex"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"

	"github.com/tilekrige/tilekrige/pipeline"
	"github.com/tilekrige/tilekrige/pipeline/store"
)

func TestExampleNeedsTwoFlags(t *testing.T) {
	d := newDesk(t)
	example := must(filepath.Abs("../examples/ozone.csv"))
	_, log := d.expect(0, "run --out out --in "+example, "13,122 rows read", d.path("out/predictions"))
	if strings.ContainsAny(log, "\r\x1b") {
		t.Errorf("progress off a terminal is not plain lines: %q", log)
	}
	m, f := manifest(t, d.path("out")), d.frame("out/predictions/*.parquet")
	if f.columns() != "lat lon mean sd sd_obs time" || int64(len(f["mean"])) != m.Output.Rows || m.Output.Grid.NX != 201 || len(m.Output.Times) != 89 || m.Fit == nil {
		t.Fatalf("%d rows of %s; the manifest says %+v", len(f["mean"]), f.columns(), m.Output)
	}
	for i := 1; i < len(f["mean"]); i++ {
		before, key := []float64{f["time"][i-1], f["lat"][i-1], f["lon"][i-1]}, []float64{f["time"][i], f["lat"][i], f["lon"][i]}
		if slices.Compare(before, key) >= 0 || !(f["sd"][i] > 0 && f["sd_obs"][i] >= f["sd"][i]) {
			t.Fatalf("row %d, at %v after %v, has sd %v and sd_obs %v", i, key, before, f["sd"][i], f["sd_obs"][i])
		}
	}
	for _, listed := range m.AllFiles() {
		check(t, store.Verify(t.Context(), must(store.Open(d.path("out"))), store.Info(listed)))
	}
	if left := contents(t, d.path("out")); len(left) != len(m.AllFiles())+1 || exists(d.path("out/work")) {
		t.Errorf("the run left %d files, and its manifest lists %d", len(left), len(m.AllFiles()))
	}
}

// A map and scattered targets reach the solver and the output by different ways, and must agree.
func TestMapAgreesWithTargetsAtItsCells(t *testing.T) {
	d := newDesk(t)
	d.table("in.csv", inMetres, network())
	whole := d.predict(quick + " --solver station --tile none --window none")
	d.wantAlike(d.predict(quick+" --solver station --tile 40km --window 3d"), whole, 1, 0, 0.03)

	order := rand.New(rand.NewPCG(1, 1)).Perm(len(whole["mean"]))
	targets, want := make([]reading, len(order)), frame{}
	for row, i := range order {
		targets[row] = reading{time: time.UnixMicro(int64(whole["time"][i])).UTC(), x: whole["x"][i], y: whole["y"][i]}
		for name, column := range whole {
			want[name] = append(want[name], column[i])
		}
		want["row"] = append(want["row"], float64(row))
	}
	d.table("at.csv", inMetres, targets)
	got := d.predict("--in in.csv --model plane.json --at at.csv --solver station --tile none --window 3d")
	d.wantAlike(got, want, 1, 0, 0.01)
	for _, name := range []string{"row", "time", "x", "y"} {
		if !slices.Equal(got[name], want[name]) {
			t.Errorf("the column %s is not that of the targets", name)
		}
	}
}

// More rows than a chunk holds, on both sides, and a map of several files.
func TestLargeJobsAreCutUpWithoutLoss(t *testing.T) {
	d := newDesk(t)
	d.write("true.json", `{"format_version": 1, "coordinates": "metres", "noise_sd": 0.2, "processes": [{"time_scale": "1h", "site_sd": 2}]}`)
	d.expect(0, "simulate --layout stations --places 20 --steps 30000 --step 1h --gaps 0 --model true.json --out in.parquet")
	d.write("copy.parquet", d.read("in.parquet"))
	got := d.predict("--in in.parquet --in copy.parquet --at in.parquet --model true.json")
	in := d.frame("in.parquet")
	if len(got["row"]) != 600000 || !slices.Equal(got["time"], in["time"]) || !slices.Equal(got["x"], in["x"]) {
		t.Fatalf("%d rows are not the 600,000 targets in order", len(got["row"]))
	}
	// The noise is 0.2, so a copy that counted twice would bring the sd down to 0.14.
	for i, row := range got["row"] {
		if row != float64(i) || math.Abs(got["mean"][i]-in["value"][i]) > 0.6 || got["sd"][i] < 0.17 {
			t.Fatalf("row %d is numbered %v, and has mean %v and sd %v for one reading of %v", i, row, got["mean"][i], got["sd"][i], in["value"][i])
		}
	}
	s := summaryOf[pipeline.RunSummary](d, "run --in in.parquet --in copy.parquet --model true.json --out map --cell 3km --to 2020-01-05 --no-sd")
	f := d.frame("map/predictions/*.parquet")
	if parts := manifest(t, d.path("map")).Predictions; len(parts) < 2 || int64(len(f["mean"])) != s.Output.Cells*120 || !slices.IsSorted(f["time"]) || !parts[0].To.Before(*parts[1].From) {
		t.Errorf("%d rows in %d files, for %d cells", len(f["mean"]), len(parts), s.Output.Cells)
	}
	if s.Readings.Used != 600000 || s.Readings.Copies != 600000 || s.Readings.Repeats != 0 {
		t.Errorf("got %+v", s.Readings)
	}
}

func TestOrderOfRowsAndFilesDoesNotMatter(t *testing.T) {
	d, rows := newDesk(t), network()
	d.table("in.csv", inMetres, rows)
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	d.table("parts/a.csv", inMetres, rows[:200])
	d.table("parts/deep/b.csv", inMetres, rows[150:])
	d.wantAlike(d.predict("--in parts --cell 10km"), d.predict("--in in.csv --cell 10km"), 1, 0, 0)
}

func TestSavedModelMapsAsItsRunDid(t *testing.T) {
	d := newDesk(t)
	d.table("in.csv", inMetres, network())
	d.expect(0, "run --in in.csv --cell 10km --out out")
	d.expect(0, "fit --in in.csv --out fitted.json", "fitted.json")
	if d.read("fitted.json") != d.read("out/model.json") {
		t.Error("fit and run give different models")
	}
	d.wantAlike(d.predict("--in in.csv --cell 10km --model fitted.json"), d.frame("out/predictions/*"), 1, 0, 0)
	d.expect(0, "fit --in in.csv --out fitted.json --transform none")
	d.expect(2, "fit --in in.csv --out in.csv", "exists")
	if left := must(filepath.Glob(d.path("tilekrige-*"))); len(left) > 0 {
		t.Errorf("fit left %v", left)
	}
}

func TestGridAndTimesFollowTheFlags(t *testing.T) {
	d := newDesk(t)
	d.table("in.csv", inMetres, network())
	f := d.predict(quick + " --bbox 0,20000,30000,40000 --step 12h --from 2024-01-08 --to 2024-01-09 --no-sd")
	if f.columns() != "mean time x y" || len(f["x"]) != 24 || f["x"][0] != 5000 || f["y"][23] != 35000 || f["time"][23] != micros(january(9).Add(12*time.Hour)) {
		t.Errorf("got %v", f)
	}
	if f := d.predict(quick + " --time none"); f.columns() != "mean sd sd_obs x y" || len(f["x"]) != 121 {
		t.Errorf("with no time: %d rows of %s", len(f["x"]), f.columns())
	}
	d.expect(2, "run --out out --time none --step 1d"+quick, "need readings with times")
}

func TestGriddedInputKeepsItsGrid(t *testing.T) {
	d := newDesk(t)
	d.expect(0, "simulate --layout grid --degrees --bbox 178,50,-179,52 --cell 0.1deg --steps 2 --cloud 40km --out in.parquet --held-out held.parquet --model-out true.json")
	f, in, held := d.predict("--in in.parquet --model true.json"), d.frame("in.parquet"), d.frame("held.parquet")
	keys := map[[3]float64]bool{}
	for i := range f["mean"] {
		keys[[3]float64{f["time"][i], f["lon"][i], f["lat"][i]}] = true
	}
	for i := range in["value"] {
		if !keys[[3]float64{in["time"][i], in["lon"][i], in["lat"][i]}] {
			t.Fatalf("the map has no row at %v, %v", in["lon"][i], in["lat"][i])
		}
	}
	if want := len(in["value"]) + len(held["value"]); len(keys) != want || len(f["mean"]) != want {
		t.Errorf("%d rows with %d keys, want %d", len(f["mean"]), len(keys), want)
	}
}

func TestMasks(t *testing.T) {
	d := newDesk(t)
	d.table("in.csv", inMetres, network())
	d.write("west.geojson", `{"type": "Polygon", "coordinates": [[[-5e3, -5e3], [25e3, -5e3], [25e3, 2e5], [-5e3, 2e5], [-5e3, -5e3]]]}`)
	cells := "x,y,land\n"
	for i := range 121 {
		cells += decimal(float64(i%11)*1e4) + "," + decimal(float64(i/11)*1e4) + "," + []string{"false", "true"}[min(1, i%11/3)] + "\n"
	}
	d.write("cells.csv", cells)
	whole, want := d.predict(quick+" --tile 30km"), frame{}
	for i, x := range whole["x"] {
		for name, column := range whole {
			if x < 25e3 {
				want[name] = append(want[name], column[i])
			}
		}
	}
	for _, mask := range []string{"west.geojson", "cells.csv --mask-where land=false"} {
		got := d.predict(quick + " --tile 30km --mask " + mask)
		if d.wantAlike(got, want, 1, 0, 0.02); !slices.Equal(got["x"], want["x"]) || !slices.Equal(got["y"], want["y"]) {
			t.Errorf("--mask %s keeps other cells", mask)
		}
	}
	if _, log := d.expect(0, "run --out all --mask cells.csv"+quick); !strings.Contains(log, "--mask-where") {
		t.Error("a mask that keeps everything passes without a word")
	}
	d.expect(2, "run --out out --mask west.geojson --bbox 5e4,0,9e4,9e4"+quick, "keeps no cell")
}

func TestCRSAndGeometry(t *testing.T) {
	d := newDesk(t)
	d.table("in.csv", inMetres, network())
	d.write("crs.json", `{"type": "ProjectedCRS", "name": "UTM 33N", "id": {"authority": "EPSG", "code": 32633}}`)
	if _, log := d.expect(0, "run --out coded --crs epsg:32633 --geometry"+quick); !strings.Contains(log, "PROJJSON") || manifest(t, d.path("coded")).Output.CRS != 32633 {
		t.Errorf("a code alone must reach the manifest, and be said not to reach the geometry:\n%s", log)
	}
	d.expect(2, "run --out out --crs plane.json"+quick, "not PROJJSON")
	d.expect(0, "run --out out --crs crs.json --geometry"+quick)
	m := manifest(t, d.path("out"))
	r := must(file.OpenParquetFile(d.path("out/"+m.Predictions[0].Name), false))
	defer r.Close()
	if geo := r.MetaData().KeyValueMetadata().FindValue("geo"); m.Output.CRS != 32633 || geo == nil || !json.Valid([]byte(*geo)) || !strings.Contains(*geo, "UTM 33N") {
		t.Errorf("the manifest has %v and the file %v", m.Output.CRS, geo)
	}
	points := make([]parquet.ByteArray, 2)
	_, _, err := must(r.RowGroup(0).Column(6)).(*file.ByteArrayColumnChunkReader).ReadBatch(2, points, nil, nil)
	if got := hex.EncodeToString(points[1]); err != nil || got != "0101000000"+"000000000088c340"+"0000000000000000" {
		t.Errorf("the second point is %s (%v), want that of 10000, 0", got, err)
	}
	d.expect(2, "run --out other --crs EPSG:4326"+quick, "is in degrees")
}

func TestPlanSolvesNothingAndForetellsTheRun(t *testing.T) {
	d := newDesk(t)
	d.table("in.csv", inMetres, network())
	before := len(must(os.ReadDir(d.dir)))
	_, log := d.expect(0, "plan --verbose --out out --tile 40km"+quick, "solver", "CPU time", "Memory", "Disk")
	if strings.Contains(log, "stage=solve") || len(must(os.ReadDir(d.dir))) != before {
		t.Errorf("plan solved something, or left files:\n%s", log)
	}
	plan, run := summaryOf[pipeline.PlanSummary](d, "plan --tile 40km"+quick), summaryOf[pipeline.RunSummary](d, "run --out out --tile 40km"+quick)
	if len(plan.Tasks) != run.Tiles || plan.Output.Rows != run.Output.Rows || !(plan.CPUSeconds > 0 && plan.MemoryBytes > 0) {
		t.Errorf("planned %d tiles and %d rows; ran %d and %d", len(plan.Tasks), plan.Output.Rows, run.Tiles, run.Output.Rows)
	}
}
