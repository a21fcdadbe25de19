package parse

import (
	"errors"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestNumbers(t *testing.T) {
	point, comma := Numbers{}, Numbers{Comma: true}
	for _, c := range []struct {
		format Numbers
		text   string
		want   float64
	}{
		{point, "+0003.40", 3.4}, {point, "-.5", -0.5}, {point, "5.", 5}, {point, "−2E3", -2000}, {point, "1e999", math.Inf(1)},
		{comma, "-12,5", -12.5}, {comma, "1,5e3", 1500},
		{Numbers{Grouped: true}, "1,234,567.5", 1234567.5}, {Numbers{Comma: true, Grouped: true}, "1.234,5", 1234.5},
	} {
		if got, ok := c.format.Parse(c.text); !ok || got != c.want {
			t.Errorf("%+v read %q as %v, %v", c.format, c.text, got, ok)
		}
	}
	for _, text := range []string{"", "NA", "#N/A", "#DIV/0!", "null", "-", "."} {
		if got, ok := comma.Parse(text); !ok || !math.IsNaN(got) {
			t.Errorf("%q is %v, %v", text, got, ok)
		}
	}
	for _, text := range []string{"1,5", "12,34,567", "1.2.3", "1 000", "0X1p4", "1_0", "--1", "5%", "e5"} {
		if got, ok := (Numbers{Grouped: true}).Parse(text); ok {
			t.Errorf("%q is %v", text, got)
		}
	}
	for text, want := range map[string]Mark{"12": NoMark, "a,b": NoMark, "1.234": PointMark, "0,123": CommaMark, "1234,567": CommaMark, "-91,404": EitherMark} {
		if got := MarkOf(text); got != want {
			t.Errorf("MarkOf(%q) = %v", text, got)
		}
	}
}

func FuzzNumber(f *testing.F) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		f.Add(strconv.FormatFloat(rng.NormFloat64()*math.Pow10(rng.IntN(8)), 'f', rng.IntN(12), 64))
	}
	f.Fuzz(func(t *testing.T, text string) {
		MarkOf(text)
		got, ok := Numbers{}.Parse(text)
		if !ok || math.IsNaN(got) {
			return
		}
		if want, _ := strconv.ParseFloat(strings.Replace(text, "−", "-", 1), 64); got != want {
			t.Errorf("%q is %v, not %v", text, got, want)
		}
		if same, ok := (Numbers{Comma: true}).Parse(strings.Replace(text, ".", ",", 1)); !ok || same != got {
			t.Errorf("%q with a comma is %v, %v", text, same, ok)
		}
	})
}

func TestTimesAgreeWithTheStandardLibrary(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for layout, order := range map[string]Order{
		time.RFC3339Nano: "", time.DateTime: "", time.DateOnly: "", "2006/1/2 15:04": "", "2006.01.02": "", "2006-01": "", "2006": "",
		"20060102": "", "200601": "", "2006010215": "", "200601021504": "", "20060102150405": "", "20060102T150405Z0700": "",
		"2006-01-02 15:04:05.000 -0700": "", "2006-01-02 15:04:05-07": "", "2006-01-02 15:04:05 UTC": "", "2006-01-02_15:04:05": "",
		"2 Jan 2006": "", "02Jan2006": "", "02-Jan-06": "", "January 2, 2006 3:04 pm": "", "Jan 2006": "", "01/2006": "", "2006-Jan-02": "",
		"02/01/2006 15:04": DMY, "2.1.06": DMY, "1/2/2006 3:04:05 PM": MDY, "01-02-06": MDY, "06/01/02": YMD,
	} {
		for range 300 {
			moment := time.Unix(rng.Int64N(3e9), rng.Int64N(1e6)*1000).In(time.FixedZone("", 1800*(rng.IntN(49)-24)))
			text := moment.Format(layout)
			want, err := time.Parse(layout, text)
			if got, parseErr := (Calendar{Order: order}).Parse(text); err != nil || parseErr != nil || got != want.UnixMicro() {
				t.Fatalf("%q is %v (%v), not %v (%v)", text, time.UnixMicro(got).UTC(), parseErr, want, err)
			}
		}
	}
}

func TestWhatIsNotATime(t *testing.T) {
	for _, text := range []string{
		"", "7", "44259", "1614868200", "2021.5", "2021.03", "2021-063", "2021-13-01", "2021-02-29", "2021-04-31", "03/04", "14:30", "Mar", "Ma 4 2021",
		"2021-03-04 25:00", "2021-03-04 24:01", "2021-03-04 10:60", "2021-03-04 130", "2021-03-04 13:00 pm", "2021-03-04 10:00 EST",
		"2021-03-04 10:00+25", "2021-03-04 10:00 x", "2021-03-04x", "1-2-3",
	} {
		if got, err := (Calendar{}).Parse(text); !errors.Is(err, ErrNotTime) {
			t.Errorf("%q is %v, %v", text, time.UnixMicro(got).UTC(), err)
		}
	}
}

func TestOrderOf(t *testing.T) {
	for text, want := range map[string]struct {
		proved Order
		needed bool
	}{
		"13/04/2021": {DMY, true}, "4/13/2021 10:00": {MDY, true}, "03/04/2021": {"", true}, "13/04/21": {"", true},
		"04/04/2021": {}, "2021-03-04": {}, "3 Apr 2021": {}, "soon": {},
	} {
		if proved, needed := OrderOf(text); proved != want.proved || needed != want.needed {
			t.Errorf("OrderOf(%q) = %q, %v", text, proved, needed)
		}
	}
}

func TestZones(t *testing.T) {
	for _, c := range [][3]string{
		{"Europe/Berlin", "2021-07-01 12:00", "2021-07-01T10:00:00Z"},
		{"Europe/Berlin", "2021-03-28 03:00", "2021-03-28T01:00:00Z"},
		{"Europe/Berlin", "2021-10-31 02:30", "2021-10-31T00:30:00Z"},
		{"America/New_York", "2021-11-07 01:30", "2021-11-07T05:30:00Z"},
		{"Europe/Berlin", "2021-07-01 12:00Z", "2021-07-01T12:00:00Z"},
		{"Europe/Berlin", "2021-07-01", "2021-07-01T00:00:00Z"},
		{"UTC-3:30", "2021-07-01 12:00", "2021-07-01T15:30:00Z"},
	} {
		zone, ok := Zone(c[0])
		got, err := Calendar{Zone: zone}.Parse(c[1])
		if text := time.UnixMicro(got).UTC().Format(time.RFC3339); !ok || err != nil || text != c[2] {
			t.Errorf("%s in %s is %s, %v", c[1], c[0], text, err)
		}
	}
}

func FuzzTime(f *testing.F) {
	for _, text := range []string{"2021-03-04T14:30:00.25+05:30", "4 March 21, 2:05 pm UTC", "20210304", "3/4/2021 0530", "days since 1900-1-1"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		OrderOf(text)
		IsClock(text)
		ScaleOf(text)
		for _, order := range []Order{"", DMY, MDY, YMD} {
			got, err := Calendar{Order: order}.Parse(text)
			if want, stdErr := time.Parse(time.RFC3339Nano, text); err == nil && stdErr == nil && got != want.UnixMicro() {
				t.Errorf("%q is %v, not %v", text, time.UnixMicro(got).UTC(), want)
			}
		}
	})
}
