package pipeline

import (
	"encoding/json"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/holdout"
	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/solver"
	"github.com/tilekrige/tilekrige/solver/fit"
)

// Each command ends with a summary, which is JSON for scripts, and whose String is for people.

// RunSummary is the outcome of [Run]. The manifest says more.
type RunSummary struct {
	Out string `json:"out"`
	// AlreadyFinished says that the results were there, and were only checked.
	AlreadyFinished bool         `json:"already_finished"`
	Readings        job.Readings `json:"readings"`
	Fit             *fit.Summary `json:"fit,omitempty"`
	Output          job.Output   `json:"output"`
	Tiles           int          `json:"tiles"`
	Stages          []job.Stage  `json:"stages"`
	Files           []job.File   `json:"files"`
}

func summariseRun(out string, m *job.Manifest, already bool) *RunSummary {
	return &RunSummary{out, already, m.Readings, m.Fit, m.Output, len(m.Tiles), m.Stages, m.AllFiles()}
}

// FitSummary is the outcome of [Fit].
type FitSummary struct {
	Out      string       `json:"out,omitempty"`
	Readings job.Readings `json:"readings"`
	Fit      *fit.Summary `json:"fit"`
	// Model is the text of the model's file.
	Model json.RawMessage `json:"model"`
}

// PlanSummary is the outcome of [Plan]. Its costs are estimates.
type PlanSummary struct {
	Readings job.Readings `json:"readings"`
	Fit      *fit.Summary `json:"fit,omitempty"`
	Output   job.Output   `json:"output"`
	Windows  int          `json:"windows"`
	// Tasks lists each tile in each window, other than those that a mask leaves empty.
	Tasks []PlannedTask `json:"tasks"`
	// CPUSeconds leaves out reading and fitting. MemoryBytes is that of the largest task.
	CPUSeconds  float64 `json:"cpu_seconds"`
	MemoryBytes int64   `json:"memory_bytes"`
	// WorkBytes is the disk that is needed until the run ends, and OutputBytes that of its results.
	WorkBytes   int64 `json:"work_bytes"`
	OutputBytes int64 `json:"output_bytes"`
}

// PlannedTask is one tile in one window.
type PlannedTask struct {
	Number      int            `json:"number"`
	Tile        partition.Tile `json:"tile"`
	Solver      solver.Kind    `json:"solver"`
	Readings    int64          `json:"readings"`
	Targets     int64          `json:"targets"`
	CPUSeconds  float64        `json:"cpu_seconds"`
	MemoryBytes int64          `json:"memory_bytes"`
}

func summarisePlan(p *prediction, account *job.Readings, settings job.Settings) *PlanSummary {
	s := &PlanSummary{Readings: *account, Fit: p.Summary, Output: p.output(settings), Windows: p.Plan.Windows}
	var inputBytes int64
	for _, chunk := range p.rows.Chunks {
		inputBytes += chunk.File.Size
	}
	const keyBytes, posteriorBytes, targetBytes = 16, 8, 44
	perReading, perTarget := inputBytes/p.census.Rows, int64(posteriorBytes)
	s.WorkBytes = inputBytes + keyBytes*p.census.Rows
	if p.Map != nil {
		s.Output.Rows = s.Output.Cells * int64(len(p.Map.Times))
	} else {
		s.Output.Rows, perTarget = int64(countRows(p.targets.Chunks)), targetBytes
	}
	for number, t := range p.Plan.Tasks {
		task := PlannedTask{number, t.Tile, t.Solver, int64(t.Readings), int64(t.Targets), t.Cost.Seconds, int64(t.Cost.Bytes)}
		if p.Map != nil {
			if task.Targets = int64(p.Sizes[number]); task.Targets == 0 {
				continue
			}
		}
		s.Tasks = append(s.Tasks, task)
		s.CPUSeconds += task.CPUSeconds
		s.MemoryBytes = max(s.MemoryBytes, task.MemoryBytes)
		s.WorkBytes += perReading*task.Readings + perTarget*task.Targets
	}
	s.CPUSeconds += mergeSeconds * float64(s.Output.Rows)
	s.OutputBytes = outputRowBytes * s.Output.Rows
	return s
}

// ValidationSummary is the outcome of [Validate].
type ValidationSummary struct {
	Readings job.Readings   `json:"readings"`
	Holdout  holdout.Scheme `json:"holdout"`
	// Block is the side of a block that is held out.
	Block partition.Length `json:"block,omitzero"`
	// Refitted is false if the user gave the model, which may then have seen the held-out rows.
	Refitted bool `json:"refitted"`
	// Comparison is over the held-out rows of all folds.
	Comparison
	Folds []FoldSummary `json:"folds"`
}

// Comparison scores kriging and its baseline on the same held-out rows.
type Comparison struct {
	Rows            int64               `json:"rows"`
	Kriging         holdout.Scores      `json:"kriging"`
	InverseDistance holdout.PointScores `json:"inverse_distance"`
}

// FoldSummary is the score of one fold.
type FoldSummary struct {
	Name         string `json:"name"`
	TrainingRows int64  `json:"training_rows"`
	Comparison
}

func (s sums) compare() Comparison {
	return Comparison{s.Kriging.Rows, s.Kriging.Scores(), s.Baseline.Scores().PointScores}
}

func summariseValidation(account *job.Readings, folds *holdout.Folds, scores []foldScore, refitted bool) *ValidationSummary {
	s := &ValidationSummary{Readings: *account, Holdout: folds.Scheme, Block: partition.Length(folds.Block), Refitted: refitted}
	var all sums
	for _, f := range scores {
		all.merge(f.sums)
		s.Folds = append(s.Folds, FoldSummary{f.name, f.trained, f.compare()})
	}
	s.Comparison = all.compare()
	return s
}
