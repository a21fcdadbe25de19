package report

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/solver"
)

// exactSites is the count of places above which a census only estimates it.
const exactSites = 1 << 15

// words is the text of the page.
type words struct {
	Title, Lede, Prior                 string
	MapNote, SeriesNote, VariogramNote string
	Footer                             string
	Figures                            []figure
	Warnings, Estimates                []string
	Model, Check, Work                 passage
	Rows                               []table
}

// A figure is a headline number.
type figure struct{ Value, Name string }

func (r *Run) words() *words {
	w := &words{
		Title: quoted(r.Readings.Columns.Value) + " from " + source(r.Inputs.Readings), Lede: r.lede(), Prior: r.prior(),
		MapNote: r.mapNote(), SeriesNote: r.seriesNote(), VariogramNote: r.variogramNote(),
		Model: r.describeModel(), Check: r.check(), Work: r.work(), Rows: []table{r.rowsIn(), r.rowsOut()},
		Footer: fmt.Sprintf("Written by tilekrige %s %s, with seed %d. Values are in the units of the column %s.",
			short(r.Build), during(r.Finished, r.Finished), r.Settings.Seed, quoted(r.Readings.Columns.Value)),
		Figures: []figure{{humanize.Comma(r.Readings.Used), "readings"}, {humanize.Comma(r.Output.Rows), "predictions"}},
	}
	w.Figures = append(w.Figures, r.scoreFigures()...)
	if r.Fit != nil {
		w.Warnings, w.Estimates = bounded(r.Fit.Notes), bounded(r.Fit.Description)
	}
	if r.hasSD() {
		w.Figures = append(w.Figures, figure{percent(r.uninformed()), "just the prior"})
	}
	return w
}

// source names files without their directories, since a report is for passing on.
func source(files []job.Input) string {
	if len(files) == 1 {
		return short(path.Base(filepath.ToSlash(files[0].Location)))
	}
	return plural(len(files), "file")
}

func (r *Run) lede() string {
	in, out := r.Readings, r.Output
	about, sites := "", in.Sites
	if sites > exactSites {
		about, sites = "about ", (sites+500)/1000*1000
	}
	text := "Readings at " + about + plural(sites, map[partition.Layout]string{
		partition.Stations: "station", partition.Gridded: "grid cell", partition.Tracks: "scattered place",
	}[in.Layout])
	if r.timed() {
		text += " " + during(*in.From, *in.To)
	}
	g := out.Grid
	if g == nil {
		return text + ", kriged to the targets in " + source(r.Inputs.Targets) + "."
	}
	side := func(v float64) string {
		if out.Coordinates == partition.Sphere {
			return number(v) + "°"
		}
		return measure(partition.Length(v))
	}
	cell := strings.Join(slices.Compact([]string{side(g.DX), side(g.DY)}), " by ")
	text += fmt.Sprintf(", kriged onto %d\u00a0×\u00a0%d cells of %s", g.NX, g.NY, cell)
	if out.Cells < int64(g.NX)*int64(g.NY) {
		text += fmt.Sprintf(" (%s in the mask)", humanize.Comma(out.Cells))
	}
	if n := len(out.Times); n > 0 {
		if text += " at " + plural(n, "time"); !out.Times[0].Equal(*in.From) || !out.Times[n-1].Equal(*in.To) {
			text += " " + during(out.Times[0], out.Times[n-1])
		}
	}
	return text + "."
}

func (r *Run) uninformed() float64 { return float64(r.Output.Uninformed) / float64(r.Output.Rows) }

func (r *Run) prior() string {
	switch {
	case !r.hasSD():
		return "This run has no standard deviations, so it cannot say how much of it is too far from the readings to be more than the prior."
	case r.Output.Uninformed == 0:
		return "No prediction is just the prior: the readings have cut every standard deviation by 5% or more."
	}
	return fmt.Sprintf("%s of the predictions are just the prior: they lie so far from the readings, in space or in time, "+
		"that these cut the standard deviation by less than 5%%. The mean there says little but the trend.", percent(r.uninformed()))
}

