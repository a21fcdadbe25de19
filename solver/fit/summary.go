package fit

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
)

// Summary is what there is to say about a fit.
type Summary struct {
	// Rows is how many distinct rows the fit drew on.
	Rows int `json:"rows"`
	// Description is the model in words, a line for each part, with units and rough standard errors.
	Description []string `json:"description"`
	// Notes say what to be wary of: a parameter on a bound, no convergence, no correlation, outliers.
	Notes     []string `json:"notes,omitempty"`
	Converged bool     `json:"converged"`
	// Correlated is false when the readings tell nothing about their neighbours.
	Correlated bool    `json:"correlated"`
	HeldOut    HeldOut `json:"held_out"`
	// The variograms of the transformed readings less their trend, against metres and against seconds.
	InSpace []Bin `json:"variogram_in_space"`
	InTime  []Bin `json:"variogram_in_time,omitempty"`
}

// String returns the summary as lines of text.
func (s Summary) String() string {
	var b strings.Builder
	for _, line := range s.Description {
		fmt.Fprintln(&b, line)
	}
	if h := s.HeldOut; h.Rows > 0 {
		fmt.Fprintf(&b, "held out, as %s: RMSE %s (the readings' sd is %s), CRPS %s; these errors calibrate the sds\n",
			h.Design, digits(h.RMSE, 3), digits(h.ReadingSD, 3), digits(h.CRPS, 3))
	}
	for _, note := range s.Notes {
		fmt.Fprintf(&b, "note: %s\n", note)
	}
	return b.String()
}

// digits writes v to so many significant digits, with an exponent only if it is very large or small.
func digits(v float64, count int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', count, 64), 64)
	return strconv.FormatFloat(rounded, 'g', -1, 64)
}

// wording writes a model in the input's units, with the standard errors of its parameters.
type wording struct {
	*model.Model
	errors map[parameter]float64 // of the logarithm, except for coefficients
}

func (w wording) margin(p parameter) string {
	relative, known := w.errors[p]
	if p.isVariance() {
		relative /= 2
	}
	switch {
	case !known:
		return ""
	case relative > 1:
		return " (ill determined)"
	}
	return fmt.Sprintf(" ±%.0f%%", max(1, 100*relative))
}

func (w wording) sd(p parameter) string { return digits(*p.sd(w.Model), 3) + w.margin(p) }

func (w wording) lines() []string {
	values := "the readings"
	if t := w.Transform; w.NeedsSD() {
		values = strings.Replace(fmt.Sprintf("%s(reading + %s)", t.Kind, digits(t.Shift, 4)), "+ -", "- ", 1)
	}
	lines := []string{fmt.Sprintf("%s: mean %s, noise sd %s", values, digits(w.Trend.Mean, 4), w.sd(parameter{kind: noiseVariance}))}
	for k, term := range w.Trend.Terms {
		effect := fmt.Sprintf("for each unit of %q", term.Column)
		if term.Level != "" {
			effect = fmt.Sprintf("where %q is %q", term.Column, term.Level)
		}
		lines = append(lines, fmt.Sprintf("trend: %s ±%s %s", digits(term.Coefficient, 3), digits(math.Sqrt(w.Trend.Covariance[k][k]), 2), effect))
	}
	for k, s := range w.Scales {
		line := fmt.Sprintf("%s scale: range %v%s, %s", s.Name, s.Range, w.margin(parameter{scaleRange, 0, k}),
			[]string{1: "rough", 2: "Matérn smoothness 1", 3: "Matérn smoothness 2"}[s.Order])
		if a := s.Anisotropy; a.Ratio > 1 {
			line += fmt.Sprintf(", %.1f times as long at %.0f° from east as across", a.Ratio, a.Angle)
		}
		lines = append(lines, line)
	}
	for j := range w.Processes {
		lines = append(lines, w.process(j))
	}
	var varies []string
	if w.Spread.Times != nil {
		varies = append(varies, "time")
	}
	if w.Spread.Map != nil {
		varies = append(varies, "place")
	}
	if varies != nil {
		lines = append(lines, "the size of the errors varies with "+strings.Join(varies, " and "))
	}
	return lines
}

func (w wording) process(j int) string {
	p := w.Processes[j]
	var parts []string
	if p.TimeScale != partition.Forever {
		parts = append(parts, fmt.Sprintf("time scale %v%s", p.TimeScale, w.margin(parameter{timeScale, j, 0})))
	}
	if p.Kernel == model.Matern32 {
		parts = append(parts, "smooth in time")
	}
	if p.SiteSD > 0 {
		parts = append(parts, "site sd "+w.sd(parameter{siteVariance, j, 0}))
	}
	for k, sd := range p.SD {
		if sd > 0 {
			parts = append(parts, w.Scales[k].Name+" sd "+w.sd(parameter{scaleVariance, j, k}))
		}
	}
	return p.Name + " process: " + strings.Join(parts, ", ")
}

// name gives the scales and the processes, which are in order, their names.
func name(m *model.Model) {
	pick := func(i, count int, names ...string) string {
		switch {
		case count == 1:
			return "single"
		case i == count-1:
			return names[2]
		}
		return names[i]
	}
	for k := range m.Scales {
		m.Scales[k].Name = pick(k, len(m.Scales), "short", "medium", "long")
	}
	for j := range m.Processes {
		m.Processes[j].Name = pick(j, len(m.Processes), "fast", "medium", "slow")
	}
}

// notes returns the warnings about an estimate whose parts are named.
func (f *fitter) notes(e *estimate, correlated bool) []string {
	var notes []string
	if !correlated {
		notes = append(notes, "no correlation was found between places, so away from the readings the map shows little but the mean and the trend")
	}
	if !e.converged {
		notes = append(notes, "the optimiser did not converge: the model is the best that it reached")
	}
	for _, p := range e.parameters {
		prior, v := f.prior(p), p.get(e.model)
		low, high := v < prior.low+0.02, v > prior.high-0.02
		var note string
		switch {
		case p.kind == noiseVariance && low:
			note = "the noise is on its lower bound: the readings seem exact"
		case p.kind == scaleRange && low:
			note = fmt.Sprintf("the %s scale's range is on its lower bound: it is finer than the readings resolve", e.model.Scales[p.scale].Name)
		case p.kind == scaleRange && high:
			note = fmt.Sprintf("the %s scale's range is on its upper bound: it acts as a trend across the data", e.model.Scales[p.scale].Name)
		case p.kind == timeScale && low:
			note = fmt.Sprintf("the %s process's time scale is on its lower bound: it starts afresh at each time", e.model.Processes[p.process].Name)
		case p.kind == timeScale && high:
			note = fmt.Sprintf("the %s process's time scale is on its upper bound: it hardly changes", e.model.Processes[p.process].Name)
		case p.shapesScale() && (low || high):
			note = fmt.Sprintf("the %s scale's anisotropy is on its bound", e.model.Scales[p.scale].Name)
		case p.isVariance() && high:
			note = "a standard deviation is on its upper bound"
		default:
			continue
		}
		notes = append(notes, note)
	}
	if n := f.values.outliers; n > 0 {
		notes = append(notes, fmt.Sprintf("the fit left out %d of the readings it saw as gross outliers; the map still uses them", n))
	}
	for _, column := range f.values.crowded {
		notes = append(notes, fmt.Sprintf("only the %d commonest levels of %q have an effect of their own", maxLevels, column))
	}
	return notes
}
