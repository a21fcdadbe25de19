// Package store keeps a job's files in a directory or under an S3 prefix.
//
// It holds three invariants:
//
//   - A file is either absent or complete. It appears under its name only
//     after its bytes are durable, and a second write replaces it in one step.
//   - No name reaches outside the root, through ".." or a symbolic link.
//   - At most one process holds the lock, and a dead process does not keep it.
//
// Names are slash-separated and relative, as in [io/fs.ValidPath].
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// private is the directory of the lock and of unfinished files. It is hidden
// from List, closed to callers, and removed when the lock is released.
const private = ".tilekrige"

var (
	// ErrLocked means that another live process holds the store's lock.
	ErrLocked = errors.New("another coordinator is using it")
	// ErrName means that a name is malformed or lies outside the store.
	ErrName = errors.New("not a name inside the store")
	// ErrCorrupt means that a file's bytes are not those that were committed.
	ErrCorrupt = errors.New("file is damaged")
)

// A Store is a tree of files. It is safe for concurrent use. Errors about a
// missing file match [fs.ErrNotExist].
type Store interface {
	// Location returns the absolute path or s3:// URL that [Open] accepts. It
	// holds no secret.
	Location() string
	// Create starts a file, which stays invisible until it is committed.
	// Parent directories are made as needed.
	Create(ctx context.Context, name string) (Writer, error)
	// Open opens a file for reading. ctx also governs the reads.
	Open(ctx context.Context, name string) (File, error)
	// List returns every file below dir ("." for all), sorted by name. A
	// missing directory is empty.
	List(ctx context.Context, dir string) ([]Entry, error)
	// Remove deletes one file, and the directories that this leaves empty. A
	// missing file is no error.
	Remove(ctx context.Context, name string) error
	// RemoveAll deletes dir and everything below it. It refuses ".".
	RemoveAll(ctx context.Context, dir string) error
	// Lock takes the coordinator's lock, or fails with [ErrLocked]. It creates
	// the root if need be, and discards the unfinished files of earlier runs.
	// held ends with ctx or when the lock is lost; do the work under it.
	Lock(ctx context.Context) (held context.Context, release func() error, err error)
}

// A Writer is an unfinished file. It is buffered, and keeps its first error for
// Commit to return.
type Writer interface {
	io.Writer
	// Commit makes the bytes durable and publishes them, replacing any file of
	// the same name.
	Commit() (Info, error)
	// Abort discards the file. It does nothing after Commit, so defer it.
	Abort()
}

// A File is an open file. ReadAt may be called concurrently, and reads little
// more than the range asked for.
type File interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// An Entry is a file found by List.
type Entry struct {
	Name string // from the store's root
	Size int64
}

func sortEntries(entries []Entry) {
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Name, b.Name) })
}

// Info describes a committed file.
type Info struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	CRC32C string `json:"crc32c"` // Castagnoli checksum, eight hex digits
}

// Open returns the store at location, a directory or s3://bucket/prefix. It
// touches nothing, and the store needs no closing.
func Open(location string) (Store, error) {
	location, err := Resolve(location)
	if err != nil {
		return nil, err
	}
	if isS3(location) {
		return openBucket(location)
	}
	return directory(location), nil
}

// Resolve returns the one spelling of a path or s3:// URL that means the same
// to every process: absolute and clean.
func Resolve(location string) (string, error) {
	if isS3(location) {
		bucket, key, err := splitS3(location)
		return joinS3(bucket, key), err
	}
	if scheme, _, ok := strings.Cut(location, "://"); ok {
		return "", fmt.Errorf("%s:// is not supported: give a path or an s3:// URL", scheme)
	}
	if location == "" {
		return "", errors.New("the location is empty: give a path or an s3:// URL")
	}
	return filepath.Abs(location)
}

func checkName(name string) error {
	first, _, _ := strings.Cut(name, "/")
	if !fs.ValidPath(name) || name == "." || first == private || strings.Contains(name, `\`) {
		return fmt.Errorf("%q: %w", name, ErrName)
	}
	return nil
}

// checkDir is checkName that also allows the root.
func checkDir(dir string) error {
	if dir == "." {
		return nil
	}
	return checkName(dir)
}

func isPrivate(name string) bool { return strings.HasPrefix(name, private+"/") }
