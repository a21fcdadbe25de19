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

// score counts the cells of a row that could name a column. Once a row with two
// names is found, ids alone count for nothing: small numbers are often ids too.
func (f headerFinder) score(row []string, best int) int {
	names, ids := 0, 0
	for _, cell := range row {
		if f.known[key(cell)] {
			names++
		} else if f.stations != nil && f.stations.has(cell) {
			ids++
		}
	}
	if names == 0 && (best >= 2 || slices.ContainsFunc(row, func(cell string) bool { return isDate(cell) && !f.stations.has(cell) })) {
		return 0 // a row of data, whose values happen to be ids
	}
	return names + ids
}

// find returns the dialect of a file, and the unit of each column if a row below
// the header gives them.
func (f headerFinder) find(head *cells.Head) (d *cells.Dialect, units []string, err error) {
	const conclusive = 3
	var header, above cells.Record
	separator, best := ',', -1
	for _, candidate := range ",;\t| " {
		if best >= conclusive || candidate == ' ' && best >= 2 { // spaces part the words of titles too
			break
		}
		var previous cells.Record
		for row := range head.Records(candidate, 0) {
			score := f.score(row.Cells, best)
			// With no name known, the widest first row serves to list the columns.
			wider := previous.Cells == nil && score == best && len(row.Cells) > len(header.Cells) && (candidate != ' ' || len(header.Cells) == 1)
			if score > best || wider {
				header, above, separator, best = row, previous, candidate, score
			}
			if previous = row; score >= conclusive {
				break
			}
		}
	}
	if best < 0 {
		return nil, nil, fault("give a table whose first row names its columns", "it has no header")
	}
	units, end := unitRows(head, separator, header.End)
	for row := range head.Records(separator, end) {
		if alike(above.Cells, row.Cells) {
			return nil, nil, fault("move the header to the top, as after sorting the file's lines, or remove what is above it",
				"a row of data (%.40q) stands above the header", strings.Join(above.Cells, string(separator)))
		}
		break
	}
	d, err = head.Dialect(separator, header.Cells, end)
	return d, units, err
}

// alike reports whether two rows have numbers or dates in the same cells, and in
// more than a title would.
func alike(a, b []string) bool {
	data := slices.DeleteFunc(slices.Clone(a), func(cell string) bool { return !isDatum(cell) })
	return len(data) >= 2 && slices.EqualFunc(a, b, func(x, y string) bool { return isDatum(x) == isDatum(y) })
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
				above = above || !parse.Absent(cell) && !isNumber(cell) && isDatum(row.Cells[i])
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
