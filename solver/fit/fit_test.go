package fit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// Each seed has 80 stations and 80 days. The tolerances are those that docs/fitting.md states.
func TestRecoversStationsOverTenSeeds(t *testing.T) {
	for seed := range uint64(10) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r, random := stations(t, seed, 80, 80), newRandom(seed+100)
			r.Covariates = []model.Column{{Name: "height"}, {Name: "wind"}}
			for i := range r.Len() {
				height, wind := 1000*partition.Uniform(partition.HashPoint(r.Event(i).Point)), random.NormFloat64()
				r.Covariates[0].Numbers, r.Covariates[1].Numbers = append(r.Covariates[0].Numbers, height), append(r.Covariates[1].Numbers, wind)
				r.Value[i] += -0.006*height + 0.5*wind
			}
			result := mustFit(t, partition.Plane, r, Options{Seed: seed})
			m := result.Model
			if m.NeedsSD() || !result.Summary.Converged || !result.Summary.Correlated {
				t.Fatal(result.Summary)
			}
			process, scale := largest(m)
			near(t, "the range", float64(scale.Range), 40e3, 0.25)
			near(t, "the time scale", float64(process.TimeScale), 3*day, 0.35)
			near(t, "the field's sd", math.Sqrt(m.Variance()), math.Hypot(2, 0.7), 0.15)
			near(t, "the noise", m.NoiseSD, 0.5, 0.15)
			for k, want := range []float64{-0.006, 0.5} {
				got, se := m.Trend.Terms[k].Coefficient, math.Sqrt(m.Trend.Covariance[k][k])
				if near(t, "a coefficient", got, want, 0.2); math.Abs(got-want) > 3.5*se || se > 0.1*math.Abs(want) {
					t.Errorf("the coefficient %v is given as %v ± %v", want, got, se)
				}
			}
		})
	}
}

func TestRecoversAnAnisotropicGrid(t *testing.T) {
	t.Parallel()
	cells := model.Lattice{DX: 1000, DY: 1000}
	truth := &model.Model{
		Space: partition.Plane, Layout: partition.Gridded, Sites: cells, NoiseSD: 0.1,
		Scales:    []model.Scale{{Range: 8e3, Order: 2, Anisotropy: model.Anisotropy{Ratio: 2.5, Angle: 30}, Lattice: cells}},
		Processes: []model.Process{{TimeScale: 2 * day, SD: []float64{1}}},
	}
	var places []partition.Point
	for i := range 36 * 36 {
		places = append(places, partition.Point{X: 1000 * float64(i%36), Y: 1000 * float64(i/36)})
	}
	result := mustFit(t, partition.Plane, simulate(t, newRandom(1), truth, places, 8), Options{})
	process, scale := largest(result.Model)
	near(t, "the range", float64(scale.Range), 8e3, 0.2)
	near(t, "the ratio", scale.Anisotropy.Ratio, 2.5, 0.15)
	near(t, "the angle", scale.Anisotropy.Angle, 30, 0.15)
	near(t, "the time scale", float64(process.TimeScale), 2*day, 0.2)
	for _, bins := range [][]Bin{result.Summary.InSpace, result.Summary.InTime} {
		for _, bin := range bins[:3] {
			near(t, "the variogram", bin.Fitted, bin.Empirical, 0.15)
		}
	}
}

func TestFindsASmoothSurvey(t *testing.T) {
	t.Parallel()
	truth, random := stationModel(), newRandom(4)
	truth.Scales[0], truth.Processes, truth.NoiseSD = model.Scale{Range: 25e3, Order: 3}, truth.Processes[:1], 0.02
	r := simulate(t, random, truth, scatter(random, 1500), 1)
	r.Time = nil
	if _, scale := largest(mustFit(t, partition.Plane, r, Options{}).Model); scale.Order != 3 {
		t.Errorf("the order is %d", scale.Order)
	}
}

