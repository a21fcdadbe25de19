package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// coordinator is the binary, and the directory it works in.
type coordinator struct{ dir string }

func build(ctx context.Context, dir string) (coordinator, error) {
	out, err := exec.CommandContext(ctx, "go", "build", "-o", dir, "github.com/tilekrige/tilekrige/cmd/coordinator").CombinedOutput()
	if err != nil {
		return coordinator{}, fmt.Errorf("building the coordinator: %w\n%s", err, out)
	}
	return coordinator{dir}, nil
}

// outcome is what a command took, and the parts of its summary that say how much it did.
type outcome struct {
	cpu, wall time.Duration
	peakBytes int64

	Readings struct{ Read int64 }
	Output   struct{ Rows int64 }
	Planned  float64 `json:"cpu_seconds"`
}

func (c coordinator) call(ctx context.Context, arguments string) (o outcome, err error) {
	cmd := exec.CommandContext(ctx, filepath.Join(c.dir, "coordinator"), append(strings.Fields(arguments), "--json")...)
	var log bytes.Buffer
	cmd.Dir, cmd.Stderr = c.dir, &log
	start := time.Now()
	summary, err := cmd.Output()
	if err != nil {
		return o, fmt.Errorf("coordinator %s: %w\n%s", arguments, err, &log)
	}
	o.wall, o.cpu = time.Since(start), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		if o.peakBytes = usage.Maxrss; runtime.GOOS == "linux" {
			o.peakBytes <<= 10
		}
	}
	return o, json.Unmarshal(summary, &o)
}
