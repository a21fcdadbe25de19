package export

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/tilekrige/tilekrige/arrowio"
	"github.com/tilekrige/tilekrige/integration/testbed"
	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/queue"
	"github.com/tilekrige/tilekrige/pipeline/store"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// valueAt is the mean of a test's map. Its mask leaves out the second row, and a scatter of cells.
func valueAt(step, j, i int) float32 {
	if j == 1 || (i+3*j)%11 == 5 {
		return float32(math.NaN())
	}
	return float32(step*1_000_000 + j*1000 + i)
}

// finished returns a run on the sphere, with a file for each step and longitudes from -180 to 180.
func finished(t *testing.T, g partition.Grid, steps int) *Run {
	st, err := store.Open(t.TempDir())
	check(t, err)
	m := &job.Manifest{Product: job.Product, FormatVersion: job.FormatVersion}
	m.Output = job.Output{Coordinates: partition.Sphere, CRS: job.WGS84, Columns: []string{"time", "lon", "lat", "mean"}, Grid: &g}
	for step := range steps {
		when := time.Unix(int64(step), 5e8).UTC()
		rows := arrowio.Table{arrowio.Timestamps("time", nil), arrowio.Float64s("lon", nil), arrowio.Float64s("lat", nil), arrowio.Float32s("mean", nil)}
		for k := range g.NX * g.NY {
			if p, v := g.At(k%g.NX, k/g.NX), valueAt(step, k/g.NX, k%g.NX); !math.IsNaN(float64(v)) {
				rows[0].I64, rows[3].F32 = append(rows[0].I64, when.UnixMicro()), append(rows[3].F32, v)
				rows[1].F64, rows[2].F64 = append(rows[1].F64, partition.Sphere.Near(p.X, 0)), append(rows[2].F64, p.Y)
			}
		}
		info, err := store.Write(t.Context(), st, fmt.Sprint("predictions/", step), func(w io.Writer) error {
			file, err := arrowio.NewParquetWriter(w, rows, nil)
			check(t, err)
			check(t, file.Write(rows))
			return file.Close()
		})
		check(t, err)
		m.Predictions = append(m.Predictions, job.Part{File: job.File(info)})
		m.Output.Times, m.Output.Rows = append(m.Output.Times, when), m.Output.Rows+int64(rows.Rows())
	}
	text, err := m.Marshal()
	check(t, err)
	_, err = store.WriteFile(t.Context(), st, job.ManifestFile, text)
	check(t, err)
	r, err := Open(t.Context(), st, GeoTIFF, nil)
	check(t, err)
	return r
}

func floatAt(data []byte, k int) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(data[4*k:]))
}

func same(a, b float32) bool { return a == b || (math.IsNaN(float64(a)) && math.IsNaN(float64(b))) }

// GDAL reads back every pixel of a global map of several strips, which must have been turned to start at the dateline.
func TestTIFFAndBigTIFF(t *testing.T) {
	gdal := testbed.Program(t, "gdal_translate")
	g := partition.Grid{X0: 0.25, Y0: -50, DX: 0.5, DY: 0.5, NX: 720, NY: 200}
	r, dir := finished(t, g, 3), t.TempDir()
	for version, limit := range map[byte]int64{42: math.MaxUint32, 43: 1 << 20} {
		var file bytes.Buffer
		check(t, r.writeGeoTIFF(t.Context(), &file, limit))
		in, out := filepath.Join(dir, "in.tif"), filepath.Join(dir, strconv.Itoa(int(version)))
		check(t, os.WriteFile(in, file.Bytes(), 0o666))
		said, err := exec.Command(gdal, "-q", "-of", "ENVI", "-co", "INTERLEAVE=BSQ", "-projwin", "-180", "49.75", "180", "-50.25", in, out).CombinedOutput()
		if err != nil || len(said) > 0 || file.Bytes()[2] != version {
			t.Fatalf("version %d, want %d: %v %s", file.Bytes()[2], version, err, said)
		}
		pixels, err := os.ReadFile(out)
		check(t, err)
		for k := range 3 * g.NX * g.NY {
			step, row, column := k/g.NX/g.NY, k/g.NX%g.NY, k%g.NX
			if got, want := floatAt(pixels, k), valueAt(step, g.NY-1-row, (column+360)%720); !same(got, want) {
				t.Fatalf("version %d: band %d, row %d, column %d is %g, want %g", version, step+1, row, column, got, want)
			}
		}
	}
}

// The grid rings the globe with its last column nearly on its first.
func TestZarrChunks(t *testing.T) {
	g := partition.Grid{X0: 100, DX: 35.9, DY: 1, NX: 11, NY: 7}
	r := finished(t, g, 5)
	decoder, err := zstd.NewReader(nil)
	check(t, err)
	defer decoder.Close()
	for _, size := range []int{1, 35, 77, 160, 1000} {
		files := map[string][]byte{}
		check(t, r.writeZarr(t.Context(), func(name string, data []byte) (err error) {
			if strings.Contains(name, ".z") {
				files[name] = bytes.Clone(data)
			} else {
				files[name], err = decoder.DecodeAll(data, nil)
			}
			return err
		}, size))
		var array zarrArray
		check(t, json.Unmarshal(files["mean/.zarray"], &array))
		c := array.Chunks
		for k := range 5 * g.NX * g.NY {
			step, j, i := k/g.NX/g.NY, k/g.NX%g.NY, k%g.NX
			chunk := files[fmt.Sprintf("mean/%d.%d.%d", step/c[0], j/c[1], i/c[2])]
			if len(chunk) != 4*c[0]*c[1]*c[2] || !same(floatAt(chunk, (step%c[0]*c[1]+j%c[1])*c[2]+i%c[2]), valueAt(step, j, i)) {
				t.Fatalf("chunks of %v are wrong at step %d, row %d, column %d", c, step, j, i)
			}
		}
		if last := math.Float64frombits(binary.LittleEndian.Uint64(files["lon/0"][80:])); math.Abs(last-459) > 1e-9 {
			t.Errorf("the last longitude is %g", last)
		}
		if second := binary.LittleEndian.Uint64(files["time/0"][8:]); second != 1.5e6 || !bytes.Contains(files["time/.zattrs"], []byte("microseconds since")) {
			t.Errorf("the second time is %d in %s", second, files["time/.zattrs"])
		}
	}
}

func TestAManifestThatMisleadsIsRefused(t *testing.T) {
	for name, spoil := range map[string]func(*Run){
		"a file is left out":     func(r *Run) { r.Predictions = r.Predictions[:2] },
		"files are out of order": func(r *Run) { r.Predictions[0], r.Predictions[1] = r.Predictions[1], r.Predictions[0] },
		"the grid is too small":  func(r *Run) { r.Output.Grid.NX-- },
		"a time is wrong":        func(r *Run) { r.Output.Times[1] = time.Time{} },
	} {
		r := finished(t, partition.Grid{DX: 1, DY: 1, NX: 4, NY: 4}, 3)
		spoil(r)
		if err := r.WriteGeoTIFF(t.Context(), io.Discard); queue.ClassOf(err) != queue.BadInput {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTooManyBands(t *testing.T) {
	r := finished(t, partition.Grid{DX: 1, DY: 1, NX: 4, NY: 4}, 1)
	r.Output.Times = make([]time.Time, maxBands+1)
	if err := r.checkRaster(GeoTIFF); err == nil || !strings.Contains(err.Error(), "zarr") || r.checkRaster(Zarr) != nil {
		t.Errorf("got %v", err)
	}
}
