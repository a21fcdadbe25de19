package arrowio

import (
	"bufio"
	"io"
)

// A sink gathers small writes, passes large ones straight on, and counts bytes.
// It keeps its first error for Flush to return, because Arrow's writers drop
// some of the errors they are given.
type sink struct {
	*bufio.Writer
	n int64
}

func newSink(w io.Writer) *sink {
	// The wrapper stops bufio from adopting a caller's own bufio.Writer.
	return &sink{Writer: bufio.NewWriterSize(struct{ io.Writer }{w}, 32<<10)}
}

func (s *sink) Write(p []byte) (int, error) {
	n, err := s.Writer.Write(p)
	s.n += int64(n)
	return n, err
}

// Tell returns the number of bytes written.
func (s *sink) Tell() int64 { return s.n }

// err returns the first error of any write.
func (s *sink) err() error {
	_, err := s.Writer.Write(nil)
	return err
}
