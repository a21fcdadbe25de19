package holdout

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/kdtree"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// neighbours is how many places the baseline averages.
const neighbours = 12

// InverseDistance predicts each target, less level, as the average of the readings at the 12 nearest places, weighted
// by the inverse square of their distance.
//
// Each reading and target belongs to the nearest of steps, which are times in order. A target takes the readings of its
// own step, or if that has none, of the nearest that has. With no readings at all it is predicted as level.
func InverseDistance(space partition.Space, steps []int64, level float64, readings, targets *problem.Readings) []float32 {
	predicted := make([]float32, targets.Len())
	readings = readings.Canonical()
	readingsAt, targetsAt := map[int64][]int{}, map[int64][]int{}
	for i := range readings.Len() {
		step := nearest(steps, readings.Event(i).Time)
		readingsAt[step] = append(readingsAt[step], i)
	}
	occupied := slices.Sorted(maps.Keys(readingsAt))
	for i := 0; i < targets.Len() && len(occupied) > 0; i++ {
		step := nearest(occupied, targets.Event(i).Time)
		targetsAt[step] = append(targetsAt[step], i)
	}
	for step, wanted := range targetsAt {
		s := newScatter(space, readings, readingsAt[step])
		for _, i := range wanted {
			predicted[i] = float32(s.at(space.Embed(targets.Event(i).Point)) - level)
		}
	}
	return predicted
}

func nearest(times []int64, t int64) int64 {
	i, _ := slices.BinarySearch(times, t)
	if i == len(times) || (i > 0 && t-times[i-1] <= times[i]-t) {
		i--
	}
	return times[i]
}

// A scatter holds the mean reading at each of some places.
type scatter struct {
	tree *kdtree.Tree
	sums map[[3]float64]struct{ sum, count float64 }
}

func newScatter(space partition.Space, readings *problem.Readings, rows []int) *scatter {
	s := &scatter{sums: map[[3]float64]struct{ sum, count float64 }{}}
	var points kdtree.Points
	for _, i := range rows {
		p := space.Embed(readings.Event(i).Point)
		at := s.sums[p]
		if at.count == 0 {
			points = append(points, p[:])
		}
		at.sum, at.count = at.sum+readings.Value[i], at.count+1
		s.sums[p] = at
	}
	// Inserting in the order of a hash balances the tree, where kdtree.New would choose its pivots at random.
	hash := func(p kdtree.Point) uint64 { return partition.HashPoint(partition.Point{X: p[0] + p[2], Y: p[1]}) }
	slices.SortStableFunc(points, func(a, b kdtree.Point) int { return cmp.Compare(hash(a), hash(b)) })
	s.tree = new(kdtree.Tree)
	for _, p := range points {
		s.tree.Insert(p, false)
	}
	return s
}

func (s *scatter) at(p [3]float64) float64 {
	found := kdtree.NewNKeeper(neighbours)
	s.tree.NearestSet(found, kdtree.Point(p[:]))
	var sum, total float64
	for _, near := range found.Heap {
		at := s.sums[[3]float64(near.Comparable.(kdtree.Point))]
		weight := 1 / math.Max(near.Dist, 1e-18) // Dist is squared
		sum, total = sum+weight*at.sum/at.count, total+weight
	}
	return sum / total
}
