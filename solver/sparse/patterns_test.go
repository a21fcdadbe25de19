package sparse

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tilekrige/tilekrige/solver/dense"
)

// system is a symmetric positive definite matrix with its nodes' positions.
type system struct {
	a    Matrix
	x, y []float64
}

func (s system) analyse() *Analysis { return Analyse(s.a, Dissect(s.a, s.x, s.y)) }

func mustFactor(tb testing.TB, an *Analysis, a Matrix, reuse *Factor) *Factor {
	f, err := an.Factor(a.Value, reuse)
	if err != nil {
		tb.Fatal(err)
	}
	return f
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 7)) }

// lattice describes a shifted Laplacian on nx by ny nodes, or its square.
type lattice struct {
	nx, ny    int
	diagonals bool // 9 points before squaring, not 5
	squared   bool
	cyclic    bool // in x
	pole      bool // one more node, tied to the whole last row
	stretched bool // the outer six cells grow by 1.4 each
}

func (l lattice) system() system {
	var s system
	for j := range l.ny {
		for i := range l.nx {
			s.x, s.y = append(s.x, l.coordinate(i, l.nx)), append(s.y, l.coordinate(j, l.ny))
		}
	}
	if l.pole {
		s.x, s.y = append(s.x, 0), append(s.y, l.coordinate(l.ny, l.ny))
	}
	b := NewBuilder(len(s.x), len(s.x))
	steps := [][2]int{{1, 0}, {0, 1}, {1, 1}, {-1, 1}}
	if !l.diagonals {
		steps = steps[:2]
	}
	for node := range s.x {
		b.Add(node, node, 0.3)
	}
	for node := range l.nx * l.ny {
		for _, step := range steps {
			i, j := node%l.nx+step[0], node/l.nx+step[1]
			if l.cyclic {
				i = (i + l.nx) % l.nx
			}
			switch {
			case i < 0 || i >= l.nx:
			case j < l.ny:
				addSquare(b, []int{node, j*l.nx + i}, []float64{1, -1})
			case l.pole:
				addSquare(b, []int{node, l.nx * l.ny}, []float64{1, -1})
			}
		}
	}
	s.a = b.Matrix()
	if l.squared {
		s.a = Mul(s.a, s.a)
	}
	return s
}

func (l lattice) coordinate(i, n int) float64 {
	if !l.stretched {
		return float64(i)
	}
	extra := func(k int) float64 { return 4 * (math.Pow(1.4, float64(max(k, 0))) - 1) }
	return float64(i) - extra(6-i) + extra(i-n+7)
}

// addSquare adds v v' for the vector v with the given weights at nodes.
func addSquare(b *Builder, nodes []int, weights []float64) {
	for p, i := range nodes {
		for q, j := range nodes {
			b.Add(i, j, weights[p]*weights[q])
		}
	}
}

// stack describes a posterior precision over several scales: fine 13-point
// lattices with a node for each pixel, a coarse one, and perhaps a site node for
// each pixel, all tied together by a reading at every pixel.
type stack struct {
	side, fine, spacing int
	sites               bool
}

