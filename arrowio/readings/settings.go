package readings

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tilekrige/tilekrige/arrowio/internal/parse"
)

// settings are Options that have been checked and parsed.
type settings struct {
	Options
	zone    *time.Location
	filters []filter
	// idColumns are the station's id in the input and in the stations file.
	idColumns [2]string
}

const (
	origin        = "origin"
	timeUnitUsage = `give --time-unit unix, excel, a unit such as d or h, or "hours since 1900-01-01"`
)

// ParseZone returns the zone that Options.TimeZone names, which is UTC for "".
func ParseZone(name string) (*time.Location, error) {
	zone, ok := parse.Zone(name)
	if !ok {
		return nil, fault("give a name such as Europe/Berlin or an offset such as +01:00", "--time-zone %q is unknown", name)
	}
	return zone, nil
}

func newSettings(o Options) (*settings, error) {
	s := &settings{Options: o}
	s.SplitBytes = cmp.Or(max(o.SplitBytes, 0), 32<<20)
	zone, err := ParseZone(o.TimeZone)
	if err != nil {
		return nil, err
	}
	s.zone = zone
	_, knownUnit := parse.ScaleOf(o.TimeUnit)
	switch {
	case o.X+o.Y != "" && o.Lon+o.Lat != "":
		return nil, fault("give --x and --y for metres, or --lon and --lat for degrees", "both kinds of coordinate are named")
	case !slices.Contains([]parse.Order{"", parse.DMY, parse.MDY, parse.YMD}, parse.Order(o.DateOrder)):
		return nil, fault("give dmy, mdy or ymd", "--date-order %q is unknown", o.DateOrder)
	case o.TimeUnit != "" && !knownUnit:
		return nil, fault(timeUnitUsage, "--time-unit %q is unknown", o.TimeUnit)
	case !slices.Contains([]string{"", "point", "comma"}, o.Decimal):
		return nil, fault("give point or comma", "--decimal %q is unknown", o.Decimal)
	case o.StationID != "" && o.Stations == "":
		return nil, fault("give the file of stations with --stations", "--station-id has nothing to join")
	}
	for i, name := range o.Covariates {
		if slices.Contains(o.Covariates[:i], name) {
			return nil, fault("name it once", "--covariates has %q twice", name)
		}
	}
	for _, name := range o.Categorical {
		if !slices.Contains(o.Covariates, name) {
			return nil, fault("add it to --covariates", "--categorical %q is not a covariate", name)
		}
	}
	for _, text := range o.Where {
		f, err := parseFilter(text, s.zone)
		if err != nil {
			return nil, err
		}
		s.filters = append(s.filters, f)
	}
	here, there, differ := strings.Cut(o.StationID, "=")
	if s.idColumns = [2]string{here, here}; differ {
		s.idColumns[1] = there
	}
	return s, nil
}

// strict reports whether every row must be used, and known by its position.
func (s *settings) strict() bool { return s.Targets && !s.SkipIncomplete }

// codes are the entries of --missing or --real that apply to one column.
type codes struct {
	text    []string
	numbers []float64
}

// codesFor picks from list the codes for a column that goes by any of names and,
// if general is set, those that name no column.
func codesFor(list []string, general bool, names ...string) codes {
	var c codes
	for _, entry := range list {
		code, applies := entry, general && entry != origin
		if at := strings.LastIndexByte(entry, '='); at >= 0 {
			code = entry[at+1:]
			applies = slices.ContainsFunc(names, func(name string) bool { return key(name) == key(entry[:at]) })
		}
		if !applies {
			continue
		}
		code = strings.TrimSpace(code)
		c.text = append(c.text, code)
		if v, ok := (parse.Numbers{}).Parse(code); ok && !math.IsNaN(v) {
			// A file may hold the nearest float32, or that written as a float64.
			c.numbers = append(c.numbers, v, float64(float32(v)))
		}
	}
	return c
}

func (c *codes) hasNumber(v float64) bool { return slices.Contains(c.numbers, v) }
func (c *codes) hasText(s string) bool    { return slices.Contains(c.text, s) }
