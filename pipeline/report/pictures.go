package report

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/report/preview"
	"github.com/tilekrige/tilekrige/solver"
	"github.com/tilekrige/tilekrige/solver/fit"
)

// maxTiles is the most tiles that are drawn. Of more, the slowest are.
const maxTiles = 2000

// pictures is what the page's scripts draw from. Its times are Unix milliseconds.
type pictures struct {
	FormatVersion int             `json:"formatVersion"`
	Value         string          `json:"value"`
	Space         partition.Space `json:"space"`
	View          partition.Box   `json:"view"`
	Timed         bool            `json:"timed"`
	SD            bool            `json:"sd"`
	// Binned says that a frame shows the targets of a stretch of time.
	Binned      bool           `json:"binned"`
	Frames      []frame        `json:"frames"`
	Places      []place        `json:"places"`
	Predictions preview.Layer  `json:"predictions"`
	Readings    preview.Layer  `json:"readings"`
	Tiles       []tile         `json:"tiles"`
	Variograms  []variogram    `json:"variograms"`
	Calibration []fit.Interval `json:"calibration"`
}

type frame struct {
	Time int64 `json:"time"`
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

type place struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Remote bool    `json:"remote"`
}

// A tile sums the tasks of one core over its windows.
type tile struct {
	Core     partition.Box `json:"core"`
	Solver   solver.Kind   `json:"solver"`
	Readings int           `json:"readings"`
	Targets  int           `json:"targets"`
	Seconds  float32       `json:"seconds"`
}

func (r *Run) hasSD() bool { return !r.Settings.NoSD }

func (r *Run) timed() bool { return r.Readings.From != nil }

func (r *Run) pictures() *pictures {
	plan := r.Plan
	p := &pictures{
		FormatVersion: job.FormatVersion, Value: quoted(r.Readings.Columns.Value), Space: plan.Space, View: plan.View,
		Timed: r.timed(), SD: r.hasSD(), Binned: plan.Times == 0, Predictions: r.Predicted, Readings: r.Observed,
		Tiles: r.tiles(), Variograms: r.variograms(), Calibration: r.heldOut().Calibration,
	}
	p.Tiles = p.Tiles[:min(len(p.Tiles), maxTiles)]
	for _, f := range plan.Frames {
		p.Frames = append(p.Frames, frame{f.Time / 1000, f.From / 1000, f.To / 1000})
	}
	for _, at := range plan.Places {
		p.Places = append(p.Places, place{at.X, at.Y, at.Remote})
	}
	return p
}

// encode writes the pictures as a line of JSON, and then each strip of the predictions as a line, since one line of
// megabytes would be copied again and again as it grew.
func (p *pictures) encode(lines *json.Encoder) error {
	strips := p.Predictions.Strips
	p.Predictions.Strips = nil
	err := lines.Encode(p)
	for i := 0; err == nil && i < len(strips); i++ {
		err = lines.Encode(&strips[i])
	}
	return err
}

// tiles returns every core, the slowest first.
func (r *Run) tiles() []tile {
	tiles, index := []tile{}, map[partition.Box]int{}
	for _, task := range r.Tiles {
		core := task.Tile.Core
		if _, seen := index[core]; !seen {
			index[core], tiles = len(tiles), append(tiles, tile{Core: core, Solver: task.Solver})
		}
		t := &tiles[index[core]]
		t.Readings, t.Targets, t.Seconds = t.Readings+task.Readings, t.Targets+task.Targets, t.Seconds+float32(task.Seconds)
	}
	slices.SortStableFunc(tiles, func(a, b tile) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return tiles
}
