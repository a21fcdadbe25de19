package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

const lockName = private + "/lock"

// Lock uses the kernel's file lock, which ends with the process that holds it.
func (d directory) Lock(ctx context.Context) (context.Context, func() error, error) {
	if err := os.MkdirAll(string(d), 0o777); err != nil {
		return nil, nil, err
	}
	// NFS grants an exclusive lock only on a file that is open for writing.
	lock := flock.New(filepath.Join(string(d), lockName), flock.SetFlag(os.O_RDWR))
	err := d.within("lock", ".", func(root *os.Root) error {
		if err := inDirectory(root, private, func() error { return tryLock(root, lock) }); err != nil {
			return err
		}
		return removeTree(root, unfinished)
	})
	if err != nil {
		lock.Close()
		return nil, nil, err
	}
	held, cancel := context.WithCancel(ctx)
	return held, func() error {
		cancel()
		if !lock.Locked() {
			return nil
		}
		return d.within("unlock", ".", func(root *os.Root) error {
			err := removeTree(root, unfinished)
			_ = root.Remove(lockName) // an unlocked file left behind stops nobody
			err = errors.Join(err, lock.Close())
			prune(root, private)
			return err
		})
	}, nil
}

// tryLock locks the lock file. It reports a missing file if the last holder
// removed it meanwhile, since a lock on a removed file excludes nobody.
func tryLock(root *os.Root, lock *flock.Flock) error {
	f, err := root.OpenFile(lockName, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	f.Close()
	if ok, err := lock.TryLock(); err != nil {
		return err
	} else if !ok {
		return ErrLocked
	}
	locked, err := lock.Stat()
	if err != nil {
		return errors.Join(err, lock.Close())
	}
	if named, err := root.Lstat(lockName); err != nil || !os.SameFile(locked, named) {
		return errors.Join(fs.ErrNotExist, lock.Close())
	}
	return nil
}
