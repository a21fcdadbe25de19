package readings

import (
	"context"
	"fmt"

	"github.com/tilekrige/tilekrige/arrowio/internal/cells"
)

// A Reader reads the splits of one layout. It is safe for concurrent use.
type Reader struct {
	open     Opener
	layout   *Layout
	settings *settings
	stations *stations
}

// NewReader prepares to read a layout, and loads its stations file if it has one.
func NewReader(ctx context.Context, open Opener, layout *Layout) (*Reader, error) {
	if layout.Version != LayoutVersion {
		return nil, fmt.Errorf("the input's layout has version %d and this build reads %d: use the build that wrote it", layout.Version, LayoutVersion)
	}
	s, err := newSettings(layout.Options)
	if err != nil {
		return nil, err
	}
	st, err := loadStations(ctx, open, s)
	if err != nil {
		return nil, err
	}
	return &Reader{open, layout, s, st}, nil
}

// Read passes the usable rows of a split to yield, some thousands at a time and
// never none, and accounts for all its rows. Rows come in the file's order,
// except that those of a wide table do not. An error of yield is returned as it is.
func (r *Reader) Read(ctx context.Context, split Split, yield func(*Batch) error) (Tally, error) {
	if split.Source < 0 || split.Source >= len(r.layout.Sources) {
		return Tally{}, fmt.Errorf("no source %d in a layout of %d", split.Source, len(r.layout.Sources))
	}
	src := &r.layout.Sources[split.Source]
	var tally Tally
	var stopped error
	err := src.withTable(ctx, r.open, func(f *openFile, table cells.Table) error {
		v := newView(table.Fields(), src.label(), r.stations)
		if len(v.fields) != src.Columns.Width {
			return errChanged()
		}
		s := newSieve(r, src, v, split.Part, func(b *Batch) error {
			stopped = yield(b)
			return stopped
		})
		err := v.read(table, split.Part, src.Columns.used(), func(b *cells.Block, columns []cells.Column) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return s.add(b, columns)
		})
		if err == nil {
			tally, err = s.finish()
		}
		if stopped != nil {
			return errEnough // replaced below, and so never blamed on the file
		}
		return src.blameIn(f, split.Part, err)
	})
	if stopped != nil {
		return Tally{}, stopped
	}
	return tally, err
}
