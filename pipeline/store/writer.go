package store

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
)

// A sink is the part of an unfinished file that depends on the kind of store.
// It does its own buffering.
type sink interface {
	io.Writer
	publish() error
	// discard frees what is left, whether or not publish was called or worked.
	discard()
}

// checksum counts and sums the bytes written to it.
type checksum struct {
	size int64
	crc  uint32
}

func (c *checksum) add(p []byte) {
	c.size += int64(len(p))
	c.crc = crc32.Update(c.crc, crc32.MakeTable(crc32.Castagnoli), p)
}

func (c *checksum) Write(p []byte) (int, error) {
	c.add(p)
	return len(p), nil
}

func (c *checksum) info(name string) Info {
	return Info{Name: name, Size: c.size, CRC32C: fmt.Sprintf("%08x", c.crc)}
}

// writer is the Writer of every store.
type writer struct {
	ctx         context.Context
	store, name string
	sink        sink  // nil once finished
	err         error // the first
	sum         checksum
}

func newWriter(ctx context.Context, s Store, name string, to sink) *writer {
	return &writer{ctx: ctx, store: s.Location(), name: name, sink: to}
}

func (w *writer) Write(p []byte) (int, error) {
	if err := w.usable(); err != nil {
		return 0, err
	}
	n, err := w.sink.Write(p)
	w.sum.add(p[:n])
	w.err = fileError("write", w.store, w.name, err)
	return n, w.err
}

func (w *writer) Commit() (Info, error) {
	defer w.Abort()
	if err := w.usable(); err != nil {
		return Info{}, err
	}
	if err := w.sink.publish(); err != nil {
		return Info{}, fileError("write", w.store, w.name, err)
	}
	return w.sum.info(w.name), nil
}

func (w *writer) Abort() {
	if w.sink != nil {
		w.sink.discard()
		w.sink = nil
	}
}

func (w *writer) usable() error {
	if w.sink == nil {
		return fileError("write", w.store, w.name, fs.ErrClosed)
	}
	return cmp.Or(w.err, w.ctx.Err())
}

// fileError names the file as the user knows it, in place of any temporary or
// relative name in err.
func fileError(op, store, name string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := err.(*fs.PathError); ok { //nolint:errorlint // only an outermost path is replaced
		err = inner.Err
	}
	if name != "." {
		store += "/" + name
	}
	return &fs.PathError{Op: op, Path: store, Err: err}
}
