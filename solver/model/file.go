package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
)

// FormatVersion is the version of model.json that this build writes.
const FormatVersion = 1

// The most scales and processes a model may have.
const (
	MaxScales    = 6
	MaxProcesses = 6
)

// MaxRatio is the strongest anisotropy a model may have.
const MaxRatio = 20

// null finds a null where a number is read, which would otherwise pass for zero.
var null = regexp.MustCompile(`("(mean|shift|centre|coefficient|time_scale|site_sd|noise_sd)"\s*:|[\[,])\s*null\s*[,\]}]`)

type file struct {
	Version int `json:"format_version"`
	*Model
}

// Marshal returns m as the text of model.json.
func (m *Model) Marshal() ([]byte, error) {
	text, err := json.MarshalIndent(file{FormatVersion, m}, "", "  ")
	return append(text, '\n'), err
}

// Parse reads and validates the text of model.json. A model written by hand may leave out its layout, its lattices and
// the scales' orders: see Complete.
func Parse(text []byte) (*Model, error) {
	var head struct {
		Version   int                          `json:"format_version"`
		Processes []map[string]json.RawMessage `json:"processes"`
	}
	if err := json.Unmarshal(text, &head); err != nil {
		return nil, fmt.Errorf("not a model file: %w", err)
	}
	if head.Version != FormatVersion {
		return nil, fmt.Errorf("format_version is %d and this build reads %d: add the field, or use a newer tilekrige", head.Version, FormatVersion)
	}
	for i, keys := range head.Processes {
		if keys["time_scale"] == nil {
			return nil, fmt.Errorf(`process %d has no time_scale: give one such as "2d", "forever", or "0s" for independent times`, i+1)
		}
	}
	if null.Match(text) {
		return nil, errors.New("a value is null: give it, or leave its key out")
	}
	f := file{Model: new(Model)}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&f); err != nil {
		return nil, fmt.Errorf("not a model file: %w", err)
	}
	for i := range f.Scales {
		if f.Scales[i].Order == 0 {
			f.Scales[i].Order = 2
		}
	}
	if err := f.Validate(); err != nil {
		return nil, err
	}
	return f.Model, nil
}

// Validate reports the values that no solver could use.
func (m *Model) Validate() error {
	faults := []error{m.Space.Validate(), m.Transform.validate(), m.Trend.validate(), m.Spread.validate()}
	require := func(ok bool, remedy string) {
		if !ok {
			faults = append(faults, errors.New(remedy))
		}
	}
	require(slices.Contains([]partition.Layout{"", partition.Stations, partition.Gridded, partition.Tracks}, m.Layout),
		"layout must be stations, grid or tracks")
	require(len(m.Scales) <= MaxScales, fmt.Sprintf("a model has at most %d scales", MaxScales))
	require(len(m.Processes) >= 1 && len(m.Processes) <= MaxProcesses, fmt.Sprintf("a model has 1 to %d processes", MaxProcesses))
	require(isSD(m.NoiseSD), "noise_sd must not be negative")
	require(m.Sites.valid(), "sites needs a positive dx and dy")
	for _, s := range m.Scales {
		scale := fmt.Sprintf("scale %q: ", s.Name)
		require(s.Range > 0 && isSD(float64(s.Range)), scale+`range must be positive, such as "50km"`)
		require(s.Order >= 1 && s.Order <= 3, scale+"order must be 1, 2 or 3")
		require(s.Order != 1 || m.Layout == partition.Gridded, scale+`order 1 needs "layout": "grid"`)
		require(s.Anisotropy.Ratio == 0 || (s.Anisotropy.Ratio >= 1 && s.Anisotropy.Ratio <= MaxRatio),
			fmt.Sprintf("%sthe anisotropy's ratio must be from 1 to %d", scale, MaxRatio))
		require(!s.Formula || m.Layout == partition.Stations, scale+`formula needs "layout": "stations"`)
		require(s.Lattice.valid(), scale+"lattice needs a positive dx and dy")
	}
	for _, p := range m.Processes {
		process := fmt.Sprintf("process %q: ", p.Name)
		require(p.Kernel == "" || p.Kernel == Exponential || p.Kernel == Matern32, process+"kernel must be exponential or matern32")
		require(p.TimeScale > 0 || (p.TimeScale == 0 && p.Kernel != Matern32), process+"time_scale must be positive")
		require(len(p.SD) == len(m.Scales), process+"scale_sd needs one number for each scale")
		require(isSD(p.SiteSD) && !slices.ContainsFunc(p.SD, func(sd float64) bool { return !isSD(sd) }),
			process+"a standard deviation must not be negative")
		require(p.Variance() > 0, process+"site_sd or one of scale_sd must be positive")
	}
	return errors.Join(faults...)
}

func isSD(v float64) bool { return v >= 0 && !math.IsInf(v, 0) }

func (l Lattice) valid() bool { return l == Lattice{} || (l.DX > 0 && l.DY > 0) }
