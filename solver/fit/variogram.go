package fit

import (
	"math"

	"github.com/tilekrige/tilekrige/solver/model"
)

// Bin is one point of a variogram: half the mean squared difference of some pairs of readings, as observed and as the
// model expects of those same pairs.
type Bin struct {
	// Lag is the pairs' geometric mean distance, in metres or in seconds.
	Lag       float64 `json:"lag"`
	Pairs     int     `json:"pairs"`
	Empirical float64 `json:"empirical"`
	Fitted    float64 `json:"fitted"`
}

// binner sums pairs into bins that are even in the logarithm of the lag.
type binner struct {
	from, to float64
	bins     [16]Bin
}

func (b *binner) add(lag, empirical, fitted float64) {
	lag = math.Log(lag)
	at := &b.bins[int(max(0, min(0.999, (lag-b.from)/(b.to-b.from)))*float64(len(b.bins)))]
	at.Lag, at.Pairs, at.Empirical, at.Fitted = at.Lag+lag, at.Pairs+1, at.Empirical+empirical, at.Fitted+fitted
}

// means returns the bins that hold enough pairs, for values in the given unit.
func (b *binner) means(unit float64) []Bin {
	const leastPairs = 10
	var bins []Bin
	for _, bin := range b.bins {
		if n := float64(bin.Pairs); n >= leastPairs {
			bins = append(bins, Bin{math.Exp(bin.Lag / n), bin.Pairs, unit * unit * bin.Empirical / n, unit * unit * bin.Fitted / n})
		}
	}
	return bins
}

// variograms pairs the readings of each patch that share a time, or a site. On tracks, where few do, a pair counts as
// one in space or in time if it is several times further apart in that.
func (f *fitter) variograms(m *model.Model, patches []*patch) (inSpace, inTime []Bin) {
	space := binner{from: math.Log(f.spacing / 2), to: math.Log(f.diameter)}
	time := binner{from: math.Log(f.interval / 2), to: math.Log(f.duration)}
	k, s := newKernel(m, nil, patches), &f.scorers[0]
	for _, p := range patches {
		s.assemble(k, p, f.values)
		s.white = resize(s.white, len(p.rows))
		f.values.residuals(s.white, m, p.rows)
		for a, row := range p.rows {
			for b, other := range p.rows[:a] {
				seconds := math.Abs(f.seconds[row] - f.seconds[other])
				if (seconds > 0 && p.place[a] != p.place[b] && !f.tracks() && seconds > f.interval/4) || f.values.excluded(row) || f.values.excluded(other) {
					continue
				}
				lag := s.lags[triangle(int(p.place[a]))+int(p.place[b])]
				metres := math.Sqrt(lag.East*lag.East + lag.North*lag.North + lag.Up*lag.Up)
				empirical := (s.white[a] - s.white[b]) * (s.white[a] - s.white[b]) / 2
				fitted := (s.root.At(a, a)+s.root.At(b, b))/2 - s.root.At(a, b)
				apart := 0.0
				if f.tracks() && seconds > 0 {
					apart = seconds * f.trackPace * f.diameter
				}
				if metres > 3*apart {
					space.add(metres, empirical, fitted)
				} else if seconds > 0 && 3*metres <= apart {
					time.add(seconds, empirical, fitted)
				}
			}
		}
	}
	return space.means(f.values.unit), time.means(f.values.unit)
}
