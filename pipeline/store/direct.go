package store

import (
	"io"
	"io/fs"
	"os"
	"sync"
	"unsafe"
)

// Large files on a local disk bypass the page cache. Each is synced at once and
// read about once, so caching saves little, while filling fresh pages can cost
// a virtual machine more CPU time than computing what goes in them.

const (
	// blockSize is the unit of direct transfer. Smaller files use the cache.
	blockSize = 1 << 20
	// alignment is what the address, offset and length of a transfer must keep.
	alignment = 4096
)

type block = [blockSize]byte

var blocks = sync.Pool{New: func() any {
	spare := make([]byte, blockSize+alignment)
	return (*block)(spare[-uintptr(unsafe.Pointer(&spare[0]))%alignment:])
}}

// blockWriter writes a new file: whole blocks directly, and the rest in flush.
type blockWriter struct {
	file    *os.File
	block   *block
	used    int
	started bool // a block has been written
	direct  bool
}

func (w *blockWriter) Write(p []byte) (int, error) {
	if w.block == nil {
		w.block = blocks.Get().(*block)
	}
	for done := 0; done < len(p); {
		n := copy(w.block[w.used:], p[done:])
		if w.used += n; w.used == blockSize {
			if !w.started {
				w.started, w.direct = true, bypassCache(w.file)
			}
			if _, err := w.file.Write(w.block[:]); err != nil {
				return done, err
			}
			w.used = 0
		}
		done += n
	}
	return len(p), nil
}

func (w *blockWriter) flush() error {
	if w.used == 0 {
		return nil
	}
	if w.direct {
		if err := useCache(w.file); err != nil {
			return err
		}
	}
	_, err := w.file.Write(w.block[:w.used])
	return err
}

func (w *blockWriter) free() {
	if w.block != nil {
		blocks.Put(w.block)
		w.block = nil
	}
}

// directFile is a file that bypasses the cache, read through aligned blocks.
type directFile struct{ localFile }

// uncached returns f, switched to direct reads if it is large and allows them.
func uncached(f localFile) File {
	if f.size >= blockSize && bypassCache(f.File) {
		return directFile{f}
	}
	return f
}

func (f directFile) ReadAt(p []byte, off int64) (n int, err error) {
	if off < 0 {
		return 0, fs.ErrInvalid
	}
	b := blocks.Get().(*block)
	defer blocks.Put(b)
	for n < len(p) {
		at := off + int64(n)
		skip := int(at % alignment)
		span := min(blockSize, (skip+len(p)-n+alignment-1)&^(alignment-1))
		got, err := readOnce(f.File, b[:span], at-int64(skip))
		if err != nil {
			return n, err
		}
		if got <= skip {
			return n, io.EOF
		}
		n += copy(p[n:], b[skip:got])
	}
	return n, nil
}
