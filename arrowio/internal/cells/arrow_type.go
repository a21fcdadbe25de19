package cells

import (
	"math"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
)

func arrowKind(t arrow.DataType) Kind {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return arrowKind(t.ValueType)
	case *arrow.TimestampType:
		if t.TimeZone == "" {
			return WallTime
		}
		return Instant
	case *arrow.Date32Type, *arrow.Date64Type:
		return Date
	case *arrow.Float64Type, arrow.DecimalType:
		return Double
	case *arrow.Float32Type, *arrow.Float16Type:
		return Single
	case *arrow.StringType, *arrow.LargeStringType, *arrow.StringViewType, *arrow.BooleanType, *arrow.Time32Type, *arrow.Time64Type:
		return Text
	}
	if arrow.IsInteger(t.ID()) {
		return Integer
	}
	return Unsupported
}

// setArray sets c to the values of a, whose kind is not Unsupported.
func (c *Column) setArray(a arrow.Array) {
	c.Kind = arrowKind(a.DataType())
	switch a := a.(type) {
	case *array.Dictionary:
		c.setDictionary(a)
	case *array.Float64:
		c.Num = convert(c.Num, a.Float64Values())
	case *array.Float32:
		c.Num = convert(c.Num, a.Float32Values())
	case *array.Float16:
		c.Num = tabulate(c.Num, a, func(i int) float64 { return float64(a.Value(i).Float32()) })
	case *array.Decimal128:
		c.Num = tabulate(c.Num, a, func(i int) float64 { return a.Value(i).ToFloat64(0) / decimalUnit(a) })
	case *array.Decimal256:
		c.Num = tabulate(c.Num, a, func(i int) float64 { return a.Value(i).ToFloat64(0) / decimalUnit(a) })
	case *array.Timestamp:
		c.Int = convert(c.Int, a.TimestampValues())
		if t, ok := a.DataType().(*arrow.TimestampType); ok {
			toMicros(c.Int, t.Unit.Multiplier())
		}
	case *array.Date32:
		c.Int = convert(c.Int, a.Date32Values())
		toMicros(c.Int, 24*time.Hour)
	case *array.Date64:
		c.Int = convert(c.Int, a.Date64Values())
		toMicros(c.Int, time.Millisecond)
	default:
		if c.Kind == Integer {
			c.Int = integers(c.Int, a)
		} else {
			c.Text = tabulate(c.Text, a, a.ValueStr)
		}
	}
	if c.length() != a.Len() {
		panic("a column lacks its values")
	}
	if a.NullN() > 0 {
		for i := range a.Len() {
			if a.IsNull(i) {
				c.setNull(i)
			}
		}
	}
}

func (c *Column) setDictionary(a *array.Dictionary) {
	// Only the entries in use are converted, so a block costs the same however
	// long the dictionary is.
	c.Text, c.Num, c.Int = c.Text[:0], c.Num[:0], c.Int[:0]
	entries := map[int]*Column{-1: {Kind: c.Kind, Text: []string{""}, Num: []float64{0}, Int: []int64{0}}}
	for i := range a.Len() {
		index := -1
		if a.IsValid(i) {
			index = a.GetValueIndex(i)
		}
		entry := entries[index]
		if entry == nil {
			entry = new(Column)
			entry.setArray(array.NewSlice(a.Dictionary(), int64(index), int64(index+1)))
			entries[index] = entry
		}
		c.Append(entry)
	}
}

func (c *Column) length() int {
	switch {
	case c.Kind == Text:
		return len(c.Text)
	case c.Kind.IsFloat():
		return len(c.Num)
	default:
		return len(c.Int)
	}
}

func decimalUnit(a arrow.Array) float64 {
	if t, ok := a.DataType().(arrow.DecimalType); ok {
		return math.Pow10(int(t.GetScale()))
	}
	return 1
}

func integers(out []int64, a arrow.Array) []int64 {
	switch a := a.(type) {
	case *array.Int8:
		return convert(out, a.Int8Values())
	case *array.Int16:
		return convert(out, a.Int16Values())
	case *array.Int32:
		return convert(out, a.Int32Values())
	case *array.Int64:
		return convert(out, a.Int64Values())
	case *array.Uint8:
		return convert(out, a.Uint8Values())
	case *array.Uint16:
		return convert(out, a.Uint16Values())
	case *array.Uint32:
		return convert(out, a.Uint32Values())
	case *array.Uint64:
		return convert(out, a.Uint64Values())
	}
	return nil
}

func convert[To int64 | float64, From ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64](out []To, values []From) []To {
	out = Resize(out, len(values))
	for i, v := range values {
		out[i] = To(v)
	}
	return out
}

func tabulate[T any](out []T, a arrow.Array, value func(int) T) []T {
	out = Resize(out, a.Len())
	for i := range out {
		out[i] = value(i)
	}
	return out
}
