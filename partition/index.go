package partition

import (
	"cmp"
	"slices"
)

// Index finds, among many boxes, those near a place. It is a tree of bounding boxes.
type Index struct {
	box         Box
	reach       float64 // the greatest of its boxes' reaches
	item        int32
	left, right *Index
}

// NewIndex indexes one or more boxes, each with a reach in metres. On the sphere they must be written in one range of
// longitudes.
func NewIndex(boxes []Box, reaches []float64) *Index {
	leaves := make([]*Index, len(boxes))
	for i, b := range boxes {
		leaves[i] = &Index{box: b, reach: reaches[i], item: int32(i)}
	}
	return join(leaves)
}

func join(leaves []*Index) *Index {
	if len(leaves) == 1 {
		return leaves[0]
	}
	node := &Index{box: leaves[0].box}
	for _, leaf := range leaves {
		node.box, node.reach = Plane.Union(node.box, leaf.box), max(node.reach, leaf.reach)
	}
	slices.SortStableFunc(leaves, func(a, b *Index) int {
		if node.box.Width() > node.box.Height() {
			return cmp.Compare(a.box.Centre().X, b.box.Centre().X)
		}
		return cmp.Compare(a.box.Centre().Y, b.box.Centre().Y)
	})
	node.left, node.right = join(leaves[:len(leaves)/2]), join(leaves[len(leaves)/2:])
	return node
}

// Near appends to dst the boxes that p is within so many of their reaches of, plus slack metres.
func (n *Index) Near(p *Probe, reaches, slack float64, dst []int32) []int32 {
	if _, gap := p.Gap(&n.box); gap > reaches*n.reach+slack {
		return dst
	}
	if n.left == nil {
		return append(dst, n.item)
	}
	return n.right.Near(p, reaches, slack, n.left.Near(p, reaches, slack, dst))
}
