package integration

// Inputs that are ordinary, and that kriging programs get wrong.

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tilekrige/tilekrige/pipeline"
)

func (d *desk) wantSound(f frame) {
	d.Helper()
	if len(f["mean"]) == 0 {
		d.Fatal("there are no predictions")
	}
	for i, mean := range f["mean"] {
		if !(math.Abs(mean) < 1e3 && f["sd"][i] >= 0 && f["sd_obs"][i] > 0) {
			d.Fatalf("row %d has mean %v, sd %v and sd_obs %v", i, mean, f["sd"][i], f["sd_obs"][i])
		}
	}
}

func TestTwoInstrumentsAreTwoReadingsAndCopiesAreOne(t *testing.T) {
	d, rows := newDesk(t), network()
	d.table("at.csv", inMetres, rows[:1])
	twin := rows[0]
	twin.value += 0.2
	d.table("one.csv", inMetres, rows)
	d.table("copies.csv", inMetres, slices.Concat(rows, rows[:5], rows[:2]))
	d.table("in.csv", inMetres, slices.Concat(rows, rows[:5], rows[:2], []reading{twin}))
	const at = " --model plane.json --at at.csv"
	one, two := d.predict("--in one.csv"+at), d.predict("--in in.csv"+at)
	d.wantAlike(d.predict("--in copies.csv"+at), one, 1, 0, 0)
	// One more reading with the same noise updates the posterior in closed form.
	prior := one["sd"][0] * one["sd"][0]
	gain := prior / (prior + 0.01)
	d.wantAlike(two, frame{"mean": {one["mean"][0] + gain*(twin.value-one["mean"][0])}, "sd": {math.Sqrt(prior * (1 - gain))}}, 1, 0, 0.02)

	for _, tile := range []string{"none", "20km"} {
		d.expect(0, "run --out "+tile+" --tile "+tile+quick, "7 skipped: an exact copy", "1 used at the same place and time")
		if r := manifest(t, d.path(tile)).Readings; r.Read != 328 || r.Used != 321 || r.Copies != 7 || r.Repeats != 1 {
			t.Errorf("--tile %s: got %+v", tile, r)
		}
	}
}

func TestSitesACentimetreApartWithNoNoise(t *testing.T) {
	d, rows := newDesk(t), network()
	rows = changed(rows, func(r *reading) { r.value = math.Sin(r.x/2e4+float64(r.time.Day())/3) + r.y/1e5 })
	d.table("in.csv", inMetres, slices.Concat(rows, changed(rows, func(r *reading) { r.x += 0.01 })))
	d.write("exact.json", strings.NewReplacer(`"noise_sd": 0.1`, `"noise_sd": 0`, `"site_sd": 0.05`, `"site_sd": 0`).Replace(planeModel))
	for _, flags := range []string{"--cell 10km", "--cell 10km --model exact.json", "--at in.csv --model exact.json"} {
		d.wantSound(d.predict("--in in.csv " + flags))
	}
}

func TestEmptyAndInfiniteValuesAreCounted(t *testing.T) {
	d := newDesk(t)
	d.table("clean.csv", inMetres, network())
	text := d.read("clean.csv")
	for _, value := range []string{"", "NaN", "inf", "-Infinity"} {
		text += "2024-01-02T00:00:00Z,5000,5000," + value + "\n"
	}
	d.write("in.csv", text)
	d.expect(0, "run --out out"+quick, "324 rows read, 320 used, 4 skipped", "4 skipped: no value")
	d.wantAlike(d.frame("out/predictions/*"), d.predict("--in clean.csv --model plane.json --cell 10km"), 1, 0, 0)
}

