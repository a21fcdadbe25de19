package pipeline

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"

	"github.com/tilekrige/tilekrige/pipeline/store"
)

// An OutputFile is a result that is one file, at a path or an s3:// URL. It appears whole or not at all.
type OutputFile struct {
	store store.Store
	name  string
}

// NewOutputFile returns the file that a flag names. It fails if there is one already, unless that may be replaced.
func NewOutputFile(ctx context.Context, flag, location string, replace bool) (*OutputFile, error) {
	resolved, err := store.Resolve(location)
	if err != nil {
		return nil, badInput("--%s: %w", flag, err)
	}
	dir, name := path.Split(filepath.ToSlash(resolved))
	st, err := store.Open(dir)
	if err != nil {
		return nil, badInput("--%s: %w", flag, err)
	}
	f, err := st.Open(ctx, name)
	switch {
	case err == nil:
		if f.Close(); !replace {
			return nil, badInput("--%s %s exists: give another name, or --overwrite to replace it", flag, location)
		}
	case !errors.Is(err, fs.ErrNotExist):
		return nil, badInput("--%s must name a file: %w", flag, err)
	}
	return &OutputFile{st, name}, nil
}

// Create starts the file, which stays invisible until it is committed.
func (f *OutputFile) Create(ctx context.Context) (store.Writer, error) {
	return f.store.Create(ctx, f.name)
}

// WriteAll commits data as the file.
func (f *OutputFile) WriteAll(ctx context.Context, data []byte) error {
	_, err := store.WriteFile(ctx, f.store, f.name, data)
	return err
}

func holdsModel(ctx context.Context, location string) bool {
	_, err := ReadModel(ctx, location)
	return err == nil
}
