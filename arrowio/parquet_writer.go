package arrowio

import (
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/metadata"
	"github.com/apache/arrow/go/v15/parquet/schema"
)

const (
	parquetMagic = "PAR1"
	maxGroupRows = 1 << 20
)

// A ParquetWriter writes tables as the row groups of one Parquet file. Equal
// input gives equal bytes.
//
// Arrow writes the page headers and the footer. The pages themselves (version
// 1, plain, zstd) come from a chunkEncoder, since Arrow's column writer copies
// each value three times and builds a compressor for every page.
type ParquetWriter struct {
	out      *sink
	columns  Table
	encoders []chunkEncoder
	footer   *metadata.FileMetaDataBuilder
	groups   int
	closed   bool
}

// NewParquetWriter starts a file with the names and kinds of columns, and with
// meta, which may be nil, as its key-value metadata.
func NewParquetWriter(w io.Writer, columns Table, meta map[string]string) (*ParquetWriter, error) {
	columns, err := columns.schema()
	if err != nil {
		return nil, err
	}
	fields := make(schema.FieldList, len(columns))
	for i, c := range columns {
		physical, logical := parquetType(c.Kind)
		if fields[i], err = schema.NewPrimitiveNodeLogical(c.Name, parquet.Repetitions.Required, logical, physical, -1, -1); err != nil {
			return nil, err
		}
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, fields, -1)
	if err != nil {
		return nil, err
	}
	var pairs metadata.KeyValueMetadata
	for _, key := range slices.Sorted(maps.Keys(meta)) {
		if err := pairs.Append(key, meta[key]); err != nil {
			return nil, err
		}
	}
	props := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Zstd))
	pw := &ParquetWriter{
		out:      newSink(w),
		columns:  columns,
		encoders: make([]chunkEncoder, len(columns)),
		footer:   metadata.NewFileMetadataBuilder(schema.NewSchema(root), props, pairs),
	}
	_, err = pw.out.Write([]byte(parquetMagic))
	return pw, err
}

func parquetType(k Kind) (parquet.Type, schema.LogicalType) {
	none := schema.NoLogicalType{}
	switch k {
	case Float64:
		return parquet.Types.Double, none
	case Float32:
		return parquet.Types.Float, none
	case Int64:
		return parquet.Types.Int64, none
	case Int32:
		return parquet.Types.Int32, none
	case Timestamp:
		return parquet.Types.Int64, schema.NewTimestampLogicalType(true, schema.TimeUnitMicros)
	case String:
		return parquet.Types.ByteArray, schema.StringLogicalType{}
	default:
		return parquet.Types.ByteArray, none
	}
}

// Write appends t as one row group, or as several if it has over 2^20 rows.
// Nothing is held back and t is not kept, so give tables of some tens of
// thousands of rows or more. A column that equals the one last written, as the
// coordinates of a map do from step to step, is not encoded again.
func (w *ParquetWriter) Write(t Table) error {
	if w.closed {
		return errors.New("write to a closed Parquet file")
	}
	if err := t.conforms(w.columns); err != nil {
		return err
	}
	for i, n := 0, t.Rows(); i < n; i += maxGroupRows {
		if err := w.writeGroup(t.Slice(i, min(n, i+maxGroupRows))); err != nil {
			return err
		}
	}
	return w.out.err()
}

func (w *ParquetWriter) writeGroup(t Table) error {
	group := w.footer.AppendRowGroup()
	var plainSize int64
	for i := range t {
		chunk, err := w.encoders[i].encode(&t[i])
		if err != nil {
			return err
		}
		meta := group.NextColumnChunk()
		if err := w.writeChunk(chunk, meta); err != nil {
			return err
		}
		plainSize += meta.Contents().MetaData.TotalUncompressedSize
	}
	group.SetNumRows(t.Rows())
	w.groups++
	// The ordinal serves encrypted files only.
	return group.Finish(plainSize, int16(min(w.groups-1, math.MaxInt16)))
}

func (w *ParquetWriter) writeChunk(c *chunk, meta *metadata.ColumnChunkMetaDataBuilder) error {
	if !c.compressed {
		meta.Contents().MetaData.Codec = 0 // uncompressed
	}
	meta.SetStats(c.stats)
	// The pages are compressed already, so the page writer needs no codec.
	pages, err := file.NewPageWriter(w.out, compress.Codecs.Uncompressed, 0, meta, 0, 0, memory.DefaultAllocator, false, nil, nil)
	if err != nil {
		return err
	}
	plain, rle := parquet.Encodings.Plain, parquet.Encodings.RLE
	for _, p := range c.pages {
		if _, err := pages.WriteDataPage(file.NewDataPageV1(memory.NewBufferBytes(p.data), p.values, plain, rle, rle, p.plainSize)); err != nil {
			return err
		}
	}
	return pages.Close(false, false)
}

// Close completes the file, and returns the first error of any write. It does
// not close the underlying writer.
func (w *ParquetWriter) Close() error {
	if err := w.out.err(); err != nil || w.closed {
		return err
	}
	w.closed = true
	footer, err := w.footer.Finish()
	if err != nil {
		return err
	}
	n, err := footer.WriteTo(w.out, nil)
	if err != nil {
		return err
	}
	if _, err := w.out.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(n)), parquetMagic...)); err != nil {
		return err
	}
	return w.out.Flush()
}
