package fit

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

const (
	// coefficientSD is the prior standard deviation of a coefficient, in standard deviations of the values for one of a
	// numeric covariate, or for a level of a categorical one.
	coefficientSD = 2
	// maxLevels is how many of a categorical covariate's commonest levels get a coefficient.
	maxLevels = 50
	// outlierVariance is the stated variance that takes a row out of the fit.
	outlierVariance = 1e8
)

// values are the transformed readings in standard units, so that nothing depends on the input's.
type values struct {
	transform  model.Transform
	mean, unit float64
	y          []float64
	variance   []float64 // of each row's stated error, or nil
	outliers   int
	screened   []int32 // the outliers that their neighbours showed up
	covariates
}

// covariates are the trend's terms, and their values in the given units.
type covariates struct {
	terms  []model.Term
	units  []float64
	design [][]float64
	// crowded names the covariates that have levels without a term.
	crowded []string
}

func newValues(r *problem.Readings, t model.Transform, c covariates) *values {
	v := &values{transform: t, y: make([]float64, r.Len()), covariates: c}
	if r.ErrorSD != nil {
		v.variance = make([]float64, r.Len())
	}
	for i, reading := range r.Value {
		var slope float64
		if v.y[i], slope = t.Forward(reading); r.ErrorSD != nil {
			v.variance[i] = slope * slope * r.ErrorSD[i] * r.ErrorSD[i]
		}
	}
	low, high := fences(v.y)
	inside := slices.DeleteFunc(slices.Clone(v.y), func(y float64) bool { return y < low || y > high })
	v.mean, v.unit = stat.MeanStdDev(inside, nil)
	dense.Scale(1/(v.unit*v.unit), v.variance)
	for i, y := range v.y {
		if v.y[i] = (y - v.mean) / v.unit; y < low || y > high {
			v.exclude(int32(i))
		}
	}
	return v
}

// usable reports whether numbers with this standard deviation can be squared and summed.
func usable(sd float64) bool { return sd > 1e-100 && sd < 1e100 }

func outOfRange(what string) error {
	return inputError("%s varies by more than 1e100 or less than 1e-100: look for a code for missing values, or change the unit", what)
}

// fences returns the bounds beyond which a value is a gross outlier: three times the central 98% away from it.
func fences(y []float64) (low, high float64) {
	some := thinned(y, 4096)
	slices.Sort(some)
	tail := max(len(some)/100, min(1, len(some)/20))
	if low, high = some[tail], some[len(some)-1-tail]; low == high {
		return math.Inf(-1), math.Inf(1)
	}
	return low - 3*(high-low), high + 3*(high-low)
}

// thinned returns a copy of at most count of the values, spread evenly.
func thinned(values []float64, count int) []float64 {
	if len(values) <= count {
		return slices.Clone(values)
	}
	some := make([]float64, count)
	for k := range some {
		_, u := math.Modf(float64(k) * math.Phi)
		some[k] = values[int(u*float64(len(values)))]
	}
	return some
}

// exclude takes a row out of the fit.
func (v *values) exclude(row int32) {
	if v.variance == nil {
		v.variance = make([]float64, len(v.y))
	}
	if !v.excluded(row) {
		v.y[row], v.variance[row] = 0, outlierVariance
		v.outliers++
	}
}

func (v *values) excluded(row int32) bool { return v.stated(row) >= outlierVariance }

func (v *values) stated(row int32) float64 {
	if v.variance == nil {
		return 0
	}
	return v.variance[row]
}

// residuals sets dst to the rows' values less m's trend.
func (v *values) residuals(dst []float64, m *model.Model, rows []int32) {
	for a, row := range rows {
		dst[a] = v.y[row]
		for k, term := range m.Trend.Terms {
			dst[a] -= term.Coefficient * v.design[k][row]
		}
	}
}

func newCovariates(r *problem.Readings) (covariates, error) {
	var c covariates
	for _, column := range r.Covariates {
		if column.Levels == nil {
			mean, sd := stat.MeanStdDev(column.Numbers, nil)
			if slices.Min(column.Numbers) == slices.Max(column.Numbers) {
				return c, inputError("the covariate %q is the same in every row that the fit reads: leave it out", column.Name)
			}
			if !usable(sd) {
				return c, outOfRange(fmt.Sprintf("the covariate %q", column.Name))
			}
			c.terms, c.units = append(c.terms, model.Term{Column: column.Name, Centre: mean}), append(c.units, sd)
			continue
		}
		counts := map[string]int{}
		for _, level := range column.Levels {
			counts[level]++
		}
		delete(counts, "")
		delete(counts, model.OtherLevel)
		levels := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
		if len(levels) > maxLevels {
			c.crowded = append(c.crowded, column.Name)
		}
		for _, level := range levels[:min(len(levels), maxLevels)] {
			c.terms = append(c.terms, model.Term{Column: column.Name, Level: level, Centre: float64(counts[level]) / float64(r.Len())})
			c.units = append(c.units, 1)
		}
	}
	var err error
	c.design, err = model.Trend{Terms: c.terms}.Design(r.Covariates)
	for k, column := range c.design {
		dense.Scale(1/c.units[k], column)
	}
	return c, err
}
