package progress

import (
	"log/slog"
	"strings"
	"testing"
	"time"
)

func TestLinesEstimateTheTimeLeftFromThisRunsWork(t *testing.T) {
	var out strings.Builder
	m := Lines(slog.New(slog.NewTextHandler(&out, nil))).Begin("solve", 4, 14)
	m.began, m.told = m.began.Add(-time.Hour), m.told.Add(-time.Hour)
	m.Skip(10)
	m.Advance(1, 1)
	m.Advance(1, 1) // too soon for another line
	m.End(true)
	text := out.String()
	if !strings.Contains(text, "done=2 tasks=4 eta=3h0m") || !strings.Contains(text, "reused=1") || strings.Count(text, "\n") != 3 || strings.Contains(text, "\r") {
		t.Errorf("got:\n%s", text)
	}
}

func TestTerminalGetsABarAndNoLog(t *testing.T) {
	var out strings.Builder
	m := (&Display{terminal: &out}).Begin("merge", 2, 2)
	m.Advance(1, 1)
	m.Advance(1, 1)
	m.End(true)
	if text := out.String(); !strings.Contains(text, "% |") || !strings.Contains(text, "\rmerge   2/2 in ") {
		t.Errorf("got %q", text)
	}
}
