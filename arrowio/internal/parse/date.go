package parse

import (
	"errors"
	"math"
	"strings"
	"time"
)

// An Order is the order of day, month and year in dates such as 03/04/2021.
type Order string

// The orders. The empty Order is not yet known.
const (
	DMY Order = "dmy"
	MDY Order = "mdy"
	YMD Order = "ymd"
)

// Why text is not a time.
var (
	ErrNotTime     = errors.New("not a time")
	ErrOrder       = errors.New("the order of day, month and year is unknown")
	ErrSkippedTime = errors.New("the clocks skipped this time")
)

// A stamp is a time as written.
type stamp struct {
	year, month, day int
	clock            time.Duration
	hasClock         bool
	offset           time.Duration
	hasOffset        bool
}

// A Calendar turns text into times.
type Calendar struct {
	Order Order
	Zone  *time.Location // of clock times without an offset; nil is UTC
}

// Parse returns microseconds since 1970. A date with no clock time is a day of
// the calendar, and so is midnight UTC in every zone.
func (c Calendar) Parse(s string) (int64, error) {
	t, err := scan(s, c.Order)
	if err != nil {
		return 0, err
	}
	wall := time.Date(t.year, time.Month(t.month), t.day, 0, 0, 0, 0, time.UTC).Add(t.clock - t.offset).UnixMicro()
	if t.hasOffset || !t.hasClock {
		return wall, nil
	}
	return c.Localise(wall)
}

// Localise returns the time at which the zone's clocks showed wall. Of the two
// such times in the hour that autumn repeats, it returns the first.
func (c Calendar) Localise(wall int64) (int64, error) {
	if c.Zone == nil || c.Zone == time.UTC {
		return wall, nil
	}
	offsetAt := func(t int64) int64 {
		_, seconds := time.UnixMicro(t).In(c.Zone).Zone()
		return int64(seconds) * 1e6
	}
	const day = 86400e6
	for _, near := range [...]int64{wall - day, wall + day} {
		if offset := offsetAt(near); offsetAt(wall-offset) == offset {
			return wall - offset, nil
		}
	}
	return 0, ErrSkippedTime
}

// OrderOf returns the order that s proves, if any, and whether s cannot be read
// without knowing the order.
func OrderOf(s string) (proved Order, needed bool) {
	if _, err := scan(s, ""); !errors.Is(err, ErrOrder) {
		return "", false
	}
	if shortYear(s) { // the year may come first
		return "", true
	}
	_, notDMY := scan(s, DMY)
	_, notMDY := scan(s, MDY)
	switch {
	case notDMY == nil && notMDY != nil:
		return DMY, true
	case notMDY == nil && notDMY != nil:
		return MDY, true
	default:
		return "", true
	}
}

// IsDate reports whether s is a date in some order, and whether it then has a
// clock time too.
func IsDate(s string) (date, withClock bool) {
	for _, order := range [...]Order{DMY, MDY, YMD} {
		if t, err := scan(s, order); err == nil {
			return true, t.hasClock
		}
	}
	return false, false
}

// IsClock reports whether s is a time of day alone, such as 14:30.
func IsClock(s string) bool {
	c := cursor(s)
	return strings.Contains(s, ":") && c.clock(new(stamp))
}

func scan(s string, order Order) (stamp, error) {
	var t stamp
	c := cursor(s)
	if err := c.date(&t, order); err != nil {
		return t, err
	}
	if c != "" {
		if !t.hasClock && !c.skip("T _,") || !c.clock(&t) {
			return t, ErrNotTime
		}
	}
	if t.month < 1 || t.month > 12 || t.day < 1 || t.year < 1 ||
		t.day > 28 && time.Date(t.year, time.Month(t.month), t.day, 0, 0, 0, 0, time.UTC).Day() != t.day || t.day > 31 {
		return t, ErrNotTime
	}
	return t, nil
}

// A cursor is the text not yet read.
type cursor string

// skip passes over any of the characters of set, and reports whether it moved.
func (c *cursor) skip(set string) bool {
	n := 0
	for n < len(*c) && strings.IndexByte(set, (*c)[n]) >= 0 {
		n++
	}
	*c = (*c)[n:]
	return n > 0
}

// number reads up to most digits, and returns their value and count.
func (c *cursor) number(most int) (value, digits int) {
	for digits < most && digits < len(*c) && isDigit((*c)[digits]) {
		value = value*10 + int((*c)[digits]-'0')
		digits++
	}
	*c = (*c)[digits:]
	return value, digits
}

// word reads letters, and returns them in lower case.
func (c *cursor) word() string {
	n := 0
	for n < len(*c) && 'a' <= (*c)[n]|0x20 && (*c)[n]|0x20 <= 'z' {
		n++
	}
	w := (*c)[:n]
	*c = (*c)[n:]
	return strings.ToLower(string(w))
}

// A part of a date is a number, or the name of a month, which has no digits.
type part struct{ value, digits int }

