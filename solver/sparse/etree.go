package sparse

// none marks a missing node: the parent of a root, the end of a list.
const none = -1

func filled(n int, v int32) []int32 {
	s := make([]int32, n)
	for i := range s {
		s[i] = v
	}
	return s
}

// eliminationTree returns, for each column of L, the first row below the
// diagonal in which it has an entry (Liu 1986).
func eliminationTree(a *permuted) []int32 {
	parent, shortcut := filled(a.size(), none), filled(a.size(), none)
	for row := range int32(a.size()) {
		for _, j := range a.row(row) {
			for j < row {
				up := shortcut[j]
				shortcut[j] = row
				if up == none {
					parent[j] = row
					break
				}
				j = up
			}
		}
	}
	return parent
}

// postorder returns the place of each node of a forest in an order that lists
// every subtree contiguously with its root last. Parents follow their children
// in the given numbering, and siblings keep their order.
func postorder(parent []int32) []int32 {
	size := filled(len(parent), 1)
	for j, p := range parent {
		if p != none {
			size[p] += size[j]
		}
	}
	// From the top down, each subtree takes the last free places of its parent's.
	place, free := make([]int32, len(parent)), make([]int32, len(parent))
	freeForRoots := int32(len(parent))
	for j := len(parent) - 1; j >= 0; j-- {
		end := &freeForRoots
		if p := parent[j]; p != none {
			end = &free[p]
		}
		place[j], free[j] = *end-1, *end-1
		*end -= size[j]
	}
	return place
}

// columnCounts returns the number of entries in each column of L, diagonal
// included (Gilbert, Ng and Peyton 1994).
//
// Row i of L is the union of the tree's paths from i's earlier neighbours up to
// i. Put +1 on each of those neighbours and on i, -1 where the paths of two
// that are consecutive in postorder meet, and -1 on i's parent: the sum over a
// subtree is then 1 if its root is in the row and 0 if not.
func columnCounts(a *permuted, parent []int32) []int32 {
	n := len(parent)
	count, previous := make([]int32, n), filled(n, none)
	// Following merged from a visited column ends at its lowest ancestor not yet
	// visited, which is where its path meets that of the column being visited.
	merged := filled(n, none)
	for _, j := range inversePermutation(postorder(parent)) {
		if previous[j] == none {
			count[j]++
		}
		for _, e := range a.column(j) {
			i := e.row
			if i == j {
				continue
			}
			count[j]++
			if previous[i] != none {
				count[representative(merged, previous[i])]--
			}
			previous[i] = j
		}
		if p := parent[j]; p != none {
			merged[j] = p
			count[p] += count[j] - 1
		}
	}
	return count
}

// representative follows link from j to its end, shortening the path on the way.
func representative(link []int32, j int32) int32 {
	end := j
	for link[end] != none {
		end = link[end]
	}
	for j != end {
		j, link[j] = link[j], end
	}
	return end
}
