package cells

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/thrift/lib/go/thrift"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// A page of Parquet or a buffer of Arrow may be this large.
const (
	maxPageBytes  = 1 << 30
	maxPageValues = 1 << 26
)

// Numbers from parquet.thrift.
type (
	codec    int32
	pageType int32
)

const (
	codecNone   codec = 0
	codecSnappy codec = 1
	codecGzip   codec = 2
	codecBrotli codec = 4
	codecZstd   codec = 6
	codecLZ4Raw codec = 7

	dataPage       pageType = 0
	dictionaryPage pageType = 2
	dataPageV2     pageType = 3
)

type pageHeader struct {
	kind                        pageType
	plainSize, storedSize       int32
	crc                         int32
	hasCRC, uncompressed        bool
	values, encoding            int32
	levelEncoding               int32 // version 1 only
	levelBytes, repetitionBytes int32 // version 2 only
}

// field returns where the integer field id of the PageHeader, or of its member
// struct parent, goes. It returns nil for the fields of no interest.
func (h *pageHeader) field(parent, id int16) *int32 {
	const v1, dictionary, v2 = 5, 7, 8
	switch [2]int16{parent, id} {
	case [2]int16{0, 1}:
		return (*int32)(&h.kind)
	case [2]int16{0, 2}:
		return &h.plainSize
	case [2]int16{0, 3}:
		return &h.storedSize
	case [2]int16{0, 4}:
		h.hasCRC = true
		return &h.crc
	case [2]int16{v1, 1}, [2]int16{dictionary, 1}, [2]int16{v2, 1}:
		return &h.values
	case [2]int16{v1, 2}, [2]int16{dictionary, 2}, [2]int16{v2, 4}:
		return &h.encoding
	case [2]int16{v1, 3}:
		return &h.levelEncoding
	case [2]int16{v2, 5}:
		return &h.levelBytes
	case [2]int16{v2, 6}:
		return &h.repetitionBytes
	}
	return nil
}

func (h *pageHeader) read(p thrift.TProtocol, parent int16) error {
	ctx := context.Background()
	if _, err := p.ReadStructBegin(ctx); err != nil {
		return err
	}
	for {
		_, kind, id, err := p.ReadFieldBegin(ctx)
		switch {
		case err != nil:
		case kind == thrift.STOP:
			return p.ReadStructEnd(ctx)
		case kind == thrift.I32 && h.field(parent, id) != nil:
			*h.field(parent, id), err = p.ReadI32(ctx)
		case kind == thrift.STRUCT && parent == 0 && id > 0:
			err = h.read(p, id)
		case kind == thrift.BOOL && parent == 8 && id == 7: // is_compressed
			var compressed bool
			compressed, err = p.ReadBool(ctx)
			h.uncompressed = !compressed
		default:
			err = p.Skip(ctx, kind)
		}
		if err != nil {
			return err
		}
	}
}

// A pageReader reads the pages of one column chunk after another.
type pageReader struct {
	in            *bufio.Reader
	headers       thrift.TProtocol
	length        int64
	codec         codec
	stored, plain []byte
}

func (r *pageReader) open(file io.ReaderAt, start, length, readSize int64, c codec) {
	// Thrift adopts a buffer of at least 4 KiB, and so reads nothing ahead of it.
	if size := int(max(4096, min(length, readSize))); r.in == nil || r.in.Size() < size {
		r.in = bufio.NewReaderSize(nil, size)
	}
	r.in.Reset(io.NewSectionReader(file, start, length))
	r.headers, r.length, r.codec = compact(r.in, int(min(length, maxPageBytes))), length, c
}

// next returns a page, decompressed. Version 2 has its levels apart.
func (r *pageReader) next() (h pageHeader, levels, data []byte, err error) {
	if err := h.read(r.headers, 0); err != nil {
		return h, nil, nil, err
	}
	if int64(h.storedSize) > r.length || h.repetitionBytes < 0 || h.levelBytes < 0 {
		return h, nil, nil, errors.New("a page header contradicts the footer")
	}
	if h.plainSize > maxPageBytes || h.values > maxPageValues {
		return h, nil, nil, &FileError{
			Cause:  "a page is damaged, or over the limit of 1 GiB or 2^26 values",
			Remedy: "write the file again, with row groups of about a million rows",
		}
	}
	r.stored = Resize(r.stored, int(h.storedSize))
	if _, err := io.ReadFull(r.in, r.stored); err != nil {
		return h, nil, nil, err
	}
	if h.hasCRC && crc32.ChecksumIEEE(r.stored) != uint32(h.crc) {
		return h, nil, nil, errors.New("a page fails its checksum")
	}
	apart := int(h.repetitionBytes) + int(h.levelBytes)
	levels, data = r.stored[h.repetitionBytes:apart:apart], r.stored[apart:]
	size := int(h.plainSize) - apart
	if r.codec != codecNone && !h.uncompressed && size > 0 {
		r.plain = Resize(r.plain, size)
		if data, err = r.codec.decompress(r.plain, data); err != nil {
			return h, nil, nil, err
		}
	}
	if size != 0 && len(data) != size {
		return h, nil, nil, fmt.Errorf("a page has %d bytes and its header says %d", len(data), size)
	}
	return h, levels, slices.Clip(data[:size]), nil
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderConcurrency(0))
})

// decompress fills dst, and never allocates what src may ask for.
func (c codec) decompress(dst, src []byte) ([]byte, error) {
	switch c {
	case codecSnappy:
		if n, err := snappy.DecodedLen(src); err != nil || n != len(dst) {
			return nil, snappy.ErrCorrupt
		}
		return snappy.Decode(dst, src)
	case codecZstd:
		d, err := zstdDecoder()
		if err != nil {
			return nil, err
		}
		return d.DecodeAll(src, dst[:0])
	case codecLZ4Raw:
		n, err := lz4.UncompressBlock(src, dst)
		return dst[:max(n, 0)], err
	case codecGzip, codecBrotli:
		library, err := compress.GetCodec(compress.Compression(c))
		if err != nil {
			return nil, err
		}
		// Reading on to the end verifies the checksum.
		out := bytes.NewBuffer(dst[:0])
		_, err = out.ReadFrom(io.LimitReader(library.NewReader(bytes.NewReader(src)), int64(len(dst))+1))
		return out.Bytes(), err
	default:
		return nil, &FileError{
			Cause:  "it is compressed by LZO or Hadoop's LZ4, which are not supported",
			Remedy: "write it again with zstd or snappy",
		}
	}
}
