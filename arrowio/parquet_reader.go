package arrowio

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/arrowio/internal/cells"
)

// readKinds maps the cells of a file to the kinds of column that a [ParquetReader] returns.
var readKinds = map[cells.Kind]Kind{cells.Double: Float64, cells.Single: Float32, cells.Integer: Int64, cells.Instant: Timestamp}

// A ParquetReader reads back the numbers and times that a [ParquetWriter] wrote.
type ParquetReader struct {
	table   cells.Table
	columns Table
	wanted  []int
}

// OpenParquet reads the footer of a file, and finds the named columns in it.
func OpenParquet(r io.ReaderAt, size int64, names []string) (*ParquetReader, error) {
	table, err := (&cells.Entry{Length: size, Format: cells.Parquet}).Open(r, nil)
	if err != nil {
		return nil, err
	}
	p, fields := &ParquetReader{table: table}, table.Fields()
	for _, name := range names {
		at := slices.IndexFunc(fields, func(f cells.Field) bool { return f.Name == name })
		if at < 0 || readKinds[fields[at].Kind] == 0 {
			return nil, fmt.Errorf("there is no column %q of numbers or times", name)
		}
		p.columns, p.wanted = append(p.columns, Column{Name: name, Kind: readKinds[fields[at].Kind]}), append(p.wanted, at)
	}
	return p, nil
}

// Columns returns the names and kinds of the columns, with no values.
func (p *ParquetReader) Columns() Table { return slices.Clone(p.columns) }

// Read passes every row to yield, a few thousand at a time. A table is valid until yield returns.
func (p *ParquetReader) Read(yield func(Table) error) error {
	parts, err := p.table.Parts(math.MaxInt64)
	t := p.Columns()
	for i := 0; err == nil && i < len(parts); i++ {
		err = p.table.Read(parts[i], p.wanted, func(b *cells.Block) error {
			for k, at := range p.wanted {
				switch c, from := &t[k], &b.Columns[at]; c.Kind {
				case Float64:
					c.F64 = from.Num
				case Float32:
					c.F32 = cells.Resize(c.F32, b.Rows)
					for row, v := range from.Num {
						c.F32[row] = float32(v)
					}
				default:
					c.I64 = from.Int
				}
			}
			return yield(t)
		})
	}
	return err
}
