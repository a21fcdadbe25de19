// Package cells reads the cells of CSV, Parquet and Arrow files in blocks of
// columns, with no regard to what they mean.
package cells

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
)

// MaxColumns is the most columns a file may have.
const MaxColumns = 1 << 14

// Kind is the type of a column's cells.
type Kind uint8

// The kinds, with the field of Column that holds them.
const (
	Text        Kind = iota // Text; "" is null
	Double                  // Num; NaN is null
	Single                  // Num, from float32
	Integer                 // Int; NullInt is null
	Instant                 // Int: microseconds since 1970 in UTC
	WallTime                // Int: the same, by a clock in no stated zone
	Date                    // Int: the same, at midnight
	Unsupported             // lists, structs and the like
)

// NullInt is the null of Column.Int.
const NullInt = math.MinInt64

// IsTime reports whether cells of this kind are points in time.
func (k Kind) IsTime() bool { return k == Instant || k == WallTime || k == Date }

// IsFloat reports whether cells of this kind are in Column.Num.
func (k Kind) IsFloat() bool { return k == Double || k == Single }

// A Field is the name and kind of a column.
type Field struct {
	Name string
	Kind Kind
}

// A Column holds cells in the slice that its Kind names.
type Column struct {
	Kind Kind
	Text []string
	Num  []float64
	Int  []int64
}

// String returns cell i as text, and "" for a null.
func (c *Column) String(i int) string {
	switch {
	case c.Kind == Text:
		return c.Text[i]
	case c.Kind.IsFloat() && math.IsNaN(c.Num[i]), !c.Kind.IsFloat() && c.Int[i] == NullInt:
		return ""
	case c.Kind == Double:
		return strconv.FormatFloat(c.Num[i], 'f', -1, 64)
	case c.Kind == Single:
		return strconv.FormatFloat(c.Num[i], 'f', -1, 32)
	case c.Kind == Integer:
		return strconv.FormatInt(c.Int[i], 10)
	case c.Kind == Instant:
		return time.UnixMicro(c.Int[i]).UTC().Format(time.RFC3339Nano)
	case c.Int[i]%microsPerDay == 0:
		return time.UnixMicro(c.Int[i]).UTC().Format(time.DateOnly)
	default:
		return time.UnixMicro(c.Int[i]).UTC().Format("2006-01-02T15:04:05.999999")
	}
}

// Repeats reports whether cell i equals the one before it.
func (c *Column) Repeats(i int) bool {
	switch {
	case i == 0:
		return false
	case c.Kind == Text:
		return c.Text[i] == c.Text[i-1]
	case c.Kind.IsFloat():
		return c.Num[i] == c.Num[i-1]
	default:
		return c.Int[i] == c.Int[i-1]
	}
}

// Gather sets c to the cells of from at the given positions.
func (c *Column) Gather(from *Column, at []uint32) {
	switch c.Kind = from.Kind; {
	case c.Kind == Text:
		c.Text = gather(c.Text, from.Text, at)
	case c.Kind.IsFloat():
		c.Num = gather(c.Num, from.Num, at)
	default:
		c.Int = gather(c.Int, from.Int, at)
	}
}

func gather[T any](to, from []T, at []uint32) []T {
	to = Resize(to, len(at))
	for i, j := range at {
		to[i] = from[j]
	}
	return to
}

// Append adds the cells of from to c.
func (c *Column) Append(from *Column) {
	switch c.Kind = from.Kind; {
	case c.Kind == Text:
		c.Text = append(c.Text, from.Text...)
	case c.Kind.IsFloat():
		c.Num = append(c.Num, from.Num...)
	default:
		c.Int = append(c.Int, from.Int...)
	}
}

func (c *Column) slice(i, j int) Column {
	switch {
	case c.Kind == Text:
		return Column{Kind: c.Kind, Text: c.Text[i:j]}
	case c.Kind.IsFloat():
		return Column{Kind: c.Kind, Num: c.Num[i:j]}
	default:
		return Column{Kind: c.Kind, Int: c.Int[i:j]}
	}
}

func (c *Column) setNull(i int) {
	switch {
	case c.Kind == Text:
		c.Text[i] = ""
	case c.Kind.IsFloat():
		c.Num[i] = math.NaN()
	default:
		c.Int[i] = NullInt
	}
}

// Resize returns v with length n, in the same memory if that is large enough.
func Resize[T any](v []T, n int) []T {
	return slices.Grow(v, max(0, n-len(v)))[:n]
}

const microsPerDay = 86400_000_000

// toMicros converts times that count in unit. Those that would overflow become
// the largest time, which no reader accepts.
func toMicros(times []int64, unit time.Duration) {
	factor := int64(unit / time.Microsecond)
	if factor == 1 {
		return
	}
	limit := math.MaxInt64 / max(factor, 1)
	for i, t := range times {
		switch {
		case t == NullInt:
		case factor == 0:
			times[i] = t / 1000
		case t > limit || t < -limit:
			times[i] = math.MaxInt64
		default:
			times[i] = t * factor
		}
	}
}

// A Block is a run of rows. It is valid until the callback that gets it returns.
type Block struct {
	Rows int
	// Columns go by their position in the file. Only those asked for are set.
	Columns []Column
	// First is the position of the first row in the file, from 0. In a later
	// part of a text file, it and Lines count from the start of that part.
	First int64
	// Lines and Empty are set for text files only: the line on which each row
	// starts, from 1, and whether it is separators alone.
	Lines []int64
	Empty []bool
}

// blockRows returns the rows of a block with this many columns.
func blockRows(columns int) int { return min(4096, (1<<19)/max(columns, 1)) }

// A Part is a piece of a table that can be read alone: a range of bytes of a
// text file, of row groups of Parquet or of record batches of Arrow. The zero
// Part of a text file or an Arrow stream is all of it.
type Part struct {
	Start int64 `json:"start,omitempty"`
	End   int64 `json:"end,omitempty"`
	First int64 `json:"first,omitempty"` // position of its first row, if known
}

// A Table is an open file of any format.
type Table interface {
	Fields() []Field
	// Parts cuts the table into parts of about this many bytes of text, or a
	// 32nd as many rows.
	Parts(bytes int64) ([]Part, error)
	// Read passes the wanted columns of a part to yield, whose error it returns.
	Read(part Part, want []int, yield func(*Block) error) error
}

// groupParts joins groups with the given numbers of rows into parts.
func groupParts(rows []int64, bytes int64) []Part {
	var parts []Part
	var first int64
	for i, n := range rows {
		if len(parts) == 0 || first-parts[len(parts)-1].First >= bytes/32 {
			parts = append(parts, Part{Start: int64(i), First: first})
		}
		parts[len(parts)-1].End = int64(i + 1)
		first += n
	}
	return parts
}

// A FileError is an error that comes with a remedy. Any other error of this package
// is that of a read or a callback, or means that the file is damaged.
type FileError struct {
	Line          int64 // as in Block.Lines, or 0
	Cause, Remedy string
}

func (f *FileError) Error() string { return f.Cause }

func tooManyColumns(n int) error {
	if n <= MaxColumns {
		return nil
	}
	return &FileError{
		Cause:  fmt.Sprintf("it has %d columns, and the limit is %d", n, MaxColumns),
		Remedy: "give one reading a row, or split the file",
	}
}
