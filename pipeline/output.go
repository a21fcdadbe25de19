package pipeline

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/arrowio"
	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/raster"
	"github.com/tilekrige/tilekrige/pipeline/report/preview"
	"github.com/tilekrige/tilekrige/solver/model"
)

const (
	// outputRowBytes is about what a row of predictions takes on disk.
	outputRowBytes = 12
	// wideLevel is how many standard deviations from zero the readings must lie for means to be written as float64.
	// There a float32 is rounded by 6e-5 of a standard deviation.
	wideLevel = 1000
	// uninformedShare is the share of the prior's standard deviation above which a target counts as uninformed.
	uninformedShare = 0.95
)

func coordinateNames(space partition.Space) [2]string {
	if space == partition.Sphere {
		return [2]string{"lon", "lat"}
	}
	return [2]string{"x", "y"}
}

// priorReading returns the mean and standard deviation of the field, in the input's units, far from all readings.
func priorReading(m *model.Model) (mean, sd float64) {
	mean, sd, _ = m.Transform.Back(m.Trend.Mean, m.Variance(), m.NoiseVariance())
	return mean, sd
}

// A format says what the files of predictions hold.
type format struct {
	Space                         partition.Space
	Timed, Numbered, SD, Geometry bool
	// Wide has the means written as float64.
	Wide bool
	CRS  job.CRS `json:",omitzero"`
	// CRSDefinition is PROJJSON, or empty.
	CRSDefinition string
}

func (p *prediction) format(settings job.Settings) format {
	mean, sd := priorReading(p.training.Model)
	crs, _ := settings.CRS.In(p.Plan.Space) // locate has checked it
	return format{
		Space: p.Plan.Space, Timed: p.Timed, Numbered: p.Map == nil, SD: !settings.NoSD, Geometry: settings.Geometry,
		Wide: math.Abs(mean) > wideLevel*sd, CRS: crs, CRSDefinition: string(settings.CRSDefinition),
	}
}

// metadata returns the key-value metadata of a file.
func (f format) metadata() map[string]string {
	meta := map[string]string{"tilekrige.format_version": fmt.Sprint(job.FormatVersion)}
	if f.CRS != 0 {
		meta["tilekrige.crs"] = f.CRS.String()
	}
	crs := `,"crs":` + cmp.Or(f.CRSDefinition, "null")
	if f.CRS == job.WGS84 && f.CRSDefinition == "" {
		crs = "" // GeoParquet's default is longitude and latitude on WGS 84
	}
	if f.Geometry {
		meta["geo"] = `{"version":"1.0.0","primary_column":"geometry","columns":{"geometry":{"encoding":"WKB","geometry_types":["Point"]` + crs + `}}}`
	}
	return meta
}

// A sheet is rows of predictions. Its memory is reused from one set of rows to the next.
type sheet struct {
	format
	time, row  []int64
	x, y       []float64
	geometry   []string
	local      []float32 // each row's factor on standard deviations, if the model has any
	narrow     estimates[float32]
	wide       estimates[float64]
	uninformed int64
	recorder   *preview.Recorder
}

// setPlaces derives what depends only on the rows' x and y.
func (s *sheet) setPlaces(m *model.Model) {
	s.local, s.geometry = s.local[:0], s.geometry[:0]
	if m.Spread.Map != nil {
		for i, x := range s.x {
			s.local = append(s.local, m.Spread.Local(s.Space, partition.Point{X: x, Y: s.y[i]}))
		}
	}
	if s.Geometry {
		point := [21]byte{1, 1} // well-known binary: little-endian, a point
		for i, x := range s.x {
			binary.LittleEndian.PutUint64(point[5:], math.Float64bits(x))
			binary.LittleEndian.PutUint64(point[13:], math.Float64bits(s.y[i]))
			s.geometry = append(s.geometry, string(point[:]))
		}
	}
}

// estimates are the columns of predictions in the input's units.
type estimates[F float32 | float64] struct{ mean, sd, sdObs []F }

func resized[T any](v []T, n int) []T { return slices.Grow(v[:0], n)[:n] }

// fill turns a finished blend of the sheet's rows into estimates.
func (e *estimates[F]) fill(m *model.Model, s *sheet, blend *raster.Blend) {
	n := len(blend.Anomaly)
	e.mean, e.sd, e.sdObs = resized(e.mean, n), resized(e.sd, n), resized(e.sdObs, n)
	for from, to := 0, n; from < n; from, to = to, n {
		var time int64
		if s.Timed {
			time = s.time[from]
			for to = from + 1; to < n && s.time[to] == time; {
				to++
			}
		}
		model.Predict(m, time, part(s.local, from, to), blend.Anomaly[from:to], part(blend.SD, from, to), e.mean[from:to], e.sd[from:to], e.sdObs[from:to])
	}
}

// part returns some rows of a column that may be absent.
func part(column []float32, from, to int) []float32 {
	if len(column) == 0 {
		return nil
	}
	return column[from:to]
}

// estimate fills in the sheet's estimates from a finished blend.
func (s *sheet) estimate(m *model.Model, blend *raster.Blend) {
	limit := float32(uninformedShare * math.Sqrt(m.Variance()))
	var uninformed int64
	for _, sd := range blend.SD {
		if sd > limit {
			uninformed++
		}
	}
	if s.uninformed += uninformed; !s.Wide {
		s.narrow.fill(m, s, blend)
		return
	}
	s.wide.fill(m, s, blend)
	s.narrow.sd, s.narrow.sdObs = narrowed(s.narrow.sd, s.wide.sd), narrowed(s.narrow.sdObs, s.wide.sdObs)
}

func narrowed(dst []float32, v []float64) []float32 {
	dst = resized(dst, len(v))
	for i, x := range v {
		dst[i] = float32(x)
	}
	return dst
}

// table returns the sheet's columns, sharing their memory.
func (s *sheet) table() arrowio.Table {
	var t arrowio.Table
	add := func(wanted bool, columns ...arrowio.Column) {
		if wanted {
			t = append(t, columns...)
		}
	}
	names := coordinateNames(s.Space)
	add(s.Timed, arrowio.Timestamps("time", s.time))
	add(true, arrowio.Float64s(names[0], s.x), arrowio.Float64s(names[1], s.y))
	add(s.Numbered, arrowio.Int64s("row", s.row))
	add(s.Wide, arrowio.Float64s("mean", s.wide.mean))
	add(!s.Wide, arrowio.Float32s("mean", s.narrow.mean))
	add(s.SD, arrowio.Float32s("sd", s.narrow.sd), arrowio.Float32s("sd_obs", s.narrow.sdObs))
	add(s.Geometry, arrowio.Binaries("geometry", s.geometry))
	return t
}
