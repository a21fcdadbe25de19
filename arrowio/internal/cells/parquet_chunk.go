package cells

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/parquet"
)

// byteStreamSplit is an encoding that Arrow v15 has no name for.
const byteStreamSplit parquet.Encoding = 9

// A chunkReader decodes one column of one row group, a page at a time. It relies
// on bounds checks to stop at damaged data, so fill runs under guard.Run.
type chunkReader struct {
	leaf       *leaf
	pages      pageReader
	dictionary Column
	left       int64 // rows in pages not yet read
	nullsLeft  int64 // nulls that the footer counts in them; far below 0 if it does not

	page        Column
	rows, taken int

	defined, indices []uint32
	unsplit          []byte
}

// fill makes sure that there are rows to take.
func (c *chunkReader) fill() error {
	for c.taken == c.rows {
		h, levels, data, err := c.pages.next()
		switch {
		case err != nil:
		case h.kind == dictionaryPage:
			err = c.decode(&c.dictionary, parquet.Encodings.Plain, data, int(h.values))
		case h.kind == dataPage || h.kind == dataPageV2:
			err = c.decodePage(h, levels, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *chunkReader) take(n int) Column {
	c.taken += n
	return c.page.slice(c.taken-n, c.taken)
}

func (c *chunkReader) decodePage(h pageHeader, levels, data []byte) error {
	if c.left -= int64(h.values); c.left < 0 || h.values < 0 {
		return errors.New("the pages hold more rows than the footer counts")
	}
	c.rows, c.taken = int(h.values), 0
	present := c.rows
	if c.leaf.optional {
		if h.kind == dataPage {
			if parquet.Encoding(h.levelEncoding) != parquet.Encodings.RLE {
				return unknownEncoding(parquet.Encoding(h.levelEncoding))
			}
			levels, data = cutPrefixed(data)
		}
		c.defined, present = Resize(c.defined, c.rows), 0
		decodeRuns(c.defined, levels, 1)
		for _, d := range c.defined {
			present += int(d)
		}
	}
	if c.nullsLeft >= 0 {
		if c.nullsLeft -= int64(c.rows - present); c.nullsLeft < 0 || c.left == 0 && c.nullsLeft > 0 {
			return errors.New("the number of nulls contradicts the footer")
		}
	}
	if err := c.decode(&c.page, parquet.Encoding(h.encoding), data, present); err != nil || present == c.rows {
		return err
	}
	switch p := &c.page; {
	case p.Kind == Text:
		p.Text = spread(p.Text, c.defined, "")
	case p.Kind.IsFloat():
		p.Num = spread(p.Num, c.defined, math.NaN())
	default:
		p.Int = spread(p.Int, c.defined, NullInt)
	}
	return nil
}

// spread moves the values to the rows that are defined, and nulls the others.
func spread[T any](values []T, defined []uint32, null T) []T {
	next := len(values)
	values = Resize(values, len(defined))
	for i, d := range slices.Backward(defined) {
		if d == 0 {
			values[i] = null
		} else {
			next--
			values[i] = values[next]
		}
	}
	return values
}

// cutPrefixed splits off bytes that follow their length.
func cutPrefixed(data []byte) (head, rest []byte) {
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end:end], data[end:]
}

func unknownEncoding(e parquet.Encoding) error {
	return &FileError{Cause: fmt.Sprintf("it is damaged, or uses Parquet encoding %d in a way that is not supported", e), Remedy: "write it again with default settings"}
}

// decode sets out to n values.
func (c *chunkReader) decode(out *Column, encoding parquet.Encoding, data []byte, n int) error {
	l, types := c.leaf, parquet.Types
	out.Kind, out.Text, out.Num, out.Int = l.kind, out.Text[:0], out.Num[:0], out.Int[:0]
	isBytes := l.physical == types.ByteArray || l.physical == types.FixedLenByteArray
	switch encodings := parquet.Encodings; {
	case n == 0:
	case encoding == encodings.RLEDict || encoding == encodings.PlainDict:
		c.indices = Resize(c.indices, n)
		decodeRuns(c.indices, data[1:], uint(data[0]))
		c.dictionary.Kind = l.kind
		out.Gather(&c.dictionary, c.indices)
		return nil
	case encoding == encodings.Plain:
		decodePlain(out, l, data, n)
	case encoding == byteStreamSplit && l.width > 0 && len(data) == n*l.width:
		c.unsplit = Resize(c.unsplit, len(data))
		for b := range l.width {
			for i, v := range data[b*n:][:n] {
				c.unsplit[i*l.width+b] = v
			}
		}
		decodePlain(out, l, c.unsplit, n)
	case encoding == encodings.RLE && l.physical == types.Boolean:
		runs, _ := cutPrefixed(data)
		c.indices = Resize(c.indices, n)
		decodeRuns(c.indices, runs, 1)
		out.Int = gather(out.Int, []int64{0, 1}, c.indices)
	case encoding == encodings.DeltaBinaryPacked && (l.physical == types.Int32 || l.physical == types.Int64):
		out.Int = Resize(out.Int, n)
		decodeDeltas(out.Int, data, l.width)
	case encoding == encodings.DeltaLengthByteArray && isBytes:
		out.Text = Resize(out.Text, n)
		decodeLengths(out.Text, data)
	case encoding == encodings.DeltaByteArray && isBytes:
		out.Text = Resize(out.Text, n)
		decodePrefixes(out.Text, data)
	default:
		return unknownEncoding(encoding)
	}
	if l.convert != nil {
		l.convert(out)
	}
	return nil
}

func decodePlain(out *Column, l *leaf, data []byte, n int) {
	le := binary.LittleEndian
	switch types := parquet.Types; l.physical {
	case types.Boolean:
		out.Int = Resize(out.Int, n)
		for i := range out.Int {
			out.Int[i] = int64(data[i/8] >> (i % 8) & 1)
		}
	case types.Int32:
		out.Int = decodeFixed(out.Int, data, n, 4, func(b []byte) int64 { return int64(int32(le.Uint32(b))) })
	case types.Int64:
		out.Int = decodeFixed(out.Int, data, n, 8, func(b []byte) int64 { return int64(le.Uint64(b)) })
	case types.Int96: // nanoseconds of the day, then the Julian day
		out.Int = decodeFixed(out.Int, data, n, 12, func(b []byte) int64 {
			return (int64(le.Uint32(b[8:]))-2440588)*microsPerDay + int64(le.Uint64(b))/1000
		})
	case types.Float:
		out.Num = decodeFixed(out.Num, data, n, 4, func(b []byte) float64 { return float64(math.Float32frombits(le.Uint32(b))) })
	case types.Double:
		out.Num = decodeFixed(out.Num, data, n, 8, func(b []byte) float64 { return math.Float64frombits(le.Uint64(b)) })
	default:
		text, at := string(data), 0
		for range n {
			length := l.width
			if l.physical == types.ByteArray {
				length, at = int(le.Uint32(data[at:])), at+4
			}
			out.Text, at = append(out.Text, text[at:at+length]), at+length
		}
	}
}

func decodeFixed[T any](out []T, data []byte, n, width int, value func([]byte) T) []T {
	out = Resize(out, len(data[:n*width])/width)
	for i := range out {
		out[i] = value(data[i*width:])
	}
	return out
}
