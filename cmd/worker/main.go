// Worker runs the tasks of the tilekrige jobs on a NATS server.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tilekrige/tilekrige/cmd/internal/command"
	"github.com/tilekrige/tilekrige/pipeline"
	"github.com/tilekrige/tilekrige/pipeline/queue"
	"github.com/tilekrige/tilekrige/pipeline/store"
)

func main() {
	command.Main(&cli.App{
		Name:            "worker",
		Usage:           "run the tasks of tilekrige jobs",
		UsageText:       "worker --nats URL [flags]",
		Description:     "Serves every job that `coordinator run --nats URL` starts on the same server.\nIt must see each job's --in and --out at the same paths or s3:// URLs as the coordinator.",
		HideHelpCommand: true,
		Flags:           slices.Concat(flags(), command.NATSFlags(), command.ResourceFlags(), command.ObserveFlags()),
		Action:          work,
	})
}

func flags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{
			Name: "store", EnvVars: command.Env("store"),
			Usage: "serve only jobs whose --in and --out all lie under such a `DIR` or s3:// URL; repeatable",
		},
		&cli.BoolFlag{
			Name: "exit-when-done", EnvVars: command.Env("exit-when-done"),
			Usage: "exit once the jobs it served have ended",
		},
		&cli.DurationFlag{
			Name: "idle-timeout", EnvVars: command.Env("idle-timeout"), DefaultText: "never",
			Usage: "exit after this `DURATION` with no job to serve",
		},
	}
}

func work(c *cli.Context) error {
	log := command.Logger(c, os.Stderr)
	server := command.NATS(c, log)
	if server.URL == "" {
		return command.Usage(errors.New("--nats is required: give the URL that the coordinator uses"))
	}
	server.Wait = -1
	limits, err := command.Resources(c)
	if err != nil {
		return err
	}
	roots := c.StringSlice("store")
	for _, root := range roots {
		if _, err := store.Open(root); err != nil {
			return command.Usage(fmt.Errorf("--store: %w", err))
		}
	}
	flush, err := command.Telemetry(c, log)
	if err != nil {
		return err
	}
	defer flush()
	conn, err := queue.Connect(c.Context, server)
	if err != nil {
		return err
	}
	defer conn.Close()

	cfg := pipeline.WorkConfig(roots)
	cfg.Slots, cfg.Memory = limits.Slots, limits.TaskMemory()
	cfg.ExitWhenDone, cfg.IdleTimeout = c.Bool("exit-when-done"), c.Duration("idle-timeout")
	log.Info("ready for tasks", "version", command.Version(), "slots", limits.Slots, "memory_mib", limits.Memory>>20)
	return conn.Work(c.Context, cfg)
}