func TestFlatFieldIsRidgeRegression(t *testing.T) {
	t.Parallel()
	r, random := stations(t, 1, 40, 30), newRandom(5)
	n := r.Len()
	x, soil := make([]float64, n), make([]string, n)
	for i := range n {
		x[i], soil[i] = 50+20*random.NormFloat64(), []string{"clay", "sand"}[random.IntN(2)]
		if r.Value[i] = 3 + 0.1*x[i] + random.NormFloat64(); soil[i] == "clay" {
			r.Value[i]++
		}
	}
	r.Covariates = []model.Column{{Name: "x", Numbers: x}, {Name: "soil", Levels: soil}}
	result := mustFit(t, partition.Plane, r, Options{})
	if text := result.Summary.String(); result.Summary.Correlated || !strings.Contains(text, "no correlation was found") {
		t.Fatal(text)
	}
	trend := result.Model.Trend
	columns, err := trend.Design(r.Covariates)
	if err != nil {
		t.Fatal(err)
	}
	mean, sd := stat.MeanStdDev(r.Value, nil)
	design, y := mat.NewDense(3, n, slices.Concat(columns[:3]...)), mat.NewVecDense(n, nil)
	for i, v := range r.Value {
		y.SetVec(i, v-mean)
	}
	var normal mat.Dense
	normal.Mul(design, design.T())
	for k, unit := range []float64{stat.StdDev(x, nil), 1, 1} {
		ratio := result.Model.NoiseSD * unit / (coefficientSD * sd)
		normal.Set(k, k, normal.At(k, k)+ratio*ratio)
	}
	var right, want mat.VecDense
	right.MulVec(design, y)
	if err := want.SolveVec(&normal, &right); err != nil {
		t.Fatal(err)
	}
	for k, term := range trend.Terms[:3] {
		near(t, term.Column, term.Coefficient, want.AtVec(k), 1e-9)
	}
	// An unknown soil has the variance of the known ones' effects, which are about -0.5 and 0.5.
	columns, err = trend.Design([]model.Column{{Name: "x", Numbers: x[:2]}, {Name: "soil", Levels: []string{"peat", "clay"}}})
	if err != nil || !slices.Equal(columns[3], []float64{1, 0}) {
		t.Errorf("the design is %v, %v", columns, err)
	}
	near(t, "an unknown level's variance", trend.Covariance[3][3], 0.5, 0.2)
}

func marshal(t *testing.T, r *Result) []byte {
	text, err := json.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestSameBytesForAnyOrderAndWorkers(t *testing.T) {
	t.Parallel()
	r := stations(t, 6, 50, 30)
	var order []int32
	for _, i := range newRandom(1).Perm(r.Len()) {
		order = append(order, int32(i))
	}
	if !bytes.Equal(marshal(t, mustFit(t, partition.Plane, r, Options{})), marshal(t, mustFit(t, partition.Plane, r.Select(order), Options{Workers: 3}))) {
		t.Error("the results differ")
	}
}

func TestUnitsAndOriginsDoNotMatter(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		space                       partition.Space
		length, east, time, v, plus float64
	}{{partition.Plane, 0.037, 4e6, 1.0 / 24, 1e-9, 0}, {partition.Plane, 11, 0, 7, 1, 1e6}, {partition.Sphere, 1, 175, 1, 1, 0}} {
		r := stations(t, 7, 50, 30)
		for i := range r.Len() {
			if r.Value[i] = math.Exp(r.Value[i] / 3); c.space == partition.Sphere {
				r.X[i], r.Y[i] = r.X[i]/1e4, 40+math.Round(r.Y[i]/500)/20
			}
		}
		before := mustFit(t, c.space, r, Options{})
		for i := range r.Len() {
			r.X[i], r.Y[i] = c.space.Near(c.east+c.length*r.X[i], 0), c.length*r.Y[i]
			r.Time[i], r.Value[i] = 1e15+int64(math.Round(c.time*float64(r.Time[i]))), c.v*r.Value[i]+c.plus
		}
		after := mustFit(t, c.space, r, Options{})
		p, s := largest(before.Model)
		q, u := largest(after.Model)
		near(t, "the range", float64(u.Range), c.length*float64(s.Range), 1e-4)
		near(t, "the time scale", float64(q.TimeScale), c.time*float64(p.TimeScale), 1e-4)
		near(t, "the held-out CRPS", after.Summary.HeldOut.CRPS, c.v*before.Summary.HeldOut.CRPS, 1e-4)
	}
}

