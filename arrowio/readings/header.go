package readings

import (
	"slices"
	"strings"

	"github.com/tilekrige/tilekrige/arrowio/internal/cells"
	"github.com/tilekrige/tilekrige/arrowio/internal/parse"
)

// A headerFinder tells the header of a text file from titles and from data, by
// the names in it.
type headerFinder struct {
	known    map[string]bool // keys of columns that would be of use
	stations *stations       // whose ids head the columns of a wide table; may be nil
}

func newHeaderFinder(s *settings, st *stations) headerFinder {
	f := headerFinder{known: map[string]bool{}, stations: st}
	for _, name := range slices.Concat(lonSpellings, latSpellings, xSpellings, ySpellings, timeSpellings, yearSpellings,
		valueSpellings, idSpellings, s.Covariates, s.idColumns[:], strings.Split(s.Time, ","),
		[]string{s.X, s.Y, s.Lon, s.Lat, s.Value, s.ErrorSD}) {
		f.known[key(name)] = true
	}
	delete(f.known, "")
	return f
}

func (f headerFinder) score(row []string) int {
	names, ids := 0, 0
	for _, cell := range row {
		if f.known[key(cell)] {
			names++
		} else if f.stations != nil && f.stations.has(cell) {
			ids++
		}
	}
	if names == 0 && slices.ContainsFunc(row, func(cell string) bool { return isDate(cell) && !f.stations.has(cell) }) {
		return 0 // a row of data, whose values happen to be ids
	}
	return names + ids
}

// find returns the dialect of a file, and the unit of each column if a row below
// the header gives them.
func (f headerFinder) find(head *cells.Head) (d *cells.Dialect, units []string, err error) {
	const conclusive = 3
	var header cells.Record
	separator, best := ',', -1
	for _, candidate := range ",;\t| " {
		if best >= conclusive || candidate == ' ' && best >= 2 { // spaces part the words of titles too
			break
		}
		first := true
		for row := range head.Records(candidate, 0) {
			score := f.score(row.Cells)
			// With no name known, the widest first row serves to list the columns.
			wider := first && score == best && len(row.Cells) > len(header.Cells) && (candidate != ' ' || len(header.Cells) == 1)
			if first = false; score > best || wider {
				header, separator, best = row, candidate, score
			}
			if score >= conclusive {
				break
			}
		}
	}
	if best < 0 {
		return nil, nil, fault("give a table whose first row names its columns", "it has no header")
	}
	units, end := unitRows(head, separator, header.End)
	d, err = head.Dialect(separator, header.Cells, end)
	return d, units, err
}

// unitRows passes over up to two rows that have words where the rows after them
// have numbers or dates. It returns the first, and the offset of the data.
func unitRows(head *cells.Head, separator rune, offset int64) (units []string, end int64) {
	var wordy []cells.Record
	for row := range head.Records(separator, offset) {
		if !slices.ContainsFunc(row.Cells, isDatum) {
			if wordy = append(wordy, row); len(wordy) > 2 {
				break
			}
			continue
		}
		for _, w := range wordy {
			above := false
			for i, cell := range w.Cells[:min(len(w.Cells), len(row.Cells))] {
				above = above || !parse.Absent(cell) && isDatum(row.Cells[i])
			}
			if !above {
				return nil, offset
			}
		}
		if len(wordy) > 0 {
			return wordy[0].Cells, wordy[len(wordy)-1].End
		}
		break
	}
	return nil, offset
}

// isDatum reports whether a cell is a number or a date, and not one of the
// numbers that serve as units.
func isDatum(cell string) bool {
	return cell != "1" && cell != "1e-3" && (isNumber(cell) || isDate(cell))
}

func isNumber(cell string) bool {
	_, point := parse.Numbers{Grouped: true}.Parse(cell)
	_, comma := parse.Numbers{Comma: true, Grouped: true}.Parse(cell)
	return (point || comma) && !parse.Absent(cell)
}

func isDate(cell string) bool {
	date, _ := parse.IsDate(cell)
	return date
}
