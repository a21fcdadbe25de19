package main

import (
	"fmt"
	"strconv"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline"
	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/raster"
	"github.com/tilekrige/tilekrige/pipeline/synthetic"
)

func simulateCommand() *cli.Command {
	var r pipeline.SimulateRequest
	r.Seed, r.Steps = job.DefaultSeed, synthetic.DefaultSteps

	output := &group{heading: "Output:"}
	output.text("out", &r.Out, "`FILE` for the readings, ending in .parquet, .csv or .arrow", "")
	output.text("held-out", &r.HeldOut, "`FILE` for further readings to test on, with the true field beside them", "")
	output.text("model-out", &r.ModelOut, "`FILE` for the true model", "")
	output.toggle("overwrite", &r.Overwrite, "replace those files if they exist")

	g := &group{heading: "Readings:"}
	choice(g, "layout", &r.Layout, "`LAYOUT` of the readings", "", partition.Stations, partition.Gridded, partition.Tracks)
	g.text("model", &r.ModelFile, "`FILE` with the model to draw from", "two processes, sized to the box and the step")
	g.toggle("degrees", &r.Degrees, "use lon and lat, and not x and y")
	g.value("bbox", &r.BBox, "edges of the region, as `W,S,E,N`", "1000km square, or -10,35,30,60 in degrees")
	g.value("cell", &r.Cell, "`SIZE` of a grid's cell", "200 cells along the longer side")
	number(g, "places", &r.Places, fmt.Sprintf("`N` stations (default %d), or readings along tracks in each step (%d)", synthetic.DefaultStations, synthetic.DefaultPerStep), 1)
	number(g, "steps", &r.Steps, "`N` steps of time", 1)
	g.value("step", &r.Step, "`DURATION` of a step", "1d")
	g.parsed("from", "`TIME` of the first step", "2020-01-01", func(text string) (err error) {
		r.From, err = raster.ParseTime(text, time.UTC, false)
		return err
	})
	g.parsed("gaps", "`SHARE` of the stations' readings that is lost, or of the grid that is under cloud", "0.1, or 0.5", func(text string) error {
		share, err := strconv.ParseFloat(text, 64)
		r.Gaps = &share
		return err
	})
	g.value("cloud", &r.Cloud, "`LENGTH` across a cloud", "30 cells")
	number(g, "seed", &r.Seed, "`N` that seeds everything random", 0)

	return newCommand("simulate", "draw readings from a known model",
		func(c *cli.Context) (summary, error) { return pipeline.Simulate(c.Context, r) }, output, g)
}
