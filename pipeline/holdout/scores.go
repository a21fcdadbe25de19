package holdout

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// The interval that is scored is the central one with probability 1 - alpha, which reaches so many deviations each way.
const (
	alpha = 0.05
	reach = 1.959963984540054
)

// Sums adds up the errors of predictions. The zero value has none.
type Sums struct {
	Rows                                              int64
	Error, Absolute, Square, CRPS, Interval, Covering float64
}

// Add scores a normal prediction of a reading. One with no deviation is a point, whose CRPS is its absolute error.
func (s *Sums) Add(reading, mean, sd float64) {
	e := mean - reading
	one := Sums{Rows: 1, Error: e, Absolute: math.Abs(e), Square: e * e, CRPS: math.Abs(e)}
	if sd > 0 {
		z := e / sd
		one.CRPS = sd * (z*(2*distuv.UnitNormal.CDF(z)-1) + 2*distuv.UnitNormal.Prob(z) - 1/math.SqrtPi)
	}
	miss := max(0, math.Abs(e)-reach*sd)
	if one.Interval = 2*reach*sd + 2/alpha*miss; miss == 0 {
		one.Covering = 1
	}
	s.Merge(one)
}

// Merge adds the predictions that other has scored.
func (s *Sums) Merge(other Sums) {
	s.Rows += other.Rows
	s.Error += other.Error
	s.Absolute += other.Absolute
	s.Square += other.Square
	s.CRPS += other.CRPS
	s.Interval += other.Interval
	s.Covering += other.Covering
}

// PointScores judge a prediction's mean. Bias is the prediction less the reading.
type PointScores struct {
	RMSE float64 `json:"rmse"`
	MAE  float64 `json:"mae"`
	Bias float64 `json:"bias"`
	CRPS float64 `json:"crps"`
}

// Scores judge its 95% interval too.
type Scores struct {
	PointScores
	IntervalScore float64 `json:"interval_score"`
	Coverage      float64 `json:"coverage"`
}

// Scores returns the averages, of which there must be something to take.
func (s Sums) Scores() Scores {
	n := float64(s.Rows)
	return Scores{PointScores{math.Sqrt(s.Square / n), s.Absolute / n, s.Error / n, s.CRPS / n}, s.Interval / n, s.Covering / n}
}
