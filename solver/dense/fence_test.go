//go:build unix

package dense

import (
	"math/rand/v2"
	"os"
	"runtime/debug"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// fenced returns an allocator whose slices start, or end, at a page that cannot be touched.
func fenced(t *testing.T, atEnd bool) func(int) []float64 {
	return func(size int) []float64 {
		page := os.Getpagesize()
		length := roundUp(8*size, page)
		region, err := unix.Mmap(-1, 0, length+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			if err := unix.Munmap(region); err != nil {
				t.Error(err)
			}
		})
		open := region[page : page+length]
		if err := unix.Mprotect(open, unix.PROT_READ|unix.PROT_WRITE); err != nil {
			t.Fatal(err)
		}
		if atEnd {
			open = open[length-8*size:]
		}
		return unsafe.Slice((*float64)(unsafe.Pointer(&open[0])), size)
	}
}

// Guards miss a stray load whose lanes are thrown away; a fence does not.
func TestKernelsStayInsideTheirOperands(t *testing.T) {
	forEachSet(t, func(t *testing.T, _ *rand.Rand) {
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		for _, n := range sizes[1:] {
			for _, atEnd := range []bool{false, true} {
				run, _ := workout(n, fenced(t, atEnd))
				if err := run(); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
}
