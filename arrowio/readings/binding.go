package readings

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tilekrige/tilekrige/arrowio/internal/cells"
)

// A binding says which columns of a view play which part.
type binding struct {
	Width      int   `json:"width"` // of the view
	Geographic bool  `json:"geographic,omitempty"`
	X          int   `json:"x"`
	Y          int   `json:"y"`
	Time       []int `json:"time,omitempty"`
	Value      int   `json:"value"`
	ErrorSD    int   `json:"error_sd"`
	Covariates []int `json:"covariates,omitempty"`
	Keep       []int `json:"keep,omitempty"`
	Where      []int `json:"where,omitempty"`
	// Quantities say what was measured, and so must not vary.
	Quantities []int `json:"quantities,omitempty"`
	ID         int   `json:"id"`
	// Wide are the columns of a wide table that each hold a station's values.
	Wide []int `json:"wide,omitempty"`
}

// used returns the columns that are read, some perhaps twice.
func (b *binding) used() []int {
	all := slices.Concat([]int{b.X, b.Y, b.Value, b.ErrorSD, b.ID}, b.Time, b.Covariates, b.Keep, b.Where, b.Quantities, b.Wide)
	return slices.DeleteFunc(all, func(c int) bool { return c == none })
}

// A binder finds the binding of one source.
type binder struct {
	*view
	binding
	settings *settings
	stations *stations
	samples  [][]string // of each column's cells that are not missing
	units    []string   // of each column
}

func (b *binder) bind() error {
	b.binding = binding{Width: len(b.fields), X: none, Y: none, Value: none, ErrorSD: none, ID: none}
	wide := b.isWide()
	if err := b.bindCoordinates(); err != nil {
		return err
	}
	if err := b.bindNamed(); err != nil {
		return err
	}
	if !wide {
		if err := b.bindValue(); err != nil {
			return err
		}
	}
	if err := b.bindTime(wide); err != nil {
		return err
	}
	b.bindQuantities()
	return b.bindStations(wide)
}

// isWide reports whether the table has a column for each station.
func (b *binder) isWide() bool {
	if b.settings.Targets || b.settings.Value != "" || b.stations == nil {
		return false
	}
	own := b.keys[:b.own]
	has := func(spellings []string) bool {
		return slices.ContainsFunc(own, func(k string) bool { return slices.Contains(spellings, k) })
	}
	long := has(valueSpellings) && has(idSpellings)
	return !long && slices.ContainsFunc(b.fields[:b.stored], func(f cells.Field) bool { return b.stations.has(f.Name) })
}

func (b *binder) bindCoordinates() (err error) {
	s := b.settings
	type axes struct {
		geographic   bool
		flags, names [2]string
		usual        [2][]string
	}
	// Where a file has both, x and y are often mere indices.
	kinds := []axes{
		{true, [2]string{"--lon", "--lat"}, [2]string{s.Lon, s.Lat}, [2][]string{lonSpellings, latSpellings}},
		{false, [2]string{"--x", "--y"}, [2]string{s.X, s.Y}, [2][]string{xSpellings, ySpellings}},
	}
	if s.Lon+s.Lat != "" {
		kinds = kinds[:1]
	} else if s.X+s.Y != "" {
		kinds = kinds[1:]
	}
	var nearest error // about a pair of which one was found or named
	for _, in := range []scope{b.ownColumns(), b.stationColumns()} {
		for _, k := range kinds {
			var found [2]int
			for i := range found {
				if found[i], err = b.choose(in, k.flags[i], k.names[i], s.Targets, k.usual[i]); err != nil {
					return err
				}
			}
			absent := slices.Index(found[:], none)
			if absent < 0 {
				b.Geographic, b.X, b.Y = k.geographic, found[0], found[1]
				return b.checkCoordinates()
			}
			if nearest == nil && (found[1-absent] != none || len(kinds) == 1) {
				nearest = b.lacks(k.flags[absent], cmp.Or(k.names[absent], k.usual[absent][0]))
			}
		}
	}
	if nearest != nil {
		return nearest
	}
	return fault("give --lon and --lat, or --x and --y, two of "+b.list()+", or give their file with --stations",
		"there are no columns of coordinates")
}

