//go:build linux

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tilekrige/tilekrige/integration/testbed"
)

// smallDisk returns a real file system of the given size. It is mounted in a
// namespace of its own, so it needs no privilege and goes with the test.
func smallDisk(t *testing.T, size int64) string {
	dir := t.TempDir()
	holder := testbed.Start(t, nil, testbed.Program(t, "unshare"), "--map-root-user", "--mount", "sh", "-c",
		`mount -t tmpfs -o size="$1" tmpfs "$2" && echo mounted && exec sleep 600`, "sh", fmt.Sprint(size), dir)
	testbed.Await(t, "the mount", func() bool { return holder.Exited() || strings.HasPrefix(holder.Output.String(), "mounted") })
	if holder.Exited() {
		testbed.Unavailable(t, holder.Output.String())
	}
	return fmt.Sprintf("/proc/%d/root%s", holder.PID(), dir)
}

// The disk fills again and again, each time a little later in the run.
func TestFullDisk(t *testing.T) {
	t.Parallel()
	const size = 16 << 20
	disk := smallDisk(t, size)
	filler, out := filepath.Join(disk, "filler"), filepath.Join(disk, "out")
	check(t, os.WriteFile(filler, make([]byte, size), 0o666))
	failures := 0
	for free := int64(0); ; free += 4096 + free/4 {
		check(t, os.Truncate(filler, size-free))
		run := testbed.Start(t, nil, binary(t, "coordinator"), append(runArgs(t, out), "--max-attempts=1")...)
		if run.Wait() == 0 {
			break
		}
		failures++
		run.Expect(1, "no space left on device", out)
		wantUnfinished(t, out)
	}
	wantClean(t, out)
	if failures < 10 {
		t.Errorf("the disk filled only %d times", failures)
	}
}
