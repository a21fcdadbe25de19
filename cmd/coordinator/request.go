package main

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tilekrige/tilekrige/arrowio/readings"
	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline"
	"github.com/tilekrige/tilekrige/pipeline/raster"
	"github.com/tilekrige/tilekrige/solver"
	"github.com/tilekrige/tilekrige/solver/model"
)

const usualName = "a usual name"

func inputFlags(r *pipeline.Request) *group {
	g, o := &group{heading: "Input:"}, &r.Read
	g.list("in", &r.In, byLine, "CSV, Parquet or Arrow `FILE`, directory or quoted glob, as a path or an s3:// URL")
	g.text("x", &o.X, "`COLUMN` of eastings, in metres", usualName)
	g.text("y", &o.Y, "`COLUMN` of northings, in metres", usualName)
	g.text("lon", &o.Lon, "`COLUMN` of longitudes", usualName)
	g.text("lat", &o.Lat, "`COLUMN` of latitudes", usualName)
	g.text("time", &o.Time, "`COLUMN` of times; several, as in date,hour; or none to take all rows as one time", usualName)
	g.text("value", &o.Value, "`COLUMN` of readings", usualName)
	g.text("error-sd", &o.ErrorSD, "`COLUMN` of each reading's own standard error", "")
	g.list("covariates", &o.Covariates, byComma, "`COLUMNS` of the trend, as in elevation,land_use")
	g.list("categorical", &o.Categorical, byComma, "those `COLUMNS` whose numbers are labels")
	g.list("missing", &o.Missing, byLine, "`CODE` that stands for no value, as in -999 or temp=9999.9")
	g.list("real", &o.Real, byLine, "`VALUE` that looks like such a code and is a reading")
	g.list("where", &o.Where, byLine, "keep the rows that meet this `CONDITION`, as in parameter=pm25 or 'validity>0'")
	g.text("time-zone", &o.TimeZone, "`ZONE` of times that give none, as in Europe/Berlin or +01:00", "UTC")
	g.text("date-order", &o.DateOrder, "`ORDER` of dates such as 03/04/2021: dmy, mdy or ymd", "as the rows show")
	g.text("time-unit", &o.TimeUnit, "`UNIT` of times that are plain numbers: unix, excel, d, or 'hours since 1900-01-01'", "")
	g.text("decimal", &o.Decimal, "decimal `MARK`: point or comma", "as the rows show")
	g.toggle("metres", &o.Metres, "x and y are metres, though small enough to be degrees")
	g.text("stations", &o.Stations, "`FILE` with a row for each station, which supplies the columns that the input lacks", "")
	g.text("station-id", &o.StationID, "`COLUMN` to join it on, or A=B if the two files name it differently", usualName)
	return g
}

func fitFlags(r *pipeline.Request) *group {
	g := &group{heading: "Model:"}
	choice(g, "transform", &r.Transform, "`KIND` of scale to krige on", "auto", "auto", model.None, model.Log, model.Sqrt)
	number(g, "seed", &r.Seed, "`N` that seeds everything random", 0)
	return g
}

func modelFlags(r *pipeline.Request) *group {
	g := fitFlags(r)
	g.text("model", &r.Model, "`FILE` from fit or an earlier run, or written by hand", "fit one")
	return g
}

var errZero = errors.New("give more than zero, or none")

func tileFlags(r *pipeline.Request) *group {
	const chosen = "chosen from the data, the model and the memory"
	g := &group{heading: "Tiles:"}
	g.parsed("tile", "`LENGTH` of the side of a tile's core, as in 100km, or none for one tile", chosen, func(text string) error {
		if r.Untiled = text == "none"; r.Untiled {
			return nil
		}
		if err := r.Tile.UnmarshalText([]byte(text)); err != nil || r.Tile > 0 {
			return err
		}
		return errZero
	})
	g.parsed("window", "`DURATION` of a tile's core, as in 30d, or none for all times at once", chosen, func(text string) error {
		if text == "none" {
			r.Window = partition.Forever
			return nil
		}
		if err := r.Window.UnmarshalText([]byte(text)); err != nil || r.Window > 0 {
			return err
		}
		return errZero
	})
	choice(g, "solver", &r.Solver, "`SOLVER` for every tile", "auto", "auto", solver.Station, solver.Field, solver.Direct)
	return g
}

// targetFlags must be stored after inputFlags, whose time zone they use.
func targetFlags(r *pipeline.Request, o *pipeline.Options) *group {
	g := &group{heading: "Targets:"}
	g.text("at", &r.At, "predict at the rows of this `FILE`, and not on a grid", "")
	g.value("cell", &r.Cell, "`SIZE` of a cell, as in 5km, 500m or 0.05deg", "the input's own grid, or 200 cells along the longer side")
	g.value("bbox", &r.BBox, "edges of the map, as `W,S,E,N`", "the input's extent")
	g.text("mask", &r.Mask, "keep the cells in this `FILE`: GeoJSON polygons, or a table of cells", "")
	g.list("mask-where", &r.MaskWhere, byLine, "keep the table's cells that meet this `CONDITION`, as in land=false")
	g.text("covariate-grid", &r.CovariateGrid, "table `FILE` with the covariates on a regular grid", "")
	g.value("step", &r.Step, "`DURATION` between output times, as in 15min, 1d or 1mo", "the input's own times")
	instant := func(name string, into *time.Time, usage, byDefault string) {
		g.parsed(name, usage, byDefault, func(text string) error {
			zone, err := readings.ParseZone(r.Read.TimeZone)
			if err == nil {
				*into, err = raster.ParseTime(text, zone, name == "to")
			}
			return err
		})
	}
	instant("from", &r.From, "first output `TIME`, as in 2021-03-04 or 2021-03-04T12:00", "the input's first")
	instant("to", &r.To, "last output `TIME`; a date includes its whole day", "the input's last")
	g.toggle("no-sd", &r.NoSD, "write means only")
	o.MaxRows = pipeline.DefaultMaxRows
	number(g, "max-rows", &o.MaxRows, "refuse a map of more than `N` rows", 1)
	g.parsed("crs", "`SYSTEM` of the coordinates, to label the outputs with: EPSG:CODE, or a .json file of PROJJSON", "EPSG:4326 for lon and lat", func(text string) error {
		if filepath.Ext(text) != ".json" {
			return r.CRS.UnmarshalText([]byte(text))
		}
		definition, err := os.ReadFile(text)
		if err == nil {
			definition, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), definition)
		}
		if err != nil {
			return err
		}
		return r.DefineCRS(definition)
	})
	g.toggle("geometry", &r.Geometry, "add a column of points, which makes the predictions GeoParquet")
	return g
}
