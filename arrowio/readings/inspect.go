package readings

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/tilekrige/tilekrige/arrowio/internal/cells"
	"github.com/tilekrige/tilekrige/arrowio/internal/parse"
)

// Ambiguities are settled from the first sampleRows rows of up to sampleParts
// splits of each source.
const (
	sampleRows  = 1000
	sampleParts = 4
)

var errEnough = errors.New("enough has been read")

type inspector struct {
	settings *settings
	stations *stations
	layout   *Layout
	// votes counts, for each covariate, its cells of text less those of numbers.
	votes []int
	// undated holds a date of each source that does not show its order.
	undated map[int]string
	// seen holds the keys of the columns of all sources.
	seen map[string]bool
}

// Inspect settles how to read the named files, which make up one input, and cuts
// them into splits. It reads only samples, unless they leave the order of day
// and month open: then it reads on until a row shows it.
func Inspect(ctx context.Context, open Opener, names []string, options Options) (*Layout, error) {
	s, err := newSettings(options)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, fault("name one with --in", "there is no file to read")
	}
	in := &inspector{
		settings: s, layout: &Layout{Version: LayoutVersion, Options: options},
		votes: make([]int, len(s.Covariates)), undated: map[int]string{}, seen: map[string]bool{},
	}
	if in.stations, err = loadStations(ctx, open, s); err != nil {
		return nil, err
	}
	headers := newHeaderFinder(s, in.stations)
	for _, name := range names {
		// A directory may hold the stations beside the readings.
		if len(names) > 1 && name == s.Stations {
			continue
		}
		if err := eachTable(ctx, open, name, headers, in.add); err != nil {
			return nil, err
		}
	}
	if len(in.layout.Sources) == 0 {
		return nil, fault("name the readings with --in", "the only file is that of the stations")
	}
	if s.strict() && len(in.layout.Sources) > 1 {
		return nil, fault("put them in one, so that each has a row number", "the targets are in %d tables", len(in.layout.Sources))
	}
	if err := in.checkMissing(); err != nil {
		return nil, err
	}
	for i, name := range s.Covariates {
		categorical := slices.Contains(s.Categorical, name) || in.votes[i] > 0 && !s.Targets
		in.layout.Covariates = append(in.layout.Covariates, Covariate{name, categorical})
	}
	if err := in.settleDateOrder(ctx, open); err != nil {
		return nil, err
	}
	return in.layout, nil
}

// checkMissing refuses a code for a column that no source has, since the code
// would go on being read as a number. Targets need not have the readings' columns.
func (in *inspector) checkMissing() error {
	roles := []string{"x", "y", "lon", "lat", "time", "value"}
	for _, entry := range in.settings.Missing {
		at := strings.LastIndexByte(entry, '=')
		if at < 0 || in.settings.Targets {
			continue
		}
		if k := key(entry[:at]); !in.seen[k] && !slices.Contains(roles, k) {
			return fault("check its spelling", "--missing %s names the column %.40q, which the input lacks", entry, entry[:at])
		}
	}
	return nil
}

// add inspects one table and adds it to the layout.
func (in *inspector) add(f *openFile, src *Source, table cells.Table, units []string) error {
	size := in.settings.SplitBytes
	if in.settings.strict() && src.Entry.Format == cells.CSV {
		size = math.MaxInt64 // a later split would not know its rows' positions
	}
	parts, err := table.Parts(size)
	if err != nil {
		return err
	}
	b := &binder{view: newView(table.Fields(), src.label(), in.stations), settings: in.settings, stations: in.stations}
	b.setUnits(units)
	for _, k := range b.keys {
		in.seen[k] = true
	}
	// A missing column says more than the fault that it causes in some row.
	unreadable := b.sample(f, src, table, parts)
	if err := b.bind(); err != nil {
		return err
	}
	if unreadable != nil {
		return unreadable
	}
	src.Columns = b.binding
	if err := in.settle(src, b); err != nil {
		return err
	}
	if err := in.agree(b); err != nil {
		return err
	}
	for _, part := range parts {
		in.layout.Splits = append(in.layout.Splits, Split{len(in.layout.Sources), part, src.Entry.Length / int64(len(parts))})
	}
	in.layout.Sources = append(in.layout.Sources, *src)
	return nil
}

// setUnits takes each column's unit from its name or from a row of units.
func (b *binder) setUnits(row []string) {
	b.units = make([]string, len(b.fields))
	copy(b.units[:b.stored], row)
	if b.stations != nil {
		copy(b.units[b.own:], b.stations.units)
	}
	for c, f := range b.fields {
		if _, unit := splitUnit(f.Name); unit != "" {
			b.units[c] = unit
		}
		b.units[c] = strings.Trim(b.units[c], "()[]")
	}
}

// sample collects cells of every column that could be text, a date or a label.
func (b *binder) sample(f *openFile, src *Source, table cells.Table, parts []cells.Part) error {
	b.samples = make([][]string, len(b.fields))
	missing := codesFor(b.settings.Missing, true)
	collect := func(c int, column *cells.Column, rows int) {
		for i := range rows {
			if column.Repeats(i) {
				continue
			}
			if cell := strings.TrimSpace(column.String(i)); !parse.Absent(cell) && !missing.hasText(cell) {
				b.samples[c] = append(b.samples[c], cell)
			}
		}
	}
	var want []int
	for c, field := range b.fields {
		switch {
		case field.Kind.IsFloat() || field.Kind == cells.Unsupported:
		case c < b.own:
			want = append(want, c)
		default:
			collect(c, &b.stations.columns[c-b.own], min(len(b.stations.rows), sampleRows))
		}
	}
	for i := 0; i < len(parts); i += 1 + (len(parts)-1)/sampleParts {
		left := min(sampleRows, 100*sampleRows/max(1, len(want)))
		err := b.read(table, parts[i], want, func(block *cells.Block, columns []cells.Column) error {
			for _, c := range want {
				collect(c, &columns[c], min(left, block.Rows))
			}
			if left -= block.Rows; left <= 0 {
				return errEnough
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			return src.blameIn(f, parts[i], err)
		}
	}
	return nil
}

// agree takes the layout from the first source, and holds the others to it.
func (in *inspector) agree(b *binder) error {
	l := in.layout
	if len(l.Sources) == 0 {
		var times []string
		for _, c := range b.Time {
			times = append(times, b.name(c))
		}
		l.Geographic, l.HasTime, l.HasErrorSD = b.Geographic, b.Time != nil, b.ErrorSD != none
		l.Names = Names{b.name(b.X), b.name(b.Y), strings.Join(times, ","), b.name(b.Value), b.name(b.ErrorSD)}
		if b.Wide != nil {
			l.Names.Value = "value"
		}
		return nil
	}
	switch first := l.Sources[0].label(); {
	case l.Geographic != b.Geographic:
		return fault("give files with one kind of coordinate", "its coordinates are %.40q and %.40q, and those of %s are %.40q and %.40q",
			b.name(b.X), b.name(b.Y), first, l.Names.X, l.Names.Y)
	case l.HasTime != (b.Time != nil):
		return fault("give every file a time column, or give --time none", "only one of it and %s has a time column", first)
	}
	return nil
}
