package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/tilekrige/tilekrige/partition"
)

// A user's names and lists are cut to these lengths, so that they cannot swell the page.
const (
	maxName  = 120
	maxItems = 24
)

func cut(text string, characters int) string {
	if head := fmt.Sprintf("%.*s", characters, text); head != text {
		return head + "…"
	}
	return text
}

func short(name string) string { return cut(name, maxName) }

func quoted(name string) string { return "“" + short(name) + "”" }

func plural[T int | int64](n T, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(int(min(n, 2)), noun, "")
}

// number writes v to three digits, or to the nearest whole number if it has more.
func number(v float64) string {
	text := strconv.FormatFloat(v, 'g', 3, 64)
	if size := math.Abs(v); size >= 999.5 && size < 1e15 {
		text = humanize.Comma(int64(math.Round(v)))
	}
	return strings.ReplaceAll(text, "-", "−")
}

// percent never rounds a part to none or all.
func percent(share float64) string {
	switch {
	case share > 0 && share < 0.0005:
		return "<0.1%"
	case share < 1 && share >= 0.9995:
		return ">99.9%"
	case share == 0 || share == 1:
		return fmt.Sprintf("%.0f%%", 100*share)
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

// measure writes a length or a duration with a space before its unit.
func measure[T partition.Length | partition.Duration](v T) string {
	text := fmt.Sprint(v)
	if at := strings.LastIndexFunc(text, unicode.IsDigit) + 1; at > 0 {
		return text[:at] + "\u00a0" + text[at:]
	}
	return text
}

func seconds(s float64) string {
	if s < 10 {
		return fmt.Sprintf("%.2f\u00a0s", s)
	}
	return measure(partition.Duration(s))
}

// during says when, as in "from 3 June 1987 to 31 August 1987".
func during(from, to time.Time) string {
	layout := "2 January 2006"
	if day := int64(24 * time.Hour / time.Second); from.Unix()%day != 0 || to.Unix()%day != 0 {
		layout += ", 15:04 UTC"
	}
	if from.Equal(to) {
		return "on " + from.UTC().Format(layout)
	}
	return "from " + from.UTC().Format(layout) + " to " + to.UTC().Format(layout)
}

// A table is text in rows.
type table struct {
	Head []string
	Rows [][]string
	Note string
}

func (t *table) add(cells ...string) {
	if len(t.Rows) < maxItems {
		t.Rows = append(t.Rows, cells)
	} else if len(t.Rows) == maxItems {
		t.Rows = append(t.Rows, []string{"and more"})
	}
}

// A passage is paragraphs, and then tables.
type passage struct {
	Paragraphs []string
	Tables     []table
}

func (p *passage) say(format string, args ...any) {
	p.Paragraphs = append(p.Paragraphs, fmt.Sprintf(format, args...))
}
