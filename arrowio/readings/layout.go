package readings

import (
	"github.com/tilekrige/tilekrige/arrowio"
	"github.com/tilekrige/tilekrige/arrowio/internal/cells"
	"github.com/tilekrige/tilekrige/arrowio/internal/parse"
)

// LayoutVersion is the version of a Layout's JSON. NewReader refuses others.
const LayoutVersion = 1

// A Layout is all that Inspect settled about the input. It survives JSON.
type Layout struct {
	Version int     `json:"version"`
	Options Options `json:"options"`
	// Geographic is set if X and Y are longitude and latitude, not metres.
	Geographic bool        `json:"geographic"`
	HasTime    bool        `json:"has_time"`
	HasErrorSD bool        `json:"has_error_sd"`
	Covariates []Covariate `json:"covariates,omitempty"`
	Names      Names       `json:"names"`
	Sources    []Source    `json:"sources"`
	Splits     []Split     `json:"splits"`
}

// Names are those of the columns chosen, as the first file spells them.
type Names struct {
	X       string `json:"x"`
	Y       string `json:"y"`
	Time    string `json:"time,omitempty"`
	Value   string `json:"value,omitempty"`
	ErrorSD string `json:"error_sd,omitempty"`
}

// A Covariate is named as in Options.Covariates.
type Covariate struct {
	Name        string `json:"name"`
	Categorical bool   `json:"categorical,omitempty"`
}

// A Source is one table: a file, or a member of an archive. All but its name and
// size are this package's own business.
type Source struct {
	Name           string         `json:"name"`
	Size           int64          `json:"size"`
	Entry          cells.Entry    `json:"entry"`
	Dialect        *cells.Dialect `json:"dialect,omitempty"`
	Columns        binding        `json:"columns"`
	Numbers        parse.Numbers  `json:"numbers,omitzero"`
	StationNumbers parse.Numbers  `json:"station_numbers,omitzero"`
	DateOrder      parse.Order    `json:"date_order,omitempty"`
	TimeUnit       string         `json:"time_unit,omitempty"`
}

// label names the source in messages.
func (s *Source) label() string {
	if s.Entry.Member != "" {
		return s.Name + "/" + s.Entry.Member
	}
	return s.Name
}

// A Split is a piece of the input that can be read alone.
type Split struct {
	Source int        `json:"source"` // position in Layout.Sources
	Part   cells.Part `json:"part"`
	Bytes  int64      `json:"bytes"` // about its size as stored
}

// A Batch holds rows that were used. Slices for columns that the layout lacks
// are nil. A batch is overwritten once the callback that got it returns.
type Batch struct {
	X, Y           []float64 // metres, or degrees as given
	Time           []int64   // microseconds since 1970, UTC
	Value, ErrorSD []float64
	Row            []int64 // of targets only: the position in their file, from 0
	// Covariates follow Layout.Covariates, as Float64 or, if categorical, String
	// columns. Kept follows Options.Keep, as String columns.
	Covariates, Kept arrowio.Table
}

// Len returns the number of rows.
func (b *Batch) Len() int { return len(b.X) }

// TargetOptions returns the options that read targets to match this input,
// whose merged tally is total.
func (l *Layout) TargetOptions(total Tally) Options {
	in := l.Options
	o := Options{
		Targets: true, Time: in.Time, ErrorSD: in.ErrorSD, Covariates: in.Covariates,
		Missing: in.Missing, Real: in.Real, TimeZone: in.TimeZone, DateOrder: in.DateOrder, TimeUnit: in.TimeUnit,
		Decimal: in.Decimal, Stations: in.Stations, StationID: in.StationID, SplitBytes: in.SplitBytes,
	}
	if l.Geographic {
		o.Lon, o.Lat = l.Names.X, l.Names.Y
	} else {
		o.X, o.Y = l.Names.X, l.Names.Y
		// Targets may well lie near the origin if the readings do.
		o.Metres = in.Metres || total.X.nearZero() && total.Y.nearZero()
	}
	if !l.HasTime {
		o.Time = NoTime
	}
	for _, c := range l.Covariates {
		if c.Categorical {
			o.Categorical = append(o.Categorical, c.Name)
		}
	}
	return o
}
