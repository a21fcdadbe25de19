package readings

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tilekrige/tilekrige/arrowio/internal/parse"
)

// A Reason says why rows were skipped, in words that follow their number.
type Reason string

// The reasons. A row is counted under the first that applies.
const (
	EmptyRow       Reason = "empty"
	Filtered       Reason = "excluded by --where"
	UnknownStation Reason = "station not in --stations"
	NoValue        Reason = "no value"
	MissingCode    Reason = "value declared --missing"
	NoPosition     Reason = "no position"
	AtOrigin       Reason = "at 0,0 (--real origin keeps them)"
	NoTimestamp    Reason = "no time"
	NoErrorSD      Reason = "no error sd"
	NoCovariate    Reason = "no covariate"
)

// A Tally accounts for the rows of any number of splits. It survives JSON.
type Tally struct {
	// Rows is Used plus all Skipped. Each cell of a wide table counts as a row.
	Rows    int64            `json:"rows"`
	Used    int64            `json:"used"`
	Skipped map[Reason]int64 `json:"skipped,omitempty"`

	// The rest describes the rows used, for Layout.Check.
	X          Spread   `json:"x,omitzero"`
	Y          Spread   `json:"y,omitzero"`
	Value      Spread   `json:"value,omitzero"`
	ErrorSD    Spread   `json:"error_sd,omitzero"`
	Covariates []Spread `json:"covariates,omitempty"`
	// Quantities holds, for columns such as "parameter", their first few texts
	// in alphabetical order.
	Quantities map[string][]string `json:"quantities,omitempty"`
	// UnknownID is one of the stations counted under UnknownStation.
	UnknownID string `json:"unknown_id,omitempty"`
}

func (t *Tally) skip(reason Reason, rows int64) {
	if rows == 0 {
		return
	}
	if t.Skipped == nil {
		t.Skipped = map[Reason]int64{}
	}
	t.Skipped[reason] += rows
}

func (t *Tally) addQuantity(column, text string) {
	const most = 6
	seen := t.Quantities[column]
	if at, found := slices.BinarySearch(seen, text); !found && at < most && !parse.Absent(text) {
		if t.Quantities == nil {
			t.Quantities = map[string][]string{}
		}
		seen = slices.Insert(seen, at, strings.Clone(text))
		t.Quantities[column] = seen[:min(most, len(seen))]
	}
}

// Merge adds another tally to t. The order of merging changes only which rows
// and stations serve as examples.
func (t *Tally) Merge(other Tally) {
	t.Rows += other.Rows
	t.Used += other.Used
	for reason, rows := range other.Skipped {
		t.skip(reason, rows)
	}
	t.X.merge(other.X)
	t.Y.merge(other.Y)
	t.Value.merge(other.Value)
	t.ErrorSD.merge(other.ErrorSD)
	for i, s := range other.Covariates {
		if i == len(t.Covariates) {
			t.Covariates = append(t.Covariates, Spread{})
		}
		t.Covariates[i].merge(s)
	}
	for column, texts := range other.Quantities {
		for _, text := range texts {
			t.addQuantity(column, text)
		}
	}
	t.UnknownID = cmp.Or(t.UnknownID, other.UnknownID)
}

// A Spread is the range of a column, with the numbers that look like codes for a
// missing value kept apart.
type Spread struct {
	// Min and Max are those of the other numbers, if Any is set.
	Any bool    `json:"any,omitempty"`
	Min float64 `json:"min"`
	Max float64 `json:"max"`
	// Codes are in increasing order. None lies between Min and Max.
	Codes []Code `json:"codes,omitempty"`
}

// A Code is a number such as -999, with its count and one place where it occurs.
type Code struct {
	Value float64 `json:"value"`
	Count int64   `json:"count"`
	File  string  `json:"file"`
	Row   int64   `json:"row,omitempty"`
}

func (s *Spread) add(values []float64, where func(k int) (file string, row int64)) {
	for k, v := range values {
		if v >= s.Min && v <= s.Max && s.Any {
			continue
		}
		if at, found := s.find(v); found {
			s.Codes[at].Count++
		} else if looksLikeCode(v) {
			file, row := where(k)
			s.Codes = slices.Insert(s.Codes, at, Code{v, 1, file, row})
		} else {
			s.widen(v, v)
		}
	}
}

func (s *Spread) find(v float64) (at int, found bool) {
	return slices.BinarySearchFunc(s.Codes, v, func(c Code, v float64) int { return cmp.Compare(c.Value, v) })
}

func (s *Spread) widen(lo, hi float64) {
	if s.Any {
		lo, hi = min(lo, s.Min), max(hi, s.Max)
	}
	s.Any, s.Min, s.Max = true, lo, hi
	s.Codes = slices.DeleteFunc(s.Codes, func(c Code) bool { return c.Value >= lo && c.Value <= hi })
}

func (s *Spread) merge(other Spread) {
	for _, c := range other.Codes {
		if at, found := s.find(c.Value); found {
			s.Codes[at].Count += c.Count
		} else if !s.Any || c.Value < s.Min || c.Value > s.Max {
			s.Codes = slices.Insert(s.Codes, at, c)
		}
	}
	if other.Any {
		s.widen(other.Min, other.Max)
	}
}

// Range returns the least and greatest of all the numbers.
func (s *Spread) Range() (lo, hi float64) {
	if len(s.Codes) == 0 {
		return s.Min, s.Max
	}
	lo, hi = s.Codes[0].Value, s.Codes[len(s.Codes)-1].Value
	if s.Any {
		return min(lo, s.Min), max(hi, s.Max)
	}
	return lo, hi
}

// size returns the largest magnitude.
func (s *Spread) size() float64 {
	lo, hi := s.Range()
	return max(-lo, hi)
}

// nearZero reports whether the range, taken three times as wide, reaches 0.
func (s *Spread) nearZero() bool {
	lo, hi := s.Range()
	return lo <= hi-lo && hi >= lo-hi
}