// parts reads up to three parts of a date.
func (c *cursor) parts() (p [3]part, n int) {
	for ; n < 3 && *c != ""; n++ {
		if n > 0 {
			c.skip("-/., ")
		}
		if p[n].value, p[n].digits = c.number(5); p[n].digits > 0 {
			continue
		}
		name := c.word()
		for m := time.January; m <= time.December && len(name) >= 3; m++ {
			if strings.HasPrefix(strings.ToLower(m.String()), name) {
				p[n].value = int(m)
			}
		}
		if p[n].value == 0 {
			return p, 0
		}
	}
	return p, n
}

func shortYear(s string) bool {
	c := cursor(s)
	p, _ := c.parts()
	return p[2].digits != 4
}

func (c *cursor) date(t *stamp, order Order) error {
	if probe := *c; len(*c) >= 4 {
		if _, digits := probe.number(15); digits > 4 || digits == 4 && probe == "" {
			return c.compactDate(t, digits)
		}
	}
	text := string(*c)
	p, n := c.parts()
	var year, month, day part
	switch {
	case n < 2 || n == 2 && strings.ContainsAny(text, ".,"): // 2021.5 is a number
		return ErrNotTime
	case n == 2 && p[0].digits == 4:
		year, month, day = p[0], p[1], part{1, 1}
	case n == 2 && p[1].digits == 4:
		year, month, day = p[1], p[0], part{1, 1}
	case n == 2:
		return ErrNotTime
	case p[0].digits == 4 || order == YMD && p[2].digits != 4:
		year, month, day = p[0], p[1], p[2]
	case p[0].digits == 0 || order == MDY && p[1].digits > 0:
		year, month, day = p[2], p[0], p[1]
	case p[1].digits == 0 || order == DMY || p[0] == p[1] && p[2].digits == 4:
		year, month, day = p[2], p[1], p[0]
	case order == "" && p[0].digits <= 2 && p[1].digits <= 2 && (p[2].digits == 2 || p[2].digits == 4):
		return ErrOrder
	default:
		return ErrNotTime
	}
	if year.digits != 2 && year.digits != 4 || month.digits > 2 || day.digits < 1 || day.digits > 2 {
		return ErrNotTime
	}
	t.year, t.month, t.day = year.value, month.value, day.value
	if year.digits == 2 { // 69 is 1969 and 68 is 2068, as in POSIX
		t.year = 1969 + (year.value+31)%100
	}
	return nil
}

// compactDate reads YYYY[MM[DD]], and leaves any digits of the clock. Years are
// held to a narrow span, so that counts and Unix times are not taken for dates.
func (c *cursor) compactDate(t *stamp, digits int) error {
	t.year, _ = c.number(4)
	if digits%2 != 0 || t.year < 1700 || t.year > 2200 || digits == 10 && t.year < 1900 {
		return ErrNotTime
	}
	t.month, t.day, t.hasClock = 1, 1, digits > 8
	if digits >= 6 {
		t.month, _ = c.number(2)
	}
	if digits >= 8 {
		t.day, _ = c.number(2)
	}
	return nil
}

// clock reads all that is left as a time of day, with any offset from UTC.
func (c *cursor) clock(t *stamp) bool {
	probe := *c
	_, run := probe.number(7)
	if run == 0 || run > 2 && run != 4 && run != 6 { // 130 may be 1:30 or 13:00
		return false
	}
	var hms [3]int
	n := 0
	for ; n < 3 && (n == 0 || c.skip(":") || 2*n < run); n++ {
		var digits int
		if hms[n], digits = c.number(2); digits == 0 {
			return false
		}
	}
	if n == 3 && c.skip(".,") {
		fraction, digits := c.number(6)
		c.skip("0123456789")
		t.clock = time.Duration(fraction) * time.Duration(math.Pow10(9-digits))
	}
	c.skip(" ")
	word := c.word()
	if word == "am" || word == "pm" {
		if hms[0] > 12 {
			return false
		}
		if hms[0] %= 12; word == "pm" {
			hms[0] += 12
		}
		c.skip(" ")
		word = c.word()
	}
	t.clock += time.Duration(hms[0]*3600+hms[1]*60+hms[2]) * time.Second
	t.hasClock, t.hasOffset = true, word != "" || *c != ""
	if t.clock > 24*time.Hour || hms[1] > 59 || hms[2] > 60 || word != "" && word != "z" && word != "utc" && word != "gmt" {
		return false
	}
	ok := true
	if *c != "" {
		t.offset, ok = offset(string(*c))
	}
	return ok
}

// offset reads +5, +05, +0530 or +05:30.
func offset(s string) (time.Duration, bool) {
	if s == "" || s[0] != '+' && s[0] != '-' {
		return 0, false
	}
	c := cursor(s[1:])
	hours, digits := c.number(2)
	c.skip(":")
	minutes, more := c.number(2)
	d := time.Duration(hours*60+minutes) * time.Minute
	if s[0] == '-' {
		d = -d
	}
	return d, digits > 0 && more != 1 && c == "" && hours <= 18 && minutes < 60
}
