package station

import (
	"math"
	"math/rand/v2"

	"github.com/tilekrige/tilekrige/solver/dense"
)

const (
	// settleShare is how far a covariance that is held still may be from the truth, as a share of the least variance at a
	// site, for each unit of a problem's tolerance.
	settleShare = 0.02
	// A covariance is looked at every settlePeriod steps, through that many probes.
	settlePeriod = 8
	probes       = 8
)

// settler watches a covariance through a run of like steps, to tell when it may be held still. Its changes only shrink
// along such a run, so the last change times the steps left bounds all that is to come. Their size is the Frobenius
// norm, estimated from products with vectors of random signs.
type settler struct {
	*filter
	signs, seen dense.Matrix
	// age is how many steps of the run have passed.
	age int
}

func (f *filter) newSettler() *settler {
	s := &settler{filter: f, signs: f.mem.matrix(probes, f.size()), seen: f.mem.zeros(probes, f.size())}
	r := rand.New(rand.NewPCG(1, 1))
	for i := range s.signs.Data {
		s.signs.Data[i] = float64(2*r.IntN(2) - 1)
	}
	return s
}

// settled is called at each step of a run, with the steps left in it. The covariance watched is the product of factors,
// of which the first is the filter's.
func (s *settler) settled(left int, factors ...dense.Matrix) bool {
	if s.age++; s.age%settlePeriod != 0 || left < settlePeriod || s.series.Tolerance == 0 {
		return false
	}
	defer s.mem.release(s.mem.top)
	product := s.signs
	for _, factor := range factors {
		next := s.mem.matrix(probes, s.size())
		dense.Gemm(dense.N, dense.N, 1, product, factor, 0, next)
		product = next
	}
	dense.Axpy(-1, product.Data, s.seen.Data)
	change := math.Sqrt(dense.Dot(s.seen.Data, s.seen.Data)/probes) / settlePeriod
	s.seen.CopyFrom(product)
	return s.age > settlePeriod && change*float64(left) <= settleShare*s.series.Tolerance*s.leastVariance(factors[0])
}

// leastVariance returns the least variance under p of the sum of the processes at a site.
func (s *space) leastVariance(p dense.Matrix) float64 {
	least := math.Inf(1)
	for i := range s.sites {
		sum := 0.0
		for a := range s.processes {
			for b := range s.processes {
				sum += p.At(a*s.sites+i, b*s.sites+i)
			}
		}
		least = min(least, sum)
	}
	return least
}
