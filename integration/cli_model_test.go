package integration

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tilekrige/tilekrige/pipeline"
)

// The covariates change from one cell of a 10 km grid to the next, and sun from day to day.
func height(r reading) float64 { return math.Mod(7*math.Round(r.x/1e4)+3*math.Round(r.y/1e4), 5) }
func sun(r reading) float64    { return math.Mod(height(r)+float64(r.time.Day()), 3) }
func wooded(r reading) bool    { return math.Mod(math.Round(r.x/1e4), 2) == 1 }

func trend(r reading) float64 {
	if wooded(r) {
		return 2*height(r) - sun(r) + 4
	}
	return 2*height(r) - sun(r)
}

const withCovariates = inMetres + ",height,sun,cover"

func covariateCells(r reading) string {
	return fmt.Sprint(height(r), ",", sun(r), ",", map[bool]string{true: "wood", false: "field"}[wooded(r)])
}

// covariateDesk has in.csv, which is plain.csv plus a trend, the model of that trend, and the cells of the map.
func covariateDesk(t *testing.T) (d *desk, cells []reading) {
	d = newDesk(t)
	d.table("plain.csv", inMetres, network())
	d.table("in.csv", withCovariates, changed(network(), func(r *reading) { r.value += trend(*r) }), covariateCells)
	d.write("trend.json", strings.Replace(planeModel, `"mean": 0`, `"mean": 0, "terms": [{"column": "height", "coefficient": 2},
		{"column": "sun", "coefficient": -1}, {"column": "cover", "level": "wood", "coefficient": 4}]`, 1))
	for i := range 8 * 121 {
		cells = append(cells, reading{time: january(1 + i/121), x: 1e4 * float64(i%11), y: 1e4 * float64(i%121/11)})
	}
	d.table("cells.csv", withCovariates, cells, covariateCells)
	return d, cells
}

func lessTrend(f frame) frame {
	for i := range f["mean"] {
		f["mean"][i] -= trend(reading{time: time.UnixMicro(int64(f["time"][i])).UTC(), x: f["x"][i], y: f["y"][i]})
	}
	return f
}

func TestCovariatesReachEveryTarget(t *testing.T) {
	d, _ := covariateDesk(t)
	for with, without := range map[string]string{
		"--at cells.csv":             "--at cells.csv",
		"--covariate-grid cells.csv": "--cell 10km",
		"--covariate-grid cells.csv --cell 4km --bbox 0,0,1e5,1e5": "--cell 4km --bbox 0,0,1e5,1e5",
	} {
		const tiles = " --tile 40km --window 3d --solver station"
		d.wantAlike(lessTrend(d.predict("--in in.csv --model trend.json "+with+tiles)), d.predict("--in plain.csv --model plane.json "+without+tiles), 1, 0, 0.03)
	}
	// Fitted coefficients leave errors far smaller than the trend's steps.
	fitted := lessTrend(d.predict("--in in.csv --covariates height,sun --covariates cover --covariate-grid cells.csv --transform none"))
	d.wantAlike(fitted, d.predict("--in plain.csv --cell 10km --transform none"), 1, 0, 1)
}

func TestUnknownClassesAreNamed(t *testing.T) {
	d, _ := covariateDesk(t)
	d.write("other.csv", strings.Replace(d.read("cells.csv"), "wood", "Wood", 1))
	d.expect(0, "fit --in in.csv --covariates cover --out fitted.json")
	const line = "plan --model fitted.json "
	d.wantWarning(line+"--in in.csv --at cells.csv", "")
	for _, flags := range []string{"--in in.csv --at other.csv", "--in in.csv --covariate-grid other.csv", "--in other.csv --at cells.csv"} {
		d.wantWarning(line+flags, "Wood")
	}
}

