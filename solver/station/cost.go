package station

import (
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/solver/problem"
	"github.com/tilekrige/tilekrige/solver/spde"
)

// Seconds on one core with AVX-512.
const (
	perFlop    = 1 / 105e9 // in dense products
	perElement = 0.2e-9    // in a pass over a matrix
)

// carriedBudget is the most numbers that carrying targets may hold.
const carriedBudget = 4 << 20

// shape is the size of a problem in the filter's terms.
type shape struct {
	problem.Size
	// state and width are the lengths of the state and of a row of weights, and read is the sites read in a step.
	state, width, read float64
	// smoothed is how many steps there are from the first target on.
	smoothed float64
}

func newShape(size problem.Size) shape {
	s := shape{Size: size, read: min(size.Sites, size.Readings/max(1, size.Steps)), smoothed: size.Steps}
	for _, p := range size.Model.Processes {
		if p.Variance() > 0 {
			s.width += size.Sites
			s.state += size.Sites * float64(p.Temporal().Dim())
		}
	}
	return s
}

func shapeOf(p *problem.Problem, wanted []bool) shape {
	s := newShape(p.Size())
	s.smoothed = float64(len(wanted) - slices.Index(wanted, true))
	_, inside := sitesByGap(p, boxOf(p))
	s.OuterSites = float64(len(p.Sites) - inside)
	return s
}

// Cost estimates what Solve takes for a problem of this size.
func Cost(size problem.Size) problem.Cost {
	s := newShape(size)
	space, time := s.spaceCost(), s.routeCost(s.cheapest())
	// Solve knows where the targets begin, and may choose another route.
	for _, way := range []route{byCarrying, bySmoothing, byMaps} {
		if other := s.routeCost(way); other.Seconds < 4*time.Seconds {
			time.Bytes = max(time.Bytes, other.Bytes)
		}
	}
	const fixedBytes, slack = 8 << 20, 1.3
	return problem.Cost{Seconds: space.Seconds + time.Seconds, Bytes: fixedBytes + slack*(space.Bytes+time.Bytes)}
}

func (s shape) cheapest() route {
	best := bySmoothing
	for _, way := range []route{byCarrying, byMaps} {
		if s.routeCost(way).Seconds < s.routeCost(best).Seconds {
			best = way
		}
	}
	return best
}

// spaceCost is the cost of newSpace, and of the lists of steps and targets.
func (s shape) spaceCost() problem.Cost {
	m, processes := s.Sites, float64(len(s.Model.Processes))
	c := problem.Cost{
		Seconds: s.width * m * m * perFlop,
		Bytes:   16*s.width*m + (s.TargetPlaces+m)*(32+8*processes) + 32*s.Steps,
	}
	if s.Targets != s.TargetPlaces*s.TargetSteps {
		c.Bytes += 4 * s.Targets
	}
	for k, own := range s.Model.Scales {
		if own.Formula {
			c.Seconds += (m*processes + s.TargetPlaces) * (60e-9 + m*6e-9)
			c.Bytes += 40*s.TargetPlaces + 100*m
			continue
		}
		columns, rows := spde.Shape(s.Model.Space, own, s.Fine)
		nodes := float64(columns * rows)
		c.Seconds += s.TargetPlaces * 100e-9
		c.Bytes += 56*(s.TargetPlaces+m) + 100*nodes
		if !held(s.Model, k) {
			continue
		}
		// A separator is order nodes thick, so the factor grows as its square and the work as its cube.
		order, side := float64(own.Order), float64(min(columns, rows))
		if own.Anisotropy.Ratio > 1 {
			order *= 1.15 // for the ties along the diagonals
		}
		entries := nodes * order * order * 2.5 * math.Log2(side+2)
		factor := nodes * (0.15e-6*order + 25*side*order*order*order*perFlop)
		c.Seconds += nodes*(0.1e-6+0.2e-6*order) + factor
		c.Bytes += 10*entries + nodes*(300+200*order*order) + 8*m*m
		if all := m + s.TargetPlaces; fewPlaces(s.TargetPlaces, nodes) {
			c.Seconds += 4 * side * order * all * (all + side*order) * perFlop
			c.Bytes += 8*all*(all+s.TargetPlaces+8*side*order) + 200*all
		} else {
			c.Seconds += 2*factor + m*(6*entries*perFlop+4*nodes*perElement)
			c.Bytes += 8*nodes*solveWidth + 8*m*min(nodes, 4*s.TargetPlaces)
		}
	}
	return c
}

// routeCost is the cost of everything after newSpace.
func (s shape) routeCost(way route) problem.Cost {
	switch way {
	case byCarrying:
		return s.carryingCost()
	case bySmoothing:
		n, w, columns := s.state, s.width, float64(s.Columns)
		return sum(s.smootherCost(), s.weightsCost(), problem.Cost{
			Seconds: s.Targets * ((2*w*columns+s.sd()*2*n*(w+n))*perFlop + 3*w*perElement),
			Bytes:   8 * pointSlab * (3*n + columns + 1),
		})
	}
	whole, share := sum(s.smootherCost(), s.mapsCost()), s.thinnedShare()
	if s.NoSD {
		return whole
	}
	// Whether thin succeeds is not known, so memory must allow for both outcomes.
	means, part := s, s
	means.NoSD = true
	part.Sites, part.state, part.width, part.read = share*s.Sites, share*s.state, share*s.width, share*s.read
	first := means.smootherCost()
	whole.Bytes = max(whole.Bytes, first.Bytes) + 8*(s.TargetSteps*(s.width*float64(s.Columns)+16)+s.Steps*4*probesASide+4*s.state*s.state)
	if share <= mostKept {
		whole.Seconds = 1.2*first.Seconds + part.smootherCost().Seconds + part.mapsCost().Seconds
	}
	return whole
}

