package oracle

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// Options says what kind of problem Random makes. The zero value is stations on the plane.
type Options struct {
	Space  partition.Space
	Layout partition.Layout
	// ExponentialOnly leaves out kernels whose state is a vector.
	ExponentialOnly bool
	// Gains puts gains on some of the steps that have no targets.
	Gains bool
	// TinyNoise puts the noise at the model's floor.
	TinyNoise bool
	// Pairs lists the targets, where otherwise they are places by steps.
	Pairs bool
	// Sites, Steps, Places and Columns are drawn small when they are zero. Sites is an upper bound, and on a grid about
	// its number of points.
	Sites, Steps, Places, Columns int
}

const (
	day = 86400
	// cellsAcross is how many cells of the finest lattice cover the problem's box, off a grid.
	cellsAcross = 8
)

// maker draws one problem.
type maker struct {
	Options
	*rand.Rand
	p     *problem.Problem
	sites map[model.Site]int32
}

// Random returns a small problem with a field variance of about one. Its steps are uneven, and among its seeds are empty
// steps, repeated readings, readings outside the fine box, targets on sites, and white and static processes.
func Random(seed uint64, o Options) *problem.Problem {
	r := rand.New(rand.NewPCG(seed, 1))
	o.Space, o.Layout = cmp.Or(o.Space, partition.Plane), cmp.Or(o.Layout, partition.Stations)
	o.Sites, o.Steps = cmp.Or(o.Sites, 4+r.IntN(30)), cmp.Or(o.Steps, 1+r.IntN(8))
	o.Places, o.Columns = cmp.Or(o.Places, 1+r.IntN(20)), cmp.Or(o.Columns, 1+r.IntN(3))
	m := &maker{o, r, &problem.Problem{Seed: seed}, map[model.Site]int32{}}
	m.drawModel()
	m.drawSites()
	m.drawTargets(m.drawSteps())
	m.drawReadings()
	return m.p
}

func (m *maker) between(low, high float64) float64 { return low + (high-low)*m.Float64() }

func (m *maker) drawModel() {
	box := partition.Box{MinX: 500e3, MinY: -40e3, MaxX: 600e3, MaxY: 40e3}
	if m.Space == partition.Sphere {
		west, south := []float64{-100, 177, 10}[m.IntN(3)], m.between(-60, 55)
		box = partition.Box{MinX: west, MinY: south, MaxX: west + 6, MaxY: south + 4}
	}
	cells := float64(cellsAcross)
	if m.Layout == partition.Gridded {
		cells = max(1, math.Round(math.Sqrt(float64(m.Sites)))-1)
	}
	finest := model.Lattice{X0: box.MinX, Y0: box.MinY, DX: box.Width() / cells, DY: box.Height() / cells}
	own := &model.Model{Space: m.Space, Layout: m.Layout, Sites: finest, NoiseSD: m.between(0.1, 0.6)}
	if m.TinyNoise {
		own.NoiseSD = 0
	}
	if m.Layout != partition.Gridded {
		own.Sites.DX, own.Sites.DY = box.Width()*1e-6, box.Height()*1e-6
	}
	_, height := m.Space.Sides(box)
	for k := range 1 + m.IntN(2) {
		coarse := float64(1 + 2*k)
		s := model.Scale{Name: fmt.Sprint("scale", k), Range: partition.Length(height / cells * coarse * m.between(2, 4)), Order: 2 + m.IntN(2), Lattice: finest}
		s.Lattice.DX, s.Lattice.DY = coarse*finest.DX, coarse*finest.DY
		if m.Layout == partition.Gridded && k == 0 {
			s.Order = 1 + m.IntN(3)
		}
		if m.IntN(2) == 0 {
			s.Anisotropy = model.Anisotropy{Ratio: m.between(1, 2.5), Angle: m.between(0, 180)}
		}
		own.Scales = append(own.Scales, s)
	}
	for j := range 1 + m.IntN(3) {
		own.Processes = append(own.Processes, m.drawProcess(j, len(own.Scales)))
	}
	m.p.Model, m.p.Fine = own, box
}

