package readings

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tilekrige/tilekrige/arrowio"
)

// files are contents by name.
type files map[string]string

type memoryFile struct{ *strings.Reader }

func (memoryFile) Close() error { return nil }

func (f files) open(name string) (File, int64, error) {
	content, ok := f[name]
	if !ok {
		return nil, 0, fs.ErrNotExist
	}
	return memoryFile{strings.NewReader(content)}, int64(len(content)), nil
}

func one(content string) files { return files{"in": content} }

func testdata(t testing.TB, name string) string {
	t.Helper()
	b, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(b)
}

// A result has each row as text: x y [time] [value] [±sd] [#row] [others].
type result struct {
	rows   []string
	tally  Tally
	layout *Layout
}

// viaJSON passes a value from one process to another.
func viaJSON[T any](t testing.TB, v T) (out T) {
	t.Helper()
	b, err := json.Marshal(v)
	if err == nil {
		err = json.Unmarshal(b, &out)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// read does what a coordinator and its workers do.
func (f files) read(t testing.TB, o Options) (result, error) {
	t.Helper()
	return readFrom(t, f.open, slices.Sorted(maps.Keys(f)), o)
}

func readFrom(t testing.TB, open Opener, names []string, o Options) (r result, err error) {
	t.Helper()
	ctx := context.Background()
	if r.layout, err = Inspect(ctx, open, names, o); err != nil {
		return r, err
	}
	r.layout = viaJSON(t, r.layout)
	reader, err := NewReader(ctx, open, r.layout)
	if err != nil {
		return r, err
	}
	for _, split := range r.layout.Splits {
		tally, err := reader.Read(ctx, split, func(b *Batch) error {
			for i := range b.Len() {
				r.rows = append(r.rows, formatRow(b, i))
			}
			return nil
		})
		if err != nil {
			return r, err
		}
		r.tally.Merge(viaJSON(t, tally))
	}
	accounted := r.tally.Used
	for _, n := range r.tally.Skipped {
		accounted += n
	}
	if accounted != r.tally.Rows || int(r.tally.Used) != len(r.rows) {
		t.Fatalf("%d rows came, with the tally %+v", len(r.rows), r.tally)
	}
	return r, r.layout.Check(r.tally)
}

func formatRow(b *Batch, i int) string {
	s := fmt.Sprint(b.X[i], b.Y[i])
	if b.Time != nil {
		s += " " + strings.TrimSuffix(time.UnixMicro(b.Time[i]).UTC().Format("2006-01-02T15:04:05.999999"), "T00:00:00")
	}
	if b.Value != nil {
		s += fmt.Sprint(" ", b.Value[i])
	}
	if b.ErrorSD != nil {
		s += fmt.Sprint(" ±", b.ErrorSD[i])
	}
	if b.Row != nil {
		s += fmt.Sprint(" #", b.Row[i])
	}
	for _, c := range slices.Concat(b.Covariates, b.Kept) {
		if c.Kind == arrowio.String {
			s += fmt.Sprintf(" %q", c.Str[i])
		} else {
			s += fmt.Sprint(" ", c.F64[i])
		}
	}
	return s
}

type skips = map[Reason]int64

// expect checks the rows read, one a line, and those skipped.
func (f files) expect(t *testing.T, o Options, skipped skips, rows ...string) result {
	t.Helper()
	r, err := f.read(t, o)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(r.rows, rows) {
		t.Errorf("read\n  %.1000s\nwant\n  %.1000s", strings.Join(r.rows, "\n  "), strings.Join(rows, "\n  "))
	}
	if !maps.Equal(r.tally.Skipped, skipped) {
		t.Errorf("skipped %v, want %v", r.tally.Skipped, skipped)
	}
	return r
}

// refuse checks that reading ends in an Error that says all of the phrases.
func (f files) refuse(t *testing.T, o Options, phrases ...string) {
	t.Helper()
	r, err := f.read(t, o)
	e, ok := errors.AsType[*Error](err)
	if !ok {
		t.Fatalf("got %v and rows %.100q, want an Error about %q", err, r.rows[:min(5, len(r.rows))], phrases)
	}
	for _, phrase := range phrases {
		if message := viaJSON(t, e).Error(); !strings.Contains(message, phrase) {
			t.Errorf("%q is not in: %s", phrase, message)
		}
	}
}

func gzipped(t testing.TB, content string) string {
	t.Helper()
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, gzip.BestSpeed)
	_, err := w.Write([]byte(content))
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func zipped(t testing.TB, method uint16, members files) string {
	t.Helper()
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		member, err := w.CreateHeader(&zip.FileHeader{Name: name, Method: method})
		if err == nil {
			_, err = member.Write([]byte(members[name]))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func list(items ...string) []string { return items }
