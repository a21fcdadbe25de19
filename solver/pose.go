package solver

import (
	"fmt"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// posed is a task as a solver takes it, with what is needed to turn the answer back into a Result.
type posed struct {
	problem.Problem
	siteAt map[partition.Point]int32
	// design holds each term of the trend at the targets, or at their places.
	design [][]float64
	// drift is, for each target moved to a step at another time, the variance that the move leaves out.
	drift []float64
}

// pose takes canonical readings.
func (p *Plan) pose(m *model.Model, t *Task, readings *problem.Readings, targets Targets) (*posed, error) {
	s := &posed{
		Problem: problem.Problem{Model: m, Fine: t.Fine, Crowded: true, NoSD: p.NoSD, Tolerance: tolerance},
		siteAt:  map[partition.Point]int32{},
	}
	if err := s.setValues(readings); err != nil {
		return nil, err
	}
	readingTimes, targetTimes := timesOf(readings), targets.Times
	if targets.Rows != nil {
		targetTimes = slices.Compact(slices.Sorted(slices.Values(timesOf(targets.Rows))))
	}
	line := t.timeline(m, slices.Compact(slices.Clone(readingTimes)), targetTimes, targets.Rows == nil)
	s.Steps = line.steps

	s.Readings = make([]problem.Pair, readings.Len())
	var step, site int32
	var drift float64
	// Sites come in much the same order at every time, so each remembers the reading that came after it.
	var after []int32
	for i, time := range readingTimes {
		if i == 0 || time != readingTimes[i-1] {
			step = line.locate(time)
			drift = line.drift(step, time)
		}
		before := site
		if i > 0 && readings.Event(int(after[before])).Point == readings.Event(i).Point {
			site = s.Readings[after[before]].Place
		} else if site = s.site(readings.Event(i).Point); int(site) == len(after) {
			after = append(after, 0)
		}
		after[before], s.Readings[i] = int32(i), problem.Pair{Place: site, Step: step}
		s.Noise[i] += drift
	}
	pool(&s.Problem, readingTimes)
	if t.Culled {
		cull(&s.Problem, t, targets.Len())
	}
	return s, s.setTargets(targets, line)
}

func timesOf(rows *problem.Readings) []int64 {
	if rows.Time == nil {
		return make([]int64, rows.Len())
	}
	return rows.Time
}

// setValues transforms the readings and takes the trend off them. The terms of the trend are kriged beside them when
// their coefficients' uncertainty is wanted.
func (s *posed) setValues(readings *problem.Readings) error {
	m := s.Model
	columns := 1
	if m.Trend.Covariance != nil && !s.NoSD {
		columns += len(m.Trend.Terms)
	}
	s.Values, s.Noise = dense.New(readings.Len(), columns), make([]float64, readings.Len())
	if readings.Len() == 0 {
		return nil
	}
	design, err := m.Trend.Design(readings.Covariates)
	if err != nil {
		return err
	}
	noise := m.NoiseVariance()
	for i, raw := range readings.Value {
		value, slope := m.Transform.Forward(raw)
		if math.IsNaN(value) {
			return fmt.Errorf("the reading %g is outside the model's %s transform: fit a model to these readings", raw, m.Transform.Kind)
		}
		row := s.Values.Row(i)
		row[0], s.Noise[i] = value-m.Trend.Mean, noise
		for k, term := range design {
			row[0] -= m.Trend.Terms[k].Coefficient * term[i]
			if columns > 1 {
				row[1+k] = term[i]
			}
		}
		if readings.ErrorSD != nil {
			s.Noise[i] += slope * slope * readings.ErrorSD[i] * readings.ErrorSD[i]
		}
	}
	return nil
}

// site returns the index of p's site, adding it if it is new.
func (s *posed) site(p partition.Point) int32 {
	_, p = s.Model.Snap(p)
	i, ok := s.siteAt[p]
	if !ok {
		i = int32(len(s.Sites))
		s.siteAt[p], s.Sites = i, append(s.Sites, p)
	}
	return i
}

func (s *posed) addPlace(p partition.Point) {
	node, p := s.Model.Snap(p)
	site, ok := s.siteAt[p]
	if !ok {
		site, ok = s.siteAt[s.Model.Position(node)]
	}
	if !ok {
		site = -1
	}
	s.Targets.Places, s.Targets.Site = append(s.Targets.Places, p), append(s.Targets.Site, site)
}

func (s *posed) setTargets(targets Targets, line *timeline) (err error) {
	if targets.Rows == nil {
		for _, p := range targets.Places {
			s.addPlace(p)
		}
		for _, time := range targets.Times {
			s.Targets.Steps = append(s.Targets.Steps, line.locate(time))
		}
		s.design, err = s.Model.Trend.Design(targets.Covariates)
		return err
	}
	placeAt := map[partition.Point]int32{}
	s.Targets.Pairs, s.drift = make([]problem.Pair, targets.Len()), make([]float64, targets.Len())
	for i := range s.Targets.Pairs {
		e := targets.Rows.Event(i)
		place, ok := placeAt[e.Point]
		if !ok {
			place = int32(len(s.Targets.Places))
			placeAt[e.Point] = place
			s.addPlace(e.Point)
		}
		step := line.locate(e.Time)
		s.Targets.Pairs[i], s.drift[i] = problem.Pair{Place: place, Step: step}, line.drift(step, e.Time)
	}
	s.design, err = s.Model.Trend.Design(targets.Rows.Covariates)
	return err
}

// sink stores a solver's answers in result, with the trend put back.
func (s *posed) sink(result *Result) problem.Sink {
	if len(s.design) == 0 && s.drift == nil {
		return func(offset int, index []int32, mean [][]float64, variance []float64) {
			anomaly, means := result.Anomaly[offset:], mean[0][:len(index)]
			for k, i := range index {
				anomaly[i] = float32(means[k])
			}
			for k, v := range variance {
				result.SD[offset+int(index[k])] = float32(math.Sqrt(v))
			}
		}
	}
	trend, prior := s.Model.Trend, s.Model.Variance()
	unexplained := make([]float64, s.Values.Cols-1) // each term less its kriged value
	return func(offset int, index []int32, mean [][]float64, variance []float64) {
		for k, i := range index {
			target, anomaly := offset+int(i), mean[0][k]
			for c, term := range s.design {
				x := term[target%len(term)]
				anomaly += trend.Terms[c].Coefficient * x
				if len(unexplained) > 0 {
					unexplained[c] = x - mean[1+c][k]
				}
			}
			result.Anomaly[target] = float32(anomaly)
			if variance == nil {
				continue
			}
			v := variance[k]
			if s.drift != nil {
				v += s.drift[target] * max(0, 1-v/prior)
			}
			for c, r := range unexplained {
				v += r * dense.Dot(trend.Covariance[c], unexplained)
			}
			result.SD[target] = float32(math.Sqrt(max(0, v)))
		}
	}
}
