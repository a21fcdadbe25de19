package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/tilekrige/tilekrige/arrowio"
	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/queue"
	"github.com/tilekrige/tilekrige/pipeline/raster"
	"github.com/tilekrige/tilekrige/pipeline/report/preview"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// mergeSeconds is about what a row of a map costs to blend and write.
const mergeSeconds = 2e-8

// mergeBrief has the tiles blended into the files of predictions. A task writes one: some blocks of a map, or the
// targets of one chunk. Tiles are added in order of their numbers, so the sums do not depend on which finished first.
type mergeBrief struct {
	Blueprint  document[blueprint]
	Posteriors []posterior
	Targets    *dataset // nil for a map
	Format     format
	Preview    *preview.Plan
	Files      int
}

// merged is the result of a merge task.
type merged struct {
	Part       job.Part
	Uninformed int64
	Sketch     *piece
}

func (*mergeBrief) kind() string { return "merge" }
func (b *mergeBrief) tasks() int { return b.Files }

func (b *mergeBrief) do(ctx context.Context, t *task) (merged, error) {
	plan, err := b.Blueprint.load(ctx, t.workspace)
	if err != nil {
		return merged{}, err
	}
	if b.Targets != nil {
		return b.mergeRows(ctx, t, plan)
	}
	return b.mergeMap(ctx, t, plan)
}

// writePart commits a file of predictions with times from first to last. It has a row group for each call of emit.
func writePart(ctx context.Context, t *task, s *sheet, first, last int64, fill func(emit func() error) error) (merged, error) {
	var part job.Part
	if s.Timed {
		part.From, part.To = instant(first), instant(last)
	}
	info, err := t.write(ctx, predictionsName(t.index, part.From), func(w io.Writer) error {
		file, err := arrowio.NewParquetWriter(w, s.table(), s.metadata())
		if err != nil {
			return err
		}
		err = fill(func() error {
			part.Rows += int64(len(s.x))
			return file.Write(s.table())
		})
		if err != nil {
			return err
		}
		return file.Close()
	})
	part.File = job.File(info)
	if err != nil {
		return merged{}, err
	}
	sketch, err := t.writeSketch(ctx, s.recorder)
	return merged{part, s.uninformed, sketch}, err
}

func (b *mergeBrief) mergeRows(ctx context.Context, t *task, plan *blueprint) (merged, error) {
	s := &sheet{format: b.Format, recorder: b.Preview.Recorder()}
	if _, _, err := blendChunk(ctx, t, plan, b.Targets, b.Posteriors, s); err != nil {
		return merged{}, err
	}
	s.recorder.AddTargets(s.rows())
	var first, last int64
	if s.Timed {
		first, last = slices.Min(s.time), slices.Max(s.time)
	}
	return writePart(ctx, t, s, first, last, func(emit func() error) error { return emit() })
}

// blendChunk fills s with the predictions at the task's chunk of targets. It returns that chunk, and the blend of the
// tiles' baselines if they have any.
func blendChunk(ctx context.Context, t *task, plan *blueprint, targets *dataset, posteriors []posterior, s *sheet) (arrowio.Table, []float32, error) {
	chunk, err := targets.read(ctx, t.workspace, t.index)
	if err != nil {
		return nil, nil, err
	}
	var blend, baseline raster.Blend
	var buffer []byte
	blend.Reset(chunk.Rows(), !plan.Plan.NoSD)
	for _, p := range posteriors {
		batch, found := slices.BinarySearch(p.Chunks, int32(t.index))
		if !found {
			continue
		}
		said, err := t.readPiece(ctx, piece{File: p.File, Batch: batch}, &buffer)
		if err != nil {
			return nil, nil, err
		}
		rows, weights := column(said, colIndex).I32, column(said, colWeight).F32
		blend.AddRows(rows, weights, column(said, colAnomaly).F32, column(said, colSD).F32)
		if c, ok := said.Column(colBaseline); ok {
			if baseline.Anomaly == nil {
				baseline.Reset(chunk.Rows(), false)
			}
			baseline.AddRows(rows, weights, c.F32, nil)
		}
	}
	if err := cmp.Or(blend.Finish(), baseline.Finish()); err != nil {
		return nil, nil, queue.Mark(queue.Permanent, err)
	}
	s.x, s.y, s.time, s.row = column(chunk, colX).F64, column(chunk, colY).F64, column(chunk, colTime).I64, column(chunk, colRow).I64
	s.setPlaces(plan.Model)
	s.estimate(plan.Model, &blend)
	return chunk, baseline.Anomaly, nil
}

