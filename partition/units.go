package partition

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Length is a distance in metres. As text it carries its unit: 500m, 5km, or 0.05deg of a great circle.
type Length float64

// Duration is a span of time in seconds. As text it carries its unit: 30s, 15min, 1h, 2d, 1w, 1mo or 1y, the last two
// being the Gregorian averages. An infinite one is written "forever".
type Duration float64

// Second is one second in the unit of times.
const Second = 1e6

// Forever is the infinite duration.
var Forever = Duration(math.Inf(1))

type unit struct {
	name    string
	size    float64
	written bool // whether formatting may choose it
}

var (
	lengthUnits   = []unit{{"m", 1, true}, {"km", 1000, true}, {"deg", EarthRadius * Radians, false}}
	durationUnits = []unit{
		{"s", 1, true}, {"min", 60, true}, {"h", 3600, true}, {"d", 86400, true},
		{"w", 7 * 86400, false}, {"mo", 365.2425 * 86400 / 12, false}, {"y", 365.2425 * 86400, false},
	}
)

func parseQuantity(text string, units []unit) (float64, error) {
	names := make([]string, len(units))
	for i, u := range units {
		names[i] = u.name
		number, ok := strings.CutSuffix(strings.TrimSpace(text), u.name)
		if v, err := strconv.ParseFloat(strings.TrimSpace(number), 64); ok && err == nil && v >= 0 && !math.IsInf(v, 0) {
			return v * u.size, nil
		}
	}
	return 0, fmt.Errorf("%q is not a quantity: write a number that is not negative and then one of %s", text, strings.Join(names, ", "))
}

func formatQuantity(v float64, units []unit, digits int) string {
	best := units[0]
	for _, u := range units {
		if u.written && v >= u.size {
			best = u
		}
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v/best.size, 'g', digits, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + best.name
}

// String returns the length to three digits.
func (l Length) String() string { return formatQuantity(float64(l), lengthUnits, 3) }

// MarshalText returns the length to twelve digits.
func (l Length) MarshalText() ([]byte, error) {
	return []byte(formatQuantity(float64(l), lengthUnits, 12)), nil
}

// UnmarshalText reads a number with its unit.
func (l *Length) UnmarshalText(text []byte) error {
	v, err := parseQuantity(string(text), lengthUnits)
	*l = Length(v)
	return err
}

func (d Duration) format(digits int) string {
	if d == Forever {
		return "forever"
	}
	return formatQuantity(float64(d), durationUnits, digits)
}

// String returns the duration to three digits.
func (d Duration) String() string { return d.format(3) }

// MarshalText returns the duration to twelve digits.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.format(12)), nil }

// UnmarshalText reads a number with its unit, or "forever".
func (d *Duration) UnmarshalText(text []byte) error {
	if string(text) == "forever" {
		*d = Forever
		return nil
	}
	v, err := parseQuantity(string(text), durationUnits)
	*d = Duration(v)
	return err
}

// Between returns the time that passes from one time to another.
func Between(from, to int64) Duration { return Duration(float64(to-from) / Second) }
