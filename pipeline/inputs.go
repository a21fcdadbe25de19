package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tilekrige/tilekrige/arrowio/readings"
	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/queue"
	"github.com/tilekrige/tilekrige/pipeline/store"
	"github.com/tilekrige/tilekrige/solver/model"
)

// The largest files that are read whole.
const (
	maxModelBytes   = 64 << 20
	maxGeoJSONBytes = 256 << 20
)

// badInput returns an error for the user to put right.
func badInput(format string, args ...any) error {
	return queue.Mark(queue.BadInput, fmt.Errorf(format, args...))
}

// userFault marks err, which may be nil, as one for the user to put right.
func userFault(err error) error { return queue.Mark(queue.BadInput, err) }

// inputFault marks the errors of reading users' files that no retry would cure.
func inputFault(err error) error {
	if _, ok := errors.AsType[*readings.Error](err); ok || errors.Is(err, store.ErrChanged) {
		return userFault(err)
	}
	return err
}

// findInputs returns the files that a flag's patterns name, each once, other than those the job writes to out.
func findInputs(ctx context.Context, flag, out string, patterns ...string) ([]job.Input, error) {
	var all []job.Input
	for _, pattern := range patterns {
		found, err := store.FindInputs(ctx, pattern, readings.IsData)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, badInput("--%s %s: there is no such file, nor a directory with tables in it: check the path", flag, pattern)
		} else if err != nil {
			return nil, badInput("--%s: %w", flag, err)
		}
		before := len(all)
		for _, in := range found {
			if name, inside := strings.CutPrefix(in.Location, out+"/"); out == "" || !inside || (!isWork(name) && !isResult(name)) {
				all = append(all, job.Input(in))
			}
		}
		if len(all) == before {
			return nil, badInput("--%s %s: this is among the results that the run would replace: give another --out", flag, pattern)
		}
	}
	slices.SortFunc(all, func(a, b job.Input) int { return strings.Compare(a.Location, b.Location) })
	return slices.Compact(all), nil
}

// findOne returns the one file that a flag names, or nothing if the flag is not given.
func findOne(ctx context.Context, flag, out, pattern string) ([]job.Input, error) {
	if pattern == "" {
		return nil, nil
	}
	found, err := findInputs(ctx, flag, out, pattern)
	if len(found) > 1 {
		return nil, badInput("--%s %s names %d files: give one", flag, pattern, len(found))
	}
	return found, err
}

// spec finds the request's files and reads its model. out is the resolved location of its store.
func (r *Request) spec(ctx context.Context, command, out string, log *slog.Logger) (spec *job.Spec, err error) {
	if err := r.check(); err != nil {
		return nil, userFault(err)
	}
	spec = &job.Spec{Command: command, Settings: r.Settings}
	in := &spec.Inputs
	if in.Readings, err = findInputs(ctx, "in", out, r.In...); err != nil {
		return nil, err
	}
	for _, f := range []struct {
		flag, pattern string
		found         *[]job.Input
	}{
		{"stations", r.Read.Stations, &in.Stations}, {"at", r.At, &in.Targets},
		{"mask", r.Mask, &in.Mask}, {"covariate-grid", r.CovariateGrid, &in.CovariateGrid},
	} {
		if *f.found, err = findOne(ctx, f.flag, out, f.pattern); err != nil {
			return nil, err
		}
	}
	r.setAside(in, log)
	if in.Stations != nil {
		spec.Settings.Read.Stations = in.Stations[0].Location
	}
	if r.Model != "" {
		if spec.Model, err = ReadModel(ctx, r.Model); err != nil {
			return nil, err
		}
		if err := adoptCovariates(&spec.Settings.Read, spec.Model); err != nil {
			return nil, err
		}
	}
	return spec, r.checkCovariates(spec)
}

// setAside takes out of the readings the job's other files, which a directory or a glob may hold too. A file that
// --in names by itself stays, and so does the only one.
func (r *Request) setAside(in *job.Inputs, log *slog.Logger) {
	for _, other := range slices.Concat(in.Stations, in.Targets, in.Mask, in.CovariateGrid) {
		named := slices.ContainsFunc(r.In, func(pattern string) bool {
			location, _ := store.Resolve(pattern) // findInputs has checked it
			return location == other.Location
		})
		at := slices.Index(in.Readings, other)
		if at < 0 || named || len(in.Readings) == 1 {
			continue
		}
		if in.Readings = slices.Delete(in.Readings, at, at+1); !slices.Contains(in.Stations, other) {
			log.Warn("a file that says where to predict is left out of the readings; if it holds readings too, give it an --in of its own", "file", other.Location)
		}
	}
}

// adoptCovariates has the covariates of a given model read from the input.
func adoptCovariates(read *readings.Options, m *model.Model) error {
	used := m.Trend.Columns()
	for _, name := range read.Covariates {
		if !slices.Contains(used, name) {
			return badInput("--covariates %s: the model in --model has no such covariate: fit a new model, or leave --covariates out", name)
		}
	}
	read.Covariates, read.Categorical = used, nil
	for _, term := range m.Trend.Terms {
		if term.Level != "" && !slices.Contains(read.Categorical, term.Column) {
			read.Categorical = append(read.Categorical, term.Column)
		}
	}
	return nil
}

// ReadModel reads the model file at a path or an s3:// URL.
func ReadModel(ctx context.Context, location string) (*model.Model, error) {
	found, err := findOne(ctx, "model", "", location)
	if err != nil {
		return nil, err
	}
	text, err := readInput(ctx, found[0], maxModelBytes)
	if err != nil {
		return nil, err
	}
	m, err := model.Parse(text)
	if err != nil {
		return nil, badInput("--model %s: %w", location, err)
	}
	return m, nil
}

// readInput returns the whole of a small text file, as UTF-8.
func readInput(ctx context.Context, in job.Input, limit int64) ([]byte, error) {
	if in.Size > limit {
		return nil, badInput("%s has %d MiB, and such a file may have at most %d", in.Location, in.Size>>20, limit>>20)
	}
	f, err := store.Input(in).Open(ctx)
	if err != nil {
		return nil, userFault(err)
	}
	defer f.Close()
	return io.ReadAll(transform.NewReader(store.Reader(f), unicode.BOMOverride(transform.Nop)))
}

// opener opens the job's inputs, and nothing else.
func opener(ctx context.Context, inputs job.Inputs) readings.Opener {
	known := map[string]job.Input{}
	for _, in := range inputs.All() {
		known[in.Location] = in
	}
	return func(name string) (readings.File, int64, error) {
		in, ok := known[name]
		if !ok {
			return nil, 0, fmt.Errorf("%s is not an input of this job: %w", name, fs.ErrPermission)
		}
		f, err := store.Input(in).Open(ctx)
		return f, in.Size, err
	}
}

// inspect settles how some of a job's files are written.
func inspect(ctx context.Context, spec *job.Spec, files []job.Input, options readings.Options) (*readings.Layout, error) {
	names := make([]string, len(files))
	for i, f := range files {
		names[i] = f.Location
	}
	layout, err := readings.Inspect(ctx, opener(ctx, spec.Inputs), names, options)
	return layout, inputFault(err)
}
