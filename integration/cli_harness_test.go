package integration

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/parquet/file"
)

// A desk is a user's working directory, in which the coordinator is run.
type desk struct {
	*testing.T
	dir string
	env []string
}

func newDesk(t *testing.T) *desk {
	t.Parallel()
	d := &desk{T: t, dir: t.TempDir()}
	d.write("plane.json", planeModel)
	d.write("sphere.json", strings.Replace(planeModel, "metres", "degrees", 1))
	return d
}

// planeModel is written as a user would, with no lattices.
const planeModel = `{
	"format_version": 1, "coordinates": "metres", "trend": {"mean": 0}, "noise_sd": 0.1,
	"scales": [{"name": "regional", "range": "80km"}],
	"processes": [{"name": "weather", "time_scale": "3d", "site_sd": 0.05, "scale_sd": [1]}]
}`

func (d *desk) path(name string) string { return filepath.Join(d.dir, name) }

func (d *desk) write(name, text string) {
	check(d, os.MkdirAll(filepath.Dir(d.path(name)), 0o777))
	check(d, os.WriteFile(d.path(name), []byte(text), 0o666))
}

func (d *desk) read(name string) string { return string(must(os.ReadFile(d.path(name)))) }

// expect runs a command line, whose words are separated by spaces. It must exit with code, having printed each of
// texts: to standard output if it succeeds, and otherwise to standard error, with nothing on standard output.
func (d *desk) expect(code int, line string, texts ...string) (stdout, stderr string) {
	d.Helper()
	var out, log strings.Builder
	cmd := exec.CommandContext(d.Context(), binary(d, "coordinator"), strings.Fields(line)...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = d.dir, append([]string{"TMPDIR=" + d.dir}, d.env...), &out, &log
	err := cmd.Run()
	said := out.String()
	if code != 0 {
		said = log.String()
	}
	missing := slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(said, text) })
	if cmd.ProcessState.ExitCode() != code || missing || (code != 0 && out.Len() > 0) {
		d.Fatalf("coordinator %s: %v; want exit code %d and %q\n%s%s", line, err, code, texts, &log, &out)
	}
	return out.String(), log.String()
}

// summaryOf runs a command with --json.
func summaryOf[T any](d *desk, line string) (summary T) {
	d.Helper()
	stdout, _ := d.expect(0, line+" --json")
	check(d, json.Unmarshal([]byte(stdout), &summary))
	return summary
}

// predict does a run into a new directory, and returns its predictions.
func (d *desk) predict(flags string) frame {
	d.Helper()
	out := filepath.Base(must(os.MkdirTemp(d.dir, "out")))
	d.expect(0, "run --out "+out+" "+flags)
	return d.frame(out + "/predictions/*.parquet")
}

// A frame is the numeric columns of a table. Times are Unix microseconds.
type frame map[string][]float64

func (f frame) columns() string { return strings.Join(slices.Sorted(maps.Keys(f)), " ") }

// frame reads Parquet files with Arrow's reader.
func (d *desk) frame(pattern string) frame {
	f := frame{}
	for _, path := range must(filepath.Glob(d.path(pattern))) {
		r := must(file.OpenParquetFile(path, false))
		defer r.Close()
		for g := range r.NumRowGroups() {
			group := r.RowGroup(g)
			for c := range group.NumColumns() {
				column := must(group.Column(c))
				name := column.Descriptor().Name()
				switch column := column.(type) {
				case *file.Float32ColumnChunkReader:
					f[name] = appendColumn(d, f[name], group.NumRows(), column.ReadBatch)
				case *file.Float64ColumnChunkReader:
					f[name] = appendColumn(d, f[name], group.NumRows(), column.ReadBatch)
				case *file.Int64ColumnChunkReader:
					f[name] = appendColumn(d, f[name], group.NumRows(), column.ReadBatch)
				}
			}
		}
	}
	return f
}

func appendColumn[T float32 | float64 | int64](d *desk, to []float64, n int64, read func(int64, []T, []int16, []int16) (int64, int, error)) []float64 {
	values := make([]T, n)
	_, got, err := read(n, values, nil, nil)
	check(d, err)
	for _, v := range values[:got] {
		to = append(to, float64(v))
	}
	return to
}

// wantAlike checks that two sets of predictions differ by at most so many of the second's standard deviations, in the
// root mean square, once the first's values v are turned into (v - shift) / scale.
func (d *desk) wantAlike(got, want frame, scale, shift, tolerance float64) {
	d.Helper()
	if len(got["mean"]) != len(want["mean"]) || len(want["mean"]) == 0 {
		d.Fatalf("%d rows, want %d", len(got["mean"]), len(want["mean"]))
	}
	var means, sds float64
	for i, sd := range want["sd"] {
		mean := ((got["mean"][i]-shift)/scale - want["mean"][i]) / sd
		ratio := got["sd"][i]/scale/sd - 1
		means, sds = means+mean*mean, sds+ratio*ratio
	}
	n := float64(len(want["sd"]))
	if means, sds = math.Sqrt(means/n), math.Sqrt(sds/n); !(means <= tolerance && sds <= tolerance) {
		d.Errorf("means differ by %.2g sd and sds by %.2g, want at most %g", means, sds, tolerance)
	}
}

// A reading is a row of a test's input.
type reading struct {
	time        time.Time
	x, y, value float64
}

func january(day int) time.Time { return time.Date(2024, 1, day, 0, 0, 0, 0, time.UTC) }

func micros(t time.Time) float64 { return float64(t.UnixMicro()) }

// network returns readings of a smooth field at 40 stations in a square of 100 km, on 1 to 8 January, day by day.
func network() []reading {
	rng := rand.New(rand.NewPCG(3, 4))
	rows := make([]reading, 8*40)
	for i := range rows {
		r, day := &rows[i], float64(i/40)
		r.time, r.x, r.y = january(1+i/40), math.Round(1e5*rng.Float64()), math.Round(1e5*rng.Float64())
		if i >= 40 {
			r.x, r.y = rows[i%40].x, rows[i%40].y
		} else if i >= 38 { // two corners fix the extent
			r.x, r.y = 1e5*float64(i-38), 1e5*float64(39-i)
		}
		r.value = math.Sin(r.x/2e4+day/3) + math.Cos(r.y/3e4-day/5) + 0.1*rng.NormFloat64()
	}
	return rows
}

// changed returns a changed copy of rows.
func changed(rows []reading, change func(*reading)) []reading {
	rows = slices.Clone(rows)
	for i := range rows {
		change(&rows[i])
	}
	return rows
}

// table writes rows as CSV under a header that starts with time, two coordinates and value. Any further cells come
// from more.
func (d *desk) table(name, header string, rows []reading, more ...func(reading) string) {
	var text strings.Builder
	text.WriteString(header)
	for _, r := range rows {
		fmt.Fprintf(&text, "\n%s,%s,%s,%s", r.time.Format(time.RFC3339), decimal(r.x), decimal(r.y), decimal(r.value))
		for _, cell := range more {
			text.WriteString("," + cell(r))
		}
	}
	d.write(name, text.String()+"\n")
}

func decimal(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

const (
	inMetres  = "time,x,y,value"
	inDegrees = "time,lon,lat,value"
	// quick is the flags of a small map of in.csv, with no fit.
	quick = " --in in.csv --model plane.json --cell 10km"
)