func TestChoosesTheLogarithm(t *testing.T) {
	t.Parallel()
	r := stations(t, 8, 50, 40)
	for i, v := range r.Value {
		r.Value[i] = math.Exp(v/2-5) - 0.2
	}
	for option, want := range map[string]string{Auto: model.Log, model.Sqrt: model.Sqrt, model.None: ""} {
		got := mustFit(t, partition.Plane, r, Options{Transform: option}).Model.Transform
		if lowest, _ := got.Forward(-1e3); got.Kind != want || math.IsNaN(lowest) {
			t.Errorf("%s gave %+v", option, got)
		}
	}
}

func TestOutliersAndStatedErrorsLeaveTheNoiseAlone(t *testing.T) {
	t.Parallel()
	r, random := stations(t, 9, 80, 50), newRandom(1)
	for i := range r.Len() {
		r.ErrorSD = append(r.ErrorSD, float64(i%3/2))
		r.Value[i] += r.ErrorSD[i] * random.NormFloat64()
	}
	for _, wrong := range []float64{1e5, -900, 35, 32, -12, 30} {
		r.Value[3*random.IntN(r.Len()/3)] = wrong
	}
	result := mustFit(t, partition.Plane, r, Options{})
	near(t, "the noise", result.Model.NoiseSD, 0.5, 0.15)
	if text := result.Summary.String(); !strings.Contains(text, "gross outliers") {
		t.Error(text)
	}
}

func TestSpreadFollowsTheErrors(t *testing.T) {
	t.Parallel()
	r := stations(t, 10, 500, 20)
	const late = 10 * day * partition.Second
	for i, v := range r.Value {
		if r.Value[i] = (v - 10) * (1 + r.X[i]/5e4); r.Time[i] >= late {
			r.Value[i] *= 2
		}
	}
	s := mustFit(t, partition.Plane, r, Options{Transform: model.None}).Model.Spread
	near(t, "the ratio in time", s.At(1.6*late)/s.At(0.4*late), 2, 0.25)
	east, west := s.Local(partition.Plane, partition.Point{X: 9e4, Y: 5e4}), s.Local(partition.Plane, partition.Point{X: 1e4, Y: 5e4})
	near(t, "the ratio in space", float64(east/west), 2.8/1.2, 0.35)
}

func TestSpreadClosesRoundTheGlobe(t *testing.T) {
	t.Parallel()
	r, random := new(problem.Readings), newRandom(11)
	for range 4000 {
		x, y := 360*random.Float64(), 120*random.Float64()-60
		r.X, r.Y = append(r.X, x), append(r.Y, y)
		r.Value = append(r.Value, y/10+(2+math.Sin(x*partition.Radians)+0.5*math.Cos(x*partition.Radians))*random.NormFloat64())
	}
	s := mustFit(t, partition.Sphere, r, Options{Transform: model.None}).Model.Spread
	at := func(x float64) float64 { return float64(s.Local(partition.Sphere, partition.Point{X: x})) }
	for x := -180.0; x < 360; x += 0.05 {
		near(t, "the next factor", at(x+0.05), at(x), 0.005)
	}
	if at(60) < 1.4*at(240) {
		t.Errorf("the factors are %v and %v", at(60), at(240))
	}
}

