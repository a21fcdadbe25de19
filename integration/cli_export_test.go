package integration

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tilekrige/tilekrige/integration/testbed"
)

// outside runs another program at the desk, and returns its output. It must not warn of anything.
func (d *desk) outside(program string, args ...string) string {
	d.Helper()
	var log strings.Builder
	cmd := exec.CommandContext(d.Context(), testbed.Program(d, program), args...)
	cmd.Dir, cmd.Stderr = d.dir, &log
	out, err := cmd.Output()
	if strings.Contains(log.String(), "ModuleNotFoundError") {
		testbed.Unavailable(d, log.String())
	}
	if err != nil || log.Len() > 0 {
		d.Fatalf("%s: %v\n%s", program, err, &log)
	}
	return string(out)
}

// maskedRun maps the network, moved into a UTM zone, on 10 by 12 cells. Its mask leaves out the north-east and all the
// northernmost rows. It returns the estimates at x 525 km, y 5,075 km on 3 January.
func (d *desk) maskedRun() (f frame, known map[string]float64) {
	d.table("in.csv", inMetres, changed(network(), func(r *reading) { r.x, r.y = r.x+5e5, r.y+5e6 }))
	d.write("mask.geojson", `{"type":"Polygon","coordinates":[[[5e5,5e6],[6.4e5,5e6],[5e5,5.1e6],[5e5,5e6]]]}`)
	d.expect(0, "run --out maps --crs EPSG:32633 --mask mask.geojson --bbox 500000,5000000,600000,5120000 --geometry"+quick)
	f = d.frame("maps/predictions/*.parquet")
	return f, d.estimatesAt(f, "x", "y", 525e3, 5075e3, micros(january(3)))
}

// readers prints, for each way of opening the results, the rows and then the mean and sd at one place and time.
const readers = `
import json, duckdb, numpy, pandas, xarray
when, x, y, found = pandas.Timestamp("2024-01-03", tz="UTC"), 525e3, 5075e3, {}

def table(name, rows):
    row = rows[(rows.time == when) & (rows.x == x) & (rows.y == y)]
    found[name] = [len(rows), row["mean"].item(), row.sd.item()]

def cube(name, data):
    cell = data.sel(time=when.tz_localize(None), x=x, y=y)
    found[name] = [int(data["mean"].count()), float(cell["mean"]), float(cell.sd)]

parquet = pandas.read_parquet("maps/predictions")
table("pandas Parquet", parquet)
table("pandas CSV", pandas.read_csv("maps.csv", parse_dates=["time"]))
table("pandas Arrow", pandas.read_feather("maps.arrow"))
for source in "maps/predictions/**/*.parquet", "maps.csv":
    found["DuckDB " + source] = duckdb.sql(f"""SELECT (SELECT count(*) FROM '{source}'), mean, sd FROM '{source}'
        WHERE epoch(time) = {when.timestamp()} AND x = {x} AND y = {y}""").fetchone()
rows = parquet.assign(time=parquet.time.dt.tz_localize(None)).set_index(["time", "y", "x"]).to_xarray()
cube("xarray Parquet", rows)
for consolidated in True, False:
    zarr = xarray.open_zarr("maps.zarr", consolidated=consolidated, chunks=None)
    cube(f"xarray Zarr, consolidated {consolidated}", zarr)
assert zarr["mean"].dims == ("time", "y", "x") and zarr["mean"].shape == (8, 12, 10) and zarr.crs == "EPSG:32633", zarr
for name in "mean", "sd", "sd_obs":
    numpy.testing.assert_array_equal(zarr[name], rows[name].reindex(y=zarr.y, x=zarr.x))
print(json.dumps(found))
`

func TestPythonOpensTheResults(t *testing.T) {
	d := newDesk(t)
	f, known := d.maskedRun()
	for _, format := range []string{"zarr", "csv", "arrow"} {
		d.expect(0, "export --from maps --format "+format+" --out maps."+format, "mean, sd, sd_obs")
	}
	var found map[string][3]float64
	check(t, json.Unmarshal([]byte(d.outside("python3", "-c", readers)), &found))
	for name, got := range found {
		if int(got[0]) != len(f["mean"]) || float32(got[1]) != float32(known["mean"]) || float32(got[2]) != float32(known["sd"]) {
			t.Errorf("%s finds %v, want %d rows and %v", name, got, len(f["mean"]), known)
		}
	}
	if len(found) != 8 {
		t.Errorf("only these were read: %v", found)
	}
	for line := range strings.Lines(d.read("maps.csv")) {
		for cell := range strings.SplitSeq(strings.TrimSpace(line), ",") {
			if _, err := strconv.ParseFloat(cell, 64); err != nil && strings.ContainsAny(cell[:1], "=+-@\t\"") {
				t.Fatalf("a spreadsheet could take %q for a formula", cell)
			}
		}
	}
}

// wantPixel asks GDAL for a band's value at a place.
func (d *desk) wantPixel(file string, band int, x, y, want float64) {
	d.Helper()
	text := d.outside("gdallocationinfo", "-valonly", "-geoloc", "-b", fmt.Sprint(band), file, decimal(x), decimal(y))
	if got, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err != nil || !(math.Abs(got-want) < 1e-7 || (math.IsNaN(got) && math.IsNaN(want))) {
		d.Errorf("%s has %q at %g, %g, want %g", file, text, x, y, want)
	}
}

func (d *desk) wantInfo(file string, texts ...string) {
	d.Helper()
	info := d.outside("gdalinfo", "-checksum", file)
	for _, text := range texts {
		if !strings.Contains(info, text) {
			d.Errorf("GDAL does not find %q in %s:\n%s", text, file, info)
		}
	}
}

