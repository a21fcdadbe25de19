//go:build unix

package integration

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/tilekrige/tilekrige/integration/testbed"
)

func TestWorkerCountDoesNotChangeTheBytes(t *testing.T) {
	t.Parallel()
	for _, n := range []int{1, 2, 5} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			c := newCluster(t)
			var workers []*testbed.Process
			for range n {
				workers = append(workers, c.worker("--exit-when-done"))
			}
			c.finish(c.fittingCoordinator())
			for _, w := range workers {
				w.Expect(0)
			}
		})
	}
}

func TestKilledWorker(t *testing.T) {
	c := newCluster(t)
	victim, gate := c.gatedWorker("solve", "started", 2)
	run := c.coordinator()
	gate.await(run)
	victim.Kill()
	c.worker()
	c.finish(run, "its worker died or stalled")
}

func TestTerminatedWorkerHandsItsTaskBack(t *testing.T) {
	c := newCluster(t)
	victim, gate := c.gatedWorker("solve", "started", 2)
	run := c.coordinator("--lease=1h", "--max-attempts=1") // so only a hand-back can finish the run
	gate.await(run)
	victim.Signal(syscall.SIGTERM)
	gate.open()
	victim.Expect(143)
	c.worker()
	c.finish(run)
}

func TestWorkerPausedPastItsLease(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"solve wakes during the merge", "solve wakes after the run", "merge wakes after the run"} {
		kind, late := strings.Fields(name)[0], strings.Contains(name, "after")
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			sleeper, asleep := c.gatedWorker(kind, "started", 1)
			run := c.coordinator()
			asleep.await(run)
			sleeper.Signal(syscall.SIGSTOP)
			_, merging := c.gatedWorker("merge", "started", 1)
			merging.await(run)
			if late {
				merging.open()
				run.Expect(0)
			}
			sleeper.Signal(syscall.SIGCONT)
			asleep.open()
			testbed.Await(t, "the sleeper to end its task", func() bool { return strings.Contains(sleeper.Output.String(), `task="`+kind) })
			merging.open()
			c.finish(run, "its worker died or stalled")
		})
	}
}

func TestKilledCoordinatorResumes(t *testing.T) {
	t.Parallel()
	var stages []string
	for _, s := range manifest(t, cleanRun(t)).Stages {
		stages = append(stages, s.Name)
	}
	for i, kind := range stages {
		t.Run(kind, func(t *testing.T) {
			c := newCluster(t)
			start := c.coordinator
			if i <= slices.Index(stages, "fit") {
				start = c.fittingCoordinator
			}
			_, gate := c.gatedWorker(kind, "started", 1)
			first := start()
			gate.await(first)
			first.Kill()
			wantUnfinished(t, c.out)
			gate.open()
			c.finish(start(), "resuming")
			if s := stage(t, c.out, "ingest"); kind != "ingest" && s.Reused != s.Tasks {
				t.Errorf("did finished work again: %+v", s)
			}
		})
	}
}

// Only a large input is sampled for the fit, and only covariates are checked.
func TestKilledCoordinatorResumesALargeJobWithCovariates(t *testing.T) {
	c, reference := newCluster(t), t.TempDir()
	height := func(x, y int) float64 { return math.Sin(float64(x)/9e3) * float64(y) / 1e5 }
	var readings, heights strings.Builder
	readings.WriteString("time,x,y,height,value\n")
	heights.WriteString("x,y,height\n")
	rng := rand.New(rand.NewPCG(3, 4))
	for site := range 36 {
		x, y := site%6*20000, site/6*20000
		fmt.Fprintf(&heights, "%d,%d,%.3f\n", x, y, height(x, y))
		for hour := range 11200 {
			at := time.Date(2024, 1, 1, hour, 0, 0, 0, time.UTC).Format(time.RFC3339)
			value := height(x, y) + math.Sin(float64(x+y)/5e4+float64(hour)/7) + 0.3*rng.NormFloat64()
			fmt.Fprintf(&readings, "%s,%d,%d,%.3f,%.3f\n", at, x, y, height(x, y), value)
		}
	}
	args := []string{
		"run", "--in", testbed.WriteFile(t, "readings.csv", readings.String()), "--transform=none", "--covariates=height",
		"--covariate-grid", testbed.WriteFile(t, "heights.csv", heights.String()), "--tile=60km", "--to=2024-01-02", "--out",
	}
	start := func(env []string, out string) *testbed.Process {
		return testbed.Start(t, env, binary(t, "coordinator"), append(args, out)...)
	}
	start(nil, reference).Expect(0)
	for _, kind := range []string{"sample", "check"} {
		worker, gate := c.gatedWorker(kind, "started", 1)
		run := start(c.env, c.out)
		gate.await(run)
		run.Kill()
		worker.Kill()
	}
	c.worker()
	start(c.env, c.out).Expect(0, "resuming")
	wantSame(t, c.out, reference)
}

func TestTerminatedCoordinatorResumes(t *testing.T) {
	c := newCluster(t)
	_, gate := c.gatedWorker("solve", "done", 2)
	first := c.coordinator()
	gate.await(first)
	first.Signal(syscall.SIGTERM)
	first.Expect(143)
	wantUnfinished(t, c.out)
	// With other settings its tiles must not be taken up; with no broker they may.
	c.coordinator("--cell=3km").Expect(2, "--overwrite")
	c.finish(c.coordinator("--nats="))
	if s := stage(t, c.out, "solve"); s.Reused < 2 {
		t.Errorf("did finished work again: %+v", s)
	}
}

