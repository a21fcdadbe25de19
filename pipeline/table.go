package pipeline

import (
	"context"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/tilekrige/tilekrige/arrowio"
	"github.com/tilekrige/tilekrige/arrowio/readings"
	"github.com/tilekrige/tilekrige/pipeline/store"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// The columns of work files.
const (
	colX         = "x"
	colY         = "y"
	colTime      = "time"
	colValue     = "value"
	colErrorSD   = "error_sd"
	colCovariate = "covariate:" // and its name
	colRow       = "row"        // a target's position in the user's file
	colFold      = "fold"       // the text of the fold column
	colIndex     = "index"      // a target's position in its chunk
	colWeight    = "weight"
	colAnomaly   = "anomaly"
	colSD        = "sd"
	colBaseline  = "baseline"
)

// batchTable returns the rows of a user's file under the names of work files. It shares their memory.
func batchTable(b *readings.Batch) arrowio.Table {
	t := arrowio.Table{
		arrowio.Float64s(colX, b.X), arrowio.Float64s(colY, b.Y), arrowio.Timestamps(colTime, b.Time),
		arrowio.Float64s(colValue, b.Value), arrowio.Float64s(colErrorSD, b.ErrorSD), arrowio.Int64s(colRow, b.Row),
	}
	for _, c := range b.Covariates {
		c.Name = colCovariate + c.Name
		t = append(t, c)
	}
	for _, c := range b.Kept {
		c.Name = colFold
		t = append(t, c)
	}
	return slices.DeleteFunc(t, func(c arrowio.Column) bool { return c.Len() == 0 })
}

// column returns the named column of t, which is empty if t has none.
func column(t arrowio.Table, name string) arrowio.Column {
	c, _ := t.Column(name)
	return c
}

// asReadings returns a view of t for the solvers.
func asReadings(t arrowio.Table) *problem.Readings {
	r := &problem.Readings{
		X: column(t, colX).F64, Y: column(t, colY).F64, Time: column(t, colTime).I64,
		Value: column(t, colValue).F64, ErrorSD: column(t, colErrorSD).F64,
	}
	for _, c := range t {
		if name, ok := strings.CutPrefix(c.Name, colCovariate); ok {
			r.Covariates = append(r.Covariates, model.Column{Name: name, Numbers: c.F64, Levels: c.Str})
		}
	}
	return r
}

// emptied returns a table with the columns of like and no rows. It reuses the memory of spare, which may be nil.
func emptied(spare, like arrowio.Table) arrowio.Table {
	if spare == nil {
		spare = make(arrowio.Table, len(like))
	}
	for k, c := range spare {
		spare[k] = arrowio.Column{Name: like[k].Name, Kind: like[k].Kind, F64: c.F64[:0], F32: c.F32[:0], I64: c.I64[:0], I32: c.I32[:0], Str: c.Str[:0]}
	}
	return spare
}

// reserve makes room in t for n more rows.
func reserve(t arrowio.Table, n int) {
	for k := range t {
		switch c := &t[k]; c.Kind {
		case arrowio.Float64:
			c.F64 = slices.Grow(c.F64, n)
		case arrowio.Int64, arrowio.Timestamp:
			c.I64 = slices.Grow(c.I64, n)
		case arrowio.String:
			c.Str = slices.Grow(c.Str, n)
		}
	}
}

// extend appends the rows of more, which has the same columns, to t.
func extend(t, more arrowio.Table) {
	for k := range t {
		c, m := &t[k], &more[k]
		c.F64, c.I64, c.I32, c.Str = append(c.F64, m.F64...), append(c.I64, m.I64...), append(c.I32, m.I32...), append(c.Str, m.Str...)
	}
}

// pick returns the listed rows of t, in the memory of spare.
func pick(spare, t arrowio.Table, rows []int32) arrowio.Table {
	spare = emptied(spare, t)
	for k := range spare {
		c, from := &spare[k], &t[k]
		c.F64, c.I64, c.I32, c.Str = gather(c.F64, from.F64, rows), gather(c.I64, from.I64, rows), gather(c.I32, from.I32, rows), gather(c.Str, from.Str, rows)
	}
	return spare
}

func gather[T any](dst, from []T, rows []int32) []T {
	if len(from) == 0 {
		return dst
	}
	dst = slices.Grow(dst[:0], len(rows))[:len(rows)]
	for k, i := range rows {
		dst[k] = from[i]
	}
	return dst
}

// writeTables commits one of the task's Arrow files, with a batch for each table that next yields.
func (t *task) writeTables(ctx context.Context, suffix string, columns arrowio.Table, tables iter.Seq[arrowio.Table]) (store.Info, error) {
	return t.write(ctx, t.stem+suffix+".arrow", func(w io.Writer) error {
		file, err := arrowio.NewIPCWriter(w, columns, nil)
		if err != nil {
			return err
		}
		for table := range tables {
			if err := file.Write(table); err != nil {
				return err
			}
		}
		return file.Close()
	})
}

// writeTable commits one of the task's Arrow files, with one batch.
func (t *task) writeTable(ctx context.Context, suffix string, table arrowio.Table) (store.Info, error) {
	return t.writeTables(ctx, suffix, table, slices.Values([]arrowio.Table{table}))
}

// An arrowFile is an open work file.
type arrowFile struct {
	*arrowio.IPCReader
	io.Closer
	name string
}

func (w *workspace) openTables(ctx context.Context, info store.Info) (*arrowFile, error) {
	f, err := w.store.Open(ctx, info.Name)
	if err != nil {
		return nil, reading(info.Name, err)
	}
	r, err := arrowio.OpenIPC(f, f.Size())
	if err == nil && f.Size() != info.Size {
		err = store.ErrCorrupt
	}
	if err != nil {
		f.Close()
		return nil, reading(info.Name, err)
	}
	return &arrowFile{r, f, info.Name}, nil
}

// table reads one batch into buffer, which grows as needed.
func (f *arrowFile) table(batch int, buffer *[]byte) (arrowio.Table, error) {
	t, err := f.BatchInto(batch, buffer)
	return t, reading(f.name, err)
}

// A piece is one batch of a work file.
type piece struct {
	File  store.Info
	Batch int
	Rows  int
}

func (w *workspace) readPiece(ctx context.Context, p piece, buffer *[]byte) (arrowio.Table, error) {
	f, err := w.openTables(ctx, p.File)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.table(p.Batch, buffer)
}

func countRows(pieces []piece) (rows int) {
	for _, p := range pieces {
		rows += p.Rows
	}
	return rows
}

// readPieces returns the rows of pieces as one table, which is nil if there are no pieces.
func (w *workspace) readPieces(ctx context.Context, pieces []piece) (arrowio.Table, error) {
	var all arrowio.Table
	var buffer []byte
	for _, p := range pieces {
		t, err := w.readPiece(ctx, p, &buffer)
		if err != nil || len(pieces) == 1 {
			return t, err
		}
		if all == nil {
			all = emptied(nil, t)
			reserve(all, countRows(pieces))
		}
		extend(all, t)
	}
	return all, nil
}
