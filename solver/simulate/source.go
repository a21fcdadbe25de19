package simulate

import (
	"fmt"
	"math/rand/v2"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/sparse"
	"github.com/tilekrige/tilekrige/solver/spde"
)

const (
	// drawsAtOnce is how many draws share a pass over a factor.
	drawsAtOnce = 8
	// keptFactorBytes is how much memory the factors may hold between times. The others are made again when needed.
	keptFactorBytes = 512 << 20
	// mostPatchNodes and mostStates bound a Field's memory to a few gigabytes.
	mostPatchNodes = 2e6
	mostStates     = 1e9
)

// budget counts what all the scales of a Field hold.
type budget struct {
	factorBytes int // still free
	states      float64
	// white and solved are room for the source that is drawing.
	white, solved dense.Matrix
}

// source gives independent draws on one lattice.
type source struct {
	lattice *spde.Lattice
	frame   model.Lattice
	random  *rand.Rand
	room    *budget
	factor  *sparse.Factor
	root    sparse.Matrix
	keep    bool
	// ready is the part of draws that has not been given out.
	draws, ready []float32
}

func newSource(space partition.Space, own model.Scale, box partition.Box, random *rand.Rand, room *budget) (*source, error) {
	if columns, rows := spde.Shape(space, own, box); columns*rows > mostPatchNodes {
		return nil, fmt.Errorf("it needs a lattice of %d by %d nodes in one piece, and the limit is %.0f nodes: use a shorter range or larger cells", columns, rows, mostPatchNodes)
	}
	s := &source{lattice: spde.NewLattice(space, own, box), frame: own.Lattice, random: random, room: room}
	size, err := s.prepare()
	if err != nil {
		return nil, err
	}
	if s.keep = size <= room.factorBytes; s.keep {
		room.factorBytes -= size
	}
	s.draws = make([]float32, drawsAtOnce*len(s.lattice.Nodes))
	s.refill()
	s.rest()
	return s, nil
}

// prepare factors the precision, and returns the bytes that this holds.
func (s *source) prepare() (size int, err error) {
	q := s.lattice.Precision()
	x, y := spde.Coordinates(s.frame, s.lattice.Nodes)
	analysis := sparse.Analyse(q, sparse.Dissect(q, x, y))
	if s.factor, err = analysis.Factor(q.Value, nil); err != nil {
		return 0, fmt.Errorf("factoring its lattice: %w", err)
	}
	s.root = s.lattice.Root()
	return analysis.FactorBytes() + 16*len(q.Value) + 12*len(s.root.Value), nil
}

// rest frees the factor if there is no room to keep it.
func (s *source) rest() {
	if !s.keep {
		s.factor, s.root = nil, sparse.Matrix{}
	}
}

func (s *source) refill() {
	if s.factor == nil {
		if _, err := s.prepare(); err != nil {
			panic("simulate: a precision could be factored once but not twice")
		}
	}
	white, solved := &s.room.white, &s.room.solved
	white.Resize(s.root.Cols, drawsAtOnce)
	solved.Resize(s.root.Rows, drawsAtOnce)
	for i := range white.Data {
		white.Data[i] = s.random.NormFloat64()
	}
	s.root.MulDense(1, *white, 0, *solved)
	s.factor.Solve(*solved)
	for i, v := range solved.Data {
		s.draws[i%drawsAtOnce*solved.Rows+i/drawsAtOnce] = float32(v)
	}
	s.ready = s.draws
}

// draw returns a value for each node, valid until the next call.
func (s *source) draw() []float32 {
	if len(s.ready) == 0 {
		s.refill()
	}
	out := s.ready[:len(s.lattice.Nodes)]
	s.ready = s.ready[len(out):]
	return out
}
