package arrowio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"

	"github.com/tilekrige/tilekrige/arrowio/internal/guard"
)

// ErrCorrupt matches the errors of an IPCReader whose bytes are damaged, cut
// short or not written by an IPCWriter. A failed read is returned as it is.
var ErrCorrupt = errors.New("damaged Arrow work file")

// An IPCReader reads single batches of a file that an IPCWriter wrote. It is
// safe for concurrent use.
type IPCReader struct {
	r       io.ReaderAt
	columns Table
	meta    map[string]string
	index   []indexEntry
}

// OpenIPC reads and checks the end of a file, usually in one read of 8 KiB.
func OpenIPC(r io.ReaderAt, size int64) (*IPCReader, error) {
	var tail []byte
	// last returns the last n bytes of the file.
	last := func(n int) ([]byte, error) {
		if int64(n) > size {
			return nil, fmt.Errorf("%w: it is cut short", ErrCorrupt)
		}
		if n > len(tail) {
			want := min(size, int64(n)+8<<10)
			var err error
			if tail, err = guard.ReadAt(r, size-want, want); err != nil {
				return nil, err
			}
		}
		return tail[len(tail)-n:], nil
	}
	b, err := last(trailerLength)
	if err != nil {
		return nil, err
	}
	if !bytes.HasSuffix(b, ipc.Magic) {
		return nil, fmt.Errorf("%w: it does not end as an Arrow file", ErrCorrupt)
	}
	footer := footerLength(b)
	if b, err = last(8 + footer); err != nil {
		return nil, err
	}
	count, checksum := int(binary.LittleEndian.Uint32(b)), binary.LittleEndian.Uint32(b[4:])
	entries := count * binary.Size(indexEntry{})
	if b, err = last(entries + 8 + footer); err != nil {
		return nil, err
	}
	if indexChecksum(b[:entries+4], b[entries+8:]) != checksum {
		return nil, fmt.Errorf("%w: the footer fails its checksum", ErrCorrupt)
	}
	ir := &IPCReader{r: r, index: make([]indexEntry, count)}
	if err := guard.Run(func() error { return ir.decodeFooter(b, size) }); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	if v := ir.meta[versionKey]; v != IPCVersion {
		return nil, fmt.Errorf("work file has format version %q and this build reads %q: use the build that wrote it", v, IPCVersion)
	}
	delete(ir.meta, versionKey)
	return ir, nil
}

// decodeFooter takes the index, columns and metadata from the end of the file.
func (r *IPCReader) decodeFooter(b []byte, size int64) error {
	if _, err := binary.Decode(b, binary.LittleEndian, r.index); err != nil {
		return err
	}
	for _, e := range r.index {
		if e.Offset < 0 || e.Length < 0 || e.Length > size-e.Offset {
			return errors.New("a batch lies outside the file")
		}
	}
	file, err := ipc.NewFileReader(bytes.NewReader(b))
	if err != nil {
		return err
	}
	r.meta = file.Schema().Metadata().ToMap()
	for _, f := range file.Schema().Fields() {
		c := Column{Name: f.Name}
		for kind, t := range arrowTypes {
			if arrow.TypeEqual(t, f.Type) {
				c.Kind = kind
			}
		}
		r.columns = append(r.columns, c)
	}
	_, err = r.columns.schema()
	return err
}

// Batches returns the number of batches.
func (r *IPCReader) Batches() int { return len(r.index) }

// Rows returns the number of rows of batch i, without reading it.
func (r *IPCReader) Rows(i int) int { return int(r.index[i].Rows) }

// Columns returns the names and kinds of the columns, with no values.
func (r *IPCReader) Columns() Table { return slices.Clone(r.columns) }

// Meta returns the metadata given to the writer. It must not be changed.
func (r *IPCReader) Meta() map[string]string { return r.meta }

// Batch reads batch i with one ReadAt of that batch alone, and verifies its
// checksum. The numeric columns point into the block read, which is the
// caller's to keep or change.
func (r *IPCReader) Batch(i int) (Table, error) { return r.BatchInto(i, new([]byte)) }

// BatchInto is Batch with *buffer as the block, which it replaces if that is too
// small. Start with a nil slice. The table is valid until buffer is used again.
func (r *IPCReader) BatchInto(i int, buffer *[]byte) (Table, error) {
	if i < 0 || i >= len(r.index) {
		return nil, fmt.Errorf("no batch %d in a file of %d", i, len(r.index))
	}
	e := r.index[i]
	b, err := guard.ReadInto(*buffer, r.r, e.Offset, e.Length)
	if err != nil {
		return nil, err
	}
	*buffer = b
	if crc32.Checksum(b, castagnoli) != e.Checksum {
		return nil, fmt.Errorf("%w: batch %d fails its checksum", ErrCorrupt, i)
	}
	t := r.Columns()
	err = guard.Run(func() error {
		if i == 0 {
			_, b = guard.Message(b[8:]) // skip the magic and the schema
		}
		decodeBatch(t, b)
		return t.conforms(r.columns)
	})
	if err != nil {
		return nil, fmt.Errorf("%w: batch %d: %w", ErrCorrupt, i, err)
	}
	return t, nil
}

// decodeBatch points the columns of t into a record batch message. Arrow's own
// reader would copy each buffer twice.
func decodeBatch(t Table, message []byte) {
	meta, body := guard.Message(message)
	batch := meta.Table(guard.MessageHeader)
	rows := int(batch.Int64(guard.BatchRows))
	buffers := batch.Vector(guard.BatchBuffers, 16)
	next := func() []byte {
		offset, length := binary.LittleEndian.Uint64(buffers), binary.LittleEndian.Uint64(buffers[8:])
		buffers = buffers[16:]
		return body[offset:][:length]
	}
	for i := range t {
		c := &t[i]
		next() // no value is null
		if w := c.Kind.width(); w > 0 {
			c.setBytes(next()[:rows*w])
			continue
		}
		offsets, text := view[int32](next()), string(next())
		c.Str = make([]string, min(rows, len(offsets)))
		for j := range c.Str {
			c.Str[j] = text[offsets[j]:offsets[j+1]]
		}
	}
}
