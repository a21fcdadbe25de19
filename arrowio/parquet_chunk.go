package arrowio

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v15/parquet/metadata"
	"github.com/klauspost/compress/zstd"
)

const (
	pageSize  = 1 << 20
	probeSize = 4 << 10
)

var compressor = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(pageSize), zstd.WithEncoderCRC(false))
})

// A chunk is one column of one row group, ready to be written.
type chunk struct {
	pages      []page
	compressed bool
	stats      metadata.EncodedStatistics
}

type page struct {
	data              []byte
	values, plainSize int32
}

// A chunkEncoder encodes the successive chunks of one column.
type chunkEncoder struct {
	chunk    chunk
	previous []byte // the plain bytes of chunk, if it is compressed
	text     []byte // plain encoding of strings
	packed   []byte // the memory of compressed pages
}

// encode returns c as pages, which are valid until c changes or the next call.
func (e *chunkEncoder) encode(c *Column) (*chunk, error) {
	zstd, err := compressor()
	if err != nil {
		return nil, err
	}
	plain := c.bytes()
	if e.chunk.compressed && plain != nil && bytes.Equal(plain, e.previous) {
		return &e.chunk, nil
	}
	e.chunk = chunk{pages: e.chunk.pages[:0], stats: statistics(c)}
	if err := e.paginate(c); err != nil {
		return nil, err
	}
	if c.Kind == Float32 && len(plain) > probeSize {
		// Means and standard deviations are noise to zstd, and go out uncopied. A
		// sample tells them from columns such as probabilities that are mostly 0.
		e.packed = zstd.EncodeAll(plain[(len(plain)-probeSize)/2:][:probeSize], e.packed[:0])
		if len(e.packed) > probeSize*3/4 {
			return &e.chunk, nil
		}
	}
	e.packed = e.packed[:0]
	for i := range e.chunk.pages {
		p, start := &e.chunk.pages[i], len(e.packed)
		e.packed = zstd.EncodeAll(p.data, e.packed)
		p.data = e.packed[start:]
	}
	e.chunk.compressed = true
	e.previous = append(e.previous[:0], plain...)
	return &e.chunk, nil
}

// paginate cuts the plain encoding of c into pages.
func (e *chunkEncoder) paginate(c *Column) error {
	add := func(data []byte, values int) {
		e.chunk.pages = append(e.chunk.pages, page{data, int32(values), int32(len(data))})
	}
	if w := c.Kind.width(); w > 0 {
		for data := range slices.Chunk(c.bytes(), pageSize) {
			add(data, len(data)/w)
		}
		return nil
	}
	e.text = e.text[:0]
	start, first := 0, 0
	for i, s := range c.Str {
		if len(s) > math.MaxInt32/2 {
			return fmt.Errorf("column %q has a value of over 1 GiB", c.Name)
		}
		e.text = append(binary.LittleEndian.AppendUint32(e.text, uint32(len(s))), s...)
		if len(e.text)-start >= pageSize || i == len(c.Str)-1 {
			add(e.text[start:], i+1-first)
			start, first = len(e.text), i+1
		}
	}
	return nil
}

// statistics returns the range of the kinds that queries filter on (times,
// coordinates and row numbers), by which readers skip row groups.
func statistics(c *Column) metadata.EncodedStatistics {
	s := metadata.EncodedStatistics{Signed: true, HasNullCount: true}
	switch c.Kind {
	case Timestamp, Int64:
		setRange(&s, c.I64)
	case Float64:
		setRange(&s, c.F64)
	default:
	}
	return s
}

func setRange[T int64 | float64](s *metadata.EncodedStatistics, values []T) {
	lo, hi := values[0], values[0]
	for _, v := range values {
		if v >= lo && v <= hi {
			continue
		}
		switch {
		case v < lo:
			lo = v
		case v > hi:
			hi = v
		default:
			return // NaN has no order
		}
	}
	s.SetMin(view[byte]([]T{lo})).SetMax(view[byte]([]T{hi}))
}
