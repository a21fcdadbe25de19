package export

import (
	"context"
	"io"

	"github.com/tilekrige/tilekrige/arrowio"
)

// batchRows is about how many rows a record batch of an Arrow file holds.
const batchRows = 1 << 16

// A tableWriter is an open file of rows.
type tableWriter interface {
	Write(arrowio.Table) error
	Close() error
}

// WriteCSV writes a line for each row.
func (r *Run) WriteCSV(ctx context.Context, w io.Writer) error {
	return r.writeRows(ctx, func(columns arrowio.Table) (tableWriter, error) { return arrowio.NewCSVWriter(w, columns) })
}

// WriteArrow writes an Arrow IPC file, also known as Feather version 2.
func (r *Run) WriteArrow(ctx context.Context, w io.Writer) error {
	meta := map[string]string{}
	if crs := r.Output.CRS; crs != 0 {
		meta["tilekrige.crs"] = crs.String()
	}
	return r.writeRows(ctx, func(columns arrowio.Table) (tableWriter, error) { return arrowio.NewIPCWriter(w, columns, meta) })
}

func (r *Run) writeRows(ctx context.Context, open func(columns arrowio.Table) (tableWriter, error)) error {
	var file tableWriter
	var batch arrowio.Table
	err := r.read(ctx, func(t arrowio.Table) (err error) {
		if file == nil {
			if file, err = open(t); err != nil {
				return err
			}
			for _, c := range t {
				batch = append(batch, arrowio.Column{Name: c.Name, Kind: c.Kind})
			}
		}
		if batch.Rows() >= batchRows {
			err = file.Write(batch)
			for k, c := range batch {
				batch[k].F64, batch[k].F32, batch[k].I64 = c.F64[:0], c.F32[:0], c.I64[:0]
			}
		}
		for k, from := range t {
			c := &batch[k]
			c.F64, c.F32, c.I64 = append(c.F64, from.F64...), append(c.F32, from.F32...), append(c.I64, from.I64...)
		}
		return err
	})
	if err != nil || file == nil {
		return err
	}
	if err := file.Write(batch); err != nil {
		return err
	}
	return file.Close()
}
