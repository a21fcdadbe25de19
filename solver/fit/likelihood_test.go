package fit

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/covariance"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
)

// richFitter returns stations with stated errors and a covariate, and a model with every kind of parameter.
func richFitter(t *testing.T) (*fitter, *model.Model) {
	r, random := stations(t, 1, 60, 20), newRandom(2)
	r.Covariates = []model.Column{{Name: "x"}}
	for range r.Len() {
		r.ErrorSD, r.Covariates[0].Numbers = append(r.ErrorSD, random.Float64()), append(r.Covariates[0].Numbers, random.NormFloat64())
	}
	s, err := newSurvey(censusOf(partition.Plane, r), r, 1)
	if err != nil {
		t.Fatal(err)
	}
	terms, err := newCovariates(s.rows)
	if err != nil {
		t.Fatal(err)
	}
	f := &fitter{survey: s, values: newValues(s.rows, model.Transform{}, terms)}
	m := f.start(f.flat().model)
	m.Trend.Terms[0].Coefficient, m.Processes[0].Kernel = 0.2, model.Matern32
	m.Scales[0].Anisotropy, m.Scales[1].Order = model.Anisotropy{Ratio: 2, Angle: 20}, 3
	return f, m
}

// oracle returns the covariance and the residuals of some rows.
func oracle(f *fitter, m *model.Model, rows []int32) (*mat.SymDense, []float64) {
	c, n := covariance.New(m, partition.Point{}), len(rows)
	var events covariance.Events
	for _, row := range rows {
		e := f.rows.Event(int(row))
		events.Places, events.Times = append(events.Places, c.Locate(e.Point)), append(events.Times, e.Time)
	}
	matrix, y := dense.New(n, n), make([]float64, n)
	c.Lower(matrix, events)
	matrix.Symmetrize()
	for i, row := range rows {
		stated := f.rows.ErrorSD[row] / f.values.unit
		matrix.Row(i)[i] += m.NoiseSD*m.NoiseSD + stated*stated
		y[i] = f.values.y[row] - m.Trend.Terms[0].Coefficient*f.values.design[0][row]
	}
	return mat.NewSymDense(n, matrix.Data), y
}

func TestLossIsTheConditionalDensity(t *testing.T) {
	f, m := richFitter(t)
	patches := f.fittingPatches(500).patches
	logDensity := func(rows []int32) float64 {
		sigma, y := oracle(f, m, rows)
		normal, _ := distmv.NewNormal(make([]float64, len(y)), sigma, nil)
		return normal.LogProb(y) + float64(len(y))*math.Log(2*math.Pi)/2
	}
	want := 0.0
	for _, p := range patches {
		want += logDensity(p.rows[:p.given]) - logDensity(p.rows)
	}
	near(t, "the loss", f.sum(newKernel(m, nil, patches), patches).loss, want, 1e-9)
}

func TestGradientAndInformationMatchDifferences(t *testing.T) {
	f, m := richFitter(t)
	q := f.fittingPatches(500)
	e := f.evaluate(m, q)
	for i, p := range e.parameters {
		const h = 1e-3
		up, down := clone(m), clone(m)
		p.set(up, p.get(m)+h)
		p.set(down, p.get(m)-h)
		above, below := f.evaluate(up, q), f.evaluate(down, q)
		if want := (above.loss - below.loss) / (2 * h); math.Abs(e.gradient[i]-want) > 1e-3*(1+math.Abs(want)) {
			t.Errorf("%+v: the gradient is %v, want %v", p, e.gradient[i], want)
		}
		if p.kind == coefficient {
			near(t, "a coefficient's information", e.information.At(i, i), (above.gradient[i]-below.gradient[i])/(2*h), 1e-6)
		}
	}
}

func TestHeldOutStationsMatchKriging(t *testing.T) {
	f, m := richFitter(t)
	p := f.heldPatches(1)[0]
	got := f.scorers[0].leaveOut(newKernel(m, nil, []*patch{p.patch}), p, true, []*values{f.values})[0]
	if len(got) < 20 {
		t.Fatalf("only %d rows were held out", len(got))
	}
	for _, r := range got {
		others := slices.DeleteFunc(slices.Clone(p.rows), func(row int32) bool { return f.site[row] == f.site[r.row] })
		sigma, y := oracle(f, m, append(others, r.row))
		normal, _ := distmv.NewNormal(make([]float64, len(y)), sigma, nil)
		observed := make([]int, len(others))
		for i := range observed {
			observed[i] = i
		}
		rest, _ := normal.ConditionNormal(observed, y[:len(others)], nil)
		var variance mat.SymDense
		rest.CovarianceMatrix(&variance)
		near(t, "the error", r.error, y[len(others)]-rest.Mean(nil)[0], 1e-7)
		near(t, "the sd", r.sd, math.Sqrt(variance.At(0, 0)), 1e-7)
	}
}

func TestIndexFindsTheNearestSites(t *testing.T) {
	r := stations(t, 3, 300, 12)
	s, err := newSurvey(censusOf(partition.Plane, r), r, 1)
	if err != nil {
		t.Fatal(err)
	}
	for k := range 20 {
		row, q := s.anchor(k), query{count: 15, thin: 1 / float64(1+k%3), pace: 0.1 / day}
		squares := slices.Repeat([]float64{math.Inf(1)}, len(s.sites))
		for i, number := range s.site {
			if p := s.sites[number]; float64(p.rank) < q.thin {
				d := math.Hypot(s.base.Space.Distance(p.point, s.sites[s.site[row]].point)/s.diameter, q.pace*(s.seconds[i]-s.seconds[row]))
				squares[number] = min(squares[number], d*d*(1+tieBreak*float64(p.rank)/q.thin))
			}
		}
		squares[s.site[row]] = 0
		want := make([]int32, len(squares))
		for i := range want {
			want[i] = int32(i)
		}
		slices.SortFunc(want, func(a, b int32) int { return cmp.Compare(squares[b], squares[a]) })
		if got := s.index.nearest(row, q, nil); !slices.Equal(got, want[len(want)-q.count:]) {
			t.Errorf("row %d: %v, want %v", row, got, want[len(want)-q.count:])
		}
	}
}
