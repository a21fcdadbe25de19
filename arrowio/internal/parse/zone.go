package parse

import (
	"strings"
	"time"
	_ "time/tzdata" // every worker knows every zone, whatever its image holds
)

// Zone returns the zone with a name such as Europe/Berlin, +01:00 or UTC+1. The
// empty name is UTC.
func Zone(name string) (zone *time.Location, ok bool) {
	rest := strings.TrimPrefix(strings.ToUpper(name), "UTC")
	if rest == "" {
		return time.UTC, true
	}
	if d, ok := offset(rest); ok {
		return time.FixedZone(name, int(d/time.Second)), true
	}
	zone, err := time.LoadLocation(name)
	return zone, err == nil && name != "Local" // which differs between machines
}

// A Scale turns numbers into times.
type Scale struct {
	Origin int64 // microseconds since 1970
	Unit   time.Duration
	// Local is set if the times are those of a clock in an unstated zone.
	Local bool
}

// ScaleOf reads "unix", "excel", a unit, or "UNIT since DATE" as in the CF
// conventions. A unit alone counts from 1970.
func ScaleOf(s string) (Scale, bool) {
	switch strings.ToLower(s) {
	case "unix":
		s = "s"
	case "excel":
		scale, ok := ScaleOf("days since 1899-12-30")
		scale.Local = true
		return scale, ok
	}
	var scale Scale
	unit, origin, found := strings.Cut(s, " since ")
	switch strings.ToLower(unit) {
	case "ns", "nanoseconds":
		scale.Unit = time.Nanosecond
	case "us", "microseconds":
		scale.Unit = time.Microsecond
	case "ms", "milliseconds":
		scale.Unit = time.Millisecond
	case "s", "second", "seconds":
		scale.Unit = time.Second
	case "min", "minute", "minutes":
		scale.Unit = time.Minute
	case "h", "hour", "hours":
		scale.Unit = time.Hour
	case "d", "day", "days":
		scale.Unit = 24 * time.Hour
	default:
		return scale, false
	}
	var err error
	if found {
		scale.Origin, err = Calendar{}.Parse(origin)
	}
	return scale, err == nil
}
