// Package job says what a job is: the settings and inputs that decide its result, and the manifest of a finished run.
package job

import (
	"encoding/json"
	"slices"

	"github.com/tilekrige/tilekrige/arrowio/readings"
	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/holdout"
	"github.com/tilekrige/tilekrige/pipeline/raster"
	"github.com/tilekrige/tilekrige/solver"
	"github.com/tilekrige/tilekrige/solver/model"
)

// FormatVersion is the version of the manifest, the work files and the tasks that this build writes.
const FormatVersion = 1

// DefaultSeed seeds everything random unless the user gives another.
const DefaultSeed = 1

// Settings are the choices that decide a job's result. Those that only decide how it is run are not among them.
type Settings struct {
	// Read says how the readings are written.
	Read readings.Options `json:"read,omitzero"`
	// Transform is that of a fitted model, or empty to let the fit choose.
	Transform string `json:"transform,omitempty"`

	raster.GridRequest
	raster.TimesRequest
	// MaskWhere lists the conditions under which a row of a mask table keeps its cell.
	MaskWhere []string `json:"mask_where,omitempty"`

	// Tile is the side of a tile's core, or zero to choose one. Untiled asks for one tile.
	Tile    partition.Length `json:"tile,omitzero"`
	Untiled bool             `json:"untiled,omitzero"`
	// Window is the length of a tile's core in time: zero to choose one, and forever for no windows.
	Window partition.Duration `json:"window,omitzero"`
	Solver solver.Kind        `json:"solver,omitempty"`
	Seed   uint64             `json:"seed"`

	NoSD bool `json:"no_sd,omitzero"`
	CRS  CRS  `json:"crs,omitzero"`
	// CRSDefinition is the system in PROJJSON, the only form that GeoParquet takes. It may be absent.
	CRSDefinition json.RawMessage `json:"crs_definition,omitempty"`
	// Geometry adds a column of points, which makes the predictions GeoParquet.
	Geometry bool `json:"geometry,omitzero"`

	// Holdout is for validation alone.
	Holdout holdout.Request `json:"holdout,omitzero"`
}

// Input is one of the user's files, as it was when the job began.
type Input struct {
	Location string `json:"location"`
	Size     int64  `json:"size"`
	// Version is the time of the file's last change, or the object's ETag.
	Version string `json:"version"`
}

// Inputs are the user's files, by what they are for.
type Inputs struct {
	Readings      []Input `json:"readings"`
	Stations      []Input `json:"stations,omitempty"`
	Targets       []Input `json:"targets,omitempty"`
	Mask          []Input `json:"mask,omitempty"`
	CovariateGrid []Input `json:"covariate_grid,omitempty"`
}

// All returns every file.
func (in Inputs) All() []Input {
	return slices.Concat(in.Readings, in.Stations, in.Targets, in.Mask, in.CovariateGrid)
}

// Spec is everything that decides a job's result. Two jobs are the same if their specs are.
type Spec struct {
	// Command is run, fit, plan or validate.
	Command  string   `json:"command"`
	Settings Settings `json:"settings"`
	Inputs   Inputs   `json:"inputs"`
	// Model is the one that the user gave, or nil to fit one.
	Model *model.Model `json:"model,omitempty"`
}
