// Package testbed starts the real programs and servers that tests run against.
// Each listens on the loopback interface only, and ends with its test.
package testbed

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Patience bounds every wait. It is long, since passing tests never use it up.
const Patience = 2 * time.Minute

// Program returns the path of an outside program. Without it the test is
// skipped, or fails if the variable CI is set.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Unavailable(t, err.Error())
	}
	return path
}

// Unavailable skips a test that this machine cannot run, or fails it if the
// variable CI is set.
func Unavailable(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// Await returns once ready does, and fails the test if it never does.
func Await(t testing.TB, what string, ready func() bool) {
	t.Helper()
	for began := time.Now(); !ready(); time.Sleep(2*time.Millisecond + time.Since(began)/50) {
		if time.Since(began) > Patience {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

var ports sync.Map // those already given out

// Port returns a port that is free on the loopback interface. It lies below
// the range for outgoing connections, so it stays free while a server restarts.
func Port(t testing.TB) string {
	t.Helper()
	for i := range 20000 {
		port := strconv.Itoa(10000 + (os.Getpid()*211+i)%20000)
		if _, taken := ports.LoadOrStore(port, true); taken {
			continue
		}
		if l, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			l.Close()
			return port
		}
	}
	t.Fatal("no free port")
	return ""
}

// A Log collects output, and may be read while it is written.
type Log struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.buf.Write(p)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.buf.String()
}

// A Process is a running program.
type Process struct {
	// Output is its standard output and error.
	Output Log

	t      testing.TB
	cmd    *exec.Cmd
	exited chan struct{}
}

// Start runs a program in an empty directory. It inherits only PATH, so that
// no credential, collector or proxy of the user's reaches it; env adds
// NAME=value pairs. If the test fails, its output is shown.
func Start(t testing.TB, env []string, program string, args ...string) *Process {
	t.Helper()
	p := &Process{t: t, cmd: exec.Command(program, args...), exited: make(chan struct{})}
	p.cmd.Dir = t.TempDir()
	p.cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.cmd.Dir, "AWS_EC2_METADATA_DISABLED=true"}, env...)
	p.cmd.Stdout, p.cmd.Stderr = &p.Output, &p.Output
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait() // Process.Wait gives the status
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Kill()
		if out := p.Output.String(); t.Failed() && out != "" {
			t.Logf("%v (pid %d):\n%s", p.cmd, p.PID(), out[max(0, len(out)-3000):])
		}
	})
	return p
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends s, unless the process has exited.
func (p *Process) Signal(s os.Signal) { _ = p.cmd.Process.Signal(s) }

// Kill sends SIGKILL and waits for the process to go.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.exited
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait returns the exit code, which is -1 if a signal ended the process.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.t.Fatalf("%v does not exit", p.cmd)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Expect waits for the process to exit with code, having printed each of texts.
func (p *Process) Expect(code int, texts ...string) {
	p.t.Helper()
	if got := p.Wait(); got != code {
		p.t.Fatalf("%v exited with %d, want %d", p.cmd, got, code)
	}
	for _, text := range texts {
		p.AwaitOutput(text)
	}
}

// AwaitOutput returns once the process has printed text.
func (p *Process) AwaitOutput(text string) {
	p.t.Helper()
	Await(p.t, strconv.Quote(text), func() bool {
		p.t.Helper()
		exited, found := p.Exited(), strings.Contains(p.Output.String(), text)
		if exited && !found {
			p.t.Fatalf("%v exited without printing %q", p.cmd, text)
		}
		return found
	})
}
