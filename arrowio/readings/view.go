package readings

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tilekrige/tilekrige/arrowio/internal/cells"
)

// none is the position of a column that is absent.
const none = -1

// A view numbers all the columns that a row of a source has: the table's, then
// those of folders named KEY=VALUE on its path, then the stations file's.
type view struct {
	fields    []cells.Field
	keys      []string
	stored    int // the table's columns end here
	own       int // and the path's here
	constants []cells.Column
}

func newView(fields []cells.Field, name string, st *stations) *view {
	v := &view{fields: slices.Clone(fields), stored: len(fields)}
	for _, f := range fields {
		v.keys = append(v.keys, key(f.Name))
	}
	for folder := range strings.SplitSeq(path.Dir(filepath.ToSlash(name)), "/") {
		column, value, found := strings.Cut(folder, "=")
		if !found || slices.Contains(v.keys, key(column)) {
			continue
		}
		if text, err := url.PathUnescape(value); err == nil {
			value = strings.TrimPrefix(text, "__HIVE_DEFAULT_PARTITION__")
		}
		v.fields, v.keys = append(v.fields, cells.Field{Name: column}), append(v.keys, key(column))
		v.constants = append(v.constants, cells.Column{Text: []string{value}})
	}
	v.own = len(v.fields)
	if st != nil {
		for _, f := range st.fields {
			v.fields, v.keys = append(v.fields, f), append(v.keys, key(f.Name))
		}
	}
	return v
}

// read passes to yield the blocks of a part, with those of the wanted columns
// that are the source's own, numbered as in the view.
func (v *view) read(table cells.Table, part cells.Part, want []int, yield func(*cells.Block, []cells.Column) error) error {
	want = slices.Compact(slices.Sorted(slices.Values(want)))
	stored := slices.DeleteFunc(slices.Clone(want), func(c int) bool { return c < 0 || c >= v.stored })
	columns := make([]cells.Column, len(v.fields))
	var zeros []uint32
	return table.Read(part, stored, func(b *cells.Block) error {
		copy(columns, b.Columns)
		zeros = cells.Resize(zeros, b.Rows)
		for _, c := range want {
			if c >= v.stored && c < v.own {
				columns[c].Gather(&v.constants[c-v.stored], zeros)
			}
		}
		return yield(b, columns)
	})
}

// A scope is a range of a view's columns.
type scope struct{ from, to int }

func (v *view) ownColumns() scope     { return scope{0, v.own} }
func (v *view) stationColumns() scope { return scope{v.own, len(v.fields)} }

// only returns the one column in a scope that matches, or none.
func (v *view) only(in scope, flag string, matches func(c int) bool) (int, error) {
	found := none
	for c := in.from; c < in.to; c++ {
		if !matches(c) {
			continue
		}
		if found != none {
			return none, fault("give "+flag+" the exact name of one, or rename the other",
				"columns %.40q and %.40q could both be meant", v.fields[found].Name, v.fields[c].Name)
		}
		found = c
	}
	if found != none && v.fields[found].Kind == cells.Unsupported {
		return none, fault("write it as plain numbers, text or times", "column %.40q holds lists, structs or another type that is not supported", v.fields[found].Name)
	}
	return found, nil
}

// spelled returns the column with the first of the keys that a scope has, or none.
func (v *view) spelled(in scope, flag string, keys ...string) (int, error) {
	for _, k := range keys {
		if c, err := v.only(in, flag, func(c int) bool { return v.keys[c] == k }); c != none || err != nil {
			return c, err
		}
	}
	return none, nil
}

// named returns the column with a name, or else with its key, or none.
func (v *view) named(in scope, flag, name string) (int, error) {
	c, err := v.only(in, flag, func(c int) bool { return v.fields[c].Name == name })
	if c != none || err != nil || key(name) == "" {
		return c, err
	}
	return v.spelled(in, flag, key(name))
}

// choose returns the column with a name. If there is no name, or if there is no
// such column and lenient is set, it goes by the usual spellings.
func (v *view) choose(in scope, flag, name string, lenient bool, usual []string) (int, error) {
	if name != "" {
		if c, err := v.named(in, flag, name); c != none || err != nil || !lenient {
			return c, err
		}
	}
	return v.spelled(in, flag, usual...)
}

// anywhere returns the column with a name, the source's own or the stations'.
func (v *view) anywhere(flag, name string) (int, error) {
	for _, in := range []scope{v.ownColumns(), v.stationColumns()} {
		if c, err := v.named(in, flag, name); c != none || err != nil {
			return c, err
		}
	}
	return none, v.lacks(flag, name)
}

// findID returns the source's own column of station ids.
func (v *view) findID(name string) (int, error) {
	c, err := v.choose(v.ownColumns(), "--station-id", name, true, idSpellings)
	if c == none && err == nil {
		err = v.lacks("--station-id", cmp.Or(name, "station"))
	}
	return c, err
}

// lacks is the error for a column that is not there.
func (v *view) lacks(flag, name string) error {
	return fault("give "+flag+" one of "+v.list(), "there is no column %.40q", name)
}

// list names the columns in a message.
func (v *view) list() string {
	const most = 30
	var names []string
	for _, f := range v.fields[:min(most, len(v.fields))] {
		names = append(names, fmt.Sprintf("%.40q", f.Name))
	}
	if len(v.fields) > most {
		names = append(names, fmt.Sprintf("and %d more", len(v.fields)-most))
	}
	return "its columns (" + strings.Join(names, ", ") + ")"
}

// name returns the name of a column, and "" for none.
func (v *view) name(c int) string {
	if c == none {
		return ""
	}
	return v.fields[c].Name
}
