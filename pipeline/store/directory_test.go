package store

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
)

func TestDirectory(t *testing.T) {
	for name, test := range contract {
		t.Run(name, func(t *testing.T) { test(t, must(Open(filepath.Join(t.TempDir(), "new", "out")))) })
	}
}

func wantEmpty(t *testing.T, dir string) {
	t.Helper()
	if left := must(os.ReadDir(dir)); len(left) > 0 {
		t.Errorf("%s still holds %v", dir, left)
	}
}

func TestDirectoryLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	s := must(Open(dir))
	_, release, err := s.Lock(t.Context())
	wantError(t, "Lock", err, nil)
	put(t, s, "a/b/c")
	late := must(s.Create(t.Context(), "late/file"))
	wantError(t, "Remove", s.Remove(t.Context(), "a/b/c"), nil)
	wantError(t, "release", release(), nil)
	_, err = late.Commit()
	wantError(t, "commit of a file begun before the release", err, fs.ErrNotExist)
	wantEmpty(t, dir)
}

func TestLinksDoNotLeadOutside(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	other := must(Open(outside))
	put(t, other, "theirs")
	wantError(t, "link", os.Symlink(outside, filepath.Join(dir, "link")), nil)
	s := must(Open(dir))
	if _, err := WriteFile(t.Context(), s, "link/mine", nil); err == nil {
		t.Error("wrote through a link")
	}
	if _, err := ReadFile(t.Context(), s, "link/theirs"); err == nil {
		t.Error("read through a link")
	}
	if err := s.Remove(t.Context(), "link/theirs"); err == nil {
		t.Error("removed through a link")
	}
	if Within(dir, filepath.Join(dir, "link", "theirs")) {
		t.Error("Within does not follow a link")
	}
	wantNames(t, s, ".", "link")
	wantError(t, "RemoveAll", s.RemoveAll(t.Context(), "link"), nil)
	wantNames(t, other, ".", "theirs")
}

func TestWithin(t *testing.T) {
	dir := t.TempDir()
	put(t, must(Open(dir)), "data/a", "database/a")
	for _, c := range []struct {
		root, location string
		want           bool
	}{
		{dir + "/data", dir + "/data", true},
		{dir + "/data/", dir + "/data/a", true},
		{"/", dir, true},
		{dir + "/data", dir + "/database/a", false},
		{dir + "/data", dir + "/data/../database/a", false},
		{"s3://maps", "s3://maps/a/b", true},
		{"s3://maps/a/", "s3://maps/a", true},
		{"s3://maps/a", "s3://maps/ab", false},
		{"s3://maps/a", "s3://maps/a/../b", false},
		{"s3://maps", "s3://maps2/a", false},
		{"/", "s3://maps/a", false},
	} {
		if got := Within(c.root, c.location); got != c.want {
			t.Errorf("Within(%q, %q) = %v", c.root, c.location, got)
		}
	}
}

func TestLockDiesWithItsHolder(t *testing.T) {
	const variable = "STORE_TEST_HOLD"
	if dir := os.Getenv(variable); dir != "" {
		s := must(Open(dir))
		_, release, err := s.Lock(t.Context())
		must(s.Create(t.Context(), "unfinished"))
		fmt.Println(err)
		must(io.ReadAll(os.Stdin))
		wantError(t, "release", release(), nil)
		return
	}
	dir := t.TempDir()
	holder := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	holder.Env = append(os.Environ(), variable+"="+dir)
	defer must(holder.StdinPipe()).Close()
	out := bufio.NewReader(must(holder.StdoutPipe()))
	wantError(t, "start", holder.Start(), nil)
	must(out.ReadString('\n'))

	s := must(Open(dir))
	_, _, err := s.Lock(t.Context())
	wantError(t, "Lock while the holder lives", err, ErrLocked)
	wantError(t, "kill", holder.Process.Kill(), nil)
	must(holder.Process.Wait())
	_, release, err := s.Lock(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	wantError(t, "release", release(), nil)
	wantEmpty(t, dir)
}

func TestLockExcludesWhileItsFileComesAndGoes(t *testing.T) {
	s := must(Open(t.TempDir()))
	var holders, taken atomic.Int32
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 300 {
				_, release, err := s.Lock(t.Context())
				if err != nil {
					wantError(t, "Lock", err, ErrLocked)
					continue
				}
				if taken.Add(1); holders.Add(1) > 1 {
					t.Error("two holders at once")
				}
				wantNames(t, s, ".")
				holders.Add(-1)
				wantError(t, "release", release(), nil)
			}
		})
	}
	wg.Wait()
	if taken.Load() == 0 {
		t.Error("nobody got the lock")
	}
}

func BenchmarkWrite(b *testing.B) {
	for _, size := range []int{1 << 10, 1 << 20, 64 << 20} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			s, data := must(Open(b.TempDir())), make([]byte, size)
			b.SetBytes(int64(size))
			for b.Loop() {
				must(WriteFile(b.Context(), s, "work/solve/tile", data))
			}
		})
	}
}
