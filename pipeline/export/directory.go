package export

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/store"
)

// SaveZarr writes a Zarr group beside the directory dir and then renames it, so that it appears whole or not at all.
// With replace set, dir may hold an earlier export, and nothing else. It returns the bytes written.
func (r *Run) SaveZarr(ctx context.Context, dir string, replace bool) (size int64, err error) {
	if _, err := examine(dir, replace); err != nil {
		return 0, err
	}
	hidden := filepath.Join(filepath.Dir(dir), ".tilekrige-"+rand.Text())
	defer func() { err = errors.Join(err, os.RemoveAll(hidden)) }()
	fresh, err := store.Open(filepath.Join(hidden, "new"))
	if err != nil {
		return 0, err
	}
	err = r.WriteZarr(ctx, func(name string, data []byte) error {
		size += int64(len(data))
		_, err := store.WriteFile(ctx, fresh, name, data)
		return err
	})
	if err != nil {
		return 0, err
	}
	exists, err := examine(dir, replace)
	old := filepath.Join(hidden, "old")
	if err == nil && exists {
		err = os.Rename(dir, old)
	}
	if err != nil {
		return 0, err
	}
	if err = os.Rename(fresh.Location(), dir); err != nil && exists {
		err = errors.Join(err, os.Rename(old, dir))
	}
	return size, err
}

// exportedName matches the files of an exported group. Those of an array that a user has added do not match.
var exportedName = regexp.MustCompile(`^((time|x|y|lon|lat|mean|sd|sd_obs)/)?(\.z(group|attrs|array|metadata)|\d+(\.\d+)*)$`)

// examine reports whether dir exists, and fails if it may not be replaced.
func examine(dir string, replace bool) (exists bool, err error) {
	info, err := os.Lstat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, refuse("--out: %w", err)
	case !info.IsDir():
		return true, refuse("--out %s is a file or a link, and a Zarr group is a directory: give another name", dir)
	}
	var attributes groupAttributes
	text, err := os.ReadFile(filepath.Join(dir, ".zattrs"))
	ours := err == nil && json.Unmarshal(text, &attributes) == nil && attributes.Source == job.Product
	return true, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
			return err
		case !ours || !exportedName.MatchString(name):
			return refuse("--out %s holds %s, which tilekrige did not write: give a new or empty directory", dir, name)
		case !replace:
			return refuse("--out %s exists: give another name, or --overwrite to replace it", dir)
		}
		return nil
	})
}
