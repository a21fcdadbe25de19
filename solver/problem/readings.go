package problem

import (
	"cmp"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
)

// Readings are rows as users bring them, by column, in the input's units. Rows to predict at have no Value.
type Readings struct {
	X, Y []float64
	// Time is in Unix microseconds, or nil for data with no time.
	Time  []int64
	Value []float64
	// ErrorSD is each row's stated error, or nil.
	ErrorSD    []float64
	Covariates []model.Column
}

// Len returns the number of rows.
func (r *Readings) Len() int { return len(r.X) }

// Event returns the place and time of row i.
func (r *Readings) Event(i int) partition.Event {
	e := partition.Event{Point: partition.Point{X: r.X[i], Y: r.Y[i]}}
	if r.Time != nil {
		e.Time = r.Time[i]
	}
	return e
}

// Select returns a copy of the listed rows.
func (r *Readings) Select(rows []int32) *Readings {
	out := &Readings{X: pick(r.X, rows), Y: pick(r.Y, rows), Time: pick(r.Time, rows), Value: pick(r.Value, rows), ErrorSD: pick(r.ErrorSD, rows)}
	for _, c := range r.Covariates {
		out.Covariates = append(out.Covariates, model.Column{Name: c.Name, Numbers: pick(c.Numbers, rows), Levels: pick(c.Levels, rows)})
	}
	return out
}

func pick[T float64 | int64 | string](column []T, rows []int32) []T {
	if column == nil {
		return nil
	}
	out := make([]T, len(rows))
	for k, i := range rows {
		out[k] = column[i]
	}
	return out
}

// Append adds the rows of other, which has the same columns unless r is empty.
func (r *Readings) Append(other *Readings) {
	r.X, r.Y, r.Time = append(r.X, other.X...), append(r.Y, other.Y...), append(r.Time, other.Time...)
	r.Value, r.ErrorSD = append(r.Value, other.Value...), append(r.ErrorSD, other.ErrorSD...)
	for k, c := range other.Covariates {
		if k == len(r.Covariates) {
			r.Covariates = append(r.Covariates, model.Column{Name: c.Name})
		}
		own := &r.Covariates[k]
		own.Numbers, own.Levels = append(own.Numbers, c.Numbers...), append(own.Levels, c.Levels...)
	}
}

// Canonical returns the rows in order of time, y, x and then the other columns, with exact copies left out, so that
// nothing downstream depends on the order they came in. It returns r itself if r is like that already.
func (r *Readings) Canonical() *Readings {
	clean := true
	for i := 1; i < r.Len() && clean; i++ {
		clean = r.compare(int32(i-1), int32(i)) < 0
	}
	if clean {
		return r
	}
	rows := make([]int32, r.Len())
	for i := range rows {
		rows[i] = int32(i)
	}
	slices.SortFunc(rows, r.compare)
	return r.Select(slices.CompactFunc(rows, func(i, j int32) bool { return r.compare(i, j) == 0 }))
}

func (r *Readings) compare(i, j int32) int {
	switch {
	case r.Time != nil && r.Time[i] != r.Time[j]:
		return cmp.Compare(r.Time[i], r.Time[j])
	case r.Y[i] != r.Y[j]:
		return cmp.Compare(r.Y[i], r.Y[j])
	case r.X[i] != r.X[j]:
		return cmp.Compare(r.X[i], r.X[j])
	}
	order := cmp.Or(compareAt(r.Value, i, j), compareAt(r.ErrorSD, i, j))
	for _, c := range r.Covariates {
		order = cmp.Or(order, compareAt(c.Numbers, i, j), compareAt(c.Levels, i, j))
	}
	return order
}

func compareAt[T float64 | string](column []T, i, j int32) int {
	if column == nil {
		return 0
	}
	return cmp.Compare(column[i], column[j])
}
