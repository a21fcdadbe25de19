// Package progress shows how far each stage of a job has come: as a bar with an estimate of the time left on a
// terminal, and as lines of the log anywhere else. A stage that ends before anyone could wonder about it shows only in
// a verbose log.
package progress

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	// patience is how long a stage runs before it is shown.
	patience = time.Second
	// The times between two drawings of a bar, and between two lines about one stage.
	barInterval  = 250 * time.Millisecond
	lineInterval = 10 * time.Second
	barSteps     = 1000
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

// Meter follows one stage, until [Meter.End].
type Meter struct {
	*Display
	name  string
	tasks int
	began time.Time

	mu             sync.Mutex
	done, reused   int
	work, workDone float64
	pace           float64 // nanoseconds for a unit of work, as of the last task to finish
	shown, ended   bool
	timer          *time.Timer
	bar            *progressbar.ProgressBar
}

// Begin starts a stage of so many tasks, whose work adds up to the given amount in any unit.
func (d *Display) Begin(name string, tasks int, work float64) *Meter {
	d.log.Debug("stage started", "stage", name, "tasks", tasks)
	m := &Meter{Display: d, name: name, tasks: tasks, work: work, began: time.Now()}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.timer = time.AfterFunc(patience, m.show)
	return m
}

// Skip counts a task that an earlier run did. Its work is left out of the estimate.
func (m *Meter) Skip(work float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done++
	m.reused++
	m.work -= work
}

// Advance counts a finished task and its work.
func (m *Meter) Advance(work float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done++
	if m.workDone += work; m.workDone > 0 {
		m.pace = float64(time.Since(m.began)) / m.workDone
	}
}

// show runs by the clock, so that a stage of one long task is seen to be alive.
func (m *Meter) show() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ended {
		return
	}
	m.shown = true
	elapsed := time.Since(m.began)
	left := (time.Duration(m.pace*m.work) - elapsed).Round(time.Second) // not positive if there is no telling
	if m.terminal != nil {
		m.draw(elapsed.Round(time.Second), left)
		m.timer.Reset(barInterval)
		return
	}
	log := m.log.With("stage", m.name, "done", m.done, "tasks", m.tasks)
	if left > 0 {
		log = log.With("eta", left)
	}
	log.Info("stage running")
	m.timer.Reset(lineInterval)
}

func (m *Meter) draw(elapsed, left time.Duration) {
	if m.bar == nil {
		m.bar = progressbar.NewOptions(barSteps, progressbar.OptionSetWriter(m.terminal), progressbar.OptionSetWidth(25),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd())
	}
	text := fmt.Sprintf("%s %d/%d, %v", m.name, m.done, m.tasks, elapsed)
	if left > 0 {
		text += fmt.Sprintf(", about %v left", left)
	}
	if m.work > 0 {
		_ = m.bar.Set(int(min(1, m.workDone/m.work) * (barSteps - 1))) // a bar that cannot be drawn stops nothing
	}
	m.bar.Describe(text)
}

// End closes the stage. If it finished, and was long enough to be shown, a line says how long it took.
func (m *Meter) End(finished bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ended = true
	m.timer.Stop()
	if m.bar != nil {
		_ = m.bar.Clear()
	}
	took, level := time.Since(m.began), slog.LevelDebug
	if m.shown {
		level = slog.LevelInfo
	}
	switch {
	case !finished:
	case m.bar == nil:
		m.log.Log(context.Background(), level, "stage finished", "stage", m.name, "tasks", m.tasks, "reused", m.reused, "took", took.Round(time.Millisecond))
	case m.reused > 0:
		fmt.Fprintf(m.terminal, "%-10s%d/%d in %.1fs, %d from an earlier run\n", m.name, m.done, m.tasks, took.Seconds(), m.reused)
	default:
		fmt.Fprintf(m.terminal, "%-10s%d/%d in %.1fs\n", m.name, m.done, m.tasks, took.Seconds())
	}
}
