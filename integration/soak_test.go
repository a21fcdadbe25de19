//go:build unix

package integration

import (
	"flag"
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"github.com/tilekrige/tilekrige/integration/testbed"
)

var (
	soakFaults = flag.Int("soak", 0, "run the soak test with this many kills and pauses")
	soakSeed   = flag.Uint64("seed", 1, "seed of the soak test's faults")
)

// TestSoak runs one job after another under random faults, until enough have
// struck. Equal bytes mean that no row is lost or duplicated.
func TestSoak(t *testing.T) {
	if *soakFaults == 0 {
		t.Skip("runs with -soak N")
	}
	larger, reference := []string{"--cell=250m", "--tile=15km", "--step=6h"}, t.TempDir()
	testbed.Start(t, nil, binary(t, "coordinator"), append(fitArgs(reference), larger...)...).Expect(0)

	c, rng := startCluster(t), rand.New(rand.NewPCG(*soakSeed, 0))
	// The victims are innocent, so their tasks must not run out of attempts.
	c.env = append(c.env, "TILEKRIGE_MAX_ATTEMPTS=1000")
	wait := func(most time.Duration) { time.Sleep(time.Duration(rng.Int64N(int64(most)))) }
	pause := func(p *testbed.Process) {
		p.Signal(syscall.SIGSTOP)
		time.AfterFunc(time.Duration(rng.Int64N(int64(3*time.Second))), func() { p.Signal(syscall.SIGCONT) })
	}
	workers := []*testbed.Process{c.worker(), c.worker(), c.worker()}
	replace := func(signal syscall.Signal) {
		i := rng.IntN(len(workers))
		workers[i].Signal(signal)
		workers[i] = c.worker()
	}
	var run *testbed.Process
	faults := []struct {
		name   string
		strike func()
	}{
		{"kill a worker", func() { replace(syscall.SIGKILL) }},
		{"kill a worker", func() { replace(syscall.SIGKILL) }},
		{"terminate a worker", func() { replace(syscall.SIGTERM) }},
		{"pause a worker", func() { pause(workers[rng.IntN(len(workers))]) }},
		{"pause a worker", func() { pause(workers[rng.IntN(len(workers))]) }},
		{"kill the coordinator", func() { run.Kill(); run = c.fittingCoordinator(larger...) }},
		{"pause the coordinator", func() { pause(run) }},
		{"wipe the broker", func() { c.server.Kill(); c.startServer() }},
	}
	struck, jobs := map[string]int{}, 0
	for left := *soakFaults; left > 0; jobs++ {
		c.out = t.TempDir()
		run = c.fittingCoordinator(larger...)
		for wait(400 * time.Millisecond); !run.Exited(); wait(400 * time.Millisecond) {
			if left > 0 {
				f := faults[rng.IntN(len(faults))]
				f.strike()
				struck[f.name]++
				left--
			}
			wantWholePredictions(t, c.out, reference)
		}
		run.Expect(0)
		wantSame(t, c.out, reference)
	}
	t.Log(jobs, "jobs of", manifest(t, reference).Output.Rows, "rows each survived", struck)
}
