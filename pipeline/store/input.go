package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// ErrChanged means that an input is no longer the file that was found.
var ErrChanged = errors.New("the input changed during the run")

// An Input is one of the user's files, on a file system or in S3.
type Input struct {
	Location string `json:"location"` // as from [Resolve]
	Size     int64  `json:"size"`
	// Version changes whenever the file is rewritten: it is the time of the
	// last modification, or the object's ETag.
	Version string `json:"version"`
}

// FindInputs returns the files that pattern names, sorted by location. The
// pattern is a file, a directory or a glob, as a path or an s3:// URL. In a
// glob, "**" stands for any number of directories.
//
// Directories are searched to any depth, passing over names that begin with
// "." or "_" and those that keep (if not nil) rejects. If nothing is found,
// the error matches [fs.ErrNotExist].
func FindInputs(ctx context.Context, pattern string, keep func(name string) bool) ([]Input, error) {
	location, err := Resolve(pattern)
	if err != nil {
		return nil, err
	}
	if keep == nil {
		keep = func(string) bool { return true }
	}
	if head, _, deep := strings.Cut(filepath.ToSlash(location), "**"); deep {
		cut := strings.LastIndex(head, "/") + 1
		location, keep = location[:max(1, cut-1)], matching(filepath.ToSlash(location[cut:]), keep)
	}
	wanted := func(below string) bool { return !slices.ContainsFunc(strings.Split(below, "/"), hidden) && keep(below) }
	find := findLocal
	if isS3(location) {
		find = findObjects
	}
	inputs, err := find(ctx, location, wanted)
	if err != nil {
		return nil, err
	}
	if len(inputs) == 0 {
		return nil, fmt.Errorf("no input at %s: %w", pattern, fs.ErrNotExist)
	}
	slices.SortFunc(inputs, func(a, b Input) int { return cmp.Compare(a.Location, b.Location) })
	return inputs, nil
}

// matching accepts the files that glob names, and those that keep accepts in
// the directories that it names.
func matching(glob string, keep func(string) bool) func(string) bool {
	return func(name string) bool {
		if !strings.HasSuffix(glob, "**") && doublestar.MatchUnvalidated(glob, name) {
			return true
		}
		return doublestar.MatchUnvalidated(glob+"/**", name) && keep(name)
	}
}

func hidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") }

func findLocal(ctx context.Context, pattern string, wanted func(string) bool) ([]Input, error) {
	matches := []string{pattern}
	if _, err := os.Stat(pattern); errors.Is(err, fs.ErrNotExist) {
		if matches, err = filepath.Glob(pattern); err != nil {
			return nil, fmt.Errorf("%s: %w", pattern, err)
		}
	}
	var inputs []Input
	add := func(location string) error {
		in, err := statLocal(location)
		inputs = append(inputs, in)
		return err
	}
	for _, match := range matches {
		var err error
		if info, statErr := os.Stat(match); statErr != nil || !info.IsDir() {
			err = add(match)
		} else {
			err = fs.WalkDir(os.DirFS(match), ".", func(name string, e fs.DirEntry, err error) error {
				switch {
				case err != nil:
					return fileError("list", match, name, err)
				case e.IsDir() && name != "." && hidden(e.Name()):
					return fs.SkipDir
				case e.IsDir() || !wanted(name):
					return ctx.Err()
				}
				return add(filepath.Join(match, name))
			})
		}
		if err != nil {
			return nil, err
		}
	}
	return inputs, nil
}

func statLocal(location string) (Input, error) {
	info, err := os.Stat(location)
	if err != nil {
		return Input{}, err
	}
	if !info.Mode().IsRegular() {
		return Input{}, fmt.Errorf("%s: %w; save it to a file first", location, errNotRegular)
	}
	return Input{location, info.Size(), info.ModTime().UTC().Format(time.RFC3339Nano)}, nil
}

// Open opens the input, or fails with [ErrChanged] if it has been rewritten
// since it was found.
func (in Input) Open(ctx context.Context) (File, error) {
	if isS3(in.Location) {
		return openInputObject(ctx, in)
	}
	if now, err := statLocal(in.Location); err != nil {
		return nil, err
	} else if now != in {
		return nil, fmt.Errorf("%s: %w", in.Location, ErrChanged)
	}
	f, err := sized(os.Open(in.Location))
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Within reports whether location is root or lies below it, after following
// the symbolic links in both. Either may be a path or an s3:// URL; a path
// that does not exist is within nothing.
func Within(root, location string) bool {
	root, rootErr := physical(root)
	location, err := physical(location)
	return rootErr == nil && err == nil && strings.HasPrefix(location+"/", strings.TrimSuffix(root, "/")+"/")
}

func physical(location string) (string, error) {
	location, err := Resolve(location)
	if err != nil || isS3(location) {
		return location, err
	}
	location, err = filepath.EvalSymlinks(location)
	return filepath.ToSlash(location), err
}
