package export

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/job"
)

// The group follows version 2 of the Zarr storage specification, which old and new readers both open, with xarray's
// convention for the names of dimensions and the CF conventions for their units.

// chunkValues is about the most values in a chunk.
const chunkValues = 1 << 20

type zarrCodec struct {
	ID    string `json:"id"`
	Level int    `json:"level"`
}

type zarrArray struct {
	Format     int         `json:"zarr_format"`
	Shape      []int       `json:"shape"`
	Chunks     []int       `json:"chunks"`
	Type       string      `json:"dtype"`
	Compressor zarrCodec   `json:"compressor"`
	Fill       *string     `json:"fill_value"`
	Order      string      `json:"order"`
	Filters    []zarrCodec `json:"filters"`
}

type arrayAttributes struct {
	Dimensions   []string `json:"_ARRAY_DIMENSIONS"`
	StandardName string   `json:"standard_name,omitempty"`
	LongName     string   `json:"long_name,omitempty"`
	Units        string   `json:"units,omitempty"`
	Calendar     string   `json:"calendar,omitempty"`
	Axis         string   `json:"axis,omitempty"`
	CRS          job.CRS  `json:"crs,omitzero"`
}

type groupAttributes struct {
	Conventions   string  `json:"Conventions"`
	Source        string  `json:"source"`
	FormatVersion int     `json:"tilekrige_format_version"`
	CRS           job.CRS `json:"crs,omitzero"`
}

// A group is a Zarr group that is being written.
type group struct {
	put        func(name string, data []byte) error
	compressor *zstd.Encoder
	packed     []byte
	documents  map[string]json.RawMessage
}

// document adds one of the group's JSON files.
func document[T any](g *group, name string, content T) {
	g.documents[name], _ = json.Marshal(content) // these types hold only text and whole numbers
}

func (g *group) describe(name, dtype string, shape, chunks []int, fill *string, attributes arrayAttributes) {
	document(g, name+"/.zarray", zarrArray{Format: 2, Shape: shape, Chunks: chunks, Type: dtype, Compressor: zarrCodec{"zstd", 1}, Fill: fill, Order: "C"})
	document(g, name+"/.zattrs", attributes)
}

func (g *group) chunk(name string, index []int, data []byte) error {
	g.packed = g.compressor.EncodeAll(data, g.packed[:0])
	return g.put(name+"/"+strings.ReplaceAll(strings.Trim(fmt.Sprint(index), "[]"), " ", "."), g.packed)
}

// axis writes a coordinate, as one chunk.
func axis[T int64 | float64](g *group, dtype string, values []T, attributes arrayAttributes) error {
	name, shape := attributes.Dimensions[0], []int{len(values)}
	g.describe(name, dtype, shape, shape, nil, attributes)
	data, err := binary.Append(nil, binary.LittleEndian, values)
	if err != nil {
		return err
	}
	return g.chunk(name, []int{0}, data)
}

// close writes the JSON files, and a copy of them all in one, from which a reader learns the group in one request.
func (g *group) close() error {
	document(g, ".zmetadata", struct {
		Metadata map[string]json.RawMessage `json:"metadata"`
		Format   int                        `json:"zarr_consolidated_format"`
	}{g.documents, 1})
	for _, name := range slices.Sorted(maps.Keys(g.documents)) {
		if err := g.put(name, g.documents[name]); err != nil {
			return err
		}
	}
	return nil
}

// WriteZarr passes each file of a Zarr group to put. The group has an array for each estimate, by time, y and x.
func (r *Run) WriteZarr(ctx context.Context, put func(name string, data []byte) error) error {
	return r.writeZarr(ctx, put, chunkValues)
}

func (r *Run) writeZarr(ctx context.Context, put func(name string, data []byte) error, chunkValues int) error {
	compressor, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	g, grid := &group{put: put, compressor: compressor, documents: map[string]json.RawMessage{}}, r.Output.Grid
	// A chunk is some whole steps, or some whole rows of one step, so it is filled in the order of the predictions.
	steps, rows := min(r.steps(), max(1, chunkValues/(grid.NX*grid.NY))), min(grid.NY, max(1, chunkValues/grid.NX))
	dimensions := func(time, y, x int) []int { return []int{time, y, x}[3-len(r.keys):] }
	chunks := make([][]byte, len(r.Estimates))
	s, err := r.scan(ctx, func(step, j int, lines []line) error {
		last := j == grid.NY-1 && (step%steps == steps-1 || step == r.steps()-1) || steps == 1 && j%rows == rows-1
		for k, l := range lines {
			if chunks[k] == nil {
				chunks[k] = make([]byte, steps*rows*len(l.bytes))
			}
			at := (step%steps*rows + j%rows) * len(l.bytes)
			if at += copy(chunks[k][at:], l.bytes); !last {
				continue
			}
			fillNaN(chunks[k][at:], l.width) // a chunk has its full size even at the array's edge
			if err := g.chunk(r.Estimates[k], dimensions(step/steps, j/rows, 0), chunks[k]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	names, nan := slices.Clone(r.keys), "NaN"
	slices.Reverse(names[len(names)-2:])
	for k, name := range r.Estimates {
		g.describe(name, fmt.Sprint("<f", s.lines[k].width), dimensions(r.steps(), grid.NY, grid.NX), dimensions(steps, rows, grid.NX), &nan,
			arrayAttributes{Dimensions: names, LongName: r.longName(name), CRS: r.Output.CRS})
	}
	if err := s.writeAxes(g); err != nil {
		return err
	}
	document(g, ".zgroup", map[string]int{"zarr_format": 2})
	document(g, ".zattrs", groupAttributes{"CF-1.11", job.Product, job.FormatVersion, r.Output.CRS})
	return g.close()
}

func (r *Run) longName(estimate string) string {
	meaning := map[string]string{"mean": "mean of ", "sd": "standard deviation of ", "sd_obs": "standard deviation of a new reading of "}[estimate]
	if meaning == "" {
		return ""
	}
	return meaning + r.Readings.Columns.Value
}

func (s *scan) writeAxes(g *group) error {
	names := s.keys[len(s.keys)-2:]
	x := arrayAttributes{Dimensions: names[:1], Axis: "X", StandardName: "projection_x_coordinate", Units: "m"}
	y := arrayAttributes{Dimensions: names[1:], Axis: "Y", StandardName: "projection_y_coordinate", Units: "m"}
	if s.Output.Coordinates == partition.Sphere {
		x.StandardName, x.Units, y.StandardName, y.Units = "longitude", "degrees_east", "latitude", "degrees_north"
	}
	if err := cmp.Or(axis(g, "<f8", s.x, x), axis(g, "<f8", s.y, y)); err != nil || !s.timed() {
		return err
	}
	unit, count := "seconds", time.Time.Unix
	if slices.ContainsFunc(s.Output.Times, func(t time.Time) bool { return t.Nanosecond() != 0 }) {
		unit, count = "microseconds", time.Time.UnixMicro
	}
	counts := make([]int64, len(s.Output.Times))
	for i, t := range s.Output.Times {
		counts[i] = count(t)
	}
	return axis(g, "<i8", counts, arrayAttributes{
		Dimensions: s.keys[:1], Axis: "T", StandardName: "time", Units: unit + " since 1970-01-01 00:00:00", Calendar: "proleptic_gregorian",
	})
}