func TestStaticCovariateGrid(t *testing.T) {
	d, cells := covariateDesk(t)
	text := "x,y,height\n"
	for _, c := range cells[:121] {
		text += fmt.Sprintln(decimal(c.x) + "," + decimal(c.y) + "," + decimal(height(c)))
	}
	d.write("static.csv", text)
	d.table("in.csv", withCovariates, changed(network(), func(r *reading) { r.value += 2 * height(*r) }), covariateCells)
	d.write("trend.json", strings.Replace(planeModel, `"mean": 0`, `"mean": 0, "terms": [{"column": "height", "coefficient": 2}]`, 1))
	got := d.predict("--in in.csv --model trend.json --covariate-grid static.csv --window 3d")
	for i, c := range cells {
		got["mean"][i] -= 2 * height(c)
	}
	d.wantAlike(got, d.predict("--in plain.csv --model plane.json --cell 10km --window 3d"), 1, 0, 0.03)
}

func TestMissingCovariateStopsTheRunBeforeItSolves(t *testing.T) {
	d, cells := covariateDesk(t)
	d.table("holes.csv", withCovariates, cells, func(r reading) string {
		if r == cells[2*121+14] || r == cells[2*121+119] || r == cells[7*121] {
			return ",1,wood"
		}
		return covariateCells(r)
	})
	d.write("twice.csv", d.read("cells.csv")+"2024-01-04T00:00:00Z,0,0,0,9,9,wood\n")
	for flags, texts := range map[string][]string{
		"--at holes.csv":                                    {"holes.csv", "258", "height"},
		"--covariate-grid holes.csv":                        {"holes.csv", "x 30000, y 10000, 2024-01-03"},
		"--covariate-grid twice.csv":                        {"differ", "x 0, y 0, 2024-01-04"},
		"--covariate-grid cells.csv --to 2024-01-09":        {"x 0, y 0, 2024-01-09"},
		"--covariate-grid cells.csv --bbox -1e5,0,1e5,1e5 ": {"x -100000, y 0, 2024-01-01"},
		"--at plain.csv":                                    {"plain.csv", "height"},
	} {
		if _, log := d.expect(2, "run --verbose --in in.csv --model trend.json --tile 30km --out out "+flags, texts...); strings.Contains(log, "stage=solve") {
			t.Errorf("%s was refused only after solving", flags)
		}
	}
}

func TestStatedErrorWeighsAReading(t *testing.T) {
	d, rows := newDesk(t), network()
	d.table("plain.csv", inMetres, rows)
	wild := reading{january(3), 5e4, 5e4, 30}
	d.table("in.csv", inMetres+",sigma", append(rows, wild), func(r reading) string { return map[bool]string{true: "1000", false: "0"}[r == wild] })
	d.wantAlike(d.predict(quick+" --error-sd sigma"), d.predict("--in plain.csv --model plane.json --cell 10km"), 1, 0, 0.02)
}

func TestLogTransformComesBackInTheInputsUnits(t *testing.T) {
	d := newDesk(t)
	d.table("in.csv", inMetres, network())
	d.table("exp.csv", inMetres, changed(network(), func(r *reading) { r.value = math.Exp(r.value) - 1 }))
	d.write("log.json", strings.Replace(planeModel, `"trend"`, `"transform": {"kind": "log", "shift": 1}, "trend"`, 1))
	want := d.predict(quick)
	for i, sd := range want["sd"] {
		expected := math.Exp(want["mean"][i] + want["sd_obs"][i]*want["sd_obs"][i]/2)
		want["mean"][i], want["sd"][i] = expected-1, expected*math.Sqrt(math.Expm1(sd*sd))
	}
	got := d.predict("--in exp.csv --model log.json --cell 10km")
	d.wantAlike(got, want, 1, 0, 1e-3)
	if bare := d.predict("--in exp.csv --model log.json --cell 10km --no-sd"); !slices.Equal(bare["mean"], got["mean"]) || bare["sd"] != nil {
		t.Error("--no-sd changes the means")
	}
	d.expect(2, "run --in in.csv --model log.json --out out", "outside the model's log transform")
	d.expect(0, "fit --in exp.csv --transform log --json", `"kind": "log"`)
}

