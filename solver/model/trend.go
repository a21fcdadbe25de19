package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Trend is the mean of the transformed readings: a constant, plus a coefficient times each term.
type Trend struct {
	Mean  float64 `json:"mean"`
	Terms []Term  `json:"terms,omitempty"`
	// Covariance is the posterior covariance of the terms' coefficients. Without it they are taken as known.
	Covariance [][]float64 `json:"covariance,omitempty"`
}

// Term is a numeric covariate, or the indicator of one level of a categorical one, less its Centre.
type Term struct {
	Column string `json:"column"`
	// Level is the text that the indicator marks. It is empty for a numeric covariate.
	Level       string  `json:"level,omitempty"`
	Centre      float64 `json:"centre"`
	Coefficient float64 `json:"coefficient"`
}

// OtherLevel is the Level of a term that marks every level that no other term of its column does.
const OtherLevel = "(any other)"

// Column holds one covariate for a set of rows, as Numbers or as Levels.
type Column struct {
	Name    string
	Numbers []float64
	Levels  []string
}

// Columns returns the names of the covariates that the trend needs.
func (t Trend) Columns() []string {
	var names []string
	for _, term := range t.Terms {
		if !slices.Contains(names, term.Column) {
			names = append(names, term.Column)
		}
	}
	return names
}

// Design returns each term's values at the rows of columns. A level that no term marks has no effect of its own.
func (t Trend) Design(columns []Column) ([][]float64, error) {
	design := make([][]float64, len(t.Terms))
	for k, term := range t.Terms {
		at := slices.IndexFunc(columns, func(c Column) bool { return c.Name == term.Column })
		if at < 0 {
			return nil, fmt.Errorf("the model needs the covariate %q", term.Column)
		}
		c := columns[at]
		if (term.Level == "" && len(c.Levels) > 0) || (term.Level != "" && len(c.Numbers) > 0) {
			return nil, fmt.Errorf("the covariate %q holds numbers in one place and text in another", term.Column)
		}
		design[k] = make([]float64, len(c.Numbers)+len(c.Levels))
		for i, v := range c.Numbers {
			design[k][i] = v - term.Centre
		}
		marked := map[string]bool{}
		for _, other := range t.Terms {
			if term.Level == OtherLevel && other.Column == term.Column {
				marked[other.Level] = true
			}
		}
		for i, level := range c.Levels {
			design[k][i] = -term.Centre
			if level == term.Level || (term.Level == OtherLevel && !marked[level]) {
				design[k][i]++
			}
		}
	}
	return design, nil
}

func (t Trend) validate() error {
	if math.IsNaN(t.Mean) || math.IsInf(t.Mean, 0) {
		return errors.New("the trend's mean must be a number")
	}
	square := len(t.Covariance) == len(t.Terms) && !slices.ContainsFunc(t.Covariance, func(row []float64) bool { return len(row) != len(t.Terms) })
	if t.Covariance != nil && !square {
		return errors.New("the trend's covariance needs a row and a column for each term")
	}
	return nil
}
