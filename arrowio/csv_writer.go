package arrowio

import (
	"encoding/csv"
	"encoding/hex"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
)

// A CSVWriter writes tables as the rows of one CSV file. Times are RFC 3339 in
// UTC, numbers the shortest text that reads back the same, binary values hex.
// No cell becomes a formula in a spreadsheet: text that could gets a leading
// apostrophe, and NaN and infinities are left empty.
type CSVWriter struct {
	out     *csv.Writer
	columns Table
	cells   []string
	line    []byte
	ends    []int
}

// NewCSVWriter starts a file with the names of columns as its header.
func NewCSVWriter(w io.Writer, columns Table) (*CSVWriter, error) {
	columns, err := columns.schema()
	if err != nil {
		return nil, err
	}
	cw := &CSVWriter{out: csv.NewWriter(newSink(w).Writer), columns: columns, ends: make([]int, len(columns))}
	for _, c := range columns {
		cw.cells = append(cw.cells, string(appendText(nil, c.Name)))
	}
	return cw, cw.out.Write(cw.cells)
}

// Write appends the rows of t.
func (w *CSVWriter) Write(t Table) error {
	if err := t.conforms(w.columns); err != nil {
		return err
	}
	for row := range t.Rows() {
		w.line = w.line[:0]
		for i := range t {
			w.line = appendCell(w.line, &t[i], row)
			w.ends[i] = len(w.line)
		}
		line, start := string(w.line), 0
		for i, end := range w.ends {
			w.cells[i], start = line[start:end], end
		}
		if err := w.out.Write(w.cells); err != nil {
			return err
		}
	}
	return nil
}

// Close writes what is buffered. It does not close the underlying writer.
func (w *CSVWriter) Close() error {
	w.out.Flush()
	return w.out.Error()
}

func appendCell(b []byte, c *Column, row int) []byte {
	switch c.Kind {
	case Float64:
		return appendFloat(b, c.F64[row], 64)
	case Float32:
		return appendFloat(b, float64(c.F32[row]), 32)
	case Int64:
		return strconv.AppendInt(b, c.I64[row], 10)
	case Int32:
		return strconv.AppendInt(b, int64(c.I32[row]), 10)
	case Timestamp:
		return time.UnixMicro(c.I64[row]).UTC().AppendFormat(b, time.RFC3339Nano)
	case Binary:
		return hex.AppendEncode(b, []byte(c.Str[row]))
	default:
		return appendText(b, c.Str[row])
	}
}

func appendFloat(b []byte, v float64, bits int) []byte {
	switch size := math.Abs(v); {
	case math.IsNaN(v) || math.IsInf(v, 0):
		return b
	case size >= 1e-4 && size < 1e15:
		return strconv.AppendFloat(b, v, 'f', -1, bits)
	default:
		return strconv.AppendFloat(b, v, 'g', -1, bits)
	}
}

func appendText(b []byte, s string) []byte {
	if lead := strings.TrimLeft(s, " \n"); lead != "" && strings.IndexByte("=+-@\t\r", lead[0]) >= 0 {
		b = append(b, '\'')
	}
	return append(b, s...)
}
