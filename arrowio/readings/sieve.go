package readings

import (
	"slices"
	"strings"

	"github.com/tilekrige/tilekrige/arrowio"
	"github.com/tilekrige/tilekrige/arrowio/internal/cells"
	"github.com/tilekrige/tilekrige/arrowio/internal/parse"
)

// batchRows is the number of rows at which a batch is passed on.
const batchRows = 4096

// A sieve turns the blocks of one split into batches. It works a column at a
// time, and each step narrows the list of rows that are still of use, so a cell
// of a row already skipped is never judged.
type sieve struct {
	*Reader
	source   *Source
	view     *view
	binding  *binding
	calendar parse.Calendar
	scale    parse.Scale // its Unit is 0 unless times are plain numbers
	// exactRows is set if the rows' numbers count from the start of the file.
	exactRows bool
	// originIsPlace is set once the rows show that 0,0 is a place like others.
	originIsPlace bool
	yield         func(*Batch) error

	x, y, value, errorSD numbers
	covariates           []numbers
	times                []int64
	joined               []int // the stations file's columns in use

	block   *cells.Block
	columns []cells.Column
	rows    []int32  // of the block, that are still of use
	station []uint32 // for each row of the block, its row of the stations file

	batch Batch
	tally Tally
}

func newSieve(r *Reader, src *Source, v *view, part cells.Part, yield func(*Batch) error) *sieve {
	b := &src.Columns
	s := &sieve{
		Reader: r, source: src, view: v, binding: b, yield: yield,
		calendar:  parse.Calendar{Order: src.DateOrder, Zone: r.settings.zone},
		exactRows: part.Start == 0 || src.Entry.Format != cells.CSV,
	}
	s.scale, _ = parse.ScaleOf(src.TimeUnit)
	axes := [2]string{"x", "y"}
	if b.Geographic {
		axes = [2]string{"lon", "lat"}
	}
	// -99 is a fine longitude: a code for all columns does not reach coordinates.
	s.x, s.y = s.newNumbers(b.X, false, axes[0]), s.newNumbers(b.Y, false, axes[1])
	s.value, s.errorSD = s.newNumbers(b.Value, true, "value"), s.newNumbers(b.ErrorSD, true, r.settings.ErrorSD)
	s.tally.Covariates = make([]Spread, len(b.Covariates))
	for i, c := range r.layout.Covariates {
		s.covariates = append(s.covariates, s.newNumbers(b.Covariates[i], true, c.Name))
		column := arrowio.Float64s(c.Name, nil)
		if c.Categorical {
			column = arrowio.Strings(c.Name, nil)
		}
		s.batch.Covariates = append(s.batch.Covariates, column)
	}
	for _, name := range r.settings.Keep {
		s.batch.Kept = append(s.batch.Kept, arrowio.Strings(name, nil))
	}
	s.joined = slices.DeleteFunc(b.used(), func(c int) bool { return c < v.own })
	return s
}

// add sifts a block. A wide table's is sifted once for each station.
func (s *sieve) add(b *cells.Block, columns []cells.Column) error {
	s.block, s.columns = b, columns
	if s.binding.Wide == nil {
		return s.sift()
	}
	for _, c := range s.binding.Wide {
		s.value.column = c
		if err := s.sift(); err != nil {
			return err
		}
	}
	return nil
}

func (s *sieve) sift() error {
	s.tally.Rows += int64(s.block.Rows)
	s.rows = cells.Resize(s.rows, s.block.Rows)
	for i := range s.rows {
		s.rows[i] = int32(i)
	}
	if s.block.Empty != nil {
		s.skip(EmptyRow, func(i int32) bool { return s.block.Empty[i] })
	}
	for _, step := range [...]func() error{
		func() error { return s.filter(s.view.ownColumns()) },
		s.join,
		func() error { return s.filter(s.view.stationColumns()) },
		s.readValues, s.readCoordinates, s.readTimes, s.readErrors, s.readCovariates, s.collect,
	} {
		if len(s.rows) == 0 {
			return nil
		}
		if err := step(); err != nil {
			return err
		}
	}
	if s.batch.Len() < batchRows {
		return nil
	}
	return s.flush()
}

// skip drops and counts the rows that are unwanted.
func (s *sieve) skip(reason Reason, unwanted func(i int32) bool) {
	before := len(s.rows)
	s.rows = slices.DeleteFunc(s.rows, unwanted)
	s.tally.skip(reason, int64(before-len(s.rows)))
}

// skipMissing is skip for rows that lack a cell, which no target may.
func (s *sieve) skipMissing(reason Reason, column int, missing func(i int32) bool) error {
	if !s.settings.strict() {
		s.skip(reason, missing)
	} else if at := slices.IndexFunc(s.rows, missing); at >= 0 {
		i := s.rows[at]
		return s.at(column, i, fault("fill it in, or remove the row", "target %d has no %.40q", s.block.First+int64(i), s.view.name(column)))
	}
	return nil
}

// at places an error at a cell, which may be one of the stations file.
func (s *sieve) at(column int, i int32, e *Error) *Error {
	if column >= s.view.own {
		e.File, e.Row = s.stations.label, s.stations.rows[s.station[i]]
	} else {
		e.File, e.Row = s.source.label(), rowNumber(s.block, int(i))
	}
	return e
}

