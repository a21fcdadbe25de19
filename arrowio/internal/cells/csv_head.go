package cells

import (
	"bytes"
	"io"
	"iter"
	"strings"
)

// HeadLines is the number of lines among which a header is sought.
const HeadLines = 500

// A Head is the first lines of a text file.
type Head struct {
	text []byte
	cr   bool
}

// Head reads the first lines of a text entry.
func (e *Entry) Head(r io.ReaderAt) (*Head, error) {
	const step = 64 << 10
	in, err := e.text(r, step)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	ended, lines := false, 0
	for !ended && lines < HeadLines && text.Len() < 3*MaxLine {
		n, err := text.ReadFrom(io.LimitReader(in, step))
		if err != nil {
			return nil, err
		}
		added := text.Bytes()[text.Len()-int(n):]
		ended, lines = n < step, lines+max(bytes.Count(added, []byte("\n")), bytes.Count(added, []byte("\r")))
	}
	h := &Head{text: text.Bytes()}
	if bytes.IndexByte(h.text[:min(len(h.text), 1024)], 0) >= 0 {
		return nil, &FileError{Cause: "it is not text, Parquet or Arrow", Remedy: "save it as CSV in UTF-8"}
	}
	if h.cr = bytes.IndexByte(bytes.TrimSuffix(h.text, []byte("\n")), '\n') < 0 && !bytes.HasSuffix(h.text, []byte("\r\n")); h.cr {
		h.text = bytes.ReplaceAll(h.text, []byte("\r"), []byte("\n"))
	}
	line := int64(0)
	for l := range bytes.Lines(h.text) {
		if line++; len(l) > MaxLine {
			return nil, longLine(line)
		}
	}
	if !ended {
		h.text = h.text[:bytes.LastIndexByte(h.text, '\n')+1]
	}
	return h, nil
}

// A Record is a row of a Head that is not blank.
type Record struct {
	Cells []string
	End   int64 // the offset of the next line
}

// Records returns the rows that start at an offset, as they are when split by a
// separator. Rows with stray quotes, as titles may have, are left out.
func (h *Head) Records(separator rune, offset int64) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		r := newCSVReader(bytes.NewReader(h.text[offset:]), separator)
		for range HeadLines {
			cells, err := r.Read()
			if err != nil && offset+r.InputOffset() == int64(len(h.text)) {
				return
			}
			if err != nil || blank(cells) {
				continue
			}
			for i := range cells {
				cells[i] = strings.TrimSpace(cells[i])
			}
			if !yield(Record{cells, offset + r.InputOffset()}) {
				return
			}
		}
	}
}

// Dialect returns the dialect of a file whose rows start at an offset.
func (h *Head) Dialect(separator rune, header []string, offset int64) (*Dialect, error) {
	for len(header) > 0 && header[len(header)-1] == "" {
		header = header[:len(header)-1]
	}
	d := &Dialect{Separator: separator, CR: h.cr, Skip: offset, SkipLines: int64(bytes.Count(h.text[:offset], []byte("\n")))}
	for _, name := range header {
		d.Header = append(d.Header, strings.ToValidUTF8(name, "\uFFFD"))
	}
	return d, tooManyColumns(len(header))
}
