package readings

import (
	"fmt"
	"strings"
	"unicode"
)

// An Error is a fault in the user's files or options. It survives JSON.
type Error struct {
	File string `json:"file,omitempty"`
	// Row counts from 1: lines of a text file, rows of any other. It is 0 if the
	// fault is in no one row.
	Row    int64  `json:"row,omitempty"`
	Cause  string `json:"cause"`
	Remedy string `json:"remedy"`
}

func (e *Error) Error() string {
	var b strings.Builder
	b.WriteString(e.File)
	if e.Row > 0 {
		fmt.Fprintf(&b, ", row %d", e.Row)
	}
	if b.Len() > 0 {
		b.WriteString(": ")
	}
	return b.String() + e.Cause + "; " + e.Remedy
}

// fault returns an Error whose file and row the caller's caller may fill in.
func fault(remedy, cause string, args ...any) *Error {
	return &Error{Cause: fmt.Sprintf(cause, args...), Remedy: remedy}
}

// quote returns s as a word for a shell, in a message.
func quote(s string) string {
	s = strings.ToValidUTF8(s[:min(len(s), 80)], "")
	s = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
	if s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+.=,", r)
	}) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
