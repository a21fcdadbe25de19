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
	size := problem.Size{
		Model: p.Model, Fine: p.Fine, Columns: p.Values.Cols, NoSD: p.NoSD,
		Steps: float64(len(p.Steps)), Sites: float64(len(p.Sites)), Readings: float64(len(p.Readings)),
		TargetPlaces: float64(len(p.Targets.Places)), Targets: float64(p.Targets.Len()),
	}
	for _, w := range wanted {
		if w {
			size.TargetSteps++
		}
	}
	s := newShape(size)
	s.smoothed = float64(len(wanted) - slices.Index(wanted, true))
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
	m, n, w, p, columns := s.Sites, s.state, s.width, s.read, float64(s.Columns)
	record := recordLength(m, n, columns)
	filter := 2e-6 + 60e-9*n + (p*p*p+1.5*n*p*p+n*n*p+8*n*p*columns)*perFlop + 3*n*n*perElement
	weights := 3*w*m*perFlop + 8*w*perElement
	sd := 1.0
	if s.NoSD {
		sd = 0
	}
	kept := min(s.TargetPlaces, keptPlaces) * w
	weighed := s.TargetPlaces
	if weighed > keptPlaces {
		weighed = s.Targets
	}
	if way == byCarrying {
		held := s.Targets * (2*n + m + w + columns + 2)
		if s.NoSD || held > carriedBudget {
			return problem.Cost{Seconds: math.Inf(1)}
		}
		lags := s.smoothed - (s.TargetSteps+1)/2
		carry := (2*n*p+1.5*p*p)*perFlop + 3*n*perElement
		return problem.Cost{Seconds: s.Steps*filter + weighed*weights + s.Targets*(2*w*n*perFlop+lags*carry), Bytes: 8 * (2*record + held + kept)}
	}

	segment := segmentLength(s.smoothed, record)
	// Where nothing is missing, covariances typically settle within a few hundred steps.
	moving := 1.0
	if s.Readings >= s.Steps*s.Sites {
		moving = min(1, 0.1+250/s.Steps)
	}
	back := 1e-6 + 60e-9*n + 8*n*(n+p)*columns*perFlop + sd*((2*n*n*p+2.5*n*p*p+2*p*p*p)*perFlop+4*n*n*perElement)
	c := problem.Cost{
		Seconds: moving * ((s.Steps+s.smoothed-segment)*filter + (s.smoothed-1)*back),
		Bytes:   8 * ((segment+2)*record + (s.smoothed/max(1, segment)+3)*n*(n+columns)),
	}
	if way == bySmoothing {
		c.Seconds += weighed*weights + s.Targets*((2*w*columns+sd*2*n*(w+n))*perFlop+3*w*perElement)
		c.Bytes += 8 * (kept + pointSlab*(3*n+columns+1))
		return c
	}
	steps := batchLength(s.TargetSteps, w, columns, s.NoSD)
	batches := math.Ceil(s.TargetSteps / max(1, steps))
	basis := s.basisShare()
	place := 100e-9 + basis*(weights+sd*2*w*w*perFlop) + sd*min(1, steps-1)*(4*w+4*w*w/min(blockPlaces/2, max(1, s.TargetPlaces)))*perElement
	row := columns*(1e-9+2*w*basis*perFlop) + sd*min(1, steps-1)*5e-9
	c.Seconds += sd*moving*s.TargetSteps*((2*w*n*n+w*w*n)*perFlop+8*w*w*perElement) + s.TargetPlaces*(batches*place+s.TargetSteps*row)
	c.Bytes += 8 * (steps*columns*w + blockPlaces*(3*w+2*steps*(columns+1)+blockPlaces+termSlab) + sd*(min(s.TargetSteps, 2*steps)*w*(w+1)/2+4*w*w+3*w*n))
	return c
}

// basisShare estimates the rows of a block's basis for each of its places.
func (s shape) basisShare() float64 {
	nodes := 0.0
	for k, own := range s.Model.Scales {
		if held(s.Model, k) {
			// The targets are taken to cover half of the fine box.
			cells := s.Fine.Width() * s.Fine.Height() / 2 / (own.Lattice.DX * own.Lattice.DY)
			side := 2 + math.Sqrt(cells*min(1, blockPlaces/2/max(1, s.TargetPlaces)))
			nodes += side * side
		}
	}
	places := min(blockPlaces/2, max(1, s.TargetPlaces))
	if nodes > min(places/2, s.width) {
		return 1
	}
	return nodes / places
}
