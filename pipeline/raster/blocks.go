package raster

import "slices"

// The sizes that a map is cut to, in its rows. A block stays in the processor's cache while it is blended, and is one
// row group of a Parquet file.
const (
	blockSize = 1 << 18
	fileSize  = 1 << 22
)

// Block is a run of a map's rows: some steps of the whole grid, or one step of a band of the grid's rows.
type Block struct {
	Steps, Rows Span
	group, band int
}

// Layout cuts a map into blocks, and gathers the blocks into files.
type Layout struct {
	*Map
	before     []int // for each row of the grid and then its end, the kept cells in earlier rows
	bands      []Span
	bandOfRow  []int
	blockSteps int
	fileBlocks int
}

// NewLayout returns the layout of a map that keeps at least one cell.
func NewLayout(m *Map) *Layout { return newLayout(m, blockSize, fileSize) }

func newLayout(m *Map, blockSize, fileSize int) *Layout {
	l := &Layout{Map: m, before: make([]int, m.Grid.NY+1), bandOfRow: make([]int, m.Grid.NY), bands: []Span{{}}}
	for j := range m.Grid.NY {
		l.before[j+1] = l.before[j]
		for _, s := range m.kept(j) {
			l.before[j+1] += s.Len()
		}
		// Only a row with cells opens a band, so that no block is empty.
		if last := l.bands[len(l.bands)-1]; l.cells(last) >= blockSize && l.before[j+1] > l.before[j] {
			l.bands = append(l.bands, Span{j, j})
		}
		l.bands[len(l.bands)-1].To++
		l.bandOfRow[j] = len(l.bands) - 1
	}
	cells := l.before[m.Grid.NY]
	l.blockSteps = max(1, blockSize/cells)
	l.fileBlocks = max(1, fileSize*len(l.bands)/(cells*l.blockSteps))
	if l.fileBlocks > len(l.bands) {
		l.fileBlocks -= l.fileBlocks % len(l.bands) // whole steps
	}
	return l
}

// cells returns the number of kept cells in some rows of the grid.
func (l *Layout) cells(rows Span) int { return l.before[rows.To] - l.before[rows.From] }

// Len returns the number of the map's rows that b holds.
func (l *Layout) Len(b Block) int { return b.Steps.Len() * l.cells(b.Rows) }

func (l *Layout) block(group, band int) Block {
	steps := Span{group * l.blockSteps, min(len(l.Times), (group+1)*l.blockSteps)}
	return Block{steps, l.bands[band], group, band}
}

func (l *Layout) blocks() int { return (len(l.Times) + l.blockSteps - 1) / l.blockSteps * len(l.bands) }

// Files returns the number of files.
func (l *Layout) Files() int { return (l.blocks() + l.fileBlocks - 1) / l.fileBlocks }

// File returns the blocks of one file, in order.
func (l *Layout) File(file int) []Block {
	var blocks []Block
	for b := file * l.fileBlocks; b < min(l.blocks(), (file+1)*l.fileBlocks); b++ {
		blocks = append(blocks, l.block(b/len(l.bands), b%len(l.bands)))
	}
	return blocks
}

// Coordinates returns the written coordinates of each of b's rows, in the memory of x and y.
func (l *Layout) Coordinates(b Block, x, y []float64) (_, _ []float64) {
	x, y = slices.Grow(x[:0], l.Len(b)), slices.Grow(y[:0], l.Len(b))
	for range b.Steps.Len() {
		for j := b.Rows.From; j < b.Rows.To; j++ {
			for _, s := range l.kept(j) {
				x = append(x, l.X[s.From:s.To]...)
				for range s.Len() {
					y = append(y, l.Y[j])
				}
			}
		}
	}
	return x, y
}

// RowTimes returns the time of each of b's rows, in the memory of times.
func (l *Layout) RowTimes(b Block, times []int64) []int64 {
	times = slices.Grow(times[:0], l.Len(b))[:l.Len(b)]
	cells := l.cells(b.Rows)
	for k, t := range l.Times[b.Steps.From:b.Steps.To] {
		step := times[k*cells:][:cells]
		step[0] = t
		for done := 1; done < cells; done *= 2 {
			copy(step[done:], step[:done])
		}
	}
	return times
}
