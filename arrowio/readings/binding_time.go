package readings

import (
	"slices"
	"strings"

	"github.com/tilekrige/tilekrige/arrowio/internal/cells"
	"github.com/tilekrige/tilekrige/arrowio/internal/parse"
)

const timeFlag = "--time"

// bindTime finds the columns that together give the time, if there are any.
func (b *binder) bindTime(wide bool) (err error) {
	name := b.settings.Time
	if name == NoTime {
		return nil
	}
	if name != "" {
		if b.Time, err = b.namedTime(name); err == nil || !b.settings.Targets {
			return err
		}
	}
	for _, find := range []func() ([]int, error){b.stampColumns, b.calendarColumns, b.looseColumn} {
		if b.Time, err = find(); b.Time != nil || err != nil {
			return err
		}
	}
	// Dates under an unknown name must not collapse into one step unnoticed.
	for c := range b.own {
		if slices.Contains(b.used(), c) || !b.dated(c) || !b.fields[c].Kind.IsTime() && b.most(c, isNumber) {
			continue
		}
		if wide || slices.Contains(indexSpellings, b.keys[c]) {
			b.Time = []int{c}
			return nil
		}
		return fault("give --time "+quote(b.name(c))+", or --time none to take all rows as one step",
			"there is no column \"time\", but %.40q holds dates", b.name(c))
	}
	return nil
}

func (b *binder) namedTime(name string) ([]int, error) {
	if c := slices.IndexFunc(b.fields[:b.own], func(f cells.Field) bool { return f.Name == name }); c < 0 && strings.Contains(name, ",") {
		var columns []int
		for part := range strings.SplitSeq(name, ",") {
			c, err := b.namedTime(strings.TrimSpace(part))
			if err != nil {
				return nil, err
			}
			columns = append(columns, c...)
		}
		if len(columns) > 1+len(calendarSpellings) {
			return nil, fault("give at most year,month,day,hour,minute,second", "--time names %d columns", len(columns))
		}
		return columns, nil
	}
	c, err := b.named(b.ownColumns(), timeFlag, name)
	if c == none && err == nil {
		err = b.lacks(timeFlag, name)
	}
	return []int{c}, err
}

// most reports whether most of a column's sample passes a test.
func (b *binder) most(c int, test func(string) bool) bool {
	sample, passed := b.samples[c], 0
	stride := 1 + len(sample)/32
	for i := 0; i < len(sample); i += stride {
		if test(sample[i]) {
			passed += stride
		}
	}
	return 2*passed > len(sample)
}

func (b *binder) dated(c int) bool { return b.fields[c].Kind.IsTime() || b.most(c, isDate) }

// stampColumns finds a column of dates, with the time of day if that is apart.
func (b *binder) stampColumns() ([]int, error) {
	for _, k := range timeSpellings {
		c, err := b.spelled(b.ownColumns(), timeFlag, k)
		switch {
		case err != nil:
			return nil, err
		case c == none:
		case b.settings.TimeUnit != "":
			return []int{c}, nil
		case b.dated(c):
			return b.withClock(c)
		}
	}
	return nil, nil
}

func (b *binder) withClock(date int) ([]int, error) {
	kind := b.fields[date].Kind
	if kind == cells.Instant || kind == cells.WallTime && b.keys[date] != "date" ||
		slices.ContainsFunc(b.samples[date], func(s string) bool { _, clock := parse.IsDate(s); return clock }) {
		return []int{date}, nil
	}
	// "Date GMT" goes with "Time GMT".
	for _, k := range append([]string{strings.Replace(b.keys[date], "date", "time", 1)}, hourSpellings...) {
		switch c, err := b.spelled(b.ownColumns(), timeFlag, k); {
		case err != nil:
			return nil, err
		case c == none || c == date:
		case b.most(c, parse.IsClock):
			return []int{date, c}, nil
		case !strings.Contains(k, "time"):
			return b.withParts([]int{date, c}, calendarSpellings[3:])
		case b.most(c, func(s string) bool { return len(s) == len("0530") && isNumber(s) }):
			return []int{date, c}, nil
		case len(b.samples[c]) > 0 || b.fields[c].Kind.IsFloat():
			return nil, fault("give --time "+quote(b.name(date)+","+b.name(c))+" if it is the hour, or else --time "+quote(b.name(date)),
				"it is unclear what %.40q adds to the dates in %.40q", b.name(c), b.name(date))
		}
	}
	return []int{date}, nil
}

// withParts adds to columns the finer parts of a time, for as long as they exist.
func (b *binder) withParts(columns []int, parts [][]string) ([]int, error) {
	for _, spellings := range parts {
		c, err := b.spelled(b.ownColumns(), timeFlag, spellings...)
		if c == none {
			return columns, err
		}
		columns = append(columns, c)
	}
	return columns, nil
}

// calendarColumns finds a column of years, with those of months, days and so on.
func (b *binder) calendarColumns() ([]int, error) {
	year, err := b.spelled(b.ownColumns(), timeFlag, yearSpellings...)
	if year == none {
		return nil, err
	}
	columns, err := b.withParts([]int{year}, calendarSpellings)
	if len(columns) >= 3 || err != nil {
		return columns, err
	}
	finer := slices.Concat(otherYearParts, timeSpellings, calendarSpellings[1])
	if len(columns) == 2 { // weeks and days are finer than months; seasons are not
		finer = slices.DeleteFunc(finer, func(k string) bool { return k == "quarter" || k == "season" })
	}
	c, err := b.spelled(b.ownColumns(), timeFlag, finer...)
	if c != none {
		err = fault("give --time the columns to use, as in year,month,day, or add a column of dates",
			"it is unclear how %.40q and %.40q make a time", b.name(year), b.name(c))
	}
	return columns, err
}

// looseColumn finds a column that is named like a time, whatever it holds.
func (b *binder) looseColumn() ([]int, error) {
	c, err := b.spelled(b.ownColumns(), timeFlag, slices.Concat(timeSpellings, looseTimeSpellings)...)
	// T is as often a temperature, and a datum that of the coordinates.
	if c == none || slices.Contains(b.used(), c) || b.name(c) == "T" || b.keys[c] == "datum" {
		return nil, err
	}
	return []int{c}, nil
}
