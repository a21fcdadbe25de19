// Package parse reads numbers and times as people and programs write them. It
// never guesses: text that could mean two things is an error until the caller
// says which.
package parse

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Numbers is one way of writing numbers.
type Numbers struct {
	Comma   bool `json:"comma,omitempty"`   // the decimal mark is a comma
	Grouped bool `json:"grouped,omitempty"` // the other mark may group thousands
}

var (
	groupedByComma = regexp.MustCompile(`^[-+−]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
	groupedByPoint = regexp.MustCompile(`^[-+−]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$`)
)

// Parse returns the number in s, which has no space round it. It returns NaN
// for the usual ways to write that there is none, and false for other text.
func (n Numbers) Parse(s string) (float64, bool) {
	if v, ok := n.short(s); ok {
		return v, true
	}
	if Absent(s) {
		return math.NaN(), true
	}
	group, grouped := ",", groupedByComma
	if n.Comma {
		group, grouped = ".", groupedByPoint
	}
	if strings.Contains(s, group) {
		if !n.Grouped || !grouped.MatchString(s) {
			return 0, false
		}
		s = strings.ReplaceAll(s, group, "")
	}
	if n.Comma {
		s = strings.Replace(s, ",", ".", 1)
	}
	if rest, ok := strings.CutPrefix(s, "−"); ok {
		s = "-" + rest
	}
	if strings.IndexByte(s, '_') >= 0 || strings.IndexByte(s, 'x') >= 0 || strings.IndexByte(s, 'X') >= 0 {
		return 0, false // 1_000 and 0x1p4 are numbers in Go only
	}
	v, err := strconv.ParseFloat(s, 64)
	return v, err == nil || math.IsInf(v, 0)
}

// short reads plain decimals of up to 15 digits, for which one division is
// exact, in a third of the time that strconv takes.
func (n Numbers) short(s string) (float64, bool) {
	mark, sign := byte('.'), 1.0
	if n.Comma {
		mark = ','
	}
	if s != "" && s[0] == '-' {
		s, sign = s[1:], -1
	}
	if s == "" || len(s) > 15 {
		return 0, false
	}
	var digits int64
	decimals := 0
	for i := range len(s) {
		switch c := s[i]; {
		case isDigit(c):
			digits = digits*10 + int64(c-'0')
		case c == mark && decimals == 0 && i < len(s)-1:
			decimals = len(s) - 1 - i
		default:
			return 0, false
		}
	}
	return sign * float64(digits) / math.Pow10(decimals), true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// Absent reports whether s is one of the ways in which R, pandas, databases and
// spreadsheets write a missing value.
func Absent(s string) bool {
	if len(s) > len("#VALUE!") || len(s) > 1 && isDigit(s[1]) {
		return false
	}
	switch strings.ToLower(s) {
	case "", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "none", `\n`, "-", "--", ".",
		"#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!":
		return true
	}
	return false
}

// A Mark is what one cell shows about the decimal mark of its file.
type Mark int

// What a cell can show.
const (
	NoMark     Mark = iota // 12, or no number
	PointMark              // 12.5
	CommaMark              // 12,5
	EitherMark             // 12,500
)

// MarkOf returns what s shows about the decimal mark.
func MarkOf(s string) Mark {
	_, point := Numbers{}.Parse(s)
	_, comma := Numbers{Comma: true}.Parse(s)
	switch {
	case point == comma:
		return NoMark
	case point:
		return PointMark
	case groupedByComma.MatchString(s):
		return EitherMark
	default:
		return CommaMark
	}
}
