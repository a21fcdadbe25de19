package guard

import (
	"encoding/binary"

	flatbuffers "github.com/google/flatbuffers/go"
)

// A Flat is a table of Arrow's FlatBuffers metadata, whose generated accessors
// Arrow keeps private. Fields go by their position in Arrow's Message.fbs,
// Schema.fbs and File.fbs. Methods panic on damaged bytes: call them under Run.
type Flat struct{ t flatbuffers.Table }

// Root returns the root table of b.
func Root(b []byte) Flat {
	return Flat{flatbuffers.Table{Bytes: b[:len(b):len(b)], Pos: flatbuffers.GetUOffsetT(b)}}
}

func (f Flat) offset(field int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(f.t.Offset(flatbuffers.VOffsetT(4 + 2*field)))
}

// Int64 returns an integer field.
func (f Flat) Int64(field int) int64 {
	return f.t.GetInt64Slot(flatbuffers.VOffsetT(4+2*field), 0)
}

// Byte returns a one-byte field.
func (f Flat) Byte(field int) byte {
	return f.t.GetByteSlot(flatbuffers.VOffsetT(4+2*field), 0)
}

// Table returns a field that is a table.
func (f Flat) Table(field int) Flat {
	o := f.offset(field)
	if o == 0 {
		panic("a table is missing from the metadata")
	}
	return Flat{flatbuffers.Table{Bytes: f.t.Bytes, Pos: f.t.Indirect(f.t.Pos + o)}}
}

// Vector returns the bytes of a vector whose elements have the given size.
func (f Flat) Vector(field, size int) []byte {
	o := f.offset(field)
	if o == 0 {
		return nil
	}
	return f.t.Bytes[f.t.Vector(o):][:f.t.VectorLen(o)*size]
}

// Tables returns a vector of tables.
func (f Flat) Tables(field int) []Flat {
	tables := make([]Flat, len(f.Vector(field, 4))/4)
	for i := range tables {
		at := f.t.Vector(f.offset(field)) + flatbuffers.UOffsetT(4*i)
		tables[i] = Flat{flatbuffers.Table{Bytes: f.t.Bytes, Pos: f.t.Indirect(at)}}
	}
	return tables
}

// Fields of an IPC message and of its record batch.
const (
	MessageKind       = 1
	MessageHeader     = 2
	MessageBodyLength = 3
	BatchRows         = 0
	BatchBuffers      = 2
)

// Message splits the IPC message that starts b into its metadata and all that
// follows, its body first.
func Message(b []byte) (meta Flat, rest []byte) {
	end := 8 + int(binary.LittleEndian.Uint32(b[4:]))
	return Root(b[8:end]), b[end:]
}
