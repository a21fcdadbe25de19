package model

import (
	"errors"
	"slices"
	"time"

	"github.com/tilekrige/tilekrige/partition"
)

// Spread says how much larger or smaller than usual the errors are: a factor for the time, times one for the place.
// Each is interpolated between the listed ones, and is 1 outside them.
type Spread struct {
	Times   []time.Time `json:"times,omitempty"`
	Factors []float64   `json:"factors,omitempty"`
	// Map[j][i] is the factor at node (i, j) of Lattice.
	Lattice Lattice     `json:"lattice,omitzero"`
	Map     [][]float32 `json:"map,omitempty"`
}

// Local returns the factor on standard deviations at a place.
func (s Spread) Local(space partition.Space, p partition.Point) float32 {
	if s.Map == nil {
		return 1
	}
	l, columns, rows := s.Lattice, len(s.Map[0]), len(s.Map)
	u, v := (space.Near(p.X, l.X0+l.DX*float64(columns-1)/2)-l.X0)/l.DX, (p.Y-l.Y0)/l.DY
	if !(u >= 0 && u <= float64(columns-1) && v >= 0 && v <= float64(rows-1)) {
		return 1
	}
	i, j := min(int(u), columns-2), min(int(v), rows-2)
	across := func(row []float32) float32 { return row[i] + float32(u-float64(i))*(row[i+1]-row[i]) }
	south, north := across(s.Map[j]), across(s.Map[j+1])
	return south + float32(v-float64(j))*(north-south)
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
	ragged := func(row []float32) bool {
		return len(row) != len(s.Map[0]) || len(row) < 2 || !(slices.Min(row) > 0)
	}
	if s.Map != nil && (len(s.Map) < 2 || !(s.Lattice.DX > 0 && s.Lattice.DY > 0) || slices.ContainsFunc(s.Map, ragged)) {
		return errors.New("the spread's map needs a lattice, and two or more equal rows of two or more positive factors")
	}
	return nil
}