func (b *binder) checkCoordinates() error {
	if b.X == b.Y {
		return fault("name two columns", "both coordinates are column %.40q", b.name(b.X))
	}
	if b.Geographic || b.settings.Metres {
		return nil
	}
	for _, c := range []int{b.X, b.Y} {
		switch unit := strings.ToLower(b.units[c]); {
		case strings.HasPrefix(unit, "deg") || unit == "°":
			return fault(degreesRemedy(b.name(b.X), b.name(b.Y)), "column %.40q is in %s, and x and y are metres", b.name(c), unit)
		case slices.Contains([]string{"km", "kilometers", "kilometres", "ft", "feet", "mi", "miles"}, unit) || strings.HasSuffix(b.keys[c], "km"):
			return fault("convert it to metres, or give --metres if it is", "column %.40q is not in metres, as x and y must be", b.name(c))
		}
	}
	return nil
}

// bindNamed binds the columns that are read only when an option names them.
func (b *binder) bindNamed() (err error) {
	s := b.settings
	all := func(flag string, names []string) []int {
		columns := make([]int, len(names))
		for i := 0; i < len(names) && err == nil; i++ {
			columns[i], err = b.anywhere(flag, names[i])
		}
		return columns
	}
	var filtered []string
	for _, f := range s.filters {
		filtered = append(filtered, f.column)
	}
	b.Covariates, b.Keep, b.Where = all("--covariates", s.Covariates), all("the flag", s.Keep), all("--where", filtered)
	if s.ErrorSD != "" && err == nil {
		if b.ErrorSD, err = b.anywhere("--error-sd", s.ErrorSD); s.Targets {
			return nil
		}
	}
	return err
}

func (b *binder) bindValue() (err error) {
	if b.settings.Targets {
		return nil
	}
	usual := valueSpellings
	if b.own == 3 { // beside any other column, z may be a height
		usual = append([]string{"z"}, usual...)
	}
	if b.Value, err = b.choose(b.ownColumns(), "--value", b.settings.Value, false, usual); err != nil {
		return err
	}
	if b.Value == none {
		return b.lacks("--value", cmp.Or(b.settings.Value, "value"))
	}
	if b.Value == b.X || b.Value == b.Y || b.Value == b.ErrorSD || slices.Contains(b.Covariates, b.Value) {
		return fault("give --value a column of its own", "column %.40q is the value and something else too", b.name(b.Value))
	}
	return nil
}

// bindQuantities finds the columns that would show a mix of pollutants or units.
// Naming such a column in any option shows that the user knows of it.
func (b *binder) bindQuantities() {
	for c, k := range b.keys[:b.own] {
		if !b.settings.Targets && slices.Contains(quantitySpellings, k) && b.fields[c].Kind != cells.Unsupported && !slices.Contains(b.used(), c) {
			b.Quantities = append(b.Quantities, c)
		}
	}
}

// bindStations arranges the join, if any column in use is the stations file's.
func (b *binder) bindStations(wide bool) (err error) {
	used, joined := b.used(), false
	for _, c := range used {
		if c >= b.own {
			if err := b.stations.checkRepeats(c - b.own); err != nil {
				return err
			}
			joined = true
		}
	}
	if !wide {
		if joined {
			b.ID, err = b.findID(b.settings.idColumns[0])
		}
		return err
	}
	for c, f := range b.fields[:b.stored] {
		index := slices.Contains(indexSpellings, b.keys[c]) && !b.stations.has(f.Name)
		if !index && f.Kind != cells.Unsupported && !slices.Contains(used, c) {
			b.Wide = append(b.Wide, c)
		}
	}
	if len(b.Wide) == 0 {
		return b.lacks("--value", "value")
	}
	return nil
}
