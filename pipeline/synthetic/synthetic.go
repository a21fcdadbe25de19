// Package synthetic draws readings from a known model, at stations, on a cloudy grid or along tracks, together with
// held-out readings to test predictions against. It holds one step at a time, so memory does not grow with their number.
package synthetic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/raster"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/simulate"
)

// The defaults of a [Request].
const (
	DefaultSteps    = 30
	DefaultStations = 200
	DefaultPerStep  = 2000
)

// maxPlaces is the most stations, cells or readings that one step may have.
const maxPlaces = 1 << 28

// Request describes the readings to draw. Zero fields have defaults, except that Layout is needed.
type Request struct {
	Layout partition.Layout
	// Model is the one to draw from. Degrees asks for the default model to be on the sphere.
	Model   *model.Model
	Degrees bool
	raster.GridRequest
	// Places is the number of stations, or of readings along tracks in each step.
	Places int
	Steps  int
	Step   raster.Step
	From   time.Time
	// Gaps is the share of stations' readings that are lost at random, or of the grid that is under cloud.
	Gaps *float64
	// Cloud is about how far across a cloud is.
	Cloud partition.Length
	Seed  uint64
}

// Row is one reading, with the field that it measures: the reading that is expected there.
type Row struct {
	partition.Event
	Value, Field float64
	// Held marks a reading that is kept apart from the others, for testing.
	Held bool
}

// Simulation is a request that is ready to be drawn.
type Simulation struct {
	// Model is complete, so that kriging with it is exact.
	Model *model.Model

	Request
	space partition.Space
	box   partition.Box
	grid  partition.Grid
	field *simulate.Field
}

// New prepares a simulation. Its errors are faults of the request.
func New(r Request) (_ *Simulation, err error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	s := &Simulation{Request: r, space: partition.Plane}
	box := raster.BBox{0, 0, 1e6, 1e6}
	if r.Degrees || (r.Model != nil && r.Model.Space == partition.Sphere) {
		s.space, box = partition.Sphere, raster.BBox{-10, 35, 30, 60}
	}
	s.BBox, s.Steps = cmp.Or(r.BBox, box), cmp.Or(r.Steps, DefaultSteps)
	s.Step, s.From = cmp.Or(r.Step, raster.Step{Fixed: 86400}), cmp.Or(r.From, time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC))
	if s.box, err = s.BBox.Box(s.space); err != nil {
		return nil, err
	}
	if err := s.arrange(); err != nil {
		return nil, err
	}
	if s.Model, err = s.complete(); err != nil {
		return nil, err
	}
	s.field, err = simulate.New(s.Model, s.box, r.Seed)
	return s, err
}

func (r Request) check() error {
	switch gridded := r.Layout == partition.Gridded; {
	case r.Layout == "":
		return errors.New("--layout is missing: give stations, grid or tracks")
	case gridded && r.Places != 0:
		return errors.New("--places does not apply to a grid: give --cell and --bbox")
	case !gridded && (r.Cell != raster.Cell{} || r.Cloud != 0):
		return errors.New("--cell and --cloud apply only to --layout grid")
	case r.Gaps != nil && (r.Layout == partition.Tracks || !(*r.Gaps >= 0 && *r.Gaps < 1)):
		return errors.New("--gaps is a share from 0 up to 1, for stations or a grid")
	case r.Model != nil && len(r.Model.Trend.Terms) > 0:
		return errors.New("--model has covariates, which cannot be simulated: remove its trend's terms")
	case r.Model != nil && r.Degrees && r.Model.Space != partition.Sphere:
		return errors.New("--degrees contradicts --model, whose coordinates are metres: leave one out")
	case r.Places > maxPlaces || r.Steps > raster.MaxTimes:
		return fmt.Errorf("there may be at most %d places in each of %d steps", maxPlaces, raster.MaxTimes)
	}
	return nil
}

// complete returns the model with its lattices, which follow from where the readings are.
func (s *Simulation) complete() (*model.Model, error) {
	m := s.defaultModel()
	if s.Request.Model != nil {
		m = new(*s.Request.Model)
		m.Scales = slices.Clone(m.Scales)
	}
	m.Layout = cmp.Or(m.Layout, s.Layout)
	census := partition.NewCensus(s.space)
	for b := range s.batches() {
		if b.step > 0 && s.Layout != partition.Tracks {
			break // the places repeat
		}
		x, y := make([]float64, len(b.places)), make([]float64, len(b.places))
		for i, p := range b.places {
			x[i], y[i] = p.X, p.Y
		}
		census.Add(x, y, slices.Repeat([]int64{b.time}, len(x)))
	}
	return m, m.Complete(census)
}

// defaultModel has a fast process of short range, and a slow one of long range with twice the deviation.
func (s *Simulation) defaultModel() *model.Model {
	side := max(s.space.Sides(s.box))
	step := partition.Between(s.From.UnixMicro(), s.Step.After(s.From, 1))
	m := &model.Model{
		Space: s.space, Trend: model.Trend{Mean: 10}, NoiseSD: 0.2,
		Scales: []model.Scale{{Name: "short", Range: partition.Length(side / 10), Order: 2}, {Name: "long", Range: partition.Length(side / 2), Order: 2}},
		Processes: []model.Process{
			{Name: "fast", TimeScale: 1.5 * step, SD: []float64{1, 0}}, {Name: "slow", TimeScale: 10 * step, SD: []float64{0, 2}},
		},
	}
	if s.Layout == partition.Stations {
		m.Processes[1].SiteSD = 0.3
	}
	return m
}

// random returns one of the simulation's independent streams of numbers.
func (s *Simulation) random(stream uint64) *rand.Rand {
	return rand.New(rand.NewPCG(partition.Mix(s.Seed), partition.Mix(stream)))
}

// Draw passes every row to yield, in order of time. It may be called once.
func (s *Simulation) Draw(ctx context.Context, yield func(Row) error) error {
	m, noise := s.Model, s.random(streamNoise)
	var anomalies []float64
	for b := range s.batches() {
		if err := ctx.Err(); err != nil {
			return err
		}
		anomalies = slices.Grow(anomalies[:0], len(b.places))[:len(b.places)]
		s.field.Sample(b.time, b.places, anomalies)
		inTime := m.Spread.At(b.time)
		for i, p := range b.places {
			if b.fates[i] == lost {
				continue
			}
			spread := inTime * float64(m.Spread.Local(s.space, p))
			level, sd := m.Trend.Mean+spread*anomalies[i], spread*m.NoiseSD
			row := Row{Event: partition.Event{Point: p, Time: b.time + int64(i)*b.interval}, Held: b.fates[i] == held}
			if row.X > 180 && s.BBox[2] <= 180 {
				row.X = s.space.Near(row.X, 0)
			}
			row.Value, _, _ = m.Transform.Back(level+sd*noise.NormFloat64(), 0, 0)
			row.Field, _, _ = m.Transform.Back(level, 0, sd*sd)
			if err := yield(row); err != nil {
				return err
			}
		}
	}
	return nil
}
