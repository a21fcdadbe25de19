// Package progress shows how far each stage of a job has come: as a bar with an estimate of the time left on a
// terminal, and as lines of the log anywhere else.
package progress

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	// lineInterval is the least time between two lines about one stage.
	lineInterval = 10 * time.Second
	barSteps     = 10000
)

// Display shows one stage at a time.
type Display struct {
	log      *slog.Logger
	terminal io.Writer // nil for lines
}

// New returns a display that draws on f if that is a terminal, and otherwise writes to log.
func New(f *os.File, log *slog.Logger) *Display {
	if term.IsTerminal(int(f.Fd())) {
		return &Display{log, f}
	}
	return Lines(log)
}

// Lines returns a display that writes to log.
func Lines(log *slog.Logger) *Display { return &Display{log: log} }

// Meter follows one stage. Its methods must not be called concurrently.
type Meter struct {
	*Display
	name                string
	tasks, done, reused int
	work, workDone      float64
	began, told         time.Time
	bar                 *progressbar.ProgressBar
}

// Begin starts a stage of so many tasks, whose work adds up to the given amount in any unit.
func (d *Display) Begin(name string, tasks int, work float64) *Meter {
	if d.terminal == nil {
		d.log.Info("stage started", "stage", name, "tasks", tasks)
	}
	return &Meter{Display: d, name: name, tasks: tasks, work: work, began: time.Now(), told: time.Now()}
}

// Skip counts a task that an earlier run did. Its work is left out of the estimate.
func (m *Meter) Skip(work float64) {
	m.done++
	m.reused++
	m.work -= work
}

// Advance counts finished tasks and their work.
func (m *Meter) Advance(tasks int, work float64) {
	m.done += tasks
	m.workDone += work
	share := 0.0
	if m.work > 0 {
		share = min(1, m.workDone/m.work)
	}
	if m.terminal != nil {
		m.draw(share)
	} else if time.Since(m.told) >= lineInterval && share > 0 {
		m.told = time.Now()
		left := time.Duration(float64(time.Since(m.began)) * (1 - share) / share)
		m.log.Info("stage running", "stage", m.name, "done", m.done, "tasks", m.tasks, "eta", left.Round(time.Second))
	}
}

func (m *Meter) draw(share float64) {
	if m.bar == nil {
		m.bar = progressbar.NewOptions(barSteps, progressbar.OptionSetWriter(m.terminal), progressbar.OptionSetWidth(30),
			progressbar.OptionSetPredictTime(true))
	}
	m.bar.Describe(fmt.Sprintf("%-7s %d/%d", m.name, m.done, m.tasks))
	_ = m.bar.Set(int(share * (barSteps - 1))) // a bar that cannot be drawn stops nothing
}

// End closes the stage, with a line that says how long it took if it finished.
func (m *Meter) End(finished bool) {
	if m.bar != nil {
		_ = m.bar.Clear()
	}
	took := time.Since(m.began).Round(time.Millisecond)
	switch {
	case !finished:
	case m.terminal == nil:
		m.log.Info("stage finished", "stage", m.name, "tasks", m.tasks, "reused", m.reused, "took", took)
	case m.reused > 0:
		fmt.Fprintf(m.terminal, "%-7s %d/%d in %v, %d from an earlier run\n", m.name, m.done, m.tasks, took, m.reused)
	default:
		fmt.Fprintf(m.terminal, "%-7s %d/%d in %v\n", m.name, m.done, m.tasks, took)
	}
}
