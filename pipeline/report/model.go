package report

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize/english"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
)

// describeModel puts the model into words.
func (r *Run) describeModel() (p passage) {
	m := r.Model
	origin, trend := "was given to this run", "a constant of "+number(m.Trend.Mean)
	if r.Fit != nil {
		origin = "was fitted to the readings"
	}
	if n := len(m.Trend.Columns()); n > 0 {
		trend += " with the effects of " + plural(n, "covariate")
	}
	noise := m.NoiseVariance()
	p.say("The model %s. It takes %s to be %s, plus %s, plus noise with a standard deviation of %s (%s of the variance).",
		origin, r.modelled(), trend, plural(len(m.Processes), "random process"), number(math.Sqrt(noise)), percent(noise/(m.Variance()+noise)))
	for _, process := range m.Processes[:min(len(m.Processes), maxItems)] {
		p.say("%s", r.describeProcess(process))
	}
	var varying []string
	if len(m.Spread.Times) > 0 {
		varying = append(varying, "time")
	}
	if m.Spread.Map != nil {
		varying = append(varying, "place")
	}
	if varying != nil {
		p.say("Standard deviations are scaled by a factor that varies with %s, as the size of the errors does.", english.WordSeries(varying, "and"))
	}
	if p.Tables = []table{scaleTable(m)}; len(m.Trend.Terms) > 0 {
		p.Tables = append(p.Tables, trendTable(m.Trend))
	}
	return p
}

// modelled names the quantity that the model is of.
func (r *Run) modelled() string {
	t, what := r.Model.Transform, "a reading"
	if t.Shift != 0 {
		what = fmt.Sprintf("(a reading + %s)", number(t.Shift))
	}
	return map[string]string{model.Log: "the logarithm of ", model.Sqrt: "the square root of "}[t.Kind] + what
}

func (r *Run) describeProcess(p model.Process) string {
	m := r.Model
	text := "The process "
	if len(m.Processes) > 1 {
		text += quoted(p.Name) + " "
	}
	text += "holds " + percent(p.Variance()/(m.Variance()+m.NoiseVariance())) + " of the variance"
	switch {
	case !r.timed():
	case p.TimeScale == partition.Forever:
		text += " and never changes"
	case p.TimeScale == 0:
		text += " and is new at every time"
	case p.Kernel == model.Matern32:
		text += " and changes smoothly, on a time scale of " + measure(p.TimeScale)
	default:
		text += " and changes on a time scale of " + measure(p.TimeScale)
	}
	largest, where := p.SiteSD, "peculiar to each site"
	for k, sd := range p.SD {
		if sd > largest {
			largest, where = sd, "in patterns with a range of "+measure(m.Scales[k].Range)
		}
	}
	return text + ". The largest part of it is " + where + "."
}

func scaleTable(m *model.Model) table {
	t := table{
		Head: []string{"Scale", "Range", "Shape", "Anisotropy"},
		Note: "The range is the distance at which correlation has fallen to about 0.14. A bearing is that of the longest range, clockwise from north. The whole model is in model.json.",
	}
	processes := m.Processes[:min(len(m.Processes), maxItems)]
	for _, p := range processes {
		t.Head = append(t.Head, "sd in "+quoted(p.Name))
	}
	if len(processes) == 1 {
		t.Head[len(t.Head)-1] = "sd"
	}
	add := func(sd func(model.Process) float64, cells ...string) {
		present := false
		for _, p := range processes {
			if cells = append(cells, "–"); sd(p) > 0 {
				cells[len(cells)-1], present = number(sd(p)), true
			}
		}
		if present {
			t.add(cells...)
		}
	}
	add(func(p model.Process) float64 { return p.SiteSD }, "site", "–", "independent", "–")
	for k, s := range m.Scales {
		shape, direction := fmt.Sprintf("Matérn ν\u00a0=\u00a0%d", s.Order-1), "none"
		if s.Order == 1 {
			shape = "rough, cell to cell"
		}
		if a := s.Anisotropy; a.Ratio > 1 {
			bearing := math.Mod(math.Mod(90-a.Angle, 180)+180, 180)
			direction = fmt.Sprintf("%s to 1, bearing %.0f°", number(a.Ratio), bearing)
		}
		add(func(p model.Process) float64 { return p.SD[k] }, short(s.Name), measure(s.Range), shape, direction)
	}
	return t
}

func trendTable(trend model.Trend) table {
	t := table{Head: []string{"Covariate", "Centred on", "Coefficient", "Standard error"}}
	for k, term := range trend.Terms {
		name, spread := short(term.Column), "–"
		if term.Level != "" {
			name += " is " + quoted(term.Level)
		}
		if trend.Covariance != nil {
			spread = number(math.Sqrt(trend.Covariance[k][k]))
		}
		t.add(name, number(term.Centre), number(term.Coefficient), spread)
	}
	return t
}
