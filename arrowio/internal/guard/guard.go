// Package guard stands between damaged bytes and Arrow's decoders, which panic
// on them or allocate whatever a length field says.
package guard

import (
	"errors"
	"fmt"
	"io"
)

// Run calls decode, and returns its panic, if any, as an error.
func Run(decode func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	return decode()
}

// ReadAt returns the n bytes at offset off of r, aligned to 8 bytes.
func ReadAt(r io.ReaderAt, off, n int64) ([]byte, error) {
	return ReadInto(nil, r, off, n)
}

// ReadInto is ReadAt in the memory of b, an earlier result, if that is enough.
func ReadInto(b []byte, r io.ReaderAt, off, n int64) ([]byte, error) {
	if int64(cap(b)) < n {
		// The allocator aligns a block whose size is a multiple of 8.
		b = make([]byte, (n+7)&^7)
	}
	b = b[:n]
	got, err := r.ReadAt(b, off)
	switch {
	case got == len(b):
		return b, nil
	case errors.Is(err, io.EOF):
		return nil, io.ErrUnexpectedEOF
	default:
		return nil, err
	}
}
