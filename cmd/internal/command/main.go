// Package command holds what the coordinator and worker binaries share: flags,
// signals and exit codes.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/tilekrige/tilekrige/pipeline/queue"
	"github.com/tilekrige/tilekrige/telemetry"
)

// Main runs app and exits: with 0 if it succeeds, 2 for bad usage or input,
// 130 or 143 if SIGINT or SIGTERM interrupted it, and otherwise 1. The first
// signal ends the action's context, and a second ends the process.
func Main(app *cli.App) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		s := <-signals
		signal.Stop(signals)
		cancel(signalError{s.(syscall.Signal)})
	}()
	os.Exit(run(ctx, app, os.Args, os.Stderr))
}

func run(ctx context.Context, app *cli.App, args []string, stderr io.Writer) int {
	// Whatever fails before an action begins is a fault in the command line.
	acted := false
	app.Version = Version()
	app.ExitErrHandler = func(*cli.Context, error) {}
	app.OnUsageError = briefUsage
	app.Action = watch(app.Action, &acted)
	for _, c := range app.Commands {
		c.OnUsageError = briefUsage
		c.Action = watch(c.Action, &acted)
	}
	err := app.RunContext(ctx, args)
	if err == nil {
		return 0
	}
	code := 1
	if s, ok := errors.AsType[signalError](context.Cause(ctx)); ok {
		code, err = 128+int(s.signal), s
	} else if !acted || queue.ClassOf(err) == queue.BadInput {
		code = 2
	}
	fmt.Fprintf(stderr, "%s: %s\n", app.Name, telemetry.Redact(err.Error()))
	return code
}

// watch notes when action begins. No command takes positional arguments.
func watch(action cli.ActionFunc, acted *bool) cli.ActionFunc {
	if action == nil {
		return nil
	}
	return func(c *cli.Context) error {
		if c.Args().Present() {
			return briefUsage(c, fmt.Errorf("unexpected argument %q: every value follows a flag, and a glob needs quotes", c.Args().First()), false)
		}
		*acted = true
		return action(c)
	}
}

// briefUsage stands in for printing the whole help after a mistake.
func briefUsage(c *cli.Context, err error, _ bool) error {
	return fmt.Errorf("%w (see %s --help)", err, c.Command.HelpName)
}

// Usage marks err as bad usage or input, for exit code 2. It is
// queue.Mark(queue.BadInput, err), and returns nil if err is nil.
func Usage(err error) error { return queue.Mark(queue.BadInput, err) }

type signalError struct{ signal syscall.Signal }

func (e signalError) Error() string { return "stopped by a signal (" + e.signal.String() + ")" }

// Unwrap lets callers treat a signal like any other cancellation.
func (signalError) Unwrap() error { return context.Canceled }

// Version returns the module version or commit that the binary was built from.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
