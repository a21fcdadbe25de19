package cells

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tilekrige/tilekrige/arrowio/internal/guard"
)

// MaxLine is the length in bytes beyond which a row of text is refused.
const MaxLine = 1 << 20

// blockBytes bounds the text that one block keeps alive.
const blockBytes = 4 << 20

// A Dialect is how a text file is laid out.
type Dialect struct {
	Separator rune     `json:"separator"`
	CR        bool     `json:"cr,omitempty"` // lines end in a carriage return alone
	Skip      int64    `json:"skip"`         // bytes of text before the first row
	SkipLines int64    `json:"skip_lines"`   // lines of the same
	Header    []string `json:"header"`
}

type csvTable struct {
	entry   *Entry
	r       io.ReaderAt
	dialect *Dialect
}

func (t *csvTable) Fields() []Field {
	fields := make([]Field, len(t.dialect.Header))
	for i, name := range t.dialect.Header {
		fields[i].Name = name
	}
	return fields
}

// text returns the entry as UTF-8, by its byte-order mark if it has one.
func (e *Entry) text(r io.ReaderAt, readSize int64) (io.Reader, error) {
	in, err := e.stream(r, readSize)
	if err != nil {
		return nil, err
	}
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop)), nil
}

// crReader turns carriage returns into line feeds.
type crReader struct{ io.Reader }

func (c crReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}

func newCSVReader(in io.Reader, separator rune) *csv.Reader {
	r := csv.NewReader(in)
	r.Comma, r.FieldsPerRecord = separator, -1
	r.TrimLeadingSpace = separator != '\t' // it would swallow empty cells
	return r
}

// Parts cuts plain text at line ends. A cut could fall inside a quoted cell, so
// one is made only where whole rows follow. Should that mislead, the part before
// it ends in an open quote and fails: rows are never misread.
func (t *csvTable) Parts(size int64) ([]Part, error) {
	e := t.entry
	if e.compressed() || t.dialect.CR || e.Length/2 < size {
		return []Part{{}}, nil
	}
	var parts []Part
	var start int64
	for at := t.dialect.Skip + size; at+size/2 < e.Length; at += size {
		window, err := guard.ReadAt(t.r, e.Offset+at, min(64<<10, e.Length-at))
		if err != nil {
			return nil, err
		}
		first, last := bytes.IndexByte(window, '\n')+1, bytes.LastIndexByte(window, '\n')+1
		if cut := at + int64(first); first < last && cut > start && t.wholeRows(window[first:last]) {
			parts, start = append(parts, Part{Start: start, End: cut}), cut
		}
	}
	return append(parts, Part{Start: start, End: e.Length}), nil
}

// wholeRows reports whether text is UTF-8 rows of one line each.
func (t *csvTable) wholeRows(text []byte) bool {
	if bytes.IndexByte(text, 0) >= 0 { // UTF-16
		return false
	}
	rows, err := newCSVReader(bytes.NewReader(text), t.dialect.Separator).ReadAll()
	return err == nil && !slices.ContainsFunc(rows, func(row []string) bool {
		return !t.fits(row) || slices.ContainsFunc(row, func(cell string) bool { return strings.Contains(cell, "\n") })
	})
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(s string) bool { return strings.TrimSpace(s) != "" })
}

// fits reports whether a row has the header's cells, empty ones at the end aside.
func (t *csvTable) fits(row []string) bool {
	n := len(t.dialect.Header)
	return len(row) >= n && blank(row[n:]) || blank(row)
}

// open returns the rows of a part, and the number of lines it skipped.
func (t *csvTable) open(part Part) (in io.Reader, skipped int64, err error) {
	e := *t.entry
	if part.Start > 0 {
		return buffered(t.r, e.Offset+part.Start, part.End-part.Start, readSize), 0, nil
	}
	if part.End > 0 && !e.compressed() {
		e.Length = part.End
	}
	if in, err = e.text(t.r, readSize); err != nil {
		return nil, 0, err
	}
	if t.dialect.CR {
		in = crReader{in}
	}
	_, err = io.CopyN(io.Discard, in, t.dialect.Skip)
	return in, t.dialect.SkipLines, err
}

