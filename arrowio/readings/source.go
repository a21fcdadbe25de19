package readings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/tilekrige/tilekrige/arrowio/internal/cells"
)

// An openFile remembers a failed read, so that a broken connection is not taken
// for a damaged file.
type openFile struct {
	File
	size    int64
	stopped func() error
	failure error
}

func (f *openFile) ReadAt(p []byte, off int64) (n int, err error) {
	if off < 0 { // the fault of the bytes that point there, and not of the storage
		return 0, errors.New("it points before its own start")
	}
	if err = f.stopped(); err == nil {
		n, err = f.File.ReadAt(p, off)
	}
	if err != nil && !errors.Is(err, io.EOF) && f.failure == nil {
		f.failure = err
	}
	return n, err
}

// withFile calls use with an open file. Errors of use that no failure of the
// file or the context explains are the user's.
func withFile(ctx context.Context, open Opener, name string, use func(*openFile) error) error {
	file, size, err := open(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &Error{File: name, Cause: "there is no such file", Remedy: "check the path"}
	case errors.Is(err, fs.ErrPermission):
		return &Error{File: name, Cause: "permission to read it is denied", Remedy: "check its permissions"}
	case err != nil:
		return fmt.Errorf("open %s: %w", name, err)
	}
	defer func() { _ = file.Close() }() // nothing was written
	f := &openFile{File: file, size: size, stopped: ctx.Err}
	if err = use(f); err == nil {
		return nil
	}
	if failure := cmp.Or(f.failure, ctx.Err()); failure != nil {
		return fmt.Errorf("read %s: %w", name, failure)
	}
	return blame(err, name)
}

// blame returns err as an Error, in the given file unless it names another.
func blame(err error, file string) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		e.File = cmp.Or(e.File, file)
		return e
	}
	if f, ok := errors.AsType[*cells.FileError](err); ok {
		return &Error{File: file, Row: f.Line, Cause: f.Cause, Remedy: f.Remedy}
	}
	return &Error{File: file, Cause: fmt.Sprintf("it is damaged or cut short (%v)", err), Remedy: "download or write it again"}
}

// blameIn is blame for an error met in a part of the source, in which the lines
// of text count from the start of the part.
func (s *Source) blameIn(f *openFile, part cells.Part, err error) error {
	if err == nil {
		return nil
	}
	e := blame(err, s.label())
	if e.Row > 0 && e.File == s.label() && s.Entry.Format == cells.CSV {
		before, err := s.Entry.LinesBefore(f, part)
		if err != nil {
			return err
		}
		e.Row += before
	}
	return e
}

// rowNumber returns row i of a block as Error.Row counts.
func rowNumber(b *cells.Block, i int) int64 {
	if b.Lines != nil {
		return b.Lines[i]
	}
	return b.First + int64(i) + 1
}

// withTable opens a source that has been inspected.
func (s *Source) withTable(ctx context.Context, open Opener, use func(*openFile, cells.Table) error) error {
	return withFile(ctx, open, s.Name, func(f *openFile) error {
		if f.size != s.Size {
			return errChanged()
		}
		table, err := s.Entry.Open(f, s.Dialect)
		if err != nil {
			return blame(err, s.label())
		}
		return use(f, table)
	})
}

func errChanged() error {
	return fault("run again once nothing writes to it", "it changed while it was being read")
}

// eachTable identifies the tables of a file and passes each to use, with the
// units that a row below its header gives.
func eachTable(ctx context.Context, open Opener, name string, headers headerFinder,
	use func(f *openFile, s *Source, table cells.Table, units []string) error,
) error {
	return withFile(ctx, open, name, func(f *openFile) error {
		entries, err := cells.Entries(f, f.size, dataMembers)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			s := &Source{Name: name, Size: f.size, Entry: entry}
			table, units, err := s.identify(f, headers)
			if err == nil {
				err = use(f, s, table, units)
			}
			if err != nil {
				return blame(err, s.label())
			}
		}
		return nil
	})
}

func (s *Source) identify(f *openFile, headers headerFinder) (table cells.Table, units []string, err error) {
	if err := s.Entry.Identify(f); err != nil {
		return nil, nil, err
	}
	if s.Entry.Format == cells.CSV {
		head, err := s.Entry.Head(f)
		if err != nil {
			return nil, nil, err
		}
		if s.Dialect, units, err = headers.find(head); err != nil {
			return nil, nil, err
		}
	}
	table, err = s.Entry.Open(f, s.Dialect)
	return table, units, err
}
