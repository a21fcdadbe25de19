package pipeline

import (
	"context"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/tilekrige/tilekrige/arrowio"
	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/store"
	"github.com/tilekrige/tilekrige/pipeline/synthetic"
)

// SimulateRequest asks for readings from a known model. Files are paths or s3:// URLs, and all but Out are optional.
type SimulateRequest struct {
	synthetic.Request
	// ModelFile holds the model to draw from, and ModelOut gets it back complete.
	ModelFile, ModelOut string
	// Out gets the readings, and HeldOut the held-out readings with the true field beside them.
	Out, HeldOut string
	Overwrite    bool
}

// SimulateSummary is the outcome of [Simulate].
type SimulateSummary struct {
	Out         string `json:"out"`
	Rows        int64  `json:"rows"`
	HeldOut     string `json:"held_out,omitempty"`
	HeldOutRows int64  `json:"held_out_rows,omitempty"`
	ModelOut    string `json:"model_out,omitempty"`
}

func (s *SimulateSummary) String() string {
	var p page
	p.say("Readings", "%s in %s", count(s.Rows, "row"), s.Out)
	if s.HeldOut != "" {
		p.say("Held out", "%s in %s", count(s.HeldOutRows, "row"), s.HeldOut)
	}
	if s.ModelOut != "" {
		p.say("Model", "%s", s.ModelOut)
	}
	return p.String()
}

// Simulate draws readings from a known model, in memory that does not grow with the number of steps.
func Simulate(ctx context.Context, r SimulateRequest) (_ *SimulateSummary, err error) {
	switch {
	case r.Out == "":
		return nil, badInput("--out is missing: name a .parquet, .csv or .arrow file")
	case r.Out == r.HeldOut || r.Out == r.ModelOut || (r.HeldOut != "" && r.HeldOut == r.ModelOut):
		return nil, badInput("--out, --held-out and --model-out must name different files")
	case r.ModelFile != "":
		if r.Model, err = ReadModel(ctx, r.ModelFile); err != nil {
			return nil, err
		}
	}
	simulation, err := synthetic.New(r.Request)
	if err != nil {
		return nil, userFault(err)
	}
	var modelFile *OutputFile
	if r.ModelOut != "" {
		if modelFile, err = NewOutputFile(ctx, "model-out", r.ModelOut, r.Overwrite); err != nil {
			return nil, err
		}
	}
	observed, held := &rowFile{space: simulation.Model.Space}, &rowFile{space: simulation.Model.Space, withField: true}
	defer observed.abort()
	defer held.abort()
	if err := observed.create(ctx, "out", r.Out, r.Overwrite); err != nil {
		return nil, err
	}
	if r.HeldOut != "" {
		if err := held.create(ctx, "held-out", r.HeldOut, r.Overwrite); err != nil {
			return nil, err
		}
	}
	err = simulation.Draw(ctx, func(row synthetic.Row) error {
		if row.Held {
			return held.add(row)
		}
		return observed.add(row)
	})
	if err != nil {
		return nil, err
	}
	if err := errors.Join(observed.commit(), held.commit()); err != nil {
		return nil, err
	}
	if modelFile != nil {
		text, err := simulation.Model.Marshal()
		if err == nil {
			err = modelFile.WriteAll(ctx, text)
		}
		if err != nil {
			return nil, err
		}
	}
	return &SimulateSummary{r.Out, observed.rows, r.HeldOut, held.rows, r.ModelOut}, nil
}

// tableWriter is a writer of any of the formats.
type tableWriter interface {
	Write(arrowio.Table) error
	io.Closer
}

// A rowFile writes simulated rows. Until it is created, it discards them.
type rowFile struct {
	space     partition.Space
	withField bool

	file               store.Writer
	writer             tableWriter
	rows               int64
	time               []int64
	x, y, value, field []float64
}

func (f *rowFile) table() arrowio.Table {
	names := coordinateNames(f.space)
	t := arrowio.Table{arrowio.Timestamps("time", f.time), arrowio.Float64s(names[0], f.x), arrowio.Float64s(names[1], f.y), arrowio.Float64s("value", f.value)}
	if f.withField {
		t = append(t, arrowio.Float64s("field", f.field))
	}
	return t
}

func (f *rowFile) create(ctx context.Context, flag, location string, replace bool) error {
	start, known := map[string]func() (tableWriter, error){
		".parquet": func() (tableWriter, error) { return arrowio.NewParquetWriter(f.file, f.table(), nil) },
		".arrow":   func() (tableWriter, error) { return arrowio.NewIPCWriter(f.file, f.table(), nil) },
		".csv":     func() (tableWriter, error) { return arrowio.NewCSVWriter(f.file, f.table()) },
	}[strings.ToLower(path.Ext(location))]
	if !known {
		return badInput("--%s %s: end the name with .parquet, .csv or .arrow", flag, location)
	}
	out, err := NewOutputFile(ctx, flag, location, replace)
	if err != nil {
		return err
	}
	if f.file, err = out.Create(ctx); err != nil {
		return err
	}
	f.writer, err = start()
	return err
}

func (f *rowFile) add(row synthetic.Row) error {
	if f.file == nil {
		return nil
	}
	f.time, f.x, f.y = append(f.time, row.Time), append(f.x, row.X), append(f.y, row.Y)
	f.value, f.field = append(f.value, row.Value), append(f.field, row.Field)
	if f.rows++; len(f.x) < chunkRows/2 {
		return nil
	}
	return f.flush()
}

func (f *rowFile) flush() error {
	err := f.writer.Write(f.table())
	f.time, f.x, f.y, f.value, f.field = f.time[:0], f.x[:0], f.y[:0], f.value[:0], f.field[:0]
	return err
}

func (f *rowFile) commit() error {
	if f.file == nil {
		return nil
	}
	if err := errors.Join(f.flush(), f.writer.Close()); err != nil {
		return err
	}
	_, err := f.file.Commit()
	return err
}

func (f *rowFile) abort() {
	if f.file != nil {
		f.file.Abort()
	}
}
