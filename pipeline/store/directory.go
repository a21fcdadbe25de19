package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"runtime"
	"syscall"
)

// directory is a store on a file system, named by its absolute path. Every
// operation goes through an [os.Root], which confines it.
type directory string

const unfinished = private + "/unfinished"

func (d directory) Location() string { return string(d) }

// within runs op on the root, and names the file in its error.
func (d directory) within(verb, name string, op func(*os.Root) error) error {
	root, err := os.OpenRoot(string(d))
	if err == nil {
		defer root.Close()
		err = op(root)
	}
	return fileError(verb, string(d), name, err)
}

func (d directory) Create(ctx context.Context, name string) (Writer, error) {
	if err := cmp.Or(checkName(name), ctx.Err()); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(string(d), 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(string(d))
	if err != nil {
		return nil, err
	}
	t := &tempFile{root: root, temp: unfinished + "/" + rand.Text(), name: name}
	err = inDirectory(root, unfinished, func() (err error) {
		t.file, err = root.OpenFile(t.temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		return err
	})
	if err != nil {
		root.Close()
		return nil, fileError("create", string(d), name, err)
	}
	return newWriter(ctx, d, name, t), nil
}

// inDirectory runs op, which needs dir, making dir if it is missing. Other
// processes remove empty directories, so once may not be enough.
func inDirectory(root *os.Root, dir string, op func() error) error {
	err := op()
	for try := 0; try < 100 && errors.Is(err, fs.ErrNotExist); try++ {
		if err = root.MkdirAll(dir, 0o777); err == nil || errors.Is(err, fs.ErrExist) {
			err = op()
		}
	}
	return err
}

// prune removes dir and its parents for as long as they are empty.
func prune(root *os.Root, dir string) {
	for ; dir != "."; dir = path.Dir(dir) {
		if info, err := root.Lstat(dir); err != nil || !info.IsDir() || root.Remove(dir) != nil {
			return
		}
	}
}

type tempFile struct {
	blockWriter
	root       *os.Root
	temp, name string
}

func (t *tempFile) publish() error {
	if err := cmp.Or(t.flush(), t.file.Sync(), t.file.Close()); err != nil {
		return err
	}
	dir := path.Dir(t.name)
	if err := inDirectory(t.root, dir, func() error { return t.root.Rename(t.temp, t.name) }); err != nil {
		prune(t.root, dir)
		return err
	}
	// A new directory is durable only once its own parent is synced.
	for ; ; dir = path.Dir(dir) {
		if err := syncDirectory(t.root, dir); err != nil || dir == "." {
			return err
		}
	}
}

func syncDirectory(root *os.Root, dir string) error {
	if runtime.GOOS == "windows" {
		return nil // it has no such call
	}
	f, err := root.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	// Some network file systems cannot sync a directory, and need not.
	if err := f.Sync(); !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}

func (t *tempFile) discard() {
	t.free()
	t.file.Close()
	_ = t.root.Remove(t.temp) // whatever stays goes with the lock
	prune(t.root, unfinished)
	t.root.Close()
}

type localFile struct {
	*os.File
	size int64
}

func (f localFile) Size() int64 { return f.size }

// sized turns the results of opening a regular file into a File.
func sized(f *os.File, err error) (localFile, error) {
	if err != nil {
		return localFile{}, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "open", Path: f.Name(), Err: errNotRegular}
	}
	if err != nil {
		f.Close()
		return localFile{}, err
	}
	return localFile{f, info.Size()}, nil
}

var errNotRegular = errors.New("not a regular file")

func (d directory) Open(ctx context.Context, name string) (f File, err error) {
	if err := cmp.Or(checkName(name), ctx.Err()); err != nil {
		return nil, err
	}
	err = d.within("open", name, func(root *os.Root) error {
		local, err := sized(root.Open(name))
		if err == nil {
			f = uncached(local)
		}
		return err
	})
	return f, err
}

func (d directory) List(ctx context.Context, dir string) ([]Entry, error) {
	if err := checkDir(dir); err != nil {
		return nil, err
	}
	var entries []Entry
	visit := func(name string, e fs.DirEntry, err error) error {
		switch {
		case name == private:
			return fs.SkipDir
		case err != nil || e.IsDir():
			return cmp.Or(unlessMissing(err), ctx.Err())
		}
		info, err := e.Info()
		if err == nil {
			entries = append(entries, Entry{name, info.Size()})
		}
		return unlessMissing(err)
	}
	err := d.within("list", dir, func(root *os.Root) error { return fs.WalkDir(root.FS(), dir, visit) })
	sortEntries(entries)
	return entries, unlessMissing(err)
}

func (d directory) Remove(_ context.Context, name string) error {
	return d.remove(name, (*os.Root).Remove)
}

func (d directory) RemoveAll(_ context.Context, dir string) error {
	return d.remove(dir, removeTree)
}

// removeTree is RemoveAll that outlasts a late worker's last commits.
func removeTree(root *os.Root, dir string) error {
	err := root.RemoveAll(dir)
	for try := 0; try < 8 && errors.Is(err, syscall.ENOTEMPTY); try++ {
		err = root.RemoveAll(dir)
	}
	return err
}

func (d directory) remove(name string, op func(*os.Root, string) error) error {
	if err := checkName(name); err != nil {
		return err
	}
	return unlessMissing(d.within("remove", name, func(root *os.Root) error {
		defer prune(root, path.Dir(name))
		return op(root, name)
	}))
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
