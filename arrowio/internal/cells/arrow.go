package cells

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/tilekrige/tilekrige/arrowio/internal/guard"
)

// An arrowTable is an IPC file or, if file is nil, an IPC stream.
type arrowTable struct {
	r       *io.SectionReader
	fields  []Field
	file    *ipc.FileReader
	batches []int64 // the offset of each batch of a file
}

func (t *arrowTable) allocator() ipc.Option {
	// Columns of one value, such as the time of a map, shrink without bound.
	return ipc.WithAllocator(guard.Allocator(min(maxPageBytes, freeGrowth+10000*t.r.Size())))
}

func (t *arrowTable) setFields(schema *arrow.Schema) {
	for _, f := range schema.Fields() {
		t.fields = append(t.fields, Field{f.Name, arrowKind(f.Type)})
	}
}

// bytesAt reads a range that the file itself states.
func (t *arrowTable) bytesAt(offset, length int64) ([]byte, error) {
	if offset < 0 || length < 0 || length > min(t.r.Size()-offset, maxPageBytes) {
		return nil, io.ErrUnexpectedEOF
	}
	return guard.ReadAt(t.r, offset, length)
}

// metadataAt returns the metadata of the message at an offset, which is empty at
// the end of a stream.
func (t *arrowTable) metadataAt(offset int64) ([]byte, error) {
	prefix, err := t.bytesAt(offset, 8)
	if err != nil {
		return nil, err
	}
	if binary.LittleEndian.Uint32(prefix) != 0xffffffff {
		return nil, errors.New("a message does not start where it should")
	}
	length := int64(binary.LittleEndian.Uint32(prefix[4:]))
	if length == 0 {
		return nil, nil
	}
	return t.bytesAt(offset+8, length)
}

// checkBatch checks the message at an offset, and returns its number of rows.
func (t *arrowTable) checkBatch(offset int64) (rows int64, err error) {
	err = guard.Run(func() error {
		meta, err := t.metadataAt(offset)
		if err == nil {
			rows = guard.CheckBatch(guard.Root(meta))
		}
		return err
	})
	return rows, err
}

func openArrowFile(r *io.SectionReader) (Table, error) {
	const footerSchema, footerDictionaries, footerBatches, blockSize = 1, 2, 3, 24
	t := &arrowTable{r: r}
	trailer, err := t.bytesAt(r.Size()-10, 10)
	if err != nil {
		return nil, err
	}
	if !bytes.HasSuffix(trailer, ipc.Magic) {
		return nil, errors.New("the Arrow footer is missing")
	}
	length := int64(binary.LittleEndian.Uint32(trailer))
	b, err := t.bytesAt(r.Size()-10-length, length)
	if err != nil {
		return nil, err
	}
	footer := guard.Root(b)
	guard.CheckSchema(footer.Table(footerSchema))
	for b := footer.Vector(footerDictionaries, blockSize); len(b) > 0; b = b[blockSize:] {
		if _, err := t.checkBatch(int64(binary.LittleEndian.Uint64(b))); err != nil {
			return nil, err
		}
	}
	for b := footer.Vector(footerBatches, blockSize); len(b) > 0; b = b[blockSize:] {
		t.batches = append(t.batches, int64(binary.LittleEndian.Uint64(b)))
	}
	if t.file, err = ipc.NewFileReader(r, t.allocator()); err != nil {
		return nil, unknownSchema(err)
	}
	t.setFields(t.file.Schema())
	return t, nil
}

func unknownSchema(err error) error {
	return &FileError{
		Cause:  fmt.Sprintf("it is damaged or cut short, or has a recent Arrow type such as decimal32 (%v)", err),
		Remedy: "write it again as Parquet",
	}
}

func openArrowStream(r *io.SectionReader) (Table, error) {
	t := &arrowTable{r: r}
	stream, err := t.stream()
	if err != nil {
		return nil, unknownSchema(err)
	}
	t.setFields(stream.Schema())
	return t, nil
}

func (t *arrowTable) stream() (*ipc.Reader, error) {
	return ipc.NewReaderFromMessageReader(&messageReader{table: t}, t.allocator())
}

// A messageReader checks each message of a stream before Arrow decodes it, and
// takes a stream that lacks its end marker for one that is cut short.
type messageReader struct {
	table  *arrowTable
	offset int64
}

var errCutStream = errors.New("the Arrow stream ends early")

func (*messageReader) Retain()  {}
func (*messageReader) Release() {}

func (m *messageReader) Message() (*ipc.Message, error) {
	meta, err := m.table.metadataAt(m.offset)
	switch {
	case err != nil:
		return nil, errCutStream
	case meta == nil && m.offset+8 < m.table.r.Size():
		return nil, errors.New("data follow the end of the Arrow stream")
	case meta == nil:
		return nil, io.EOF
	case m.offset == 0:
		guard.CheckSchema(guard.Root(meta).Table(guard.MessageHeader))
	default:
		guard.CheckBatch(guard.Root(meta))
	}
	m.offset += 8 + int64(len(meta))
	var body []byte
	if length := guard.Root(meta).Int64(guard.MessageBodyLength); length != 0 {
		if body, err = m.table.bytesAt(m.offset, length); err != nil {
			return nil, errCutStream
		}
	}
	m.offset += int64(len(body))
	return ipc.NewMessage(memory.NewBufferBytes(meta), memory.NewBufferBytes(body)), nil
}

func (t *arrowTable) Fields() []Field { return t.fields }

func (t *arrowTable) Parts(size int64) ([]Part, error) {
	if t.file == nil {
		return []Part{{}}, nil
	}
	rows := make([]int64, len(t.batches))
	for i, offset := range t.batches {
		var err error
		if rows[i], err = t.checkBatch(offset); err != nil {
			return nil, err
		}
	}
	return groupParts(rows, size), nil
}

// records returns a function that gives each record of a part, then nil.
func (t *arrowTable) records(part Part) func() (arrow.Record, error) {
	var stream *ipc.Reader
	return func() (_ arrow.Record, err error) {
		if t.file != nil {
			if part.Start++; part.Start > part.End {
				return nil, nil
			}
			return t.file.RecordAt(int(part.Start - 1))
		}
		if stream == nil {
			if stream, err = t.stream(); err != nil {
				return nil, err
			}
		}
		if !stream.Next() {
			return nil, stream.Err()
		}
		return stream.Record(), nil
	}
}

func (t *arrowTable) Read(part Part, want []int, yield func(*Block) error) error {
	b := &Block{Columns: make([]Column, len(t.fields)), First: part.First}
	for next := t.records(part); ; {
		var record arrow.Record
		if err := guard.Run(func() (err error) { record, err = next(); return err }); err != nil || record == nil {
			return err
		}
		for start := int64(0); start < record.NumRows(); start += int64(b.Rows) {
			b.Rows = int(min(record.NumRows()-start, int64(blockRows(len(want)))))
			err := guard.Run(func() error {
				for _, c := range want {
					if int64(record.Column(c).Len()) != record.NumRows() {
						return errors.New("the columns of a batch differ in length")
					}
					b.Columns[c].setArray(array.NewSlice(record.Column(c), start, start+int64(b.Rows)))
				}
				return nil
			})
			if err == nil {
				err = yield(b)
			}
			if err != nil {
				return err
			}
			b.First += int64(b.Rows)
		}
	}
}
