package model

import (
	"errors"
	"slices"
	"time"
)

// Spread says how much larger or smaller than usual the errors are at each of some times. Between those times the
// factor is interpolated, and outside them it is 1.
type Spread struct {
	Times   []time.Time `json:"times"`
	Factors []float64   `json:"factors"`
}

// At returns the factor on standard deviations at a time in Unix microseconds.
func (s Spread) At(t int64) float64 {
	i, found := slices.BinarySearchFunc(s.Times, time.UnixMicro(t), time.Time.Compare)
	switch {
	case found:
		return s.Factors[i]
	case i == 0 || i == len(s.Times):
		return 1
	}
	from, to := s.Times[i-1].UnixMicro(), s.Times[i].UnixMicro()
	return s.Factors[i-1] + (s.Factors[i]-s.Factors[i-1])*float64(t-from)/float64(to-from)
}

func (s Spread) validate() error {
	if len(s.Times) != len(s.Factors) || !slices.IsSortedFunc(s.Times, time.Time.Compare) ||
		slices.ContainsFunc(s.Factors, func(f float64) bool { return !(f > 0) }) {
		return errors.New("spread needs times in order, and a positive factor for each")
	}
	return nil
}
