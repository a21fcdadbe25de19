package cells

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/apache/arrow/go/v15/parquet/metadata"
	"github.com/apache/thrift/lib/go/thrift"

	"github.com/tilekrige/tilekrige/arrowio/internal/guard"
)

// A parquetTable takes Arrow's word for the footer alone. Arrow v15's column
// readers lack some encodings, and drop rows of damaged files without an error.
type parquetTable struct {
	r      *io.SectionReader
	footer metadata.FileMetaData
	fields []Field
	leaves []leaf // one for each field
}

// allocate points p at a new value of a type that Arrow keeps private.
func allocate[T any](p **T) *T {
	*p = new(T)
	return *p
}

// compact returns a Thrift decoder that allocates no list longer than limit.
func compact(r io.Reader, limit int) thrift.TProtocol {
	return thrift.NewTCompactProtocolConf(thrift.NewStreamTransportR(r), &thrift.TConfiguration{MaxMessageSize: int32(max(limit, 1))})
}

func openParquet(r *io.SectionReader) (Table, error) {
	const magicLength = 4
	trailer, err := guard.ReadAt(r, max(0, r.Size()-8), 8)
	if err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(trailer))
	if string(trailer[4:]) != "PAR1" || length > min(r.Size()-8-magicLength, maxPageBytes) {
		return nil, errors.New("the Parquet footer is missing")
	}
	footer, err := guard.ReadAt(r, r.Size()-8-length, length)
	if err != nil {
		return nil, err
	}
	t := &parquetTable{r: r}
	if err := allocate(&t.footer.FileMetaData).Read(context.Background(), compact(bytes.NewReader(footer), len(footer))); err != nil {
		return nil, err
	}
	var rows int64
	for _, g := range t.footer.RowGroups {
		if rows += g.NumRows; g.NumRows < 0 {
			return nil, errors.New("a row group has a negative length")
		}
	}
	if rows != t.footer.NumRows {
		return nil, fmt.Errorf("the row groups hold %d rows and the footer counts %d", rows, t.footer.NumRows)
	}
	t.readSchema()
	return t, nil
}

// readSchema walks the schema, a tree listed depth first.
func (t *parquetTable) readSchema() {
	elements := t.footer.FileMetaData.Schema
	next, chunk := 1, 0
	for range elements[0].GetNumChildren() {
		l := t.leafAt(next)
		l.chunk = chunk
		t.fields, t.leaves = append(t.fields, Field{elements[next].Name, l.kind}), append(t.leaves, l)
		for pending := 1; pending > 0; pending, next = pending-1, next+1 {
			if children := int(elements[next].GetNumChildren()); children > 0 {
				pending += children
			} else {
				chunk++
			}
		}
	}
}

func (t *parquetTable) Fields() []Field { return t.fields }

func (t *parquetTable) Parts(size int64) ([]Part, error) {
	rows := make([]int64, len(t.footer.RowGroups))
	for i, g := range t.footer.RowGroups {
		rows[i] = g.NumRows
	}
	return groupParts(rows, size), nil
}

func (t *parquetTable) Read(part Part, want []int, yield func(*Block) error) error {
	if part.End > int64(len(t.footer.RowGroups)) {
		return errors.New("a row group is missing")
	}
	b := &Block{Columns: make([]Column, len(t.fields)), First: part.First}
	chunks := make([]chunkReader, len(want))
	for group := part.Start; group < part.End; group++ {
		err := guard.Run(func() error { return t.openChunks(chunks, int(group), want) })
		if err != nil {
			return err
		}
		for left := t.footer.RowGroups[group].NumRows; left > 0; left -= int64(b.Rows) {
			b.Rows = int(min(left, int64(blockRows(len(want)))))
			for i := range chunks {
				if err := guard.Run(chunks[i].fill); err != nil {
					return fmt.Errorf("column %q of row group %d: %w", t.fields[want[i]].Name, group, err)
				}
				b.Rows = min(b.Rows, chunks[i].rows-chunks[i].taken)
			}
			for i, c := range want {
				b.Columns[c] = chunks[i].take(b.Rows)
			}
			if err := yield(b); err != nil {
				return err
			}
			b.First += int64(b.Rows)
		}
	}
	return nil
}

func (t *parquetTable) openChunks(chunks []chunkReader, group int, want []int) error {
	g := t.footer.RowGroups[group]
	for i, field := range want {
		if g.NumRows == 0 {
			break
		}
		l := &t.leaves[field]
		m := g.Columns[l.chunk].MetaData
		start := m.DataPageOffset
		if dictionary := m.GetDictionaryPageOffset(); dictionary > 0 {
			start = min(start, dictionary)
		}
		if m.NumValues != g.NumRows || int(m.Type) != int(l.physical) || start < 0 ||
			m.TotalCompressedSize < 0 || m.TotalCompressedSize > t.r.Size()-start {
			return fmt.Errorf("column %q of row group %d contradicts the footer", t.fields[field].Name, group)
		}
		c := &chunks[i]
		c.leaf, c.left, c.rows, c.taken = l, g.NumRows, 0, 0
		c.nullsLeft, c.dictionary = math.MinInt64, Column{}
		// Some writers miscount the nulls of text that was held as a dictionary.
		if m.Statistics != nil && m.Statistics.NullCount != nil && l.optional && l.kind != Text {
			c.nullsLeft = *m.Statistics.NullCount
		}
		c.pages.open(t.r, start, m.TotalCompressedSize, 16*readSize/int64(max(16, len(want))), codec(m.Codec))
	}
	return nil
}
