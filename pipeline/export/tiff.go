package export

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"
)

// The container follows TIFF revision 6.0, section 2, and for files past 4 GiB its BigTIFF variant, in which counts and
// offsets have eight bytes.

// A fieldType is the type of a TIFF field's values.
type fieldType struct {
	code uint16
	size int
}

var (
	typeASCII  = fieldType{2, 1}
	typeShort  = fieldType{3, 2}
	typeLong   = fieldType{4, 4}
	typeDouble = fieldType{12, 8}
	typeLong8  = fieldType{16, 8}
)

// A field is an entry of a TIFF directory. Its values are computed as they are written, since there can be millions.
type field struct {
	tag uint16
	fieldType
	count int
	bits  func(i int) uint64
}

func repeated(tag uint16, t fieldType, count, value int) field {
	return field{tag, t, count, func(int) uint64 { return uint64(value) }}
}

func shorts(tag uint16, values ...int) field {
	return field{tag, typeShort, len(values), func(i int) uint64 { return uint64(values[i]) }}
}

func doubles(tag uint16, values ...float64) field {
	return field{tag, typeDouble, len(values), func(i int) uint64 { return math.Float64bits(values[i]) }}
}

func ascii(tag uint16, text string) field {
	text += "\x00"
	return field{tag, typeASCII, len(text), func(i int) uint64 { return uint64(text[i]) }}
}

// A directory is the head of a TIFF file with one image: the header, the fields in order of their tags, and then the
// values that are too long for their fields.
type directory struct {
	big    bool
	fields []field
}

// word returns the size of an offset.
func (d *directory) word() int {
	if d.big {
		return 8
	}
	return 4
}

// counter returns the size of the count of fields.
func (d *directory) counter() int {
	if d.big {
		return 8
	}
	return 2
}

// spill returns the room that a field's values take outside it. Offsets must be even.
func (d *directory) spill(f field) int {
	if size := f.size * f.count; size > d.word() {
		return size + size%2
	}
	return 0
}

// fieldsEnd returns the offset of the first value that lies outside its field.
func (d *directory) fieldsEnd() int {
	return 2*d.word() + d.counter() + len(d.fields)*(4+2*d.word()) + d.word()
}

// size returns the offset at which the image's data can start.
func (d *directory) size() int64 {
	size := int64(d.fieldsEnd())
	for _, f := range d.fields {
		size += int64(d.spill(f))
	}
	return size
}

func (d *directory) write(to io.Writer) error {
	w, word := bufio.NewWriter(to), d.word()
	put := func(size int, v uint64) {
		_, _ = w.Write(binary.LittleEndian.AppendUint64(w.AvailableBuffer(), v)[:size]) // Flush returns any error
	}
	values := func(f field, room int) {
		for i := range f.count {
			put(f.size, f.bits(i))
		}
		put(room-f.size*f.count, 0)
	}
	put(2, 'I'<<8|'I')
	if d.big {
		put(2, 43)
		put(4, 8) // the size of an offset, and two bytes of zero
	} else {
		put(2, 42)
	}
	put(word, uint64(2*word))
	put(d.counter(), uint64(len(d.fields)))
	next := d.fieldsEnd()
	for _, f := range d.fields {
		put(2, uint64(f.tag))
		put(2, uint64(f.code))
		put(word, uint64(f.count))
		if d.spill(f) == 0 {
			values(f, word)
		} else {
			put(word, uint64(next))
			next += d.spill(f)
		}
	}
	put(word, 0) // there is no further directory
	for _, f := range d.fields {
		if room := d.spill(f); room > 0 {
			values(f, room)
		}
	}
	return w.Flush()
}
