// Package readings reads users' files as they come: CSV, Parquet and Arrow,
// plain or in gzip and zip.
//
// Inspect settles, once, all that is ambiguous about the files, and cuts them
// into splits. Any process that has the resulting Layout can Read any split.
// Each Read returns a Tally; when all are merged, Layout.Check finds what only
// the whole input shows:
//
//	layout, err := readings.Inspect(ctx, open, names, options)
//	reader, err := readings.NewReader(ctx, open, layout)
//	for _, split := range layout.Splits {
//		tally, err := reader.Read(ctx, split, func(b *readings.Batch) error { ... })
//		total.Merge(tally)
//	}
//	err = layout.Check(total)
//
// Whatever the user must put right is an *Error. Any other error comes from the
// Opener, a read or the callback, and may go away on another try.
package readings

import (
	"io"
)

// Options say how to read the input. The zero value finds columns by their
// usual spellings. Each field gives the flag by which messages refer to it.
type Options struct {
	X   string `json:"x,omitempty"`   // --x, in metres
	Y   string `json:"y,omitempty"`   // --y
	Lon string `json:"lon,omitempty"` // --lon, in degrees
	Lat string `json:"lat,omitempty"` // --lat
	// Time (--time) is one column, several as in "date,hour" and
	// "year,month,day", or NoTime.
	Time       string   `json:"time,omitempty"`
	Value      string   `json:"value,omitempty"`      // --value
	ErrorSD    string   `json:"error_sd,omitempty"`   // --error-sd
	Covariates []string `json:"covariates,omitempty"` // --covariates
	// Categorical (--categorical) names covariates whose numbers are labels.
	// Covariates of text are categorical anyway.
	Categorical []string `json:"categorical,omitempty"`
	// Keep names further columns to pass on as text, such as a fold column.
	Keep []string `json:"keep,omitempty"`

	// Missing (--missing) lists codes that stand for no value, as "-999" or
	// "COLUMN=-999", and Real (--real) those that only look so. In both,
	// "origin" is the place 0,0.
	Missing []string `json:"missing,omitempty"`
	Real    []string `json:"real,omitempty"`
	// Where (--where) lists conditions that a row must all meet, such as
	// "parameter=pm25|pm10" or "validity>0".
	Where []string `json:"where,omitempty"`

	// TimeZone (--time-zone) is the zone of clock times that give none, as
	// "Europe/Berlin" or "+01:00". The default is UTC.
	TimeZone string `json:"time_zone,omitempty"`
	// DateOrder (--date-order) is "dmy", "mdy" or "ymd".
	DateOrder string `json:"date_order,omitempty"`
	// TimeUnit (--time-unit) makes times of plain numbers: "unix", "excel", a
	// unit such as "d", or "hours since 1900-01-01".
	TimeUnit string `json:"time_unit,omitempty"`
	// Decimal (--decimal) is "point" or "comma". The other mark may then group
	// thousands.
	Decimal string `json:"decimal,omitempty"`
	// Metres (--metres) confirms that x and y are metres though small enough to
	// be degrees.
	Metres bool `json:"metres,omitempty"`

	// Stations (--stations) names a file, opened like the others, with a row
	// for each station. It supplies the columns that the input lacks.
	Stations string `json:"stations,omitempty"`
	// StationID (--station-id) is the column to join on, or "A=B" if it is A in
	// the input and B in the stations file.
	StationID string `json:"station_id,omitempty"`

	// Targets reads places to predict at. There is no value column, a missing
	// cell is an error, and batches carry each row's position. Named columns
	// that are absent are sought by their usual spellings, and time and ErrorSD
	// may be absent. Covariates are numbers unless Categorical names them. See
	// Layout.TargetOptions.
	Targets bool `json:"targets,omitempty"`
	// SkipIncomplete makes Targets skip and count rows that lack a cell, as suits
	// a mask or a grid of covariates. Batches then carry no positions.
	SkipIncomplete bool `json:"skip_incomplete,omitempty"`
	// SplitBytes is the size of a split of CSV. A split of Parquet or Arrow has
	// about a 32nd as many rows. The default is 32 MiB.
	SplitBytes int64 `json:"split_bytes,omitempty"`
}

// NoTime as Options.Time reads the input as one time step, whatever it holds.
const NoTime = "none"

// A File is an open local file or object.
type File interface {
	io.ReaderAt
	io.Closer
}

// An Opener opens a file by name and tells its size. Its errors count as the
// user's if they match fs.ErrNotExist or fs.ErrPermission.
type Opener func(name string) (f File, size int64, err error)