func (t *csvTable) Read(part Part, want []int, yield func(*Block) error) error {
	in, skipped, err := t.open(part)
	if err != nil {
		return err
	}
	limited := &limitedReader{r: in, err: errLongLine}
	r := newCSVReader(limited, t.dialect.Separator)
	r.ReuseRecord = true
	b := &Block{Columns: make([]Column, len(t.dialect.Header))}
	var flushed int64
	flush := func() error {
		if b.Rows == 0 {
			return nil
		}
		err := yield(b)
		b.First, b.Rows, b.Lines, b.Empty = b.First+int64(b.Rows), 0, b.Lines[:0], b.Empty[:0]
		for _, c := range want {
			b.Columns[c].Text = b.Columns[c].Text[:0]
		}
		flushed = r.InputOffset()
		return err
	}
	for line, rows := skipped, blockRows(len(want)); ; {
		limited.left = MaxLine
		row, err := r.Read()
		if errors.Is(err, io.EOF) {
			return flush()
		}
		if err == nil {
			n, _ := r.FieldPos(0)
			line = skipped + int64(n)
		}
		if err != nil || !t.fits(row) {
			// A fault in an earlier row is the one to report.
			if err := flush(); err != nil {
				return err
			}
			return t.rowFault(err, row, line, skipped)
		}
		b.add(row, want, line)
		if b.Rows == rows || r.InputOffset()-flushed > blockBytes {
			if err := flush(); err != nil {
				return err
			}
		}
	}
}

func (b *Block) add(row []string, want []int, line int64) {
	empty := blank(row)
	if empty && len(row) == 1 { // a line of spaces is no row
		return
	}
	for _, c := range want {
		cell := ""
		if !empty {
			cell = strings.TrimSpace(row[c])
		}
		b.Columns[c].Text = append(b.Columns[c].Text, cell)
	}
	b.Rows, b.Lines, b.Empty = b.Rows+1, append(b.Lines, line), append(b.Empty, empty)
}

var errLongLine = errors.New("long line")

func longLine(line int64) error {
	return &FileError{
		Line:   line,
		Cause:  fmt.Sprintf("the row is longer than the limit of %d MiB", MaxLine>>20),
		Remedy: "check that the file is a table and that every quote is closed",
	}
}

// rowFault explains why the row at or after line could not be read.
func (t *csvTable) rowFault(err error, row []string, line, skipped int64) error {
	if parsing, ok := errors.AsType[*csv.ParseError](err); ok {
		return &FileError{
			Line:   skipped + int64(parsing.StartLine),
			Cause:  "a quote is out of place or not closed",
			Remedy: `put a cell that holds a quote in quotes, and double the inner one ("5"" pipe")`,
		}
	}
	switch n := len(t.dialect.Header); {
	case errors.Is(err, errLongLine):
		return longLine(line + 1)
	case err != nil:
		return err
	case len(row) > n:
		return &FileError{line, fmt.Sprintf("the row has %d cells and the header %d", len(row), n),
			"name every column, and put quotes round cells that hold the separator, such as decimal commas"}
	default:
		return &FileError{line, fmt.Sprintf("the row (%.40q) has %d cells and the header %d", row[0], len(row), n),
			"complete or remove it, and check that the file is not cut short"}
	}
}

// LinesBefore returns the number of lines of a text file before a part of it.
func (e *Entry) LinesBefore(r io.ReaderAt, part Part) (lines int64, err error) {
	for in := buffered(r, e.Offset, part.Start, readSize); ; {
		switch _, err := in.ReadSlice('\n'); {
		case err == nil:
			lines++
		case errors.Is(err, io.EOF):
			return lines, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return 0, err
		}
	}
}