func TestUndeclaredCodeStopsTheRun(t *testing.T) {
	d, rows := newDesk(t), network()
	for _, code := range []float64{-999, 9999.9} {
		rows[17].value = code
		d.table("in.csv", inMetres, rows)
		d.expect(2, "plan"+quick, decimal(code), "--missing", "--real")
		for flag, used := range map[string]int64{"--missing": 319, "--real": 320} {
			if s := summaryOf[pipeline.PlanSummary](d, fmt.Sprint("plan ", flag, " ", code, quick)); s.Readings.Used != used {
				t.Errorf("%s %v: %d rows are used", flag, code, s.Readings.Used)
			}
		}
	}
}

func TestFlatAndEmptyDays(t *testing.T) {
	d := newDesk(t)
	rows := slices.DeleteFunc(network(), func(r reading) bool { return r.time.Day() == 5 })
	d.table("in.csv", inMetres, changed(rows, func(r *reading) {
		if r.time.Day() == 2 {
			r.value = 1
		}
	}))
	d.wantSound(d.predict("--in in.csv --cell 10km"))
	f := d.predict(quick + " --step 1d")
	if sd := func(day int) float64 { return f["sd"][(day-1)*121+60] }; len(f["sd"]) != 8*121 || !(sd(5) > 1.2*sd(4) && sd(5) < 1) {
		t.Errorf("%d rows; the sd is %v on a day with readings and %v on one without", len(f["sd"]), sd(4), sd(5))
	}
}

func TestNothingToFit(t *testing.T) {
	d, rows := newDesk(t), network()
	d.table("equal.csv", inMetres, changed(rows, func(r *reading) { r.value = 3 }))
	d.table("site.csv", inMetres, changed(rows, func(r *reading) { r.x, r.y = 5000, 5000 }))
	d.table("three.csv", inMetres, rows[:3])
	for _, name := range []string{"equal.csv", "site.csv", "three.csv"} {
		d.expect(2, "run --out out --in "+name, "nothing to fit")
	}
}

func TestCalendarStepsAndElapsedTime(t *testing.T) {
	d := newDesk(t)
	month := func(m int) time.Time { return time.Date(2020, time.Month(m), 1, 0, 0, 0, 0, time.UTC) }
	months := []int{1, 2, 3, 4, 37, 38, 39, 41}
	d.table("in.csv", inMetres, changed(network(), func(r *reading) { r.time = month(months[r.time.Day()-1]) }))
	d.write("plane.json", strings.Replace(planeModel, `"3d"`, `"3mo"`, 1))
	own := slices.Compact(d.predict(quick)["time"])
	if len(own) != 8 || own[4] != micros(month(37)) {
		t.Errorf("the default times are %v", own)
	}
	f := d.predict(quick + " --step 1mo")
	if len(f["time"]) != 41*121 || f["time"][2*121] != micros(month(3)) {
		t.Fatalf("--step 1mo gives %d rows", len(f["time"]))
	}
	// After the last reading for years, the mean decays by the true number of days: 30 in April and 31 in May.
	mean := func(m int) float64 { return f["mean"][(m-1)*121+60] }
	for m, days := range map[int]float64{4: 30, 5: 31} {
		if got, want := mean(m+1)/mean(m), math.Exp(-days/(365.2425/4)); math.Abs(got-want) > 1e-3 {
			t.Errorf("over month %d the mean decays by %v, want %v", m, got, want)
		}
	}
}

func TestOrderOfDayAndMonth(t *testing.T) {
	d := newDesk(t)
	text := "date,x,y,value\n"
	for _, r := range network() {
		text += fmt.Sprintf("%s,%v,%v,%v\n", r.time.Format("02/01/2006"), r.x, r.y, r.value)
	}
	last := func(flags string) time.Time {
		return *summaryOf[pipeline.PlanSummary](d, "plan"+quick+flags).Readings.To
	}
	d.write("in.csv", text)
	d.expect(2, "plan"+quick, "--date-order")
	if dmy, mdy := last(" --date-order dmy"), last(" --date-order mdy"); !dmy.Equal(january(8)) || mdy.Month() != time.August {
		t.Errorf("the readings end on %v, or on %v", dmy, mdy)
	}
	if d.write("in.csv", text+"13/01/2024,5000,5000,1\n"); !last("").Equal(january(13)) {
		t.Errorf("the readings end on %v", last(""))
	}
}

