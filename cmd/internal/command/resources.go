package command

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"
)

// minMemory is about what the process needs before it holds any data.
const minMemory = 64 << 20

// ResourceFlags are the flags that [Resources] reads.
func ResourceFlags() []cli.Flag {
	const category = "Resources:"
	return []cli.Flag{
		&cli.IntFlag{
			Name: "workers", EnvVars: Env("workers"), Category: category,
			Usage: "run up to `N` tasks at once in this process", DefaultText: "the CPUs of the container or machine",
		},
		&cli.StringFlag{
			Name: "memory", EnvVars: Env("memory"), Category: category,
			Usage: "`SIZE` that this process may use, such as 4GiB", DefaultText: "that of the container or machine",
		},
	}
}

// Limits are what a process may use.
type Limits struct {
	Slots  int   // tasks at once
	Memory int64 // bytes in all
}

// TaskMemory is the share of the memory for running tasks. The rest is for the
// runtime, and for garbage between collections.
func (l Limits) TaskMemory() int64 { return l.Memory / 4 * 3 }

// Resources returns the limits that the flags give, and has the garbage
// collector keep to them unless GOMEMLIMIT is set.
func Resources(c *cli.Context) (Limits, error) {
	l := Limits{Slots: runtime.GOMAXPROCS(0), Memory: availableMemory()}
	if c.IsSet("workers") {
		if l.Slots = c.Int("workers"); l.Slots < 1 {
			return l, Usage(fmt.Errorf("--workers %d: give at least 1", l.Slots))
		}
	}
	if text := c.String("memory"); text != "" {
		size, err := humanize.ParseBytes(text)
		if err != nil || size < minMemory || size > math.MaxInt64 {
			return l, Usage(fmt.Errorf("--memory %s: give a size of at least %dMiB with its unit, such as 4GiB", text, minMemory>>20))
		}
		l.Memory = int64(size)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(l.Memory / 10 * 9)
	}
	return l, nil
}

// availableMemory returns the lesser of the container's and the machine's
// memory, or 4 GiB on a system that tells neither.
func availableMemory() int64 {
	size, err := memlimit.FromSystem()
	if err != nil {
		size = 4 << 30
	}
	if limit, err := memlimit.FromCgroup(); err == nil {
		size = min(size, limit)
	}
	return int64(size)
}