// filter applies the conditions on the columns of a scope.
func (s *sieve) filter(in scope) (err error) {
	for k, c := range s.binding.Where {
		if c < in.from || c >= in.to {
			continue
		}
		f, column, format := &s.settings.filters[k], &s.columns[c], s.format(c)
		last, holds := int32(-2), false
		s.skip(Filtered, func(i int32) bool {
			if i != last+1 || !column.Repeats(int(i)) {
				var ok bool
				if holds, ok = f.holds(column, int(i), format, s.calendar); !ok && err == nil {
					err = s.at(c, i, fault("correct the cell, or compare text with = or !=", "%.40q cannot be compared as --where %q asks", column.String(int(i)), f.text))
				}
			}
			last = i
			return !holds
		})
	}
	return err
}

// join fills in the stations file's columns.
func (s *sieve) join() (err error) {
	if s.binding.ID == none && s.binding.Wide == nil {
		return nil
	}
	s.station = cells.Resize(s.station, s.block.Rows)
	clear(s.station)
	id, row, known := s.view.name(s.value.column), uint32(0), false
	if s.binding.Wide != nil {
		row, known = s.stations.byID[id]
	}
	last := int32(-2)
	s.skip(UnknownStation, func(i int32) bool {
		if c := s.binding.ID; c != none && (i != last+1 || !s.columns[c].Repeats(int(i))) {
			id = strings.TrimSpace(s.columns[c].String(int(i)))
			row, known = s.stations.byID[id]
		}
		last, s.station[i] = i, row
		if !known && s.tally.UnknownID == "" {
			s.tally.UnknownID = quote(id)
		}
		if !known && s.settings.strict() && err == nil {
			err = s.at(s.binding.ID, i, fault("add it there, or remove the row", "station %.40q is not in %s", id, s.stations.label))
		}
		return !known
	})
	for _, c := range s.joined {
		s.columns[c].Gather(&s.stations.columns[c-s.view.own], s.station)
	}
	return err
}

// collect adds the rows that are left to the batch and the tally.
func (s *sieve) collect() (err error) {
	b, t := &s.batch, &s.tally
	b.X, b.Y = s.observe(b.X, &s.x, &t.X), s.observe(b.Y, &s.y, &t.Y)
	if s.binding.Time != nil {
		b.Time = pick(b.Time, s.times, s.rows)
	}
	if s.settings.strict() {
		for _, i := range s.rows {
			b.Row = append(b.Row, s.block.First+int64(i))
		}
	}
	if !s.settings.Targets {
		b.Value = s.observe(b.Value, &s.value, &t.Value)
	}
	if s.binding.ErrorSD != none {
		b.ErrorSD = s.observe(b.ErrorSD, &s.errorSD, &t.ErrorSD)
	}
	for k := range b.Covariates {
		if c := &b.Covariates[k]; c.Kind == arrowio.Float64 {
			c.F64 = s.observe(c.F64, &s.covariates[k], &t.Covariates[k])
		} else if c.Str, err = s.appendLabels(c.Str, s.covariates[k].column); err != nil {
			return err
		}
	}
	for k, c := range s.binding.Keep {
		if b.Kept[k].Str, err = s.appendLabels(b.Kept[k].Str, c); err != nil {
			return err
		}
	}
	for _, c := range s.binding.Quantities {
		for k, i := range s.rows {
			if k == 0 || s.rows[k-1] != i-1 || !s.columns[c].Repeats(int(i)) {
				t.addQuantity(s.view.name(c), strings.TrimSpace(s.columns[c].String(int(i))))
			}
		}
	}
	t.Used += int64(len(s.rows))
	return nil
}

// pick appends the given rows of from.
func pick[T any](to, from []T, rows []int32) []T {
	if len(rows) == len(from) {
		return append(to, from...)
	}
	for _, i := range rows {
		to = append(to, from[i])
	}
	return to
}

// observe appends the remaining rows of a column, and adds them to its spread.
func (s *sieve) observe(to []float64, n *numbers, spread *Spread) []float64 {
	start := len(to)
	to = pick(to, n.values, s.rows)
	spread.add(to[start:], func(k int) (file string, row int64) {
		e := s.at(n.column, s.rows[k], new(Error))
		if !s.exactRows && n.column < s.view.own {
			return e.File, 0
		}
		return e.File, e.Row
	})
	return to
}

func (s *sieve) flush() error {
	b := &s.batch
	if b.Len() == 0 {
		return nil
	}
	if err := s.yield(b); err != nil {
		return err
	}
	b.X, b.Y, b.Time, b.Value, b.ErrorSD, b.Row = b.X[:0], b.Y[:0], b.Time[:0], b.Value[:0], b.ErrorSD[:0], b.Row[:0]
	for _, table := range []arrowio.Table{b.Covariates, b.Kept} {
		for k := range table {
			table[k].F64, table[k].Str = table[k].F64[:0], table[k].Str[:0]
		}
	}
	return nil
}

func (s *sieve) finish() (Tally, error) { return s.tally, s.flush() }