func (r *Run) mapNote() string {
	plan := r.Plan
	var kept []string
	if n := len(plan.Frames); n < plan.Times {
		kept = append(kept, fmt.Sprintf("%d of the %s", n, plural(plan.Times, "time")))
	}
	if plan.Map != nil && plan.Map.Stride > 1 {
		kept = append(kept, fmt.Sprintf("every %s cell each way", humanize.Ordinal(plan.Map.Stride)))
	} else if share := r.Predicted.Share; share < 1 {
		kept = append(kept, percent(share)+" of the targets")
	}
	if share := r.Observed.Share; plan.Image == nil && share < 1 {
		kept = append(kept, percent(share)+" of the readings")
	}
	text := "Point at a map for its values. "
	if plan.Map == nil {
		text += "Squares are the targets. "
	}
	if plan.Image == nil {
		text += "Discs are the readings nearest in time, in the colours of the mean. "
	}
	text += "The colour bars stop short of the most extreme 0.3% of a map at each end. "
	if kept == nil {
		return text + "Values here are rounded; the files in predictions/ have them in full."
	}
	return text + "This page shows " + english.WordSeries(kept, "and") + ", rounded; the files in predictions/ have everything."
}

func (r *Run) seriesNote() string {
	if r.Plan.Places == nil {
		return ""
	}
	text := "The letters mark these places on the map of the mean. "
	if r.hasSD() {
		text += "Intervals are the mean ± 1.96 standard deviations. "
	}
	if n := r.Plan.SeriesStride; n > 1 {
		text += fmt.Sprintf("The lines join every %s time. ", humanize.Ordinal(n))
	}
	if r.Plan.Map != nil && r.Readings.Layout == partition.Stations {
		text += "A line is for the centre of the station's cell, so it lacks what is peculiar to the station itself. "
	}
	return text + "Any readings shown were used, so they are no test of the intervals."
}

func (r *Run) rowsIn() table {
	in := r.Readings
	t := table{Head: []string{"Input", "Rows", "Share"}}
	add := func(what string, n int64) { t.add(what, humanize.Comma(n), percent(float64(n)/float64(in.Read))) }
	add("Read", in.Read)
	add("Used", in.Used)
	for _, reason := range slices.Sorted(maps.Keys(in.Skipped)) {
		add("Skipped: "+short(string(reason)), in.Skipped[reason])
	}
	if in.Copies > 0 {
		add("Skipped: an exact copy of another row", in.Copies)
	}
	if in.Repeats > 0 {
		t.Note = fmt.Sprintf("Of the used rows, %s had the place and time of another. Each counts as a further noisy reading.", humanize.Comma(in.Repeats))
	}
	return t
}

func (r *Run) rowsOut() table {
	var size int64
	for _, part := range r.Predictions {
		size += part.Size
	}
	out := r.Output
	t := table{Head: []string{"Output", "Rows", "Share"}}
	t.add("Written", humanize.Comma(out.Rows), percent(1))
	if r.hasSD() {
		t.add("Just the prior", humanize.Comma(out.Uninformed), percent(r.uninformed()))
	}
	t.Note = fmt.Sprintf("%s in %s, with the columns %s.", humanize.IBytes(uint64(size)), plural(len(r.Predictions), "Parquet file"), english.WordSeries(out.Columns, "and"))
	if out.CRS != 0 {
		t.Note += fmt.Sprintf(" Coordinates are in %v.", out.CRS)
	}
	return t
}

func (r *Run) work() (p passage) {
	tasks := map[solver.Kind]int{}
	for _, t := range r.Tiles {
		tasks[t.Solver]++
	}
	var shares []string
	for _, kind := range slices.Sorted(maps.Keys(tasks)) {
		shares = append(shares, fmt.Sprintf("%s for the %s solver", plural(tasks[kind], "task"), kind))
	}
	cores := len(r.tiles())
	p.say("%s, in %s.", plural(cores, "tile"), english.WordSeries(shares, "and"))
	if cores > maxTiles {
		p.say("The %s are drawn.", plural(maxTiles, "slowest tile"))
	}
	t := table{Head: []string{"Stage", "Tasks", "On the clock", "In tasks"}}
	var all job.Stage
	for _, s := range r.Stages {
		t.add(s.Name, humanize.Comma(int64(s.Tasks)), seconds(s.Seconds), seconds(s.TaskSeconds))
		s.Name = ""
		all = job.AddStage([]job.Stage{all}, s)[0]
	}
	t.add("All", humanize.Comma(int64(all.Tasks)), seconds(all.Seconds), seconds(all.TaskSeconds))
	if all.Reused+all.Retries > 0 {
		t.Note = fmt.Sprintf("Tasks done already and not timed here: %d. Attempts that were repeated: %d.", all.Reused, all.Retries)
	}
	p.Tables = []table{t}
	return p
}
