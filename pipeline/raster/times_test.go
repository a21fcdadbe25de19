package raster

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func instant(t *testing.T, text string, last bool) time.Time {
	t.Helper()
	if text == "" {
		return time.Time{}
	}
	at, err := ParseTime(text, time.UTC, last)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func instants(t *testing.T, list string) (times []int64) {
	for text := range strings.FieldsSeq(list) {
		times = append(times, instant(t, text, false).UnixMicro())
	}
	return times
}

func TestChooseTimes(t *testing.T) {
	const days, months, uneven = "2020-01-01 2020-01-02 2020-01-04", "2019-12 2020-01 2020-02", "2020-01-01 2020-01-03 2020-01-08"
	for name, c := range map[string]struct{ own, step, from, to, want string }{
		"own":                 {uneven, "", "", "", uneven},
		"cut":                 {uneven, "", "2020-01-02", "2021", "2020-01-03 2020-01-08"},
		"bare date":           {"2020-01-01T06:00 2020-01-01T18:00 2020-01-02T06:00", "", "", "2020-01-01", "2020-01-01T06:00 2020-01-01T18:00"},
		"continued":           {days, "", "2019-12-31", "2020-01-05", "2019-12-31 " + days + " 2020-01-05"},
		"forecast":            {days, "", "2020-01-09", "2020-01-10", "2020-01-09 2020-01-10"},
		"continued by months": {months, "", "2020-02", "2020-04", "2020-02 2020-03 2020-04"},
		"step":                {uneven, "3d", "", "", "2020-01-01 2020-01-04 2020-01-07"},
		"ends of months":      {days, "1mo", "2020-01-31", "2020-04", "2020-01-31 2020-02-29 2020-03-31 2020-04-30"},
		"years":               {days, "1y", "1968", "1971", "1968 1969 1970 1971"},
		"offset":              {days, "12h", "2020-01-01T01:00+01:00", "2020-01-01", "2020-01-01 2020-01-01T12:00"},
	} {
		r := TimesRequest{parse[Step](t, c.step), instant(t, c.from, false), instant(t, c.to, true)}
		if got, err := r.Choose(instants(t, c.own), time.UTC); err != nil || !slices.Equal(got, instants(t, c.want)) {
			t.Errorf("%s: got %v, %v; want %s", name, got, err, c.want)
		}
	}
	for want, r := range map[string]TimesRequest{
		"no time to map": {From: instant(t, "2021", false), To: instant(t, "2021", true)},
		"6e+08 times":    {Step: parse[Step](t, "0.001s")},
	} {
		if _, err := r.Choose(instants(t, uneven), time.UTC); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestMonthsAreThoseOfTheZone(t *testing.T) {
	zone := time.FixedZone("", 2*3600)
	got, err := TimesRequest{Step: Step{Months: 1}}.Choose(instants(t, "2021-02-28T22:00 2021-05-01"), zone)
	if want := instants(t, "2021-02-28T22:00 2021-03-31T22:00 2021-04-30T22:00"); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestDatesChooseTheSameDaysInEveryZone(t *testing.T) {
	for _, hours := range []int{-6, 0, 9} {
		zone := time.FixedZone("", hours*3600)
		from, _ := ParseTime("2021-03-02", zone, false)
		to, _ := ParseTime("2021-03-03", zone, true)
		for r, want := range map[TimesRequest]string{
			{From: from, To: to}:    "2021-03-02 2021-03-03",
			{Step: Step{Months: 1}}: "2021-03-01 2021-04-01",
		} {
			got, err := r.Choose(instants(t, "2021-03-01 2021-03-02 2021-03-03 2021-03-04 2021-04-05"), zone)
			if err != nil || !slices.Equal(got, instants(t, want)) {
				t.Errorf("%+d h: got %v, %v; want %s", hours, got, err, want)
			}
		}
	}
}
