package raster

import (
	"sort"

	"github.com/tilekrige/tilekrige/partition"
)

// Reach is the steps of a map and the rows of its grid at which a tile has weight.
type Reach struct{ Steps, Rows Span }

// Reach returns the reach of a tile. It takes two searches, where a [Patch] takes a pass over the tile's cells.
func (m *Map) Reach(t partition.Tile) Reach {
	middle := t.From/2 + t.To/2
	return Reach{
		Steps: positive(len(m.Times), func(k int) (bool, bool) { return t.WeightTime(m.Times[k]) > 0, m.Times[k] > middle }),
		Rows: positive(m.Grid.NY, func(j int) (bool, bool) {
			y := m.Grid.At(0, j).Y
			return t.WeightY(y) > 0, y > t.Core.Centre().Y
		}),
	}
}

// positive returns the one span of indices that are inside, given also which lie past its middle.
func positive(n int, at func(int) (inside, past bool)) Span {
	return Span{
		sort.Search(n, func(i int) bool { inside, past := at(i); return inside || past }),
		sort.Search(n, func(i int) bool { inside, past := at(i); return !inside && past }),
	}
}

// Meets reports whether any step and row of b is within the reach.
func (r Reach) Meets(b Block) bool {
	return r.Steps.Meet(b.Steps).Len() > 0 && r.Rows.Meet(b.Rows).Len() > 0
}

// Patch is the part of a map at which a tile has weight: some of the kept cells, at each step within its reach.
type Patch struct {
	Reach
	layout *Layout
	tile   partition.Tile
	runs   []run
	starts []start // for each row within reach and then their end
}

// run is neighbouring cells of one row.
type run struct {
	row, column int
	cell        int       // the first one's position among the map's kept cells
	weightX     []float32 // one for each cell
}

// start counts the runs and places in a patch's earlier rows.
type start struct{ run, place int }

// columns returns the runs of columns at which a tile has weight: two if it lies across the ends of a ring.
func (m *Map) columns(t partition.Tile) (runs []run) {
	candidates := [2]Span{{0, m.Grid.NX}}
	if support := t.Support(m.Space); t.MarginX > 0 {
		candidates = columnsBetween(m.Space, m.Grid, support.MinX-m.Grid.DX, support.MaxX+m.Grid.DX)
	}
	for _, span := range candidates {
		for i := span.From; i < span.To; i++ {
			w := t.WeightX(m.Space, m.Grid.At(i, 0).X)
			if w == 0 {
				continue
			}
			if n := len(runs); n == 0 || runs[n-1].column+len(runs[n-1].weightX) < i {
				runs = append(runs, run{column: i})
			}
			last := &runs[len(runs)-1]
			last.weightX = append(last.weightX, float32(w))
		}
	}
	return runs
}

// Patch returns the patch of a tile.
func (l *Layout) Patch(t partition.Tile) *Patch {
	p := &Patch{Reach: l.Reach(t), layout: l, tile: t, starts: []start{{}}}
	columns := l.columns(t)
	places := 0
	for j := p.Rows.From; j < p.Rows.To; j++ {
		cell := l.before[j]
		for _, kept := range l.kept(j) {
			for _, c := range columns {
				if s := kept.Meet(Span{c.column, c.column + len(c.weightX)}); s.Len() > 0 {
					p.runs = append(p.runs, run{j, s.From, cell + s.From - kept.From, c.weightX[s.From-c.column : s.To-c.column]})
					places += s.Len()
				}
			}
			cell += kept.Len()
		}
		p.starts = append(p.starts, start{len(p.runs), places})
	}
	return p
}

func (p *Patch) places() int { return p.starts[len(p.starts)-1].place }

// Len returns the number of values in the patch.
func (p *Patch) Len() int { return p.Steps.Len() * p.places() }

// Times returns the times of the patch.
func (p *Patch) Times() []int64 { return p.layout.Times[p.Steps.From:p.Steps.To] }

// Places returns the centres of the patch's cells.
func (p *Patch) Places() []partition.Point {
	places := make([]partition.Point, 0, p.places())
	for _, r := range p.runs {
		for i := range r.weightX {
			places = append(places, p.layout.Grid.At(r.column+i, r.row))
		}
	}
	return places
}

// first returns the first block within the patch's reach, and how many bands it reaches.
func (p *Patch) first() (group, band, bands int) {
	l := p.layout
	band = l.bandOfRow[p.Rows.From]
	return p.Steps.From / l.blockSteps, band, l.bandOfRow[p.Rows.To-1] - band + 1
}

// Pieces cuts the values of a patch that is not empty into one piece for each block that its reach meets.
func (p *Patch) Pieces() []Span {
	var pieces []Span
	group, firstBand, bands := p.first()
	for at := 0; group*p.layout.blockSteps < p.Steps.To; group++ {
		for band := range bands {
			pieces = append(pieces, Span{at, at + p.PieceLen(p.layout.block(group, firstBand+band))})
			at = pieces[len(pieces)-1].To
		}
	}
	return pieces
}

// Piece returns which of the pieces lies in b, a block that the reach meets.
func (p *Patch) Piece(b Block) int {
	group, band, bands := p.first()
	return (b.group-group)*bands + b.band - band
}

// PieceLen returns the number of values in the piece that lies in b.
func (p *Patch) PieceLen(b Block) int {
	from, to := p.within(b)
	return p.Steps.Meet(b.Steps).Len() * (to.place - from.place)
}

func (p *Patch) within(b Block) (from, to start) {
	rows := p.Rows.Meet(b.Rows)
	return p.starts[rows.From-p.Rows.From], p.starts[rows.To-p.Rows.From]
}

// Add adds the piece that lies in b to the blend of b's rows. sd is nil if the blend has none.
func (p *Patch) Add(to *Blend, b Block, anomaly, sd []float32) {
	l := p.layout
	from, end := p.within(b)
	steps := p.Steps.Meet(b.Steps)
	for k := steps.From; k < steps.To; k++ {
		weightTime := p.tile.WeightTime(l.Times[k])
		offset := (k-b.Steps.From)*l.cells(b.Rows) - l.before[b.Rows.From]
		for _, r := range p.runs[from.run:end.run] {
			n := len(r.weightX)
			to.addRun(offset+r.cell, float32(weightTime*p.tile.WeightY(l.Grid.At(0, r.row).Y)), r.weightX, anomaly, sd)
			if anomaly = anomaly[n:]; sd != nil {
				sd = sd[n:]
			}
		}
	}
}