func TestSecondCoordinatorIsRefused(t *testing.T) {
	c := newCluster(t)
	_, gate := c.gatedWorker("solve", "started", 1)
	first := c.coordinator()
	gate.await(first)
	c.coordinator().Expect(1, "another coordinator")
	c.coordinator("--overwrite", "--cell=3km").Expect(1, "another coordinator")
	gate.open()
	c.finish(first)
}

func TestBrokerRestartedWithNoData(t *testing.T) {
	c := newCluster(t)
	_, gate := c.gatedWorker("solve", "started", 2)
	run := c.coordinator()
	gate.await(run)
	c.server.Kill()
	gate.open()
	c.startServer()
	c.finish(run, "lost the queue")
}

func TestEveryTaskDeliveredTwice(t *testing.T) {
	c := newCluster(t)
	tap := must(nats.Connect(c.url(), nats.NoEcho()))
	defer tap.Close()
	var copies atomic.Int64
	must(tap.Subscribe("tilekrige.task.>", func(m *nats.Msg) {
		if tap.Publish(m.Subject, m.Data) == nil { // with no Nats-Msg-Id to give it away
			copies.Add(1)
		}
	}))
	check(t, tap.Flush())
	workers := []*testbed.Process{c.worker("--exit-when-done"), c.worker("--exit-when-done")}
	run := c.fittingCoordinator()
	run.Expect(0)
	ran, tasks := 0, 0
	for _, w := range workers {
		w.Expect(0)
		ran += strings.Count(w.Output.String(), `msg="task `)
	}
	for _, s := range manifest(t, c.out).Stages {
		tasks += s.Tasks
	}
	testbed.Await(t, "a copy of each task", func() bool { return int(copies.Load()) >= tasks })
	if ran <= tasks {
		t.Errorf("%d tasks ran %d times", tasks, ran)
	}
	c.finish(run)
}

var damages = map[string]func([]byte) []byte{
	"truncated": func(b []byte) []byte { return b[:len(b)/2] },
	"flipped":   func(b []byte) []byte { b[len(b)/2] ^= 1; return b },
}

// spoil damages the first file that matches pattern.
func spoil(t *testing.T, pattern string, damage func([]byte) []byte) {
	paths := must(filepath.Glob(pattern))
	if len(paths) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	check(t, os.WriteFile(paths[0], damage(must(os.ReadFile(paths[0]))), 0o666))
}

func TestDamagedTileIsMadeAgain(t *testing.T) {
	t.Parallel()
	for name, damage := range damages {
		// A tile's readings, and its results.
		for _, kind := range []string{"route", "solve"} {
			t.Run(kind+" "+name+" during the run", func(t *testing.T) {
				c := newCluster(t)
				run := c.coordinator("--lease=1h") // or a second delivery might mend the file unnoticed
				_, gate := c.gatedWorker(kind, "started", stage(t, cleanRun(t), kind).Tasks)
				gate.await(run)
				testbed.Await(t, "a receipt", func() bool { return len(must(filepath.Glob(c.out+"/work/"+kind+"-*.receipt"))) > 0 })
				spoil(t, c.out+"/work/"+kind+"-*.arrow", damage)
				gate.open()
				c.finish(run, "damaged")
			})
		}
		t.Run(name+" between runs", func(t *testing.T) {
			c := newCluster(t)
			worker, gate := c.gatedWorker("merge", "started", 1)
			first := c.coordinator()
			gate.await(first)
			first.Kill()
			worker.Kill()
			spoil(t, c.out+"/work/solve-*.arrow", damage)
			c.worker()
			c.finish(c.coordinator(), "damaged")
			if s := stage(t, c.out, "solve"); s.Reused != s.Tasks-1 {
				t.Errorf("one tile was damaged, and the stage went %+v", s)
			}
			spoil(t, c.out+"/predictions/*", damage)
			c.finish(c.coordinator(), "damaged")
		})
	}
}

func TestTileThatKillsItsWorkersEndsTheRunByName(t *testing.T) {
	c := newCluster(t)
	// With one tile there is no doubt which task each worker dies of.
	run := c.coordinator("--tile=none", "--cell=200m", "--max-attempts=2", "--lease=2s")
	for range 2 {
		victim, gate := c.gatedWorker("solve", "started", 1)
		gate.await(run)
		victim.Kill()
		for _, receipt := range must(filepath.Glob(c.out + "/work/solve-*.receipt")) {
			check(t, os.Remove(receipt)) // it outran the signal
		}
	}
	witness := c.worker("--exit-when-done")
	run.Expect(1, "tile", "failed 2 times: its worker died")
	witness.Expect(1, "failed")
	wantUnfinished(t, c.out)
}

func TestCoordinatorWithNoWorkersSaysSo(t *testing.T) {
	c := newCluster(t)
	c.coordinator("--worker-wait=500ms").Expect(1, "no workers for 500ms: start `worker")
}

func TestJobsShareAServerAndItsWorkers(t *testing.T) {
	c := newCluster(t)
	other := *c
	other.out = t.TempDir()
	first, second := c.coordinator(), other.coordinator()
	first.AwaitOutput("no workers")
	second.AwaitOutput("no workers")
	worker := c.worker("--workers=2", "--exit-when-done")
	c.finish(first)
	other.finish(second)
	worker.Expect(0)
}
