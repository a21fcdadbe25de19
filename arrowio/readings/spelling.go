package readings

import (
	"strings"
	"unicode"
)

// The usual spellings of each column as keys, the most telling first.
var (
	lonSpellings = strings.Fields(`lon longitude long lng londeg longitudedeg londd longitudedd longitudee
		decimallongitude sitelongitude stationlongitude navlon`)
	latSpellings = strings.Fields(`lat latitude latdeg latitudedeg latdd latitudedd latituden
		decimallatitude sitelatitude stationlatitude navlat`)
	xSpellings = strings.Fields(`x easting eastings east xm xcoord xcoordinate coordx coordsx1 utmx xutm utme utmeasting pointx`)
	ySpellings = strings.Fields(`y northing northings north ym ycoord ycoordinate coordy coordsx2 utmy yutm utmn utmnorthing pointy`)

	timeSpellings = strings.Fields(`time datetime timestamp timeutc datetimeutc utc validtime obstime observationtime
		date dateutc dategmt datelocal datetimelocal obsdate observationdate sampledate eventdate datum fecha
		start starttime startdate datetimebegin`)
	// looseTimeSpellings count only where there is no column of years.
	looseTimeSpellings = strings.Fields(`t day month epoch unixtime timestep yyyymmdd`)
	yearSpellings      = strings.Fields(`year yr yyyy`)
	// calendarSpellings are those of the parts that follow a year.
	calendarSpellings = [][]string{
		{"month", "mon", "mo"}, {"day", "dy", "dd"}, hourSpellings, {"minute"}, {"second"},
	}
	hourSpellings = strings.Fields(`hour hr hh time clock`)
	// otherYearParts are finer than a year, and not read.
	otherYearParts = strings.Fields(`doy dayofyear yday jday julianday week quarter season`)
	// indexSpellings are what pandas calls an index that has no name.
	indexSpellings = []string{"", "indexlevel0", "unnamed0", "index"}

	valueSpellings = strings.Fields(`value values val reading measurement observation obs observed
		samplemeasurement arithmeticmean concentration result`)
	idSpellings = strings.Fields(`station stationid stationcode stn site siteid sitecode samplingpoint samplingpointid
		locationid sensorid id code stationname sitename location name`)
	// quantitySpellings are those of columns that say what was measured.
	quantitySpellings = strings.Fields(`parameter parametername pollutant element variable unit units unitsofmeasure`)
)

// splitUnit parts "latitude (degrees_north)" into a name and a unit.
func splitUnit(name string) (bare, unit string) {
	if at := strings.IndexAny(name, "(["); at > 0 {
		return name[:at], strings.TrimSpace(strings.Trim(name[at:], "()[]"))
	}
	return name, ""
}

// key reduces a name to its letters and digits, in lower case and with no unit.
func key(name string) string {
	bare, _ := splitUnit(name)
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, bare)
}
