package covariance

import (
	"math"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
)

// Frame measures places in metres east, north and up from a centre. Distances in it are chords, and an anisotropy has
// everywhere the direction that it has at the centre.
type Frame struct {
	// Cell is the size of a grid's cells near the centre. It is zero on other layouts.
	Cell Cell

	model  *model.Model
	origin [3]float64
	axes   [3][3]float64
	turn   int64 // the columns of a grid that go once round the sphere, or 0
}

// Cell is a width and a height in metres.
type Cell struct{ Width, Height float64 }

// bandsPerFold is how many bands of latitude there are while cells narrow by a factor of e. A band shares one Cell.
const bandsPerFold = 16

// NewFrame returns the frame at centre. Of the model it uses only the space, the layout and the sites.
func NewFrame(m *model.Model, centre partition.Point) Frame {
	f := Frame{model: m, origin: m.Space.Embed(centre), axes: [3][3]float64{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}
	if m.Space == partition.Sphere {
		sinX, cosX := math.Sincos(centre.X * partition.Radians)
		sinY, cosY := math.Sincos(centre.Y * partition.Radians)
		f.axes = [3][3]float64{{-sinX, cosX, 0}, {-sinY * cosX, -sinY * sinX, cosY}, {cosY * cosX, cosY * sinX, sinY}}
	}
	if m.Layout != partition.Gridded {
		return f
	}
	perX, perY := m.Space.Metres(centre.Y)
	middle, _ := m.Space.Metres(m.Sites.Y0)
	perX, middle = max(perX, perY/6), max(middle, perY/6)
	perX = middle * math.Exp(math.Round(bandsPerFold*math.Log(perX/middle))/bandsPerFold)
	f.Cell = Cell{perX * m.Sites.DX, perY * m.Sites.DY}
	if m.Space == partition.Sphere {
		f.turn = int64(math.Round(360 / m.Sites.DX))
	}
	return f
}

// Place is a position in a frame.
type Place struct {
	East, North, Up float64
	Site            model.Site
}

// Locate returns the place of p's site. On a grid that is the nearest point of the grid.
func (f *Frame) Locate(p partition.Point) Place {
	site, p := f.model.Snap(p)
	if l := f.model.Sites; f.model.Layout == partition.Gridded {
		p = partition.Point{X: l.X0 + float64(site.I)*l.DX, Y: l.Y0 + float64(site.J)*l.DY}
	}
	v := f.model.Space.Embed(p)
	along := func(a [3]float64) float64 {
		return a[0]*(v[0]-f.origin[0]) + a[1]*(v[1]-f.origin[1]) + a[2]*(v[2]-f.origin[2])
	}
	return Place{along(f.axes[0]), along(f.axes[1]), along(f.axes[2]), site}
}

// LocateAll returns the place of each point.
func (f *Frame) LocateAll(points []partition.Point) []Place {
	places := make([]Place, len(points))
	for i, p := range points {
		places[i] = f.Locate(p)
	}
	return places
}

// Lag is the way from one place to another.
type Lag struct {
	East, North, Up float64
	near            int // on a grid, the index of the lag in a table of short ones; otherwise, or if it is long, 0
}

// Lags sets dst[i] to the lag from one place to to[i].
func (f *Frame) Lags(dst []Lag, from Place, to []Place) {
	dst = dst[:len(to)]
	for i := range to {
		p := &to[i]
		dst[i] = Lag{East: p.East - from.East, North: p.North - from.North, Up: p.Up - from.Up}
	}
	if f.Cell == (Cell{}) {
		return
	}
	for k := range to {
		i, j := to[k].Site.I-from.Site.I, to[k].Site.J-from.Site.J
		if 2*i > f.turn {
			i -= f.turn
		} else if 2*i < -f.turn {
			i += f.turn
		}
		if uint64(i+reach-1) < nearSide && uint64(j+reach-1) < nearSide {
			dst[k].near = nearIndex(int(i), int(j))
		}
	}
}