func sum(costs ...problem.Cost) (total problem.Cost) {
	for _, c := range costs {
		total.Seconds, total.Bytes = total.Seconds+c.Seconds, total.Bytes+c.Bytes
	}
	return total
}

// sd is one if variances are wanted, and else zero.
func (s shape) sd() float64 {
	if s.NoSD {
		return 0
	}
	return 1
}

// thinnedShare estimates the share of the sites that thin keeps: those among the targets, and a ring round them.
func (s shape) thinnedShare() float64 {
	inside := max(0, s.Sites-s.OuterSites)
	side := math.Sqrt(inside) + 4.5
	return min(1, max(side*side, inside+leastRing)/max(1, s.Sites))
}

// filterSeconds is the time of one step of the filter.
func (s shape) filterSeconds() float64 {
	n, p := s.state, s.read
	return 2e-6 + 60e-9*n + (p*p*p+1.5*n*p*p+n*n*p+8*n*p*float64(s.Columns))*perFlop + 3*n*n*perElement
}

// weightsSeconds is the time of one place's weights.
func (s shape) weightsSeconds() float64 { return 3*s.width*s.Sites*perFlop + 8*s.width*perElement }

// weightsCost is the cost of the weights of targets taken one by one.
func (s shape) weightsCost() problem.Cost {
	if s.TargetPlaces > keptPlaces {
		return problem.Cost{Seconds: s.Targets * s.weightsSeconds()}
	}
	return problem.Cost{Seconds: s.TargetPlaces * s.weightsSeconds(), Bytes: 8 * s.TargetPlaces * s.width}
}

func (s shape) carryingCost() problem.Cost {
	m, n, w, p := s.Sites, s.state, s.width, s.read
	held := s.Targets * (n + m + w + float64(s.Columns) + 2)
	if s.NoSD || held > carriedBudget {
		return problem.Cost{Seconds: math.Inf(1)}
	}
	lags := s.smoothed - (s.TargetSteps+1)/2
	carry := (2*n*p+1.5*p*p)*perFlop + 3*n*perElement
	return sum(s.weightsCost(), problem.Cost{Seconds: s.Steps*s.filterSeconds() + s.Targets*(2*w*n*perFlop+lags*carry), Bytes: 8 * (held + (n+m)*(n+m))})
}

// moving estimates the share of steps at which covariances change. Where nothing is missing, they typically settle
// within a few hundred steps.
func (s shape) moving() float64 {
	if s.read < s.Sites {
		return 1
	}
	return min(1, 0.1+250/s.Steps)
}

func (s shape) smootherCost() problem.Cost {
	n, p, columns := s.state, s.read, float64(s.Columns)
	segment, record := segmentLength(s.smoothed, s.Sites, n, columns, s.NoSD)
	back := 1e-6 + 60e-9*n + 8*n*(n+p)*columns*perFlop + s.sd()*((2*n*n*p+2.5*n*p*p+2*p*p*p)*perFlop+4*n*n*perElement)
	return problem.Cost{
		Seconds: s.moving() * ((s.Steps+s.smoothed-segment)*s.filterSeconds() + max(0, s.smoothed-1)*back),
		Bytes:   8 * (segment*(record+100+2*s.Sites) + 2*record + (s.smoothed/max(1, segment)+4)*n*(n+columns)),
	}
}

func (s shape) mapsCost() problem.Cost {
	n, w, columns, sd := s.state, s.width, float64(s.Columns), s.sd()
	steps := batchLength(s.TargetSteps, w, columns, s.NoSD)
	batches, changing := math.Ceil(s.TargetSteps/max(1, steps)), sd*min(1, max(0, steps-1))
	basis := s.basisShare()
	place := 100e-9 + basis*(8*w*perElement+sd*(s.weightsSeconds()+2*w*w*perFlop)) + changing*(4*w+4*w*w/s.blockSize())*perElement
	row := columns*(1e-9+2*w*basis*perFlop) + changing*8e-9
	return problem.Cost{
		Seconds: sd*s.moving()*s.TargetSteps*((2*w*n*n+w*w*n)*perFlop+8*w*w*perElement) + s.TargetPlaces*(batches*place+s.TargetSteps*row),
		Bytes:   8 * (2*steps*columns*w + blockPlaces*(4*w+2*steps*(columns+1)+blockPlaces+termSlab) + sd*(min(s.TargetSteps, 2*steps)*w*(w+1)/2+4*w*w+3*w*n)),
	}
}

// blockSize estimates the places in a block.
func (s shape) blockSize() float64 { return min(blockPlaces/2, max(1, s.TargetPlaces)) }

// basisShare estimates the rows of a block's basis for each of its places.
func (s shape) basisShare() float64 {
	nodes := 0.0
	for k, own := range s.Model.Scales {
		if own.Formula {
			return 1
		}
		if held(s.Model, k) {
			// The targets are taken to cover half of the fine box.
			cells := s.Fine.Width() * s.Fine.Height() / 2 / (own.Lattice.DX * own.Lattice.DY)
			side := 2 + math.Sqrt(cells*s.blockSize()/max(1, s.TargetPlaces))
			nodes += side * side
		}
	}
	places := s.blockSize()
	if nodes > min(places/2, s.width) {
		return 1
	}
	return nodes / places
}