// An openTile is a solved tile of a map, ready to be added to blocks.
type openTile struct {
	*raster.Patch
	file *arrowFile
}

func (b *mergeBrief) mergeMap(ctx context.Context, t *task, plan *blueprint) (merged, error) {
	m := &mapMerger{layout: plan.layout(), withSD: !plan.Plan.NoSD}
	blocks := m.layout.File(t.index)
	for task, p := range b.Posteriors {
		if plan.Sizes[task] == 0 || !slices.ContainsFunc(blocks, plan.Map.Reach(plan.Plan.Tasks[task].Tile).Meets) {
			continue
		}
		file, err := t.openTables(ctx, p.File)
		if err != nil {
			return merged{}, err
		}
		defer file.Close()
		m.tiles = append(m.tiles, openTile{plan.patch(task), file})
	}
	s, times := &sheet{format: b.Format, recorder: b.Preview.Recorder()}, plan.Map.Times
	return writePart(ctx, t, s, times[blocks[0].Steps.From], times[blocks[len(blocks)-1].Steps.To-1], func(emit func() error) error {
		for i, block := range blocks {
			if err := m.blendBlock(block); err != nil {
				return err
			}
			if i == 0 || block.Rows != blocks[i-1].Rows || block.Steps.Len() != blocks[i-1].Steps.Len() {
				s.x, s.y = m.layout.Coordinates(block, s.x, s.y)
				s.setPlaces(plan.Model)
			}
			if s.Timed {
				s.time = m.layout.RowTimes(block, s.time)
			}
			s.estimate(plan.Model, &m.blend)
			s.recorder.AddBlock(plan.Map, block, s.rows())
			if err := emit(); err != nil {
				return err
			}
		}
		return nil
	})
}

// A mapMerger blends the blocks of one file in turn, in the same memory.
type mapMerger struct {
	layout *raster.Layout
	withSD bool
	tiles  []openTile
	blend  raster.Blend
	buffer []byte
}

func (m *mapMerger) blendBlock(block raster.Block) error {
	m.blend.Reset(m.layout.Len(block), m.withSD)
	for _, tile := range m.tiles {
		if !tile.Meets(block) {
			continue
		}
		said, err := tile.file.table(tile.Piece(block), &m.buffer)
		if err != nil {
			return err
		}
		if said.Rows() != tile.PieceLen(block) {
			return queue.Mark(queue.Permanent, fmt.Errorf("%s does not fit the plan: run the same build in every process", tile.file.name))
		}
		tile.Add(&m.blend, block, column(said, colAnomaly).F32, column(said, colSD).F32)
	}
	return queue.Mark(queue.Permanent, m.blend.Finish())
}

// merge writes the predictions, and returns their files and description.
func (s *session) merge(ctx context.Context, p *prediction) ([]job.Part, job.Output, error) {
	brief := &mergeBrief{Blueprint: p.stored, Posteriors: p.posteriors(), Targets: p.targets, Format: p.format(s.spec.Settings), Preview: p.sketches.plan}
	var wanted []order
	if p.Map == nil {
		wanted = p.targets.eachChunk()
	} else {
		layout := p.layout()
		wanted = orders(layout.Files(), func(file int) (cost problem.Cost) {
			for _, block := range layout.File(file) {
				rows := float64(layout.Len(block))
				cost = problem.Cost{Seconds: cost.Seconds + mergeSeconds*rows, Bytes: max(cost.Bytes, 128*rows)}
			}
			return cost
		})
	}
	brief.Files = len(wanted)
	receipts, err := runStage(ctx, s, brief, wanted)
	if err != nil {
		return nil, job.Output{}, err
	}
	output, parts := p.output(s.spec.Settings), make([]job.Part, len(receipts))
	for i, r := range results(receipts) {
		parts[i] = r.Part
		output.Rows += r.Part.Rows
		output.Uninformed += r.Uninformed
		p.sketches.predicted = append(p.sketches.predicted, r.Sketch)
	}
	return parts, output, nil
}

// output describes the predictions, but for what is counted as they are written.
func (p *prediction) output(settings job.Settings) job.Output {
	f := p.format(settings)
	o := job.Output{Coordinates: f.Space, CRS: f.CRS}
	for _, c := range (&sheet{format: f}).table() {
		o.Columns = append(o.Columns, c.Name)
	}
	if p.Map == nil {
		return o
	}
	o.Grid, o.Cells = &p.Map.Grid, p.Map.Cells()
	if p.Timed {
		for _, t := range p.Map.Times {
			o.Times = append(o.Times, *instant(t))
		}
	}
	return o
}