func TestNothingToFit(t *testing.T) {
	for cause, spoil := range map[string]func(*problem.Readings){
		"every reading is 7": func(r *problem.Readings) { r.Value = slices.Repeat([]float64{7}, r.Len()) },
		"sites and there":    func(r *problem.Readings) { clear(r.X); clear(r.Y) },
		"there are 3":        func(r *problem.Readings) { *r = *r.Select([]int32{0, 1, 2}) },
		"more than 1e100":    func(r *problem.Readings) { r.Value[0], r.Value[1], r.Value[2] = 1e200, 2e200, 3e200 },
		"there are 0":        func(r *problem.Readings) { *r = problem.Readings{} },
		`"z" is the same`: func(r *problem.Readings) {
			r.Covariates = []model.Column{{Name: "z", Numbers: make([]float64, r.Len())}}
		},
	} {
		r := stations(t, 1, 10, 5)
		spoil(r)
		if _, err := Fit(t.Context(), censusOf(partition.Plane, r), r, Options{}); !errors.Is(err, ErrInput) || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %q, got %v", cause, err)
		}
	}
}

func TestStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r := stations(t, 1, 30, 20)
	if _, err := Fit(ctx, censusOf(partition.Plane, r), r, Options{}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

// Every combination of an awkward layout and awkward values gives a model that can be stored, and a summary.
func TestAwkwardReadings(t *testing.T) {
	layouts := map[string]func(i int, u, v float64) (x, y, days float64){
		"line": func(i int, _, _ float64) (x, y, days float64) { return float64(i % 9), 5, float64(i / 9) },
		"grid": func(i int, _, _ float64) (x, y, days float64) {
			return float64(i % 7), float64(i / 7 % 6), float64(i / 42)
		},
		"three": func(i int, u, _ float64) (x, y, days float64) { return float64(i % 3), float64(i % 3 / 2), 100 * u },
		"twins": func(i int, _, _ float64) (x, y, days float64) {
			return float64(i%5) + 1e-7*float64(i%2), float64(i % 5 / 2), float64(i / 20)
		},
		"replicates": func(i int, _, _ float64) (x, y, days float64) {
			return math.Sqrt(float64(i % 11)), float64(i % 11 % 4), 0
		},
		"pole": func(i int, u, v float64) (x, y, days float64) { return 360 * u, min(90, 85+6*v), float64(i) },
		"far pair": func(i int, u, v float64) (x, y, days float64) {
			return 170*float64(i%2) + 1e-3*u, 1e-3 * v, float64(i % 3 * i % 2)
		},
	}
	values := map[string]func(i int, x, y, z float64) float64{
		"noise": func(_ int, _, _, z float64) float64 { return z },
		"plane": func(_ int, x, y, _ float64) float64 { return x + 2*y },
		"spike": func(i int, _, _, _ float64) float64 { return 1 - min(1, math.Abs(float64(i-4))) },
		"fill":  func(i int, x, _, z float64) float64 { return x + z + 9.97e36*float64(i%40/39) },
		"rain":  func(_ int, x, _, z float64) float64 { return math.Pow(max(0, z+math.Sin(x)-1), 3) },
	}
	for where, layout := range layouts {
		t.Run(where, func(t *testing.T) {
			t.Parallel()
			for what, value := range values {
				for k, rows := range awkwardSizes {
					r, random := new(problem.Readings), newRandom(uint64(rows))
					for i := range rows {
						x, y, days := layout(i, random.Float64(), random.Float64())
						r.X, r.Y, r.Time = append(r.X, x), append(r.Y, y), append(r.Time, int64(days*day*partition.Second))
						r.Value = append(r.Value, value(i, x, y, random.NormFloat64()))
					}
					space := []partition.Space{partition.Sphere, partition.Plane}[(k+len(what))%2]
					result, err := Fit(t.Context(), censusOf(space, r), r, Options{Transform: []string{Auto, Auto, model.Log}[(k+len(where))%3]})
					if err != nil {
						t.Errorf("%s, %d rows: %v", what, rows, err)
						continue
					}
					marshal(t, result)
					text, err := result.Model.Marshal()
					if _, parseErr := model.Parse(text); err != nil || parseErr != nil || strings.Contains(result.Summary.String(), "NaN") {
						t.Errorf("%s, %d rows: %v, %v\n%s", what, rows, err, parseErr, result.Summary)
					}
				}
			}
		})
	}
}

var awkwardSizes = []int{12, 90, 330}