func TestGDALOpensGeoTIFFs(t *testing.T) {
	d := newDesk(t)
	_, known := d.maskedRun()
	d.expect(0, "export --from maps --format geotiff --out mean.tif")
	d.expect(0, "export --from maps --format geotiff --out sd.tif --columns sd")
	d.wantInfo("mean.tif", "Size is 10, 12", `ID["EPSG",32633]`, "Origin = (500000.000000000000000,5120000.000000000000000)",
		"Pixel Size = (10000.000000000000000,-10000.000000000000000)", "NoData Value=nan", "Band 8 ", "Description = 2024-01-08T00:00:00Z")
	d.wantPixel("mean.tif", 3, 525e3, 5075e3, known["mean"])
	d.wantPixel("sd.tif", 3, 525e3, 5075e3, known["sd"])
	d.wantPixel("mean.tif", 3, 595e3, 5075e3, math.NaN())

	// Longitudes from 0 to 360, and means too far from zero for single precision.
	d.table("east.csv", inDegrees, changed(network(), func(r *reading) { r.x, r.y, r.value = 260+r.x/1e5, 40+r.y/1e5, r.value+1e6 }))
	d.write("high.json", strings.Replace(d.read("sphere.json"), `"mean": 0`, `"mean": 1e6`, 1))
	d.expect(0, "run --in east.csv --model high.json --cell 0.25deg --from 2024-01-02 --to 2024-01-02 --out east")
	d.expect(0, "export --from east --format geotiff --out east.tif")
	d.wantInfo("east.tif", `ID["EPSG",4326]`, "Type=Float64")
	d.wantPixel("east.tif", 1, -99.75, 40.75, d.estimatesAt(d.frame("east/predictions/*.parquet"), "lon", "lat", 260.25, 40.75, micros(january(2)))["mean"])

	d.table("plain.csv", "day,x,y,value", network()[:40])
	d.expect(0, "run --in plain.csv --time none --model plane.json --cell 10km --out plain")
	d.expect(0, "export --from plain --format geotiff --out plain.tif", "no coordinate system")
	d.wantInfo("plain.tif", "Description = mean")
	d.wantPixel("plain.tif", 1, 2e4, 7e4, d.estimatesAt(d.frame("plain/predictions/*.parquet"), "x", "y", 2e4, 7e4, 0)["mean"])
}

func TestExportRefusals(t *testing.T) {
	d := newDesk(t)
	d.maskedRun()
	d.expect(0, "run --in in.csv --model plane.json --at in.csv --out points")
	d.expect(0, "export --from points --format csv --out points.csv")
	if text := d.read("points.csv"); !strings.HasPrefix(text, "time,x,y,row,mean,sd,sd_obs\n") || strings.Count(text, "\n") != 1+len(network()) {
		t.Errorf("the targets came out as %.200s", text)
	}
	d.expect(0, "export --from maps --format zarr --out old.zarr")
	d.expect(0, "export --from maps --format zarr --out added.zarr")
	d.write("added.zarr/mine/0", "mine")
	d.write("theirs.zarr/.zgroup", "{}")
	listing := func() []string { return must(filepath.Glob(d.path("*"))) }
	before := listing()
	for line, want := range map[string]string{
		"--from points --format geotiff --out x":                                "use --format csv or arrow",
		"--from points --format zarr --out x":                                   "use --format csv or arrow",
		"--from maps --format netcdf --out x":                                   "give one of",
		"--from maps --out x":                                                   "--format",
		"--from nowhere --format csv --out x":                                   "has no manifest.json",
		"--from maps --format csv --out x --columns median":                     "sd_obs",
		"--from maps --format geotiff --out x --columns mean,sd":                "holds one column",
		"--from maps --format csv --out in.csv":                                 "--overwrite",
		"--from maps --format csv --out points --overwrite":                     "must name a file",
		"--from maps --format csv --out maps/manifest.json --overwrite":         "the run's own results",
		"--from maps --format arrow --out maps/predictions/x.arrow --overwrite": "the run's own results",
		"--from maps --format zarr --out old.zarr":                              "--overwrite",
		"--from maps --format zarr --out in.csv --overwrite":                    "is a file",
		"--from maps --format zarr --out theirs.zarr --overwrite":               "did not write",
		"--from maps --format zarr --out added.zarr --overwrite":                "did not write",
		"--from maps --format zarr --out points --overwrite":                    "did not write",
	} {
		d.expect(2, "export "+line, want)
	}
	d.expect(0, "export --from maps --format zarr --out old.zarr --columns sd --overwrite")
	if exists(d.path("old.zarr/mean")) || !exists(d.path("old.zarr/sd/0.0.0")) {
		t.Error("--overwrite did not replace the whole group")
	}

	// A damaged run gives no file, and spoils no earlier one.
	part := must(filepath.Glob(d.path("maps/predictions/*.parquet")))[0]
	data, old := must(os.ReadFile(part)), d.read("points.csv")
	data[len(data)/2] ^= 1
	check(t, os.WriteFile(part, data, 0o666))
	for _, to := range []string{"geotiff --out x", "zarr --out x", "zarr --out old.zarr", "csv --out points.csv"} {
		d.expect(2, "export --overwrite --from maps --format "+to, "is damaged")
	}
	d.write("maps/manifest.json", strings.Replace(d.read("maps/manifest.json"), `"format_version": 1`, `"format_version": 99`, 1))
	d.expect(2, "export --from maps --format csv --out x", "format version 99")
	if after := listing(); !slices.Equal(after, before) || d.read("points.csv") != old || !exists(d.path("old.zarr/sd/0.0.0")) {
		t.Errorf("refused exports changed %q to %q, or spoiled a file", before, after)
	}
}