func TestCoordinatesInTheWrongUnit(t *testing.T) {
	d := newDesk(t)
	d.table("swapped.csv", inDegrees, changed(network(), func(r *reading) { r.x, r.y = 40+r.x/1e5, -120+r.y/1e5 }))
	d.expect(2, "run --out out --in swapped.csv", "swapped.csv", "swap")
	d.table("projected.csv", inDegrees, network())
	d.expect(2, "run --out out --in projected.csv", "projected.csv", "--x")
	d.table("degrees.csv", inMetres, changed(network(), func(r *reading) { r.x, r.y = 10+r.x/1e5, 50+r.y/1e5 }))
	d.expect(2, "run --out out --in degrees.csv", "degrees", "--lon")
	d.expect(0, "run --out out --in degrees.csv --lon x --lat y --model sphere.json --cell 0.2deg")
}

func TestDatelineAndPoleMapAsAnywhereElse(t *testing.T) {
	for name, place := range map[string]func(*reading){
		"dateline": func(r *reading) { r.x, r.y = r.x/1e5-0.5, 20+r.y/1e5 },
		"pole": func(r *reading) {
			r.x, r.y = math.Atan2(r.y-5e4, r.x-5e4)*180/math.Pi, 90-math.Hypot(r.x-5e4, r.y-5e4)/111e3
		},
	} {
		t.Run(name, func(t *testing.T) {
			d, rows := newDesk(t), changed(network(), place)
			run := func(turn func(float64) float64) frame {
				d.table("in.csv", inDegrees, changed(rows, func(r *reading) { r.x = turn(r.x) }))
				f := d.predict("--in in.csv --model sphere.json --solver station --to 2024-01-01")
				d.wantSound(f)
				return f
			}
			want := run(func(x float64) float64 { return x })
			east, signed := run(func(x float64) float64 { return x + 180 }), run(func(x float64) float64 { return math.Remainder(x+180, 360) })
			if name == "pole" {
				// A map round the globe starts at -180 whatever the readings, so each of its rows is half a turn out.
				for _, column := range signed {
					for row := range slices.Chunk(column, 200) {
						copy(row, slices.Concat(row[100:], row[:100]))
					}
				}
			}
			d.wantAlike(east, want, 1, 0, 0.05)
			d.wantAlike(signed, want, 1, 0, 0.05)
			if slices.Min(east["lon"]) < 0 || slices.Max(east["lon"]) > 360 || slices.Min(signed["lon"]) < -180 || slices.Max(signed["lon"]) > 180 {
				t.Error("longitudes are not written as the input writes them")
			}
		})
	}
}

func TestRescaledInputGivesTheSameMap(t *testing.T) {
	d := newDesk(t)
	run := func(change func(*reading)) frame {
		d.table("in.csv", inMetres, changed(network(), change))
		return d.predict("--in in.csv --transform none --to 2024-01-01T00:00")
	}
	want := run(func(*reading) {})
	d.wantAlike(run(func(r *reading) { r.time = january(1).Add(r.time.Sub(january(1)) / 96) }), want, 1, 0, 0.02)
	d.wantAlike(run(func(r *reading) { r.time = january(1).Add(r.time.Sub(january(1)) * 365) }), want, 1, 0, 0.02)
	d.wantAlike(run(func(r *reading) { r.x, r.y = r.x+4e6, r.y+7e6 }), want, 1, 0, 0.02)
	d.wantAlike(run(func(r *reading) { r.x, r.y = r.x*37, r.y*37 }), want, 1, 0, 0.02)
	d.wantAlike(run(func(r *reading) { r.value *= 1e-9 }), want, 1e-9, 0, 0.02)
	d.wantAlike(run(func(r *reading) { r.value += 1e6 }), want, 1, 1e6, 0.02)
}

