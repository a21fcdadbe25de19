package readings

import (
	"cmp"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/tilekrige/tilekrige/arrowio/internal/cells"
	"github.com/tilekrige/tilekrige/arrowio/internal/parse"
)

// A filter is one --where condition.
type filter struct {
	text, column, operator string
	literals               []literal // alternatives
}

// A literal is compared as a number or a time where both sides are such, and as
// text otherwise.
type literal struct {
	text             string
	number           float64
	time             int64
	isNumber, isTime bool
}

var condition = regexp.MustCompile(`^\s*(.+?)\s*(==|!=|<=|>=|=|<|>)(.*)$`)

func parseFilter(text string, zone *time.Location) (filter, error) {
	const usage = "write COLUMN=TEXT, COLUMN=A|B, COLUMN!=TEXT, or compare with one number or date by <, <=, > or >="
	m := condition.FindStringSubmatch(text)
	if m == nil {
		return filter{}, fault(usage, "--where %q is not a condition", text)
	}
	f := filter{text: text, column: strings.Trim(m[1], `"'`), operator: strings.Replace(m[2], "==", "=", 1)}
	for alternative := range strings.SplitSeq(m[3], "|") {
		l := literal{text: strings.Trim(strings.TrimSpace(alternative), `"'`)}
		l.number, l.isNumber = parse.Numbers{}.Parse(l.text)
		l.isNumber = l.isNumber && !math.IsNaN(l.number)
		t, err := parse.Calendar{Zone: zone}.Parse(l.text)
		l.time, l.isTime = t, err == nil
		f.literals = append(f.literals, l)
	}
	if l := f.literals[0]; f.ordered() && (len(f.literals) > 1 || !l.isNumber && !l.isTime) {
		return filter{}, fault(usage, "--where %q does not compare with one number or date", text)
	}
	return f, nil
}

func (f *filter) ordered() bool { return f.operator != "=" && f.operator != "!=" }

// holds reports whether cell i meets the condition. It is not ok if the cell
// cannot be put in order with the literal.
func (f *filter) holds(c *cells.Column, i int, numbers parse.Numbers, calendar parse.Calendar) (holds, ok bool) {
	for j := range f.literals {
		l := &f.literals[j]
		order, comparable := l.compare(c, i, numbers, calendar)
		switch {
		case !f.ordered():
			if comparable && order == 0 || !comparable && strings.EqualFold(c.String(i), l.text) {
				return f.operator == "=", true
			}
		case !comparable:
			return false, parse.Absent(c.String(i))
		case order == 0:
			return strings.HasSuffix(f.operator, "="), true
		default:
			return (order < 0) == (f.operator[0] == '<'), true
		}
	}
	return f.operator == "!=", true
}

// compare compares cell i with the literal, if both are numbers or both times.
func (l *literal) compare(c *cells.Column, i int, numbers parse.Numbers, calendar parse.Calendar) (order int, comparable bool) {
	switch {
	case l.isNumber && c.Kind == cells.Double:
		return cmp.Compare(c.Num[i], l.number), !math.IsNaN(c.Num[i])
	case l.isNumber && c.Kind == cells.Single:
		return cmp.Compare(float32(c.Num[i]), float32(l.number)), !math.IsNaN(c.Num[i])
	case l.isNumber && !c.Kind.IsTime():
		if v, ok := numbers.Parse(c.String(i)); ok {
			return cmp.Compare(v, l.number), !math.IsNaN(v)
		}
	}
	if !l.isTime {
		return 0, false
	}
	t, err := timeOf(c, i, calendar)
	return cmp.Compare(t, l.time), err == nil && t != cells.NullInt
}
