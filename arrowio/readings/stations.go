package readings

import (
	"context"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/tilekrige/tilekrige/arrowio/internal/cells"
)

// maxStationCells limits a stations file, which every worker holds in memory.
const maxStationCells = 1 << 23

// stations is a stations file.
type stations struct {
	label   string
	fields  []cells.Field
	units   []string
	columns []cells.Column
	rows    []int64 // the number of each row, for messages
	byID    map[string]uint32
	repeats []repeat
}

// A repeat is a row with the id of an earlier one.
type repeat struct {
	id           string
	first, again int
}

func (st *stations) has(id string) bool {
	if st == nil {
		return false
	}
	_, ok := st.byID[id]
	return ok
}

// loadStations returns nil if the settings name no stations file.
func loadStations(ctx context.Context, open Opener, s *settings) (st *stations, err error) {
	if s.Stations == "" {
		return nil, nil
	}
	err = eachTable(ctx, open, s.Stations, newHeaderFinder(s, nil), func(_ *openFile, src *Source, table cells.Table, units []string) error {
		if st != nil {
			return fault("give --stations the one table", "the archive holds several tables")
		}
		st = &stations{label: src.label(), fields: table.Fields(), units: units, byID: map[string]uint32{}}
		id, err := newView(st.fields, "", nil).findID(s.idColumns[1])
		if err != nil {
			return err
		}
		if err := st.read(table); err != nil {
			return err
		}
		return st.index(&st.columns[id])
	})
	return st, err
}

func (st *stations) read(table cells.Table) error {
	var want []int
	for i, f := range st.fields {
		if f.Kind != cells.Unsupported {
			want = append(want, i)
		}
	}
	st.columns = make([]cells.Column, len(st.fields))
	parts, err := table.Parts(math.MaxInt64)
	for i := 0; i < len(parts) && err == nil; i++ {
		err = table.Read(parts[i], want, func(b *cells.Block) error {
			for _, c := range want {
				st.columns[c].Append(&b.Columns[c])
			}
			for i := range b.Rows {
				st.rows = append(st.rows, rowNumber(b, i))
			}
			if len(st.rows)*len(want) > maxStationCells {
				return fault("give --stations one row for each station, and only the columns needed",
					"it has more than the limit of %d cells", maxStationCells)
			}
			return nil
		})
	}
	return err
}

func (st *stations) index(ids *cells.Column) error {
	for i := range st.rows {
		id := strings.TrimSpace(ids.String(i))
		if first, seen := st.byID[id]; seen {
			st.repeats = append(st.repeats, repeat{id, int(first), i})
		} else if id != "" {
			st.byID[id] = uint32(i)
		}
		if !utf8.ValidString(id) {
			e := notUTF8(id)
			e.Row = st.rows[i]
			return e
		}
	}
	if len(st.byID) == 0 {
		return fault("give --stations a file with a row for each station", "it has no stations")
	}
	return nil
}

func notUTF8(text string) *Error {
	return fault("save the file as CSV in UTF-8", "%.40q is not UTF-8 text", text)
}

// checkRepeats refuses a station whose rows disagree about a column in use.
func (st *stations) checkRepeats(column int) error {
	c := &st.columns[column]
	for _, r := range st.repeats {
		if c.String(r.first) != c.String(r.again) {
			e := fault("keep one row for each station", "station %.40q is in row %d too, with another %q",
				r.id, st.rows[r.first], st.fields[column].Name)
			e.File, e.Row = st.label, st.rows[r.again]
			return e
		}
	}
	return nil
}
