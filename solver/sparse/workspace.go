package sparse

import "github.com/tilekrige/tilekrige/solver/dense"

// workspace is the scratch storage of a factorisation or a selected inverse.
type workspace struct {
	stack   []float64 // the fronts
	kernels *kernelSet
	panel   []float64 // one front's columns of L
}

func (an *Analysis) borrowWorkspace() *workspace {
	w, ok := an.workspaces.Get().(*workspace)
	if !ok {
		w = &workspace{stack: make([]float64, an.stackSize), panel: make([]float64, an.panelSize)}
	}
	w.kernels = kernels()
	return w
}

// matrix returns the storage of a front.
func (w *workspace) matrix(f *front) dense.Matrix {
	h := int(f.height)
	return dense.Matrix{Rows: h, Cols: h, Stride: f.stride(), Data: w.stack[f.stackStart:][:f.storage()]}
}

// trailing returns the rows and columns of a front that it does not eliminate.
func (w *workspace) trailing(f *front) dense.Matrix { return trailing(w.matrix(f), int(f.width)) }

// stride returns the distance between the rows of a front: a whole number of
// cache lines, and an odd one, so that a column spreads over the cache's sets.
func (f *front) stride() int {
	return ((int(f.height)+line-1)/line | 1) * line
}

func (f *front) storage() int { return int(f.height) * f.stride() }

// stackPlaces lays out a block of the given size for each front, and returns
// where each starts and the room they need. A block is in use from its front's
// turn to its parent's, whether the tree is walked up or down. Blocks at even
// and at odd depths go on two stacks that grow towards each other, so that a
// front's children are on top of the other stack and nothing is ever moved.
func (an *Analysis) stackPlaces(size func(s int) int) (start []int, room int) {
	stackOf := make([]uint8, len(an.fronts))
	for s := len(an.fronts) - 1; s >= 0; s-- {
		if p := an.fronts[s].parent; p != none {
			stackOf[s] = stackOf[p] ^ 1
		}
	}
	var used [2]int
	start = make([]int, len(an.fronts))
	ofChildren := make([]int, len(an.fronts))
	for s, own := range stackOf {
		start[s] = used[own]
		used[own] += size(s)
		room = max(room, used[0]+used[1])
		used[own^1] -= ofChildren[s]
		if p := an.fronts[s].parent; p == none {
			used[own] -= size(s)
		} else {
			ofChildren[p] += size(s)
		}
	}
	for s, own := range stackOf {
		if own == 1 {
			start[s] = room - start[s] - size(s)
		}
	}
	return start, room
}
