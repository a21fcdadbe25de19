package progress

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// shown returns what a display writes while stages run on a fake clock.
func shown(t *testing.T, terminal bool, stages func(*Display)) string {
	t.Helper()
	var out strings.Builder
	synctest.Test(t, func(*testing.T) {
		d := Lines(slog.New(slog.NewTextHandler(&out, nil)))
		if terminal {
			d.terminal = &out
		}
		stages(d)
		time.Sleep(time.Hour) // nothing follows a stage's end
	})
	return out.String()
}

// resumedSolve does one of its three units of work in ten seconds, and the rest in five.
func resumedSolve(d *Display) {
	m := d.Begin("solve", 3, 13)
	m.Skip(10)
	time.Sleep(10 * time.Second)
	m.Advance(1)
	time.Sleep(5 * time.Second)
	m.Advance(2)
	m.End(true)
}

func TestQuickStagesAreSilent(t *testing.T) {
	for _, terminal := range []bool{false, true} {
		text := shown(t, terminal, func(d *Display) {
			m := d.Begin("tally", 1, 1)
			time.Sleep(patience / 2)
			m.Advance(1)
			m.End(true)
		})
		if text != "" {
			t.Errorf("got %q", text)
		}
	}
}

func TestLinesEstimateTheTimeLeftFromThisRunsWork(t *testing.T) {
	text := shown(t, false, resumedSolve)
	for _, want := range []string{"done=1 tasks=3\n", "done=2 tasks=3 eta=19s\n", "reused=1 took=15s\n"} {
		if !strings.Contains(text, want) || strings.Count(text, "\n") != 3 || strings.Contains(text, "\r") {
			t.Errorf("want %q in three plain lines:\n%s", want, text)
		}
	}
}

func TestTerminalGetsABarAndNoLog(t *testing.T) {
	text := shown(t, true, resumedSolve)
	for _, want := range []string{"solve 1/3, 7s", "33% |", "solve 2/3, 12s, about 18s left", "\rsolve     3/3 in 15.0s, 1 from an earlier run\n"} {
		if !strings.Contains(text, want) || strings.Count(text, "\n") != 1 {
			t.Errorf("want %q in one line: %q", want, text)
		}
	}
}
