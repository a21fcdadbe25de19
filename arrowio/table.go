// Package arrowio holds the file formats: a small column table, written as
// Arrow IPC for work files and as Parquet or CSV for results. Users' files are
// read by the sub-package readings.
//
// Nothing here opens a path. Readers take an io.ReaderAt and a size, writers an
// io.Writer, which they never close. No other package of the project imports
// Arrow.
package arrowio

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"
)

// Kind is the type of a column. No column holds nulls.
type Kind uint8

// The kinds of column, with the field of Column that holds their values.
const (
	Float64   Kind = iota + 1 // F64
	Float32                   // F32
	Int64                     // I64
	Int32                     // I32
	Timestamp                 // I64: microseconds since 1970, UTC
	String                    // Str: UTF-8
	Binary                    // Str: any bytes, such as a WKB geometry
)

// String returns the name of the kind.
func (k Kind) String() string {
	names := [...]string{"", "float64", "float32", "int64", "int32", "timestamp", "string", "binary"}
	if k == 0 || int(k) >= len(names) {
		return fmt.Sprintf("kind(%d)", k)
	}
	return names[k]
}

// width returns the bytes a value takes, or 0 if that varies.
func (k Kind) width() int {
	switch k {
	case Float64, Int64, Timestamp:
		return 8
	case Float32, Int32:
		return 4
	default:
		return 0
	}
}

// A Column is a named slice of values. Only the slice that Kind names is set.
type Column struct {
	Name string
	Kind Kind
	F64  []float64
	F32  []float32
	I64  []int64
	I32  []int32
	Str  []string
}

// Float64s returns a column that shares v.
func Float64s(name string, v []float64) Column { return Column{Name: name, Kind: Float64, F64: v} }

// Float32s returns a column that shares v.
func Float32s(name string, v []float32) Column { return Column{Name: name, Kind: Float32, F32: v} }

// Int64s returns a column that shares v.
func Int64s(name string, v []int64) Column { return Column{Name: name, Kind: Int64, I64: v} }

// Int32s returns a column that shares v.
func Int32s(name string, v []int32) Column { return Column{Name: name, Kind: Int32, I32: v} }

// Timestamps returns a column that shares v, microseconds since 1970 in UTC.
func Timestamps(name string, v []int64) Column { return Column{Name: name, Kind: Timestamp, I64: v} }

// Strings returns a column that shares v.
func Strings(name string, v []string) Column { return Column{Name: name, Kind: String, Str: v} }

// Binaries returns a column that shares v, whose strings may hold any bytes.
func Binaries(name string, v []string) Column { return Column{Name: name, Kind: Binary, Str: v} }

// Len returns the number of values.
func (c *Column) Len() int {
	if w := c.Kind.width(); w > 0 {
		return len(c.bytes()) / w
	}
	return len(c.Str)
}

// Slice returns rows i to j-1, sharing the values.
func (c *Column) Slice(i, j int) Column {
	s := Column{Name: c.Name, Kind: c.Kind}
	switch c.Kind {
	case Float64:
		s.F64 = c.F64[i:j:j]
	case Float32:
		s.F32 = c.F32[i:j:j]
	case Int64, Timestamp:
		s.I64 = c.I64[i:j:j]
	case Int32:
		s.I32 = c.I32[i:j:j]
	case String, Binary:
		s.Str = c.Str[i:j:j]
	}
	return s
}

// bytes returns the memory of a fixed-width column. On the little-endian
// machines the project runs on, that is its encoding in Arrow and in Parquet.
func (c *Column) bytes() []byte {
	switch c.Kind {
	case Float64:
		return view[byte](c.F64)
	case Float32:
		return view[byte](c.F32)
	case Int64, Timestamp:
		return view[byte](c.I64)
	case Int32:
		return view[byte](c.I32)
	default:
		return nil
	}
}

// setBytes makes a fixed-width column share b, which must be aligned.
func (c *Column) setBytes(b []byte) {
	switch c.Kind {
	case Float64:
		c.F64 = view[float64](b)
	case Float32:
		c.F32 = view[float32](b)
	case Int64, Timestamp:
		c.I64 = view[int64](b)
	case Int32:
		c.I32 = view[int32](b)
	case String, Binary:
	}
}

type number interface {
	byte | int32 | int64 | float32 | float64
}

// view returns the memory of v as a slice of another type.
func view[To, From number](v []From) []To {
	n := len(v) * int(unsafe.Sizeof(From(0))) / int(unsafe.Sizeof(To(0)))
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(&v[0])), n)
}

// A Table is a list of columns of equal length. Where only names and kinds
// matter, as in the writers' constructors, its values are ignored.
type Table []Column

// Rows returns the number of rows.
func (t Table) Rows() int {
	if len(t) == 0 {
		return 0
	}
	return t[0].Len()
}

// Slice returns rows i to j-1, sharing the values.
func (t Table) Slice(i, j int) Table {
	s := make(Table, len(t))
	for k := range t {
		s[k] = t[k].Slice(i, j)
	}
	return s
}

// Column returns the column with this name, and whether there is one.
func (t Table) Column(name string) (Column, bool) {
	i := slices.IndexFunc(t, func(c Column) bool { return c.Name == name })
	if i < 0 {
		return Column{}, false
	}
	return t[i], true
}

// Require returns an error unless t has every column of want, by name and kind.
func (t Table) Require(want ...Column) error {
	for _, w := range want {
		if c, ok := t.Column(w.Name); !ok || c.Kind != w.Kind {
			return fmt.Errorf("table has no %v column %q", w.Kind, w.Name)
		}
	}
	return nil
}

// schema returns the names and kinds of t, after checking them.
func (t Table) schema() (Table, error) {
	if len(t) == 0 {
		return nil, errors.New("table has no columns")
	}
	s := make(Table, 0, len(t))
	for _, c := range t {
		if c.Kind < Float64 || c.Kind > Binary {
			return nil, fmt.Errorf("column %q has unknown %v", c.Name, c.Kind)
		}
		if _, taken := s.Column(c.Name); taken {
			return nil, fmt.Errorf("table has two columns named %q", c.Name)
		}
		s = append(s, Column{Name: c.Name, Kind: c.Kind})
	}
	return s, nil
}

// conforms checks that t has the columns of schema, in order and of one length.
func (t Table) conforms(schema Table) error {
	if len(t) != len(schema) {
		return fmt.Errorf("table has %d columns, its file has %d", len(t), len(schema))
	}
	for i, c := range t {
		if s := schema[i]; c.Name != s.Name || c.Kind != s.Kind {
			return fmt.Errorf("column %d is %v %q, its file has %v %q", i, c.Kind, c.Name, s.Kind, s.Name)
		}
		if c.Len() != t.Rows() {
			return fmt.Errorf("column %q has %d rows, column %q has %d", c.Name, c.Len(), t[0].Name, t.Rows())
		}
	}
	return nil
}
