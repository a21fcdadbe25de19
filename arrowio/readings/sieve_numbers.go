package readings

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/tilekrige/tilekrige/arrowio/internal/cells"
	"github.com/tilekrige/tilekrige/arrowio/internal/parse"
)

// numbers reads one column as numbers.
type numbers struct {
	column  int
	missing codes
	values  []float64 // for each row of the block that is still of use
}

func (s *sieve) newNumbers(column int, general bool, role string) numbers {
	n := numbers{column: column, missing: codesFor(s.settings.Missing, general, role, s.view.name(column))}
	n.missing.text = append(n.missing.text, slices.DeleteFunc(codesFor(s.settings.Missing, true).text, isNumber)...)
	return n
}

func (s *sieve) format(column int) parse.Numbers {
	if column >= s.view.own {
		return s.source.StationNumbers
	}
	return s.source.Numbers
}

// parseNumbers sets n.values, to NaN where they are missing.
func (s *sieve) parseNumbers(n *numbers) error {
	c := &s.columns[n.column]
	n.values = cells.Resize(n.values, s.block.Rows)
	switch {
	case c.Kind.IsFloat():
		copy(n.values, c.Num)
	case c.Kind == cells.Integer:
		for i, v := range c.Int {
			if n.values[i] = float64(v); v == cells.NullInt {
				n.values[i] = math.NaN()
			}
		}
	case c.Kind == cells.Text:
		format := s.format(n.column)
		for _, i := range s.rows {
			text := strings.TrimSpace(c.Text[i])
			v, ok := format.Parse(text)
			if !ok {
				if !n.missing.hasText(text) {
					return s.notNumber(n.column, i, text)
				}
				v = math.NaN()
			}
			n.values[i] = v
		}
	default:
		return s.at(n.column, s.rows[0], fault("name a column of numbers", "column %.40q holds times", s.view.name(n.column)))
	}
	return nil
}

func (s *sieve) notNumber(column int, i int32, text string) error {
	remedy := "correct it, or give --missing " + quote(text) + " if it stands for no value"
	if strings.ContainsFunc(text, unicode.IsDigit) {
		remedy = "write it as a plain number, such as -12.5"
	}
	switch {
	case text == s.view.name(column):
		remedy = "remove this second header, or give each of the joined files to --in"
	case isNumber(text):
		remedy = "write all numbers one way, and give their decimal mark with --decimal point or --decimal comma"
	case slices.Contains(s.binding.Covariates, column) && !s.settings.Targets:
		remedy += ", or --categorical " + quote(s.view.name(column)) + " if the column holds labels"
	}
	return s.at(column, i, fault(remedy, "%.40q in column %.40q is not a number", text, s.view.name(column)))
}

// readNumbers parses a column, and skips the rows where it is not finite or is a
// declared code.
func (s *sieve) readNumbers(n *numbers, absent, declared Reason) error {
	if err := s.parseNumbers(n); err != nil {
		return err
	}
	values := n.values
	for _, i := range s.rows {
		if v := values[i]; !finite(v) {
			if err := s.skipMissing(absent, n.column, func(i int32) bool { return !finite(values[i]) }); err != nil {
				return err
			}
			break
		}
	}
	if n.missing.numbers == nil {
		return nil
	}
	return s.skipMissing(declared, n.column, func(i int32) bool { return n.missing.hasNumber(values[i]) })
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func (s *sieve) readValues() error {
	if s.settings.Targets {
		return nil
	}
	return s.readNumbers(&s.value, NoValue, MissingCode)
}

func (s *sieve) readErrors() error {
	n := &s.errorSD
	if n.column == none {
		return nil
	}
	if err := s.readNumbers(n, NoErrorSD, NoErrorSD); err != nil {
		return err
	}
	for _, i := range s.rows {
		if v := n.values[i]; v < 0 {
			return s.at(n.column, i, fault("correct it, or give "+missingFlag(s.view.name(n.column), v)+" if it stands for no value",
				"the standard deviation %s in column %.40q is negative", formatNumber(v), s.view.name(n.column)))
		}
	}
	return nil
}

func (s *sieve) readCovariates() error {
	for k := 0; k < len(s.covariates) && len(s.rows) > 0; k++ {
		var err error
		if n := &s.covariates[k]; s.layout.Covariates[k].Categorical {
			err = s.skipMissing(NoCovariate, n.column, func(i int32) bool {
				text := label(&s.columns[n.column], int(i))
				return text == "" || n.missing.hasText(text)
			})
		} else {
			err = s.readNumbers(n, NoCovariate, NoCovariate)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// label returns a cell as the name of a class. pandas writes class 3 as 3.0 when
// any row lacks a class.
func label(c *cells.Column, i int) string {
	text := strings.TrimSpace(c.String(i))
	if whole, ok := strings.CutSuffix(text, ".0"); ok && isNumber(text) {
		return whole
	}
	return text
}

func (s *sieve) appendLabels(to []string, column int) ([]string, error) {
	c := &s.columns[column]
	var text string
	for k, i := range s.rows {
		if k == 0 || s.rows[k-1] != i-1 || !c.Repeats(int(i)) {
			// The copy frees the line or page that the cell is part of. An accent can be encoded in two ways.
			if text = strings.Clone(norm.NFC.String(label(c, int(i)))); !utf8.ValidString(text) {
				return nil, s.at(column, i, notUTF8(text))
			}
		}
		to = append(to, text)
	}
	return to, nil
}
