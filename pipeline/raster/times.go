package raster

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tilekrige/tilekrige/partition"
)

// MaxTimes is the most times that a map may have.
const MaxTimes = 1 << 21

// Step is the spacing of times: calendar months, or a fixed duration. The zero value asks for the default.
type Step struct {
	Months int
	Fixed  partition.Duration
}

// UnmarshalText reads a step such as 15min, 1d, 1mo or 1y.
func (s *Step) UnmarshalText(text []byte) error {
	*s = Step{}
	for unit, months := range map[string]int{"mo": 1, "y": 12} {
		if number, ok := strings.CutSuffix(strings.TrimSpace(string(text)), unit); ok {
			n, err := strconv.ParseUint(strings.TrimSpace(number), 10, 16)
			if err != nil || n == 0 {
				return errors.New("give a whole number of months or years, such as 3mo")
			}
			s.Months = int(n) * months
			return nil
		}
	}
	if err := s.Fixed.UnmarshalText(text); err != nil {
		return err
	}
	if micros := float64(s.Fixed) * partition.Second; micros < 1 || micros > 1<<58 {
		return errors.New("give a step from a microsecond to some years, such as 1d")
	}
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (s Step) MarshalText() ([]byte, error) {
	if s.Months > 0 {
		return fmt.Appendf(nil, "%dmo", s.Months), nil
	}
	return s.Fixed.MarshalText()
}

// After returns the time k steps from origin. A day of the month that a month lacks becomes its last.
func (s Step) After(origin time.Time, k int64) int64 {
	if s.Months == 0 {
		return origin.UnixMicro() + k*int64(math.Round(float64(s.Fixed)*partition.Second))
	}
	t := origin.AddDate(0, int(k)*s.Months, 0)
	if t.Day() != origin.Day() {
		t = t.AddDate(0, 0, -t.Day())
	}
	return t.UnixMicro()
}

// between returns the times, a whole number of steps from origin, that lie from one time to another.
func (s Step) between(origin time.Time, from, to int64) ([]int64, error) {
	length := float64(s.After(origin, 1) - origin.UnixMicro())
	if s.Months > 0 {
		length = float64(s.Months) * 365.2425 / 12 * 86400 * partition.Second
	}
	if n := float64(to-from) / length; n > MaxTimes {
		return nil, fmt.Errorf("the map would have %.2g times, and may have at most %d: check --step, --from and --to", n, MaxTimes)
	}
	var times []int64
	for k := int64(float64(from-origin.UnixMicro())/length) - 2; s.After(origin, k) <= to; k++ {
		if t := s.After(origin, k); t >= from {
			times = append(times, t)
		}
	}
	return times, nil
}

// spacing returns the step of which all the gaps between times are multiples, if the smallest gap is one.
func spacing(times []int64, zone *time.Location) (Step, bool) {
	if len(times) < 2 {
		return Step{}, false
	}
	gap := int64(math.MaxInt64)
	for i := 1; i < len(times); i++ {
		gap = min(gap, times[i]-times[i-1])
	}
	fixed := partition.Between(0, gap)
	for _, step := range []Step{{Months: int(math.Round(float64(fixed) / (30.4 * 86400)))}, {Fixed: fixed}} {
		if step == (Step{}) {
			continue
		}
		all, _ := step.between(time.UnixMicro(times[0]).In(zone), times[0], times[len(times)-1]) // too many is no spacing
		if !slices.ContainsFunc(times, func(t int64) bool { _, found := slices.BinarySearch(all, t); return !found }) {
			return step, true
		}
	}
	return Step{}, false
}

// ParseTime reads a date or a time in ISO 8601. One with no offset is in zone. With last set, a year, month or day
// stands for its last instant, and otherwise for its first.
func ParseTime(text string, zone *time.Location, last bool) (time.Time, error) {
	text = strings.Replace(strings.TrimSpace(text), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			return t.UTC(), nil
		}
	}
	for layout, length := range map[string][3]int{"2006": {1, 0, 0}, "2006-01": {0, 1, 0}, time.DateOnly: {0, 0, 1}} {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			if last {
				t = t.AddDate(length[0], length[1], length[2]).Add(-time.Microsecond)
			}
			return t.UTC(), nil
		}
	}
	return time.Time{}, errors.New("write a date or a time as 2021-03-04 or 2021-03-04T12:00")
}

// FormatTime writes a time in Unix microseconds as ISO 8601, in UTC.
func FormatTime(t int64) string { return time.UnixMicro(t).UTC().Format(time.RFC3339Nano) }

// TimesRequest is what a user says of the output times.
type TimesRequest struct {
	Step Step      `json:"step,omitzero"`
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
}

// Choose returns the output times, given the default ones in order. Months are those of zone.
//
// With a step, times run from From, or else in line with the first default time. Without one they are the default
// times from From to To, continued at their own spacing where the request reaches past them.
func (r TimesRequest) Choose(defaults []int64, zone *time.Location) ([]int64, error) {
	// Dates alone are at midnight UTC in every zone, so the days and months that choose among them are UTC's too.
	if !slices.ContainsFunc(defaults, func(t int64) bool { return t%(86400*partition.Second) != 0 }) {
		r.From, r.To, zone = sameDayInUTC(r.From, zone, 0), sameDayInUTC(r.To, zone, time.Microsecond), time.UTC
	}
	first, last := defaults[0], defaults[len(defaults)-1]
	from, to := first, last
	if !r.From.IsZero() {
		from = r.From.UnixMicro()
	}
	if !r.To.IsZero() {
		to = r.To.UnixMicro()
	}
	times, err := r.candidates(defaults, from, to, zone)
	if err == nil && len(times) == 0 {
		err = fmt.Errorf("there is no time to map from %s to %s (the readings run from %s to %s): check --from and --to, or give --step",
			FormatTime(from), FormatTime(to), FormatTime(first), FormatTime(last))
	}
	return times, err
}

// sameDayInUTC moves a time that is early by so much for a midnight in zone to the same point of that date in UTC.
func sameDayInUTC(t time.Time, zone *time.Location, early time.Duration) time.Time {
	year, month, day := t.Add(early).In(zone).Date()
	if !t.Add(early).Equal(time.Date(year, month, day, 0, 0, 0, 0, zone)) {
		return t
	}
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Add(-early)
}

func (r TimesRequest) candidates(defaults []int64, from, to int64, zone *time.Location) ([]int64, error) {
	if r.Step != (Step{}) {
		return r.Step.between(time.UnixMicro(from).In(zone), from, to)
	}
	first, last := defaults[0], defaults[len(defaults)-1]
	times := slices.DeleteFunc(slices.Clone(defaults), func(t int64) bool { return t < from || t > to })
	if from >= first && to <= last {
		return times, nil
	}
	step, even := spacing(defaults, zone)
	if !even {
		return times, nil
	}
	all, err := step.between(time.UnixMicro(first).In(zone), from, to)
	times = append(times, slices.DeleteFunc(all, func(t int64) bool { return t >= first && t <= last })...)
	slices.Sort(times)
	return times, err
}
