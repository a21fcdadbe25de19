package pipeline

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tilekrige/tilekrige/arrowio/readings"
	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/raster"
	"github.com/tilekrige/tilekrige/solver"
)

// A destination is where predictions are wanted, as far as that is known before there is a model.
type destination struct {
	timed bool
	// Scattered targets are rows, with their census.
	rows   *dataset
	census *partition.Census
	// Otherwise there is a map, whose times are still to be chosen.
	canvas     *raster.Map
	covariates *dataset
	cover      *cover
	// labels are those of the targets' covariates.
	labels labels
}

// locate reads the files that say where to predict, and refuses a request that cannot be met.
func (s *session) locate(ctx context.Context, src *source) (_ *destination, err error) {
	settings, inputs := s.spec.Settings, s.spec.Inputs
	to := &destination{timed: src.layout.HasTime}
	if !to.timed && (settings.TimesRequest != raster.TimesRequest{}) {
		return nil, badInput("--step, --from and --to need readings with times: name their column with --time")
	}
	if _, err := settings.CRS.In(src.census.Space); err != nil {
		return nil, userFault(err)
	}
	if settings.Geometry && settings.CRS != 0 && settings.CRS != job.WGS84 && settings.CRSDefinition == nil {
		s.Log.Warn("GeoParquet cannot name a system by its code, so the geometry will have none; for one, give --crs crs.json",
			"made_by", "projinfo -q -o PROJJSON "+settings.CRS.String()+" > crs.json")
	}
	options := src.layout.TargetOptions(src.tally)
	if inputs.Targets != nil {
		at, err := s.ingestBeside(ctx, src, "at", inputs.Targets, options)
		if err != nil {
			return nil, err
		}
		if to.timed && !at.layout.HasTime {
			return nil, badInput("--at %s has no column of times, and the readings have: add one named %q, or give --time none", inputs.Targets[0].Location, src.layout.Names.Time)
		}
		to.rows, to.census, to.labels = &at.dataset, at.census, at.labels
		return to, nil
	}
	shape := src.census
	options.SkipIncomplete, options.Stations, options.StationID = true, "", "" // cells are not stations
	if inputs.CovariateGrid != nil {
		grid, err := s.ingestBeside(ctx, src, "covariate-grid", inputs.CovariateGrid, options)
		if err != nil {
			return nil, err
		}
		own, regular := grid.census.Grid()
		if !regular {
			return nil, badInput("--covariate-grid %s: its places are not a regular grid: predict at them with --at instead", inputs.CovariateGrid[0].Location)
		}
		shape, to.covariates, to.cover, to.labels = grid.census, &grid.dataset, &cover{own, grid.layout.HasTime}, grid.labels
	}
	grid, err := settings.GridRequest.Choose(shape)
	if err != nil {
		return nil, userFault(err)
	}
	if err := s.limitSize(grid, int64(grid.NX)*int64(grid.NY), 1); err != nil {
		return nil, err
	}
	to.canvas = raster.New(src.census, shape, grid)
	if inputs.Mask != nil {
		if to.canvas.Mask, err = s.readMask(ctx, src, grid, options); err != nil {
			return nil, err
		}
		if to.canvas.Cells() == 0 {
			return nil, badInput("--mask %s keeps no cell of the grid: check that it is in the readings' coordinates, or give a smaller --cell", inputs.Mask[0].Location)
		}
	}
	// Unless they are continuous, the times are known already, so a mistake in them need not wait for the fit.
	if own := src.census.Times(); own != nil && src.census.Layout() != partition.Tracks && settings.Step != (raster.Step{}) {
		_, err = s.chooseTimes(to.canvas, own)
	}
	return to, err
}

// ingestBeside reads one of the tables that go with the readings.
func (s *session) ingestBeside(ctx context.Context, src *source, flag string, files []job.Input, options readings.Options) (*source, error) {
	layout, err := inspect(ctx, s.spec, files, options)
	if err != nil {
		return nil, err
	}
	if own, want := spaceOf(layout), src.census.Space; own != want {
		return nil, badInput("--%s %s has coordinates in %s, and the readings in %s: give both in one system", flag, files[0].Location, own, want)
	}
	return s.ingest(ctx, layout, 0)
}

// chooseMap returns the whole map, once the model is there to choose its default times.
func (s *session) chooseMap(set *training, to *destination) (_ *raster.Map, err error) {
	m := *to.canvas
	m.Times, err = s.chooseTimes(&m, solver.DefaultTimes(set.Model, set.census))
	return &m, err
}

func (s *session) chooseTimes(m *raster.Map, defaults []int64) ([]int64, error) {
	zone, err := readings.ParseZone(s.spec.Settings.Read.TimeZone)
	if err != nil {
		return nil, userFault(err)
	}
	times, err := s.spec.Settings.TimesRequest.Choose(defaults, zone)
	if err != nil {
		return nil, userFault(err)
	}
	return times, s.limitSize(m.Grid, m.Cells(), len(times))
}

// limitSize refuses a map with more rows than the user allows.
func (s *session) limitSize(grid partition.Grid, cells int64, times int) error {
	if rows := float64(cells) * float64(times); rows > s.MaxRows {
		return badInput("the map would have %.2g rows, about %s (%d by %d cells, %d times): check the units of --cell and --step, or raise --max-rows from %.2g",
			rows, humanize.IBytes(uint64(min(rows*outputRowBytes, 1<<63))), grid.NX, grid.NY, times, s.MaxRows)
	}
	return nil
}

func isGeoJSON(name string) bool {
	return slices.Contains([]string{".geojson", ".json"}, strings.ToLower(path.Ext(name)))
}

// readMask returns the cells of grid that the mask file keeps.
func (s *session) readMask(ctx context.Context, src *source, grid partition.Grid, options readings.Options) (raster.Mask, error) {
	file, stencil := s.spec.Inputs.Mask[0], raster.NewStencil(src.census.Space, grid)
	if isGeoJSON(file.Location) {
		text, err := readInput(ctx, file, maxGeoJSONBytes)
		if err != nil {
			return nil, err
		}
		polygons, err := raster.ParsePolygons(text)
		if err != nil {
			return nil, badInput("--mask %s: %w", file.Location, err)
		}
		for _, polygon := range polygons {
			stencil.AddPolygon(polygon)
		}
		return stencil.Mask(), nil
	}
	options.Covariates, options.Categorical, options.ErrorSD = nil, nil, ""
	options.Time, options.Where = readings.NoTime, s.spec.Settings.MaskWhere
	table, err := s.ingestBeside(ctx, src, "mask", s.spec.Inputs.Mask, options)
	if err != nil {
		return nil, err
	}
	// A row stands for a cell of the table's own grid, or failing that for a cell of the map.
	cell, regular := table.census.Grid()
	if !regular {
		cell = grid
	} else if options.Where == nil && table.tally.Used == int64(cell.NX)*int64(cell.NY) {
		s.Log.Warn("the mask lists every cell of its rectangle; if one of its columns says which to keep, give --mask-where, as in land=false", "mask", file.Location)
	}
	here := &workspace{store: s.store}
	for chunk := range table.Chunks {
		t, err := table.read(ctx, here, chunk)
		if err != nil {
			return nil, err
		}
		for rows, i := asReadings(t), 0; i < rows.Len(); i++ {
			stencil.AddCell(rows.Event(i).Point, cell)
		}
	}
	return stencil.Mask(), nil
}
