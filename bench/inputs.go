package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// cloudsModel has ranges of 8 and 100 cells, and correlations of 0.5 and 0.9 from step to step.
//
//go:embed clouds.json
var cloudsModel []byte

// input is readings to simulate, and the jobs to time on them.
type input struct {
	name     string
	large    bool
	simulate string
	jobs     []job
}

// job is a command. One that takes --out gets it.
type job struct{ name, command string }

var (
	fit      = job{"fit", "fit"}
	mapping  = job{"map", "run --model true.json"}
	means    = job{"map, no sd", "run --model true.json --no-sd"}
	heldOut  = job{"fit and predict held-out rows", "run --at held.parquet"}
	validate = job{"validate", "validate"}
)

var inputs = []input{
	{"70 stations, 300 steps", false, "--layout stations --places 70 --steps 300", []job{fit, mapping, heldOut, validate}},
	{"170 x 110 x 6 grid", false, "--layout grid --bbox 0,0,170e3,110e3 --cell 1km --steps 6", []job{fit, mapping, means, heldOut}},
	{"tracks, 12,000 readings", false, "--layout tracks --degrees --places 2000 --steps 6", []job{fit, mapping, heldOut}},
	{"130 stations, 1,500 steps", true, "--layout stations --places 130 --steps 1500", []job{fit, mapping, heldOut}},
	{"2,000 stations, 30 steps", true, "--layout stations --places 2000 --steps 30", []job{fit, mapping, heldOut}},
	{"1000 x 1000 x 16 grid", true, "--layout grid --model clouds.json --bbox 0,0,1e6,1e6 --cell 1km --steps 16", []job{fit, mapping, means}},
}

func (in input) time(ctx context.Context, c coordinator, seed uint) error {
	if err := os.WriteFile(filepath.Join(c.dir, "clouds.json"), cloudsModel, 0o600); err != nil {
		return err
	}
	if _, err := c.call(ctx, fmt.Sprintf("simulate %s --seed %d --out in.parquet --held-out held.parquet --model-out true.json --overwrite", in.simulate, seed)); err != nil {
		return err
	}
	for _, j := range in.jobs {
		command, planned := j.command+" --in in.parquet", ""
		if flags, ok := strings.CutPrefix(command, "run --model"); ok {
			plan, err := c.call(ctx, "plan --model"+flags)
			if err != nil {
				return err
			}
			planned = fmt.Sprintf("%.2f", plan.Planned)
		}
		if j != validate {
			command += " --out out"
		}
		o, err := c.call(ctx, command)
		if err != nil {
			return err
		}
		rows := o.Output.Rows
		if rows == 0 {
			rows = o.Readings.Read
		}
		fmt.Printf("| %s | %s | %d | %.2f | %.2f | %d | %.0f | %s |\n",
			in.name, j.name, rows, o.cpu.Seconds(), o.wall.Seconds(), o.peakBytes>>20, float64(rows)/o.cpu.Seconds(), planned)
		if err := os.RemoveAll(filepath.Join(c.dir, "out")); err != nil {
			return err
		}
	}
	return nil
}
