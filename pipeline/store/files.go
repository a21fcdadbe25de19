package store

import (
	"context"
	"io"
)

// Write commits what fill writes as the file name. If fill fails, the store is
// unchanged.
func Write(ctx context.Context, s Store, name string, fill func(io.Writer) error) (Info, error) {
	w, err := s.Create(ctx, name)
	if err != nil {
		return Info{}, err
	}
	defer w.Abort()
	if err := fill(w); err != nil {
		return Info{}, err
	}
	return w.Commit()
}

// WriteFile commits data as the file name.
func WriteFile(ctx context.Context, s Store, name string, data []byte) (Info, error) {
	return Write(ctx, s, name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// ReadFile returns the whole of a file.
func ReadFile(ctx context.Context, s Store, name string) ([]byte, error) {
	f, err := s.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := make([]byte, f.Size())
	if _, err := io.ReadFull(Reader(f), data); err != nil {
		return nil, fileError("read", s.Location(), name, err)
	}
	return data, nil
}

// Reader returns a reader of the whole of f, from the start.
func Reader(f File) *io.SectionReader { return io.NewSectionReader(f, 0, f.Size()) }

// Verify reads the file that want describes, and fails with [ErrCorrupt] if
// its size or checksum differs.
func Verify(ctx context.Context, s Store, want Info) error {
	f, err := s.Open(ctx, want.Name)
	if err != nil {
		return err
	}
	defer f.Close()
	var sum checksum
	if f.Size() == want.Size {
		_, err = io.CopyBuffer(&sum, Reader(f), make([]byte, min(want.Size+1, blockSize)))
	}
	if err == nil && sum.info(want.Name) != want {
		err = ErrCorrupt
	}
	return fileError("verify", s.Location(), want.Name, err)
}

// Fenced returns a view of s in which a file is committed only if check passes
// just before. A worker that wakes from a long pause uses it to notice that
// its job has finished or been replaced.
//
// On a directory the fence has no gap: taking or releasing the lock discards
// every file begun earlier, so change what check reads before doing either.
func Fenced(s Store, check func(context.Context) error) Store { return fenced{s, check} }

type fenced struct {
	Store
	check func(context.Context) error
}

func (f fenced) Create(ctx context.Context, name string) (Writer, error) {
	w, err := f.Store.Create(ctx, name)
	if err != nil {
		return nil, err
	}
	return fencedWriter{w, func() error { return f.check(ctx) }}, nil
}

type fencedWriter struct {
	Writer
	check func() error
}

func (w fencedWriter) Commit() (Info, error) {
	if err := w.check(); err != nil {
		w.Abort()
		return Info{}, err
	}
	return w.Writer.Commit()
}
