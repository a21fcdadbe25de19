package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tilekrige/tilekrige/arrowio/readings"
	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver"
	"github.com/tilekrige/tilekrige/solver/fit"
)

// The names of a run's results.
const (
	ManifestFile   = "manifest.json"
	ModelFile      = "model.json"
	ReportFile     = "report.html"
	PredictionsDir = "predictions"
)

// Product marks a manifest as one of ours.
const Product = "tilekrige"

// ErrForeign means that a file is not the manifest of a run.
var ErrForeign = errors.New("not a tilekrige manifest")

// Manifest describes a finished run. It is written last, so a run that has one is complete.
type Manifest struct {
	Product       string `json:"product"`
	FormatVersion int    `json:"format_version"`
	// Build is the version of the coordinator.
	Build string `json:"build"`
	// Fingerprint is a digest of the run's [Spec].
	Fingerprint string    `json:"fingerprint"`
	Finished    time.Time `json:"finished"`
	Settings    Settings  `json:"settings"`
	Inputs      Inputs    `json:"inputs"`

	Readings Readings `json:"readings"`
	// Fit is absent if the user gave the model.
	Fit    *fit.Summary `json:"fit,omitempty"`
	Output Output       `json:"output"`
	Tiles  []Tile       `json:"tiles"`
	Stages []Stage      `json:"stages"`

	// Predictions lists the Parquet files in order, and Files the other results.
	Predictions []Part `json:"predictions"`
	Files       []File `json:"files"`
}

// Readings accounts for the rows of the input. Read is Used, plus Copies, plus all of Skipped.
type Readings struct {
	Read    int64                     `json:"read"`
	Used    int64                     `json:"used"`
	Skipped map[readings.Reason]int64 `json:"skipped,omitempty"`
	// Copies counts the rows that equal an earlier one in every column that is read.
	Copies int64 `json:"exact_copies"`
	// Repeats counts the used rows that share their place and time with an earlier one.
	Repeats int64 `json:"repeated_place_and_time"`

	Columns readings.Names   `json:"columns"`
	Layout  partition.Layout `json:"layout"`
	// Sites is the number of distinct places. Above 32,768 it is an estimate.
	Sites  int64         `json:"sites"`
	Extent partition.Box `json:"extent"`
	// From and To are absent if the input has no time.
	From *time.Time `json:"from,omitempty"`
	To   *time.Time `json:"to,omitempty"`
}

// Output describes the predictions.
type Output struct {
	Coordinates partition.Space `json:"coordinates"`
	CRS         CRS             `json:"crs,omitzero"`
	Columns     []string        `json:"columns"`
	Rows        int64           `json:"rows"`
	// Uninformed counts the rows at which the readings have cut the field's standard deviation by less than 5%.
	Uninformed int64 `json:"uninformed_rows"`
	// Grid, Cells and Times are for a map, which has a row for each of the Cells that a mask keeps at each time. On the
	// sphere the grid's longitudes rise without a break, and those in the files may differ from them by whole turns.
	Grid  *partition.Grid `json:"grid,omitempty"`
	Cells int64           `json:"cells,omitempty"`
	Times []time.Time     `json:"times,omitempty"`
}

// Tile describes one solved tile and window.
type Tile struct {
	Number   int            `json:"number"`
	Tile     partition.Tile `json:"tile"`
	Solver   solver.Kind    `json:"solver"`
	Readings int            `json:"readings"`
	Targets  int            `json:"targets"`
	Seconds  float64        `json:"seconds"`
	Stats    solver.Stats   `json:"stats"`
}

// Stage says how one stage went.
type Stage struct {
	Name  string `json:"name"`
	Tasks int    `json:"tasks"`
	// Reused counts the tasks whose results were in the store already.
	Reused  int `json:"reused"`
	Retries int `json:"retries"`
	// Seconds is the time on the clock, and TaskSeconds the sum of the times of the tasks that ran.
	Seconds     float64 `json:"seconds"`
	TaskSeconds float64 `json:"task_seconds"`
}

// AddStage adds s to the stage of the same name, or else after the others.
func AddStage(stages []Stage, s Stage) []Stage {
	i := slices.IndexFunc(stages, func(other Stage) bool { return other.Name == s.Name })
	if i < 0 {
		return append(stages, s)
	}
	o := stages[i]
	stages[i] = Stage{s.Name, o.Tasks + s.Tasks, o.Reused + s.Reused, o.Retries + s.Retries, o.Seconds + s.Seconds, o.TaskSeconds + s.TaskSeconds}
	return stages
}

// File is one of a run's results.
type File struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	CRC32C string `json:"crc32c"`
}

// Part is one file of predictions.
type Part struct {
	File
	Rows int64 `json:"rows"`
	// From and To are its least and greatest time, if it has times.
	From *time.Time `json:"from,omitempty"`
	To   *time.Time `json:"to,omitempty"`
}

// AllFiles returns every result but the manifest itself.
func (m *Manifest) AllFiles() []File {
	files := slices.Clone(m.Files)
	for _, p := range m.Predictions {
		files = append(files, p.File)
	}
	return files
}

// Marshal returns the text of manifest.json.
func (m *Manifest) Marshal() ([]byte, error) {
	text, err := json.MarshalIndent(m, "", "  ")
	return append(text, '\n'), err
}

// ParseManifest reads the text of manifest.json.
func ParseManifest(text []byte) (*Manifest, error) {
	var head struct {
		Product       string `json:"product"`
		FormatVersion int    `json:"format_version"`
	}
	if json.Unmarshal(text, &head) != nil || head.Product != Product {
		return nil, ErrForeign
	}
	if head.FormatVersion != FormatVersion {
		return nil, fmt.Errorf("the manifest has format version %d and this build reads %d: use the build that wrote it", head.FormatVersion, FormatVersion)
	}
	m := new(Manifest)
	if err := json.Unmarshal(text, m); err != nil {
		return nil, fmt.Errorf("the manifest is damaged: %w", err)
	}
	return m, nil
}