func TestValidateScoresAsARunAtTheHeldOutRowsDoes(t *testing.T) {
	d, rows := newDesk(t), network()
	side := func(r reading) string { return map[bool]string{true: "even", false: "odd"}[math.Mod(r.x, 2) == 0] }
	d.table("in.csv", inMetres+",side", rows, side)
	s := summaryOf[pipeline.ValidationSummary](d, "validate --in in.csv --fold-column side")
	if len(s.Folds) != 2 || s.Rows != 320 || !s.Refitted || !(s.Kriging.RMSE < s.InverseDistance.RMSE) {
		t.Fatalf("got %+v", s)
	}
	held := slices.DeleteFunc(slices.Clone(rows), func(r reading) bool { return side(r) != "even" })
	d.table("held.csv", inMetres, held)
	got, squares := d.predict("--in in.csv --where side=odd --at held.csv"), 0.0
	for i, r := range held {
		squares += (got["mean"][i] - r.value) * (got["mean"][i] - r.value)
	}
	if fold, want := s.Folds[0], math.Sqrt(squares/float64(len(held))); fold.Name != "even" || math.Abs(fold.Kriging.RMSE-want) > 1e-5 {
		t.Errorf("got %+v, want an RMSE of %v", fold, want)
	}
}

func TestValidateSchemes(t *testing.T) {
	d := newDesk(t)
	d.table("in.csv", inMetres, network())
	const line = "validate --in in.csv --model plane.json "
	d.expect(0, line, "whole stations", "RMSE", "CRPS", "coverage", "inverse distance", "flatter")
	var errors []float64
	for _, c := range []struct {
		flags       string
		folds, rows int
	}{{"--folds 99", 40, 320}, {"--holdout blocks --block 51km --tile 40km", 4, 320}, {"--holdout future --folds 3", 3, 120}} {
		s := summaryOf[pipeline.ValidationSummary](d, line+c.flags)
		if errors = append(errors, s.Kriging.RMSE); len(s.Folds) != c.folds || s.Rows != int64(c.rows) {
			t.Errorf("%s: %d rows in %d folds", c.flags, s.Rows, len(s.Folds))
		}
	}
	if !(errors[0] > 0.1 && errors[1] > errors[0]) {
		t.Errorf("one station out scores %v and a quarter of the region %v, with noise of 0.1", errors[0], errors[1])
	}
	d.table("copies.csv", inMetres, slices.Concat(network(), network()[:99]))
	once, twice := summaryOf[pipeline.ValidationSummary](d, line), summaryOf[pipeline.ValidationSummary](d, "validate --in copies.csv --model plane.json")
	if once.Rows != twice.Rows || once.Kriging != twice.Kriging {
		t.Errorf("exact copies turn %+v into %+v", once.Comparison, twice.Comparison)
	}
	d.expect(2, line+"--fold-column time --folds 3", "do not apply")
}

// With the true model, errors at held-out places are as large as the standard deviations say.
func TestSimulatedReadingsFollowTheirModel(t *testing.T) {
	for layout, flags := range map[string]string{"stations": "--places 100 --steps 40", "grid": "--cell 20km --cloud 100km --steps 6", "tracks": "--places 400 --steps 20 --degrees"} {
		t.Run(layout, func(t *testing.T) {
			d := newDesk(t)
			line := "simulate --layout " + layout + " " + flags
			d.expect(0, line+" --out in.parquet --held-out held.parquet --model-out true.json")
			got, held := d.predict("--in in.parquet --at held.parquet --model true.json"), d.frame("held.parquet")
			for truth, sd := range map[string]string{"value": "sd_obs", "field": "sd"} {
				squares := 0.0
				for i, v := range held[truth] {
					z := (got["mean"][i] - v) / got[sd][i]
					squares += z * z
				}
				if ratio := math.Sqrt(squares / float64(len(held[truth]))); !(ratio > 0.88 && ratio < 1.12) {
					t.Errorf("errors in the %s are %.2f of %s", truth, ratio, sd)
				}
			}
			d.expect(2, line+" --out in.parquet", "exists")
			for _, name := range []string{"in.csv", "in.arrow"} {
				d.expect(0, line+" --out "+name)
				if s := summaryOf[pipeline.PlanSummary](d, "plan --model true.json --in in.parquet --in "+name); s.Readings.Copies != s.Readings.Used {
					t.Errorf("%s does not hold the same rows as in.parquet: %+v", name, s.Readings)
				}
			}
		})
	}
}
