package cells

import (
	"math"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v15/arrow/float16"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/schema"
)

// A leaf is the type of a Parquet column.
type leaf struct {
	chunk    int // position among the chunks of a row group
	physical parquet.Type
	width    int // bytes of a value, or 0
	optional bool
	kind     Kind
	// convert, if set, turns physical values (integers, floats or byte strings)
	// into cells of the kind.
	convert func(*Column)
}

// leafAt returns the type of an element of the schema.
func (t *parquetTable) leafAt(element int) leaf {
	e := t.footer.FileMetaData.Schema[element]
	repetition := parquet.Repetition(e.GetRepetitionType())
	l := leaf{physical: parquet.Type(e.GetType()), optional: repetition == parquet.Repetitions.Optional}
	switch types := parquet.Types; l.physical {
	case types.Boolean:
		l.convert = func(c *Column) { intsToText(c, func(v int64) string { return strconv.FormatBool(v != 0) }) }
	case types.Int32:
		l.kind, l.width = Integer, 4
	case types.Int64:
		l.kind, l.width = Integer, 8
	case types.Int96:
		l.kind, l.width = WallTime, 12
	case types.Float:
		l.kind, l.width = Single, 4
	case types.Double:
		l.kind, l.width = Double, 8
	case types.ByteArray:
	case types.FixedLenByteArray:
		l.width = int(e.GetTypeLength())
	default:
		l.kind = Unsupported
	}
	if l.kind == Unsupported || e.GetNumChildren() > 0 || repetition == parquet.Repetitions.Repeated {
		return leaf{kind: Unsupported}
	}
	t.annotate(&l, element)
	return l
}

// annotate applies an element's logical type, or the older converted type.
func (t *parquetTable) annotate(l *leaf, element int) {
	e := t.footer.FileMetaData.Schema[element]
	logical, old := e.LogicalType, schema.ConvertedTypes
	is := func(c schema.ConvertedType) bool {
		return e.ConvertedType != nil && schema.ConvertedType(*e.ConvertedType) == c
	}
	unit := func(millis, micros bool) time.Duration {
		switch {
		case millis:
			return time.Millisecond
		case micros:
			return time.Microsecond
		default:
			return time.Nanosecond
		}
	}
	times := func(kind Kind, unit time.Duration) {
		l.kind, l.convert = kind, func(c *Column) { toMicros(c.Int, unit) }
	}
	switch {
	case logical != nil && logical.DECIMAL != nil:
		l.setDecimal(logical.DECIMAL.Scale)
	case is(old.Decimal):
		l.setDecimal(e.GetScale())
	case logical != nil && logical.FLOAT16 != nil && l.physical == parquet.Types.FixedLenByteArray:
		l.kind, l.convert = Single, func(c *Column) {
			textToNumbers(c, func(b string) float64 { return float64(float16.FromLEBytes([]byte(b)).Float32()) })
		}
	case l.kind != Integer:
	case logical != nil && logical.TIMESTAMP != nil:
		stamp, kind := logical.TIMESTAMP, WallTime
		if stamp.IsAdjustedToUTC {
			kind = Instant
		}
		times(kind, unit(stamp.Unit.MILLIS != nil, stamp.Unit.MICROS != nil))
	case is(old.TimestampMillis), is(old.TimestampMicros):
		times(Instant, unit(is(old.TimestampMillis), true))
	case logical != nil && logical.DATE != nil, is(old.Date):
		times(Date, 24*time.Hour)
	case logical != nil && logical.TIME != nil:
		u := unit(logical.TIME.Unit.MILLIS != nil, logical.TIME.Unit.MICROS != nil)
		l.kind, l.convert = Text, func(c *Column) {
			intsToText(c, func(v int64) string { return time.Unix(0, v*int64(u)).UTC().Format("15:04:05.999999") })
		}
	case logical != nil && logical.INTEGER != nil && !logical.INTEGER.IsSigned && l.width == 4, is(old.Uint32):
		l.convert = func(c *Column) {
			for i, v := range c.Int {
				c.Int[i] = int64(uint32(v))
			}
		}
	}
}

func (l *leaf) setDecimal(scale int32) {
	divisor := math.Pow10(int(scale))
	switch l.kind {
	case Integer:
		l.kind, l.convert = Double, func(c *Column) {
			c.Num = Resize(c.Num, len(c.Int))
			for i, v := range c.Int {
				c.Num[i] = float64(v) / divisor
			}
		}
	case Text:
		l.kind, l.convert = Double, func(c *Column) {
			textToNumbers(c, func(b string) float64 { return bigEndian(b) / divisor })
		}
	default:
	}
}

// bigEndian returns the value of a two's complement integer of any length.
func bigEndian(b string) float64 {
	var flip byte
	if b[0] >= 0x80 {
		flip = 0xff
	}
	var high float64
	var low uint64
	for i := range len(b) {
		high, low = high*256+float64(low>>56), low<<8|uint64(b[i]^flip)
	}
	if flip != 0 {
		return -(high*0x1p64 + float64(low) + 1)
	}
	return high*0x1p64 + float64(low)
}

func intsToText(c *Column, format func(int64) string) {
	c.Text = Resize(c.Text, len(c.Int))
	for i, v := range c.Int {
		c.Text[i] = format(v)
	}
}

func textToNumbers(c *Column, decode func(string) float64) {
	c.Num = Resize(c.Num, len(c.Text))
	for i, b := range c.Text {
		c.Num[i] = decode(b)
	}
}
