package main

import (
	"context"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tilekrige/tilekrige/cmd/internal/command"
	"github.com/tilekrige/tilekrige/pipeline"
	"github.com/tilekrige/tilekrige/pipeline/holdout"
	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/progress"
)

// jobLine is the command line of a command that runs a job.
type jobLine struct {
	request pipeline.Request
	options pipeline.Options
	output  group
}

func newJobLine() *jobLine {
	l := &jobLine{output: group{heading: "Output:"}}
	l.request.Seed = job.DefaultSeed
	l.output.toggle("overwrite", &l.options.Overwrite, "replace what tilekrige wrote there before")
	return l
}

// withWork adds the flag of the commands whose results are not a directory.
func (l *jobLine) withWork() *jobLine {
	l.output.text("work", &l.request.Out, "`DIR` or s3:// URL for work files, which --nats needs and which lets the job resume", "a temporary directory")
	return l
}

func (l *jobLine) command(name, usage, needs string, act func(context.Context) (summary, error), groups ...*group) *cli.Command {
	shared := &group{flags: slices.Concat(command.ResourceFlags(), command.NATSFlags(), command.JobFlags(), command.ObserveFlags())}
	groups = slices.Concat([]*group{inputFlags(&l.request), &l.output}, groups, []*group{shared})
	cmd := newCommand(name, usage, func(c *cli.Context) (summary, error) {
		limits, err := command.Resources(c)
		if err != nil {
			return nil, err
		}
		o := &l.options
		if o.Retries, err = command.Job(c); err != nil {
			return nil, err
		}
		o.Log = command.Logger(c, os.Stderr)
		o.NATS, o.Progress, o.Build = command.NATS(c, o.Log), progress.New(os.Stderr, o.Log), command.Version()
		o.Slots, o.Memory, o.TaskMemory = limits.Slots, limits.Memory, limits.TaskMemory()
		flush, err := command.Telemetry(c, o.Log)
		if err != nil {
			return nil, err
		}
		defer flush()
		return act(c.Context)
	}, groups...)
	cmd.UsageText = "coordinator " + name + " --in FILE " + needs + "[options]"
	return cmd
}

func runCommand() *cli.Command {
	l := newJobLine()
	r := &l.request
	l.output.text("out", &r.Out, "`DIR` or s3:// URL for the results, and for the work in progress", "")
	return l.command("run", "fit a model, unless one is given, and map the readings", "--out DIR ",
		func(ctx context.Context) (summary, error) { return pipeline.Run(ctx, *r, l.options) },
		targetFlags(r, &l.options), modelFlags(r), tileFlags(r))
}

func fitCommand() *cli.Command {
	l := newJobLine().withWork()
	var out string
	l.output.text("out", &out, "`FILE` to write the model to", "only describe it")
	return l.command("fit", "fit a model", "--out model.json ",
		func(ctx context.Context) (summary, error) { return pipeline.Fit(ctx, l.request, out, l.options) },
		fitFlags(&l.request))
}

func planCommand() *cli.Command {
	l := newJobLine().withWork()
	r := &l.request
	l.output.text("out", new(string), "`DIR` is not touched; the flag is there so that a run's command line serves", "")
	return l.command("plan", "print the tiles, solvers and costs of a run, and solve nothing", "",
		func(ctx context.Context) (summary, error) { return pipeline.Plan(ctx, *r, l.options) },
		targetFlags(r, &l.options), modelFlags(r), tileFlags(r))
}

func validateCommand() *cli.Command {
	l := newJobLine().withWork()
	r, g := &l.request, &group{heading: "Folds:"}
	h := &r.Holdout
	choice(g, "holdout", &h.Scheme, "`WHAT` each fold holds out", "stations if there are any, else blocks", holdout.Stations, holdout.Blocks, holdout.Future)
	number(g, "folds", &h.Folds, "`K` folds, by default 5; as many as there are stations leaves out one at a time", 1)
	g.text("fold-column", &h.Column, "`COLUMN` that gives each row's fold", "")
	g.value("block", &h.Block, "`LENGTH` of the side of a block", "a tenth of the longer side")
	g.value("horizon", &h.Horizon, "`DURATION` that each fold of the future holds out", "the folds share the last fifth of the times")
	return l.command("validate", "score predictions of held-out readings, beside inverse-distance weighting", "",
		func(ctx context.Context) (summary, error) { return pipeline.Validate(ctx, *r, l.options) },
		g, modelFlags(r), tileFlags(r))
}
