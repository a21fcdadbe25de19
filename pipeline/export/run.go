// Package export converts the predictions of a finished run to GeoTIFF, Zarr, CSV or Arrow.
//
// Every format is written in one pass over the Parquet files, in their order, holding a few megabytes at a time.
package export

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/tilekrige/tilekrige/arrowio"
	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/queue"
	"github.com/tilekrige/tilekrige/pipeline/store"
)

// Format is what a run is converted to.
type Format string

// The formats.
const (
	GeoTIFF Format = "geotiff"
	Zarr    Format = "zarr"
	CSV     Format = "csv"
	Arrow   Format = "arrow"
)

const (
	timeColumn     = "time"
	geometryColumn = "geometry"
)

// refuse returns an error for the user to put right.
func refuse(format string, args ...any) error {
	return queue.Mark(queue.BadInput, fmt.Errorf(format, args...))
}

// A Run is a finished run, with a choice of its estimates.
type Run struct {
	*job.Manifest
	store store.Store
	// keys names the columns that say where and when a row is: any time, the two coordinates, and any row.
	keys []string
	// Estimates names the chosen columns among the others.
	Estimates []string
}

// Open reads the manifest of a run, and checks that the run can take a format. With no estimates named it chooses them
// all, or for a GeoTIFF the mean.
func Open(ctx context.Context, st store.Store, format Format, estimates []string) (*Run, error) {
	text, err := store.ReadFile(ctx, st, job.ManifestFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, refuse("--from %s has no %s: give the --out of a run, and repeat that run if it did not finish", st.Location(), job.ManifestFile)
	} else if err != nil {
		return nil, err
	}
	r := &Run{store: st}
	if r.Manifest, err = job.ParseManifest(text); err != nil {
		return nil, refuse("--from %s: %w", st.Location(), err)
	}
	columns := r.Output.Columns
	first := slices.Index(columns, "mean")
	if first < 2 || len(r.Predictions) == 0 {
		return nil, r.damaged(errors.New("its manifest lists no predictions"))
	}
	all := slices.DeleteFunc(slices.Clone(columns[first:]), func(name string) bool { return name == geometryColumn })
	for i, name := range estimates {
		if !slices.Contains(all, name) || slices.Index(estimates, name) < i {
			return nil, refuse("--columns %s: give some of %q, each once", name, all)
		}
	}
	r.keys, r.Estimates = columns[:first], estimates
	if len(estimates) == 0 {
		if r.Estimates = all; format == GeoTIFF {
			r.Estimates = all[:1]
		}
	}
	if format == GeoTIFF || format == Zarr {
		return r, r.checkRaster(format)
	}
	return r, nil
}

func (r *Run) damaged(cause error) error {
	return refuse("--from %s is damaged: %w: repeat the run's command to make it again", r.store.Location(), cause)
}

func (r *Run) timed() bool { return r.keys[0] == timeColumn }

// read passes the keys and then the estimates of every row to yield. It checks each file before it uses it.
func (r *Run) read(ctx context.Context, yield func(arrowio.Table) error) error {
	var rows int64
	for _, part := range r.Predictions {
		if err := store.Verify(ctx, r.store, store.Info(part.File)); errors.Is(err, store.ErrCorrupt) || errors.Is(err, fs.ErrNotExist) {
			return r.damaged(err)
		} else if err != nil {
			return err
		}
		err := r.readPart(ctx, part, func(t arrowio.Table) error {
			rows += int64(t.Rows())
			return yield(t)
		})
		if err != nil {
			return err
		}
	}
	if rows != r.Output.Rows {
		return r.damaged(fmt.Errorf("its files hold %d rows and its manifest counts %d", rows, r.Output.Rows))
	}
	return nil
}

func (r *Run) readPart(ctx context.Context, part job.Part, yield func(arrowio.Table) error) error {
	f, err := r.store.Open(ctx, part.Name)
	if err != nil {
		return err
	}
	defer f.Close()
	file, err := arrowio.OpenParquet(f, f.Size(), slices.Concat(r.keys, r.Estimates))
	if err != nil {
		return fmt.Errorf("%s: %w", part.Name, err)
	}
	return file.Read(yield)
}
