package integration

import (
	"bufio"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tilekrige/tilekrige/integration/testbed"
)

// A cluster is a NATS server and a store, for one job.
type cluster struct {
	t          *testing.T
	port, out  string
	env        []string // of coordinators and workers
	serverArgs []string
	server     *testbed.Process
}

// newCluster runs its test in parallel with the others.
func newCluster(t *testing.T, serverArgs ...string) *cluster {
	t.Parallel()
	return startCluster(t, serverArgs...)
}

func startCluster(t *testing.T, serverArgs ...string) *cluster {
	c := &cluster{t: t, port: testbed.Port(t), out: t.TempDir(), serverArgs: serverArgs}
	// A busy machine can starve a worker for a lease, which must not end a test.
	c.env = []string{"TILEKRIGE_NATS=" + c.url(), "TILEKRIGE_LEASE=1s", "TILEKRIGE_MAX_ATTEMPTS=20"}
	c.startServer()
	return c
}

func (c *cluster) url() string { return "nats://127.0.0.1:" + c.port }

// startServer starts NATS with no data.
func (c *cluster) startServer() {
	args := slices.Concat([]string{"-js", "-a", "127.0.0.1", "-p", c.port, "-sd", c.t.TempDir()}, c.serverArgs)
	c.server = testbed.Start(c.t, nil, binary(c.t, "nats-server"), args...)
	c.server.AwaitOutput("Server is ready")
}

func (c *cluster) coordinator(args ...string) *testbed.Process {
	return testbed.Start(c.t, c.env, binary(c.t, "coordinator"), slices.Concat(runArgs(c.t, c.out), args)...)
}

func (c *cluster) fittingCoordinator(args ...string) *testbed.Process {
	return testbed.Start(c.t, c.env, binary(c.t, "coordinator"), slices.Concat(fitArgs(c.out), args)...)
}

// worker starts a worker with one slot.
func (c *cluster) worker(args ...string) *testbed.Process {
	p := testbed.Start(c.t, c.env, binary(c.t, "worker"), append([]string{"--workers=1", "--verbose"}, args...)...)
	p.AwaitOutput("ready for tasks")
	return p
}

// finish waits for a coordinator to succeed, with the results of a clean run.
func (c *cluster) finish(coordinator *testbed.Process, texts ...string) {
	c.t.Helper()
	coordinator.Expect(0, texts...)
	wantClean(c.t, c.out)
}

// A gate lies between a worker and the server. It shuts once the worker has
// reported a chosen step of a task, so that the worker keeps that task and its
// stage cannot end. This puts a fault at a known point with no race.
type gate struct {
	t          *testing.T
	shut, free chan struct{}
	// open lets the worker be heard again.
	open func()
}

// gatedWorker starts a worker behind a gate that shuts after its nth report
// that a task of this kind has this outcome, "started" or "done".
func (c *cluster) gatedWorker(kind, outcome string, nth int) (*testbed.Process, *gate) {
	g := &gate{t: c.t, shut: make(chan struct{}), free: make(chan struct{})}
	g.open = sync.OnceFunc(func() { close(g.free) })
	var mu sync.Mutex
	pass := func(line string) {
		mu.Lock()
		defer mu.Unlock()
		if strings.Contains(line, `"task":"`+kind+` `) && strings.Contains(line, `"outcome":"`+outcome+`"`) {
			if nth--; nth == 0 {
				close(g.shut)
				<-g.free
			}
		}
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	c.t.Cleanup(func() {
		listener.Close()
		g.open()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, "127.0.0.1:"+c.port, pass)
		}
	}()
	return c.worker("--nats=nats://" + listener.Addr().String()), g
}

// relay joins client to the server, and calls sent after each of its lines.
func relay(client net.Conn, address string, sent func(line string)) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(client, server) // either end may be killed
		client.Close()
	}()
	for lines := bufio.NewReader(client); ; {
		line, err := lines.ReadString('\n')
		if _, writeErr := io.WriteString(server, line); err != nil || writeErr != nil {
			return
		}
		sent(line)
	}
}

// await returns once the gate has shut.
func (g *gate) await(coordinator *testbed.Process) {
	g.t.Helper()
	testbed.Await(g.t, "the gate to shut", func() bool {
		select {
		case <-g.shut:
			return true
		default:
			if coordinator.Exited() {
				g.t.Fatal("the run ended before the gate shut")
			}
			return false
		}
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
