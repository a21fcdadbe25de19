// Package integration tests the real binaries, with a real NATS server.
package integration

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"testing"
)

// scratch holds what the tests share: the binaries, an input and its maps.
var scratch string

func TestMain(m *testing.M) {
	// The tests mostly wait for leases and servers. -parallel still overrides this.
	if err := flag.Set("test.parallel", strconv.Itoa(max(4, runtime.GOMAXPROCS(0)))); err != nil {
		panic(err)
	}
	scratch = must(os.MkdirTemp("", "tilekrige-integration-"))
	defer os.RemoveAll(scratch)
	m.Run()
}

var build = sync.OnceValue(func() error {
	// Go's test cache knows only the files that this process looks at.
	for _, dir := range []string{"../cmd", "../pipeline"} {
		if err := filepath.WalkDir(dir, func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return err
		}
	}
	cmd := exec.Command("go", "build", "-o", scratch, "../cmd/coordinator", "../cmd/worker", "github.com/nats-io/nats-server/v2")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%v: %w\n%s", cmd, err, out)
	}
	return nil
})

// binary returns the path of "coordinator", "worker" or "nats-server".
func binary(t testing.TB, name string) string {
	t.Helper()
	check(t, build())
	return filepath.Join(scratch, name)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must is for steps of a test's own set-up that have no reason to fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
