package pipeline

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/holdout"
	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/solver"
	"github.com/tilekrige/tilekrige/solver/fit"
)

// A page is a summary in words: headings down the left, and their lines beside them.
type page struct{ strings.Builder }

// say adds lines under a heading, which is empty to continue the last.
func (p *page) say(heading, format string, args ...any) {
	for line := range strings.Lines(strings.TrimRight(fmt.Sprintf(format, args...), "\n") + "\n") {
		fmt.Fprintf(p, "%-10s%s", heading, line)
		heading = ""
	}
}

func count[T int | int64](n T, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

func period(from, to time.Time) string {
	layout := time.DateOnly
	if !from.Truncate(24*time.Hour).Equal(from) || !to.Truncate(24*time.Hour).Equal(to) {
		layout = time.RFC3339
	}
	if from.Equal(to) {
		return from.Format(layout)
	}
	return from.Format(layout) + " to " + to.Format(layout)
}

func (p *page) readings(r job.Readings) {
	p.say("Readings", "%s read, %s used, %s skipped", count(r.Read, "row"), humanize.Comma(r.Used), humanize.Comma(r.Read-r.Used))
	for _, reason := range slices.Sorted(maps.Keys(r.Skipped)) {
		p.say("", "%s skipped: %s", humanize.Comma(r.Skipped[reason]), reason)
	}
	if r.Copies > 0 {
		p.say("", "%s skipped: an exact copy of another row", humanize.Comma(r.Copies))
	}
	if r.Repeats > 0 {
		p.say("", "%s used at the same place and time as another, with another value", humanize.Comma(r.Repeats))
	}
	layout, when := string(r.Layout), "with no time"
	if r.From != nil {
		when = period(*r.From, *r.To)
	}
	if r.Layout == partition.Tracks && (r.From == nil || r.From.Equal(*r.To)) {
		layout = "scattered"
	}
	p.say("", "%q at %s (%s), %s", r.Columns.Value, count(r.Sites, "place"), layout, when)
}

func (p *page) model(summary *fit.Summary) {
	if summary == nil {
		p.say("Model", "as given in --model")
		return
	}
	p.say("Model", "%s", summary)
}

func (p *page) output(o job.Output) {
	if o.Grid == nil {
		p.say("Targets", "%s", count(o.Rows, "row"))
		return
	}
	g := o.Grid
	cell := func(side float64) string {
		if o.Coordinates == partition.Sphere {
			return fmt.Sprintf("%.3gdeg", side)
		}
		return partition.Length(side).String()
	}
	text := fmt.Sprintf("%d by %d cells of %s", g.NX, g.NY, cell(g.DX))
	if cell(g.DY) != cell(g.DX) {
		text += " by " + cell(g.DY)
	}
	if o.Cells < int64(g.NX)*int64(g.NY) {
		text += fmt.Sprintf(" (%s in the mask)", humanize.Comma(o.Cells))
	}
	if n := len(o.Times); n > 0 {
		text += fmt.Sprintf(" at %s, %s", count(n, "time"), period(o.Times[0], o.Times[n-1]))
	}
	p.say("Map", "%s: %s", count(o.Rows, "row"), text)
}

func (s *RunSummary) String() string {
	var p page
	p.readings(s.Readings)
	p.model(s.Fit)
	p.output(s.Output)
	if share := float64(s.Output.Uninformed) / float64(s.Output.Rows); share >= 0.005 {
		p.say("", "%.0f%% of the rows are too far from any reading to say more than the prior does", 100*share)
	}
	var parts int
	var size int64
	for _, f := range s.Files {
		if partName.MatchString(f.Name) {
			parts, size = parts+1, size+f.Size
		}
	}
	p.say("Results", "%s/%s/ (%s, %s, from %s)", s.Out, job.PredictionsDir, count(parts, "file"), humanize.IBytes(uint64(size)), count(s.Tiles, "tile"))
	for _, f := range s.Files {
		if !partName.MatchString(f.Name) {
			p.say("", "%s/%s", s.Out, f.Name)
		}
	}
	p.say("", "%s/%s", s.Out, job.ManifestFile)
	if s.AlreadyFinished {
		p.say("", "This run was finished already. Its files were checked and left as they are.")
	}
	return p.String()
}

func (s *FitSummary) String() string {
	var p page
	p.readings(s.Readings)
	p.model(s.Fit)
	if s.Out != "" {
		p.say("Results", "%s", s.Out)
	}
	return p.String()
}

func (s *PlanSummary) String() string {
	var p page
	p.readings(s.Readings)
	p.model(s.Fit)
	p.output(s.Output)
	solvers := map[solver.Kind]int{}
	var sides []float64
	for _, t := range s.Tasks {
		solvers[t.Solver]++
		sides = append(sides, max(s.Output.Coordinates.Sides(t.Tile.Core)))
	}
	size := partition.Length(slices.Min(sides)).String()
	if largest := partition.Length(slices.Max(sides)).String(); largest != size {
		size += " to " + largest
	}
	p.say("Tiles", "%s in %s, with cores of %s", count(len(s.Tasks), "task"), count(s.Windows, "window"), size)
	for _, kind := range slices.Sorted(maps.Keys(solvers)) {
		p.say("", "%s for the %s solver", count(solvers[kind], "task"), kind)
	}
	p.say("CPU time", "about %s, reading and fitting aside", partition.Duration(s.CPUSeconds))
	p.say("Memory", "%s for the largest task", humanize.IBytes(uint64(s.MemoryBytes)))
	p.say("Disk", "%s of results, and %s of work files until the run ends", humanize.IBytes(uint64(s.OutputBytes)), humanize.IBytes(uint64(s.WorkBytes)))
	return p.String()
}

func (s *ValidationSummary) String() string {
	var p page
	p.readings(s.Readings)
	what := map[holdout.Scheme]string{
		holdout.Stations: "whole stations", holdout.Blocks: "blocks of " + s.Block.String(),
		holdout.Future: "the future", holdout.Column: "the fold column's values",
	}[s.Holdout]
	p.say("Held out", "%s in %s, by %s", count(s.Rows, "row"), count(len(s.Folds), "fold"), what)
	if s.Refitted {
		p.say("", "Each fold's model was fitted without its held-out rows.")
	} else {
		p.say("", "Every fold used the model in --model. If that was fitted to these rows, the scores flatter it.")
	}
	p.WriteString("\n")
	table := tabwriter.NewWriter(&p, 0, 0, 2, ' ', 0)
	k, b := s.Kriging, s.InverseDistance
	fmt.Fprintln(table, "\tRMSE\tMAE\tbias\tCRPS\t95% interval score\t95% coverage")
	fmt.Fprintf(table, "kriging\t%.4g\t%.4g\t%.3g\t%.4g\t%.4g\t%.1f%%\n", k.RMSE, k.MAE, k.Bias, k.CRPS, k.IntervalScore, 100*k.Coverage)
	fmt.Fprintf(table, "inverse distance\t%.4g\t%.4g\t%.3g\t%.4g\t-\t-\n", b.RMSE, b.MAE, b.Bias, b.CRPS)
	table.Flush()
	return p.String()
}