func (m *maker) drawProcess(j, scales int) model.Process {
	p := model.Process{Name: fmt.Sprint("process", j), TimeScale: partition.Duration(day * math.Exp(m.between(-1, 3))), SD: make([]float64, scales)}
	switch m.IntN(6) {
	case 0:
		p.TimeScale = 0
	case 1:
		p.TimeScale = partition.Forever
	case 2, 3:
		if !m.ExponentialOnly {
			p.Kernel = model.Matern32
		}
	}
	if m.IntN(3) > 0 {
		p.SiteSD = m.between(0.05, 0.4)
	}
	for k := range p.SD {
		if j+k == 0 || m.IntN(4) > 0 {
			p.SD[k] = m.between(0.2, 0.8)
		}
	}
	return p
}

// drawPlace returns a place in the box grown by a share of its sides.
func (m *maker) drawPlace(margin float64) partition.Point {
	b := m.p.Fine
	return partition.Point{X: b.MinX + b.Width()*m.between(-margin, 1+margin), Y: b.MinY + b.Height()*m.between(-margin, 1+margin)}
}

// onGrid returns the point of the grid nearest p.
func (m *maker) onGrid(p partition.Point) partition.Point {
	l := m.p.Model.Sites
	return partition.Point{X: l.X0 + l.DX*math.Round((p.X-l.X0)/l.DX), Y: l.Y0 + l.DY*math.Round((p.Y-l.Y0)/l.DY)}
}

func (m *maker) drawSites() {
	for range m.Sites {
		place := m.drawPlace([]float64{0, 0, 0, 0, 0, 0, 0.3, 2}[m.IntN(8)])
		if m.Layout == partition.Gridded {
			place = m.onGrid(place)
		}
		site, place := m.p.Model.Snap(place)
		if _, seen := m.sites[site]; !seen {
			m.sites[site] = int32(len(m.p.Sites))
			m.p.Sites = append(m.p.Sites, place)
		}
	}
}

// drawSteps returns those that are to have targets.
func (m *maker) drawSteps() (wanted []int32) {
	time, sure := int64(1e15), m.IntN(m.Steps)
	for t := range m.Steps {
		time += int64(day * partition.Second * []float64{1, 1, 1, 0.25, 3}[m.IntN(5)])
		step := problem.Step{Time: time}
		if t == sure || m.IntN(3) > 0 {
			wanted = append(wanted, int32(t))
		} else if m.Gains {
			for range m.p.Model.Processes {
				step.Gains = append(step.Gains, max(0, m.between(-0.2, 1)))
			}
		}
		m.p.Steps = append(m.p.Steps, step)
	}
	return wanted
}

func (m *maker) drawTargets(wanted []int32) {
	t := &m.p.Targets
	for range m.Places {
		place := m.drawPlace(0)
		if other := m.p.Sites[m.IntN(len(m.p.Sites))]; m.IntN(max(3, m.Places/10)) == 0 && m.Space.Contains(m.p.Fine, other) {
			place = other
		} else if m.Layout == partition.Gridded && m.IntN(4) > 0 {
			place = m.onGrid(place)
		}
		site, place := m.p.Model.Snap(place)
		index, found := m.sites[site]
		if !found {
			index = -1
		}
		t.Places, t.Site = append(t.Places, place), append(t.Site, index)
	}
	if !m.Pairs {
		t.Steps = wanted
		return
	}
	for range 1 + m.Places*len(wanted)/2 {
		t.Pairs = append(t.Pairs, problem.Pair{Place: int32(m.IntN(m.Places)), Step: wanted[m.IntN(len(wanted))]})
	}
}

func (m *maker) drawReadings() {
	p := m.p
	var values []float64
	for t := range p.Steps {
		chance := []float64{0, 0.4, 0.9, 0.9, 1}[m.IntN(5)]
		if m.Layout == partition.Tracks {
			chance *= min(1, 2/float64(m.Steps))
		}
		for _, site := range m.Perm(len(p.Sites)) {
			for again := chance; m.Float64() < again; again = 0.1 {
				noise := p.Model.NoiseVariance()
				if m.IntN(4) == 0 {
					noise *= m.between(1, 4)
				}
				p.Readings, p.Noise = append(p.Readings, problem.Pair{Place: int32(site), Step: int32(t)}), append(p.Noise, noise)
				for range m.Columns {
					values = append(values, m.NormFloat64())
				}
			}
		}
	}
	p.Values = dense.Over(len(p.Readings), m.Columns, values)
	if m.TinyNoise {
		// Nearly exact readings must agree with the model, or the posterior hangs on rounding.
		Redraw(p, m.Rand)
	}
}