func TestChosenTransformDoesNotDependOnTheUnit(t *testing.T) {
	d := newDesk(t)
	run := func(unit float64) frame {
		d.table("in.csv", inMetres, changed(network(), func(r *reading) { r.value = unit * math.Exp(r.value) }))
		return d.predict("--in in.csv --cell 10km")
	}
	want := run(1)
	d.wantAlike(run(1e-9), want, 1e-9, 0, 0.02)
	d.wantAlike(run(1e6), want, 1e6, 0, 0.02)
}

// wantWarning runs a command that must succeed, with a warning that holds text or, if that is empty, with none.
func (d *desk) wantWarning(line, text string) {
	d.Helper()
	if _, log := d.expect(0, line); !strings.Contains(log, text) || strings.Contains(log, "level=WARN") != (text != "") {
		d.Errorf("coordinator %s: want the warning %q, got:\n%s", line, text, log)
	}
}

func TestTimesUnderAnUnknownNameAreNotLostQuietly(t *testing.T) {
	d := newDesk(t)
	text := "round,x,y,value\n"
	for _, r := range network() {
		text += fmt.Sprintf("%d,%v,%v,%v\n", r.time.Day(), r.x, r.y, r.value)
	}
	d.write("in.csv", text)
	d.wantWarning("plan"+quick, "--time COLUMN")
	d.wantWarning("plan --time none"+quick, "")
	d.expect(0, "plan"+quick, "(scattered), with no time")
}

func TestTargetsAmongTheReadingsAreNotLostQuietly(t *testing.T) {
	d := newDesk(t)
	d.table("data/a.csv", inMetres, network()[:200])
	d.table("data/b.csv", inMetres, network()[200:])
	const line = "plan --model plane.json --at data/b.csv --in data"
	d.wantWarning(line, "b.csv")
	d.expect(0, line, "200 used")
	d.expect(0, line+" --in data/b.csv", "320 used")
}

func TestTextFilesMayComeFromWindows(t *testing.T) {
	d := newDesk(t)
	d.table("in.csv", inMetres, network())
	for name, text := range map[string]string{
		"plane.json":   planeModel,
		"mask.geojson": `{"type": "Polygon",` + "\n" + `"coordinates": [[[-1, -1], [25000, -1], [25000, 15000], [-1, 15000]]]}`,
		"job.yaml":     "mask: mask.geojson\ncrs: crs.json\nto: 2024-01-01\n",
		"crs.json":     `{"type": "ProjectedCRS"}`,
	} {
		d.write(name, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))
	}
	d.expect(0, "plan --config job.yaml"+quick, "6 rows: 11 by 11")
}

func TestTargetsFarFromAllDataGetThePrior(t *testing.T) {
	d := newDesk(t)
	d.table("in.csv", inMetres, network())
	d.table("at.csv", inMetres, []reading{{january(2), 3e6, -2e6, 0}, {january(400), 5e4, 5e4, 0}, network()[0], network()[1]})
	d.expect(0, "run --in in.csv --at at.csv --model plane.json --out out", "50% of the rows are too far")
	f, prior := d.frame("out/predictions/*"), math.Hypot(1, 0.05)
	d.wantAlike(frame{"mean": f["mean"][:2], "sd": f["sd"][:2]}, frame{"mean": {0, 0}, "sd": {prior, prior}}, 1, 0, 0.02)
}

func TestMistypedCellIsRefusedBeforeTheFit(t *testing.T) {
	d := newDesk(t)
	d.table("in.csv", inMetres, network())
	for flags, size := range map[string]string{"--cell 0.03m": "e+13 cells", "--cell 0.5m": "e+10 rows", "--step 0.1s": "e+06 times"} {
		if _, log := d.expect(2, "run --verbose --in in.csv --out out "+flags, size); strings.Contains(log, "stage=fit") {
			t.Errorf("%s was refused only after the fit", flags)
		}
	}
}
