package testbed

import (
	"bufio"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// A Browser is a page of headless Chromium. It is driven by the DevTools protocol over pipes, so it opens no port.
type Browser struct {
	// Requests lists the URLs that pages have asked for, and Complaints all that reached the console.
	Requests, Complaints []string

	t       testing.TB
	in      *bufio.Reader
	answers *os.File
	orders  *os.File
	session string
	calls   int
	loaded  bool
}

// Arguments are those of a DevTools command.
type Arguments map[string]any

// StartBrowser starts Chromium with its background networking off.
func StartBrowser(t testing.TB) *Browser {
	t.Helper()
	program := Program(t, "chromium")
	// Chromium's helpers may still be writing as it exits, which would fail the removal of a t.TempDir.
	home, err := os.MkdirTemp("", "chromium-") //nolint:usetesting // see above
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(program, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--remote-debugging-pipe", "--window-size=1200,1000", "--user-data-dir="+home)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // it does not start as root otherwise
	}
	b := &Browser{t: t}
	cmd.Env, cmd.ExtraFiles = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}, make([]*os.File, 2)
	if cmd.ExtraFiles[0], b.orders, err = os.Pipe(); err != nil {
		t.Fatal(err)
	}
	if b.answers, cmd.ExtraFiles[1], err = os.Pipe(); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	cmd.ExtraFiles[0].Close()
	cmd.ExtraFiles[1].Close()
	t.Cleanup(func() {
		b.orders.Close() // which makes it exit
		b.answers.Close()
		defer time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
		os.RemoveAll(home)
	})
	b.in = bufio.NewReader(b.answers)
	var target struct{ TargetID, SessionID string }
	b.decode(b.Call("Target.createTarget", Arguments{"url": "about:blank"}), &target)
	b.decode(b.Call("Target.attachToTarget", Arguments{"targetId": target.TargetID, "flatten": true}), &target)
	b.session = target.SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.Call(domain+".enable", Arguments{})
	}
	return b
}

func (b *Browser) decode(text []byte, into any) {
	b.t.Helper()
	if err := json.Unmarshal(text, into); err != nil {
		b.t.Fatalf("Chromium said %s: %v", text, err)
	}
}

// Call sends a command, and returns its result.
func (b *Browser) Call(method string, arguments Arguments) json.RawMessage {
	b.t.Helper()
	b.calls++
	order := Arguments{"id": b.calls, "method": method, "params": arguments}
	if b.session != "" {
		order["sessionId"] = b.session
	}
	text, err := json.Marshal(order)
	if err == nil {
		_, err = b.orders.Write(append(text, 0))
	}
	if err != nil {
		b.t.Fatal(err)
	}
	for {
		if id, result := b.receive(); id == b.calls {
			return result
		}
	}
}

// receive reads one message, and notes it if it is an event.
func (b *Browser) receive() (id int, result json.RawMessage) {
	b.t.Helper()
	_ = b.answers.SetReadDeadline(time.Now().Add(Patience))
	text, err := b.in.ReadBytes(0)
	if err != nil {
		b.t.Fatalf("Chromium does not answer: %v", err)
	}
	var message struct {
		ID                    int
		Method                string
		Params, Result, Error json.RawMessage
	}
	if b.decode(text[:len(text)-1], &message); message.Error != nil {
		b.t.Fatalf("Chromium refuses a command: %s", message.Error)
	}
	switch message.Method {
	case "Page.loadEventFired":
		b.loaded = true
	case "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded":
		b.Complaints = append(b.Complaints, string(message.Params))
	case "Network.requestWillBeSent":
		var event struct{ Request struct{ URL string } }
		if b.decode(message.Params, &event); !strings.HasPrefix(event.Request.URL, "data:") {
			b.Requests = append(b.Requests, event.Request.URL)
		}
	}
	return message.ID, message.Result
}

// Open loads a file, and forgets the requests and complaints of earlier pages.
func (b *Browser) Open(path string) {
	b.t.Helper()
	b.Requests, b.Complaints, b.loaded = nil, nil, false
	b.Call("Page.navigate", Arguments{"url": (&url.URL{Scheme: "file", Path: path}).String()})
	for !b.loaded {
		b.receive()
	}
}

// Evaluate returns the value of a JavaScript expression in the page.
func Evaluate[T any](b *Browser, expression string) T {
	b.t.Helper()
	var answer struct {
		Result           struct{ Value T }
		ExceptionDetails json.RawMessage
	}
	if b.decode(b.Call("Runtime.evaluate", Arguments{"expression": expression, "returnByValue": true}), &answer); answer.ExceptionDetails != nil {
		b.t.Fatalf("%s: %s", expression, answer.ExceptionDetails)
	}
	return answer.Result.Value
}
