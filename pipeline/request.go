package pipeline

import (
	"errors"
	"strings"

	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/raster"
)

// Request is a job as a user asks for it. Files are paths or s3:// URLs.
type Request struct {
	job.Settings
	// In lists the files, directories and globs of the readings.
	In []string
	// Out is where the work goes, and a run's results. Commands other than Run use a temporary directory if it is empty.
	Out string
	// Model, At, Mask and CovariateGrid each name one file, or nothing.
	Model, At, Mask, CovariateGrid string
}

// check reports settings that contradict each other, or that would have no effect.
func (r *Request) check() error {
	ofMap := r.GridRequest != (raster.GridRequest{}) || r.TimesRequest != (raster.TimesRequest{}) || r.Mask != "" || r.CovariateGrid != ""
	switch {
	case len(r.In) == 0:
		return errors.New("--in is missing: name the file of readings")
	case r.At != "" && ofMap:
		return errors.New("--at gives the targets, so --cell, --bbox, --mask, --step, --from, --to and --covariate-grid do not apply: leave out one or the others")
	case r.Model != "" && r.Transform != "":
		return errors.New("--transform is for a fit, and --model has its own: leave out one of them")
	case len(r.MaskWhere) > 0 && (r.Mask == "" || isGeoJSON(r.Mask)):
		return errors.New("--mask-where needs a table of cells in --mask")
	case !r.From.IsZero() && !r.To.IsZero() && r.To.Before(r.From):
		return errors.New("--to is before --from: swap them")
	}
	return nil
}

// checkCovariates reports a map whose covariates have no source, and a source that nothing needs.
func (r *Request) checkCovariates(spec *job.Spec) error {
	names := spec.Settings.Read.Covariates
	mapping := (spec.Command == commandRun || spec.Command == commandPlan) && r.At == ""
	switch {
	case mapping && len(names) > 0 && r.CovariateGrid == "":
		return badInput("the map needs %s at every cell: give --covariate-grid, or predict at the rows of a file with --at", strings.Join(names, ", "))
	case len(names) == 0 && r.CovariateGrid != "":
		return badInput("--covariate-grid is given and the model has no covariates: name them with --covariates")
	}
	return nil
}
