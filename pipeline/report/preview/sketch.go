package preview

import (
	"encoding/json"
	"errors"

	"github.com/tilekrige/tilekrige/arrowio"
)

// A Strip is whole rows of the thinned map in one frame, from row First on.
type Strip struct {
	Frame int    `json:"frame"`
	First int    `json:"first"`
	Value Values `json:"value"`
	SD    Values `json:"sd"`
}

// A Cloud is points in one frame. For readings that are drawn as a grid, X and Y are columns and rows of it.
type Cloud struct {
	Frame int    `json:"frame"`
	X     Values `json:"x"`
	Y     Values `json:"y"`
	Value Values `json:"value"`
	SD    Values `json:"sd"`
}

// A Sample is one prediction or reading at one of the plan's places.
type Sample struct {
	Place int     `json:"p"`
	Time  int64   `json:"t"`
	Value float64 `json:"v"`
	SD    float32 `json:"s,omitempty"`
	SDObs float32 `json:"o,omitempty"`
}

// A Sketch is what one task keeps, of predictions or of readings.
type Sketch struct {
	Strips  []Strip
	Clouds  []Cloud
	Samples []Sample
}

// Empty reports whether there is nothing to store.
func (s *Sketch) Empty() bool { return len(s.Strips)+len(s.Clouds)+len(s.Samples) == 0 }

func (s *Sketch) texts() (all []*string) {
	for i := range s.Strips {
		all = append(all, &s.Strips[i].Value.Text, &s.Strips[i].SD.Text)
	}
	for i := range s.Clouds {
		c := &s.Clouds[i]
		all = append(all, &c.X.Text, &c.Y.Text, &c.Value.Text, &c.SD.Text)
	}
	return all
}

// Pack empties the sketch into a table of one column: its outline as JSON, and then its texts, which are too long to be
// worth parsing.
func (s *Sketch) Pack() (arrowio.Table, error) {
	cells := []string{""}
	for _, text := range s.texts() {
		cells, *text = append(cells, *text), ""
	}
	outline, err := json.Marshal(s)
	cells[0], *s = string(outline), Sketch{}
	return arrowio.Table{arrowio.Binaries("sketch", cells)}, err
}

// Unpack reverses [Sketch.Pack].
func Unpack(t arrowio.Table) (*Sketch, error) {
	s := new(Sketch)
	c, _ := t.Column("sketch")
	if len(c.Str) == 0 || json.Unmarshal([]byte(c.Str[0]), s) != nil || len(s.texts()) != len(c.Str)-1 {
		return nil, errors.New("not the sketch of a report: run the same build in every process")
	}
	for i, text := range s.texts() {
		*text = c.Str[i+1]
	}
	return s, nil
}
