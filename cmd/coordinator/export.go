package main

import (
	"github.com/urfave/cli/v2"

	"github.com/tilekrige/tilekrige/pipeline"
	"github.com/tilekrige/tilekrige/pipeline/export"
)

func exportCommand() *cli.Command {
	var r pipeline.ExportRequest
	g := &group{heading: "Export:"}
	g.text("from", &r.From, "`DIR` or s3:// URL of a finished run", "")
	choice(g, "format", &r.Format, "`FORMAT` to write", "", export.GeoTIFF, export.Zarr, export.CSV, export.Arrow)
	g.text("out", &r.Out, "`PATH` to write: a file, or for zarr a directory", "")
	g.list("columns", &r.Columns, byComma, "`NAMES` among mean, sd and sd_obs (default: all, or for geotiff mean)")
	g.toggle("overwrite", &r.Overwrite, "replace the file, or an earlier zarr export")
	return newCommand("export", "convert a finished run to GeoTIFF, Zarr, CSV or Arrow",
		func(c *cli.Context) (summary, error) { return pipeline.Export(c.Context, r) }, g)
}
