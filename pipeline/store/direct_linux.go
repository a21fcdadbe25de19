package store

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// bypassCache switches f to direct transfers, and reports whether it did. Other
// file systems, above all those on a network, need the cache to overlap requests.
func bypassCache(f *os.File) bool {
	var s unix.Statfs_t
	if unix.Fstatfs(int(f.Fd()), &s) != nil || s.Type != unix.EXT4_SUPER_MAGIC && s.Type != unix.XFS_SUPER_MAGIC || s.Bsize > alignment {
		return false
	}
	_, err := unix.FcntlInt(f.Fd(), unix.F_SETFL, unix.O_DIRECT)
	return err == nil
}

func useCache(f *os.File) error {
	_, err := unix.FcntlInt(f.Fd(), unix.F_SETFL, 0)
	return err
}

// readOnce is one pread. ReadAt would follow a short read with an unaligned one.
func readOnce(f *os.File, p []byte, off int64) (int, error) {
	for {
		if n, err := unix.Pread(int(f.Fd()), p, off); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