func (k stack) system() system {
	const padding = 4
	pixels, coarseSide := k.side*k.side, (k.side-1)/k.spacing+2+2*padding
	fine := lattice{nx: k.side, ny: k.side, squared: true}.system()
	coarse := lattice{nx: coarseSide, ny: coarseSide, squared: true}.system()
	for i := range coarse.x {
		coarse.x[i], coarse.y[i] = (coarse.x[i]-padding)*float64(k.spacing), (coarse.y[i]-padding)*float64(k.spacing)
	}
	parts := []system{coarse}
	for range k.fine {
		parts = append(parts, fine)
	}
	if k.sites {
		parts = append(parts, system{identity(pixels), fine.x, fine.y})
	}
	s, b := blockDiagonal(parts...)
	for p := range pixels {
		corner := (p/k.side/k.spacing+padding)*coarseSide + p%k.side/k.spacing + padding
		u, v := float64(p%k.side%k.spacing)/float64(k.spacing), float64(p/k.side%k.spacing)/float64(k.spacing)
		nodes := []int{corner, corner + 1, corner + coarseSide, corner + coarseSide + 1}
		weights := []float64{(1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v}
		for node := len(coarse.x) + p; node < len(s.x); node += pixels {
			nodes, weights = append(nodes, node), append(weights, 1)
		}
		addSquare(b, nodes, weights)
	}
	s.a = b.Matrix()
	return s
}

func identity(n int) Matrix {
	b := NewBuilder(n, n)
	for i := range n {
		b.Add(i, i, 1)
	}
	return b.Matrix()
}

// blockDiagonal joins systems, and returns the Builder of the result too.
func blockDiagonal(parts ...system) (system, *Builder) {
	var s system
	for _, p := range parts {
		s.x, s.y = append(s.x, p.x...), append(s.y, p.y...)
	}
	b, offset := NewBuilder(len(s.x), len(s.x)), 0
	for _, p := range parts {
		eachEntry(p.a, func(i, j, k int) { b.Add(offset+i, offset+j, p.a.Value[k]) })
		offset += p.a.Rows
	}
	s.a = b.Matrix()
	return s, b
}

// randomSystem has edges that pay no heed to the nodes' positions.
func randomSystem(rng *rand.Rand, n, edges int) system {
	s := system{x: make([]float64, n), y: make([]float64, n)}
	b := NewBuilder(n, n)
	for i := range n {
		s.x[i], s.y[i] = 20*rng.Float64(), 20*rng.Float64()
		b.Add(i, i, 0.2+rng.Float64())
	}
	for range edges {
		addSquare(b, []int{rng.IntN(n), rng.IntN(n)}, []float64{rng.NormFloat64(), rng.NormFloat64()})
	}
	s.a = b.Matrix()
	return s
}

func eachEntry(a Matrix, visit func(i, j, k int)) {
	for i := range a.Rows {
		for k := a.Start[i]; k < a.Start[i+1]; k++ {
			visit(i, int(a.Index[k]), int(k))
		}
	}
}

func toGonum(a Matrix) *mat.Dense {
	d := mat.NewDense(a.Rows, a.Cols, nil)
	eachEntry(a, func(i, j, k int) { d.Set(i, j, a.Value[k]) })
	return d
}

// guarded returns a random matrix with NaN between its rows, and a copy of it.
func guarded(rng *rand.Rand, rows, cols int) (dense.Matrix, *mat.Dense) {
	whole, twin := dense.New(rows, cols+3), mat.NewDense(rows, cols, nil)
	for k := range whole.Data {
		whole.Data[k] = math.NaN()
	}
	for i := range rows {
		for j := range cols {
			twin.Set(i, j, rng.NormFloat64())
			whole.Set(i, j, twin.At(i, j))
		}
	}
	return whole.View(0, 0, rows, cols), twin
}

// checkGuarded compares a matrix from guarded with want, and checks its guards.
func checkGuarded(t *testing.T, got dense.Matrix, want *mat.Dense, tolerance float64) {
	t.Helper()
	for k, v := range got.Data {
		i, j := k/got.Stride, k%got.Stride
		if j >= got.Cols {
			if !math.IsNaN(v) {
				t.Fatalf("%d columns: wrote %g past the end of row %d", got.Cols, v, i)
			}
		} else if !(math.Abs(v-want.At(i, j)) <= tolerance) {
			t.Fatalf("%d columns: (%d, %d) is %g, want %g", got.Cols, i, j, v, want.At(i, j))
		}
	}
}

// eachKernelSet runs a test under every kernel set this machine has.
func eachKernelSet(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	use := func(name string) {
		if err := dense.UseKernels(name); err != nil {
			t.Fatal(err)
		}
	}
	defer use(dense.Kernels())
	for _, name := range dense.KernelSets() {
		use(name)
		t.Run(name, test)
	}
}
