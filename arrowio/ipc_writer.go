package arrowio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// The IPC files written here are standard Arrow files, which any Arrow library
// reads. Arrow has no checksums, so they carry an index in the gap that the
// format allows between the last batch and the footer:
//
//	magic, schema, batches | entries | count, checksum | footer, length, magic
//
// An entry locates one batch and holds its CRC-32C. The last checksum covers
// the entries, the count and everything after itself.
const (
	// IPCVersion is the version of that layout. Other versions are refused.
	IPCVersion = "1"
	versionKey = "tilekrige.ipc_version"
)

type indexEntry struct {
	Offset, Length, Rows int64
	Checksum             uint32
	_                    uint32
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

var arrowTypes = map[Kind]arrow.DataType{
	Float64:   arrow.PrimitiveTypes.Float64,
	Float32:   arrow.PrimitiveTypes.Float32,
	Int64:     arrow.PrimitiveTypes.Int64,
	Int32:     arrow.PrimitiveTypes.Int32,
	Timestamp: &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"},
	String:    arrow.BinaryTypes.String,
	Binary:    arrow.BinaryTypes.Binary,
}

// An IPCWriter writes tables as the record batches of one Arrow IPC file.
// Equal input gives equal bytes.
type IPCWriter struct {
	out     *ipcSink
	file    *ipc.FileWriter
	columns Table
	schema  *arrow.Schema
	index   []indexEntry
}

// ipcSink is what Arrow's writer sees: it sums what passes, and can hold the
// footer back so that the index goes first.
type ipcSink struct {
	*sink
	checksum uint32
	held     *bytes.Buffer
}

func (s *ipcSink) Write(p []byte) (int, error) {
	if s.held != nil {
		return s.held.Write(p)
	}
	s.checksum = crc32.Update(s.checksum, castagnoli, p)
	return s.sink.Write(p)
}

// Seek tells the position, which is all Arrow's writer asks of it.
func (s *ipcSink) Seek(offset int64, whence int) (int64, error) {
	if offset != 0 || whence != io.SeekCurrent {
		return 0, errors.ErrUnsupported
	}
	if s.held != nil {
		return s.n + int64(s.held.Len()), nil
	}
	return s.n, nil
}

// NewIPCWriter starts a file with the names and kinds of columns. The metadata
// meta, which may be nil, comes back from IPCReader.Meta.
func NewIPCWriter(w io.Writer, columns Table, meta map[string]string) (*IPCWriter, error) {
	columns, err := columns.schema()
	if err != nil {
		return nil, err
	}
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		fields[i] = arrow.Field{Name: c.Name, Type: arrowTypes[c.Kind]}
	}
	pairs := map[string]string{}
	maps.Copy(pairs, meta)
	pairs[versionKey] = IPCVersion
	sorted := arrow.MetadataFrom(pairs)
	iw := &IPCWriter{out: &ipcSink{sink: newSink(w)}, columns: columns, schema: arrow.NewSchema(fields, &sorted)}
	iw.file, err = ipc.NewFileWriter(iw.out, ipc.WithSchema(iw.schema))
	return iw, err
}

// Write appends t as the next batch, even if it is empty. Numbers go to the
// underlying writer without a copy, and t is not kept.
func (w *IPCWriter) Write(t Table) error {
	if w.out.held != nil {
		return errors.New("write to a closed Arrow file")
	}
	if err := t.conforms(w.columns); err != nil {
		return err
	}
	arrays := make([]arrow.Array, len(t))
	for i := range t {
		var err error
		if arrays[i], err = toArray(&t[i]); err != nil {
			return err
		}
	}
	start := w.out.n
	w.out.checksum = 0
	if err := w.file.Write(array.NewRecord(w.schema, arrays, int64(t.Rows()))); err != nil {
		return err
	}
	// The first entry spans the magic and the schema too.
	w.index = append(w.index, indexEntry{Offset: start, Length: w.out.n - start, Rows: int64(t.Rows()), Checksum: w.out.checksum})
	return w.out.err()
}

func toArray(c *Column) (arrow.Array, error) {
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(c.bytes())}
	if c.Kind.width() == 0 {
		offsets := make([]int32, 1, len(c.Str)+1)
		var text []byte
		for _, s := range c.Str {
			if text = append(text, s...); len(text) > math.MaxInt32 {
				return nil, fmt.Errorf("column %q holds over 2 GiB in one batch", c.Name)
			}
			offsets = append(offsets, int32(len(text)))
		}
		buffers = []*memory.Buffer{nil, memory.NewBufferBytes(view[byte](offsets)), memory.NewBufferBytes(text)}
	}
	return array.MakeFromData(array.NewData(arrowTypes[c.Kind], c.Len(), buffers, nil, 0, 0)), nil
}

// Close completes the file. It does not close the underlying writer.
func (w *IPCWriter) Close() error {
	if w.out.held != nil {
		return w.out.err()
	}
	w.out.held = new(bytes.Buffer)
	if err := w.file.Close(); err != nil {
		return err
	}
	held := w.out.held.Bytes()
	cut := len(held) - footerLength(held)
	index, err := binary.Append(nil, binary.LittleEndian, w.index)
	if err != nil {
		return err
	}
	index = binary.LittleEndian.AppendUint32(index, uint32(len(w.index)))
	index = binary.LittleEndian.AppendUint32(index, indexChecksum(index, held[cut:]))
	if _, err := w.out.sink.Write(bytes.Join([][]byte{held[:cut], index, held[cut:]}, nil)); err != nil {
		return err
	}
	return w.out.Flush()
}

// trailerLength counts the footer's own length and the magic that end a file.
const trailerLength = 4 + len("ARROW1")

// footerLength returns the length of the footer and trailer that end b.
func footerLength(b []byte) int {
	return int(binary.LittleEndian.Uint32(b[len(b)-trailerLength:])) + trailerLength
}

func indexChecksum(index, footer []byte) uint32 {
	return crc32.Update(crc32.Checksum(index, castagnoli), castagnoli, footer)
}
