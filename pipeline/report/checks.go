package report

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/tilekrige/tilekrige/solver/fit"
)

// A variogram compares the readings with the model along one axis, with its lags in Unit.
type variogram struct {
	Title string    `json:"title"`
	Unit  string    `json:"unit"`
	Bins  []fit.Bin `json:"bins"`
}

// A unit is so many metres or seconds.
type unit struct {
	name string
	size float64
}

var (
	lengthUnits = []unit{{"m", 1}, {"km", 1000}}
	timeUnits   = []unit{{"seconds", 1}, {"minutes", 60}, {"hours", 3600}, {"days", 86400}}
)

// variograms returns those of the fit, each in the largest unit that its middle lag reaches.
func (r *Run) variograms() (all []variogram) {
	if r.Fit == nil {
		return nil
	}
	add := func(title string, bins []fit.Bin, units []unit) {
		if len(bins) == 0 {
			return
		}
		chosen := units[0]
		for _, u := range units {
			if bins[len(bins)/2].Lag >= u.size {
				chosen = u
			}
		}
		bins = slices.Clone(bins)
		for i := range bins {
			bins[i].Lag /= chosen.size
		}
		all = append(all, variogram{title, chosen.name, bins})
	}
	add("Variogram in space", r.Fit.InSpace, lengthUnits)
	add("Variogram in time", r.Fit.InTime, timeUnits)
	return all
}

func (r *Run) variogramNote() string {
	if r.variograms() == nil {
		return ""
	}
	return fmt.Sprintf("Semivariance is half the mean squared difference in %s, less the trend, over pairs that the fit sampled. "+
		"The line is what the model expects of those same pairs. The model is fitted by likelihood, and not to these points.", r.modelled())
}

// heldOut returns the fit's scores, which have no rows if there are none.
func (r *Run) heldOut() fit.HeldOut {
	if r.Fit == nil {
		return fit.HeldOut{}
	}
	return r.Fit.HeldOut
}

func (r *Run) scoreFigures() []figure {
	h := r.heldOut()
	if h.Rows == 0 {
		return nil
	}
	return []figure{{number(h.RMSE), "held-out RMSE"}, {number(h.ReadingSD), "sd of the readings"}}
}

func (r *Run) check() (p passage) {
	h := r.heldOut()
	if h.Rows == 0 {
		why := "The fit had too few readings to hold any out."
		if r.Fit == nil {
			why = "Variograms and held-out scores come from the fit, and this run was given its model."
		}
		p.say("%s For scores, use “coordinator validate”.", why)
		return p
	}
	p.say("The fit held out %s, as %s, and predicted them from their neighbours.", plural(h.Rows, "reading"), h.Design)
	t := table{
		Head: []string{"Score", "Value"},
		Note: fmt.Sprintf("This is a quick check, and it flatters the model. That was fitted to %s readings, these among them, "+
			"and its intervals were then scaled to hold 95%% of these. “coordinator validate” refits without the held-out rows.", humanize.Comma(int64(r.Fit.Rows))),
	}
	t.add("Root mean square error (RMSE)", number(h.RMSE))
	t.add("RMSE of the readings’ own mean, for comparison", number(h.ReadingSD))
	t.add("Mean absolute error", number(h.MAE))
	t.add("Continuous ranked probability score", number(h.CRPS))
	t.add("Inside their 95% intervals, after scaling", percent(h.Coverage))
	p.Tables = []table{t}
	return p
}

// bounded returns the fit's own lines, which can quote a user's names, at a length fit for the page.
func bounded(lines []string) (kept []string) {
	for _, line := range lines[:min(len(lines), 2*maxItems)] {
		kept = append(kept, cut(line, 3*maxName))
	}
	return kept
}
