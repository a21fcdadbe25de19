package preview

import (
	"cmp"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
)

// maxParts bounds the strips, and the clouds of each kind. Each costs some bytes however few values it has.
const maxParts = 2000

// Series is the predictions, or the readings, at one place.
type Series struct {
	// Times are Unix milliseconds, in order.
	Times []int64 `json:"times"`
	Value Values  `json:"value"`
	SD    Values  `json:"sd"`
	SDObs Values  `json:"sdObs"`
}

// Layer is all that is kept of the predictions, or of the readings: strips of Grid, or else clouds.
type Layer struct {
	Grid   *partition.Grid `json:"grid"`
	Strips []Strip         `json:"strips"`
	Clouds []Cloud         `json:"clouds"`
	// Series has an item for each of the plan's places.
	Series []Series `json:"series"`
	// Share is the share of the points, or of the cells, that is shown in a frame.
	Share float64 `json:"share"`
}

// An Album joins sketches into a layer.
type Album struct {
	plan      *Plan
	thinning  *Thinning
	share     float64
	maxPoints int
	strips    []Strip
	clouds    []Cloud
	samples   [][]Sample
}

// Predictions returns an empty album for the sketches of predictions.
func (p *Plan) Predictions() *Album { return p.album(p.Map, p.TargetShare, maxTargets) }

// Readings returns an empty album for the sketches of readings.
func (p *Plan) Readings() *Album { return p.album(p.Image, p.ReadingShare, maxReadings) }

func (p *Plan) album(t *Thinning, share float64, maxPoints int) *Album {
	return &Album{plan: p, thinning: t, share: min(1, share), maxPoints: maxPoints, samples: make([][]Sample, len(p.Places))}
}

// Add takes in a sketch that was made with the album's plan.
func (a *Album) Add(s *Sketch) {
	a.strips, a.clouds = append(a.strips, s.Strips...), append(a.clouds, s.Clouds...)
	for _, sample := range s.Samples {
		a.samples[sample.Place] = append(a.samples[sample.Place], sample)
	}
}

// Layer returns the joined sketches, within the budget whatever they hold.
func (a *Album) Layer() Layer {
	l := Layer{Share: a.share}
	for _, samples := range a.samples {
		l.Series = append(l.Series, newSeries(samples))
	}
	if a.thinning == nil {
		l.Clouds, l.Share = a.points()
		return l
	}
	grid := a.thinning.Grid()
	l.Grid, l.Share, l.Strips = &grid, 1/float64(a.thinning.Stride*a.thinning.Stride), a.strips
	if len(a.clouds) > 0 || len(a.strips) > maxParts {
		l.Strips = a.wholeFrames(grid)
	}
	return l
}

func newSeries(samples []Sample) Series {
	slices.SortStableFunc(samples, func(a, b Sample) int { return cmp.Compare(a.Time, b.Time) })
	samples = atMost(samples, maxSeries)
	n := len(samples)
	times, value, sd, sdObs := make([]int64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	for i, s := range samples {
		times[i], value[i], sd[i], sdObs[i] = s.Time/1000, s.Value, float64(s.SD), float64(s.SDObs)
	}
	return Series{times, encode(value), encode(sd), encode(sdObs)}
}

// wholeFrames paints the strips, and the clouds of cells, into one strip for each frame that has any.
func (a *Album) wholeFrames(g partition.Grid) (whole []Strip) {
	for f := range a.plan.Frames {
		var value, sd []float64
		paint := func(canvas *[]float64, at int, v float64) {
			if *canvas == nil {
				*canvas = blank(g.NX * g.NY)
			}
			(*canvas)[at] = v
		}
		for _, s := range a.strips {
			for i := 0; s.Frame == f && i < s.Value.Len(); i++ {
				if paint(&value, s.First*g.NX+i, s.Value.At(i)); s.SD.Len() > 0 {
					paint(&sd, s.First*g.NX+i, s.SD.At(i))
				}
			}
		}
		for _, c := range a.clouds {
			for i := 0; c.Frame == f && i < c.Value.Len(); i++ {
				paint(&value, int(math.Round(c.Y.At(i)))*g.NX+int(math.Round(c.X.At(i))), c.Value.At(i))
			}
		}
		if value != nil {
			whole = append(whole, Strip{Frame: f, Value: encode(value), SD: encode(sd)})
		}
	}
	return whole
}

// points returns the clouds, and the share of all points that they hold. The plan's share rests on an estimate, so
// they may need thinning again.
func (a *Album) points() ([]Cloud, float64) {
	clouds, total := a.clouds, 0
	if len(clouds) > maxParts {
		clouds = a.wholeClouds()
	}
	for _, c := range clouds {
		total += c.Value.Len()
	}
	n := ceilDiv(total, a.maxPoints*11/10)
	if n <= 1 {
		return clouds, a.share
	}
	thinned := make([]Cloud, len(clouds))
	for i, c := range clouds {
		thinned[i] = Cloud{c.Frame, c.X.every(n), c.Y.every(n), c.Value.every(n), c.SD.every(n)}
	}
	return thinned, a.share / float64(n)
}

// wholeClouds joins the clouds of each frame.
func (a *Album) wholeClouds() (whole []Cloud) {
	for f := range a.plan.Frames {
		var columns [4][]float64
		for _, c := range a.clouds {
			for k, v := range [...]Values{c.X, c.Y, c.Value, c.SD} {
				for i := 0; c.Frame == f && i < v.Len(); i++ {
					columns[k] = append(columns[k], v.At(i))
				}
			}
		}
		whole = append(whole, Cloud{f, encode(columns[0]), encode(columns[1]), encode(columns[2]), encode(columns[3])})
	}
	return whole
}
