package pipeline

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tilekrige/tilekrige/pipeline/export"
	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/store"
)

// ExportRequest asks for the predictions of a finished run in another format.
type ExportRequest struct {
	// From is the run's directory or s3:// URL.
	From   string
	Format export.Format
	Out    string
	// Columns names the estimates to write, or is empty for the format's default.
	Columns   []string
	Overwrite bool
}

// ExportSummary is the outcome of [Export].
type ExportSummary struct {
	Out     string        `json:"out"`
	Format  export.Format `json:"format"`
	Columns []string      `json:"columns"`
	Bytes   int64         `json:"bytes"`
	Output  job.Output    `json:"output"`
}

// Export converts a finished run. It runs in this process, and its result appears whole or not at all.
func Export(ctx context.Context, r ExportRequest) (*ExportSummary, error) {
	if r.From == "" || r.Format == "" || r.Out == "" {
		return nil, badInput("export needs --from, --format and --out, as in: --from maps --format geotiff --out maps.tif")
	}
	from, err := store.Open(r.From)
	if err != nil {
		return nil, badInput("--from: %w", err)
	}
	out, err := store.Resolve(r.Out)
	if err != nil {
		return nil, badInput("--out: %w", err)
	}
	if name, inside := strings.CutPrefix(filepath.ToSlash(out), filepath.ToSlash(from.Location())+"/"); inside {
		if top, _, _ := strings.Cut(name, "/"); isResult(top) || top == job.PredictionsDir {
			return nil, badInput("--out %s is among the run's own results: give another name", r.Out)
		}
	}
	run, err := export.Open(ctx, from, r.Format, r.Columns)
	if err != nil {
		return nil, err
	}
	s := &ExportSummary{Out: out, Format: r.Format, Columns: run.Estimates, Output: run.Output}
	switch r.Format {
	case export.GeoTIFF:
		s.Bytes, err = r.writeFile(ctx, run.WriteGeoTIFF)
	case export.CSV:
		s.Bytes, err = r.writeFile(ctx, run.WriteCSV)
	case export.Arrow:
		s.Bytes, err = r.writeFile(ctx, run.WriteArrow)
	case export.Zarr:
		if !filepath.IsAbs(out) {
			return nil, badInput("--out %s: S3 cannot publish the many files of a Zarr group in one step: export to a directory, and copy that", r.Out)
		}
		s.Bytes, err = run.SaveZarr(ctx, out, r.Overwrite)
	default:
		err = badInput("--format %s is not known", r.Format)
	}
	return s, err
}

// writeFile commits what write writes as the request's one file, and returns its size.
func (r ExportRequest) writeFile(ctx context.Context, write func(context.Context, io.Writer) error) (int64, error) {
	file, err := NewOutputFile(ctx, "out", r.Out, r.Overwrite)
	if err != nil {
		return 0, err
	}
	info, err := store.Write(ctx, file.store, file.name, func(w io.Writer) error { return write(ctx, w) })
	return info.Size, err
}

func (s *ExportSummary) String() string {
	var p page
	p.output(s.Output)
	p.say("Results", "%s (%s of %s, %s)", s.Out, s.Format, strings.Join(s.Columns, ", "), humanize.IBytes(uint64(s.Bytes)))
	if s.Format == export.GeoTIFF && s.Output.CRS == 0 {
		p.say("", "It names no coordinate system, since the run had no EPSG code in --crs.")
	}
	return p.String()
}
