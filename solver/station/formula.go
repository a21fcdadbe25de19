package station

import (
	"github.com/tilekrige/tilekrige/solver/covariance"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// formula is a scale whose correlations come from the Matérn formula, and not from its lattice.
type formula struct {
	*covariance.Correlation
	frame         covariance.Frame
	sites, places []covariance.Place
	sd            []float64 // for each of the model's processes
	lags          []covariance.Lag
	row           []float64
}

// splitScales returns the model with only its scales on lattices, and the others as formulas.
func splitScales(p *problem.Problem) (*model.Model, []*formula) {
	var formulas []*formula
	var sites, places []covariance.Place
	frame := covariance.NewFrame(p.Model, p.Fine.Centre())
	for k, own := range p.Model.Scales {
		if !own.Formula {
			continue
		}
		if formulas == nil {
			sites, places = frame.LocateAll(p.Sites), frame.LocateAll(p.Targets.Places)
		}
		f := &formula{
			Correlation: covariance.NewCorrelation(own, covariance.Cell{}), frame: frame, sites: sites, places: places,
			lags: make([]covariance.Lag, len(sites)), row: make([]float64, len(sites)),
		}
		for _, process := range p.Model.Processes {
			f.sd = append(f.sd, process.SD[k])
		}
		formulas = append(formulas, f)
	}
	return onLattices(p.Model), formulas
}

func onLattices(m *model.Model) *model.Model {
	out := *m
	out.Scales, out.Processes = nil, nil
	for _, process := range m.Processes {
		process.SD = nil
		out.Processes = append(out.Processes, process)
	}
	for k, own := range m.Scales {
		if own.Formula {
			continue
		}
		out.Scales = append(out.Scales, own)
		for j, process := range m.Processes {
			out.Processes[j].SD = append(out.Processes[j].SD, process.SD[k])
		}
	}
	return &out
}

// withSites returns a place's correlations with the sites. The result lasts until the next call.
func (f *formula) withSites(from covariance.Place) []float64 {
	f.frame.Lags(f.lags, from, f.sites)
	f.At(f.row, f.lags)
	return f.row
}

// addSites adds process j's share of this scale to its covariance at the sites. The slack covers the error of the
// formula's tables.
func (f *formula) addSites(c dense.Matrix, j int) {
	for i, site := range f.sites {
		row := f.withSites(site)
		row[i] += covariance.Slack
		dense.Axpy(f.sd[j]*f.sd[j], row, c.Row(i))
	}
}
