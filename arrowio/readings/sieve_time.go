package readings

import (
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tilekrige/tilekrige/arrowio/internal/cells"
	"github.com/tilekrige/tilekrige/arrowio/internal/parse"
)

// Times lie in the years 1 to 9999.
const (
	earliest = -62135596800_000_000
	latest   = 253402300800_000_000
)

var errTimeRange = errors.New("time out of range")

// timeOf returns cell i as a time, which is NullInt if the cell is empty.
func timeOf(c *cells.Column, i int, calendar parse.Calendar) (int64, error) {
	if !c.Kind.IsTime() {
		text := strings.TrimSpace(c.String(i))
		if parse.Absent(text) {
			return cells.NullInt, nil
		}
		return calendar.Parse(text)
	}
	switch t := c.Int[i]; {
	case t == cells.NullInt:
		return t, nil
	case t < earliest || t >= latest:
		return 0, errTimeRange
	case c.Kind == cells.WallTime:
		return calendar.Localise(t)
	default:
		return t, nil
	}
}

func (s *sieve) readTimes() error {
	parts := s.binding.Time
	if parts == nil {
		return nil
	}
	s.times = cells.Resize(s.times, s.block.Rows)
	first := &s.columns[parts[0]]
	read := func(i int) (int64, error) { return timeOf(first, i, s.calendar) }
	switch {
	case s.scale.Unit != 0:
		read = s.scaledTime
	case len(parts) > 1 || slices.Contains(yearSpellings, s.view.keys[parts[0]]) && !first.Kind.IsTime():
		read = s.joinedTime
	}
	missing := false
	for k, i := range s.rows {
		if k > 0 && s.rows[k-1] == i-1 && first.Repeats(int(i)) && s.repeats(parts[1:], int(i)) {
			s.times[i] = s.times[i-1]
			continue
		}
		t, err := read(int(i))
		if err != nil {
			if declared := codesFor(s.settings.Missing, true, "time", s.view.name(parts[0])); !declared.hasText(first.String(int(i))) {
				return s.at(parts[0], i, s.notTime(int(i), err))
			}
			t = cells.NullInt
		}
		s.times[i], missing = t, missing || t == cells.NullInt
	}
	if !missing {
		return nil
	}
	return s.skipMissing(NoTimestamp, parts[0], func(i int32) bool { return s.times[i] == cells.NullInt })
}

func (s *sieve) repeats(columns []int, i int) bool {
	for _, c := range columns {
		if !s.columns[c].Repeats(i) {
			return false
		}
	}
	return true
}

// joinedText puts a time that is in several columns together. It returns "" if
// any part is missing.
func (s *sieve) joinedText(i int) string {
	var text strings.Builder
	separators := " ::::" // after a date
	for k, c := range s.binding.Time {
		part := label(&s.columns[c], i)
		switch {
		case parse.Absent(part):
			return ""
		case k > 0:
			text.WriteByte(separators[k-1])
		case len(part) <= len("2021"):
			separators = "-- ::"
		}
		text.WriteString(part)
	}
	return text.String()
}

func (s *sieve) joinedTime(i int) (int64, error) {
	text := s.joinedText(i)
	if text == "" {
		return cells.NullInt, nil
	}
	if len(text) == len("1600") {
		text += "-1" // a column of years may reach further back than a bare number
	}
	return s.calendar.Parse(text)
}

func (s *sieve) scaledTime(i int) (int64, error) {
	column := s.binding.Time[0]
	c := &s.columns[column]
	var v float64
	var ok bool
	switch {
	case c.Kind.IsFloat():
		v = c.Num[i]
	case c.Kind == cells.Integer && c.Int[i] != cells.NullInt:
		v = float64(c.Int[i])
	default:
		if v, ok = s.format(column).Parse(strings.TrimSpace(c.String(i))); !ok {
			return 0, parse.ErrNotTime
		}
	}
	if math.IsNaN(v) {
		return cells.NullInt, nil
	}
	// Fractions of a day are inexact, and would put 10:00 at 09:59:59.999997.
	grain := 1.0
	if s.scale.Unit > time.Minute {
		grain = 1e6
	}
	micros := math.Round(v*(float64(s.scale.Unit)/1e3/grain)) * grain
	if t := micros + float64(s.scale.Origin); t < earliest || t >= latest {
		return 0, errTimeRange
	}
	t := s.scale.Origin + int64(micros)
	if s.scale.Local {
		return s.calendar.Localise(t)
	}
	return t, nil
}

func (s *sieve) notTime(i int, err error) *Error {
	text, name := s.joinedText(i), s.view.name(s.binding.Time[0])
	switch {
	case errors.Is(err, parse.ErrOrder):
		return unknownOrder(text)
	case errors.Is(err, parse.ErrSkippedTime):
		return fault("if the clock ignored summer time, give --time-zone its offset, such as +01:00",
			"there was no %.40q in %s", text, s.settings.TimeZone)
	case errors.Is(err, errTimeRange):
		return fault("correct it, or check --time-unit", "%.40q in column %.40q is outside the years 1 to 9999", text, name)
	case isNumber(text):
		return fault(timeUnitUsage+"; or give --time another column, or none", "%.40q in column %.40q is a number, not a date", text, name)
	case isDate(text) && s.scale.Unit == 0:
		return fault("write all dates one way, and check --date-order", "%.40q in column %.40q is not a date in the order %s", text, name, s.calendar.Order)
	default:
		return fault("write it as 2021-03-04 or 2021-03-04T14:30:00+01:00, name another column with --time, or give --missing "+quote(name+"="+text)+" if it stands for no time",
			"%.40q in column %.40q is not a time", text, name)
	}
}
