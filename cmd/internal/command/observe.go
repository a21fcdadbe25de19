package command

import (
	"io"
	"log/slog"

	"github.com/urfave/cli/v2"

	"github.com/tilekrige/tilekrige/telemetry"
)

// ObserveFlags are the flags that [Logger] and [Telemetry] read.
func ObserveFlags() []cli.Flag {
	const category = "Logs and traces:"
	return []cli.Flag{
		&cli.BoolFlag{Name: "verbose", EnvVars: Env("verbose"), Category: category, Usage: "log every task"},
		&cli.StringFlag{
			Name: "trace-file", EnvVars: Env("trace-file"), Category: category,
			Usage: "append each span to `FILE` as a line of JSON; OTEL_* variables send them to a collector",
		},
	}
}

// Logger returns a logger of plain lines to w that hides the secrets in URLs.
func Logger(c *cli.Context, w io.Writer) *slog.Logger {
	opts := &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if kind := a.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
			a.Value = slog.StringValue(telemetry.Redact(a.Value.String()))
		}
		return a
	}}
	if c.Bool("verbose") {
		opts.Level = slog.LevelDebug
	}
	return slog.New(slog.NewTextHandler(w, opts))
}

// Telemetry starts tracing and metrics if they are asked for. Defer flush.
func Telemetry(c *cli.Context, log *slog.Logger) (flush func(), err error) {
	flush, err = telemetry.Setup(c.Context, telemetry.Config{
		Service: "tilekrige-" + c.App.Name, Version: Version(), TraceFile: c.String("trace-file"), Logger: log,
	})
	return flush, Usage(err)
}
