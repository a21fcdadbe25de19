package fit

import (
	"math"

	"github.com/tilekrige/tilekrige/solver/covariance"
	"github.com/tilekrige/tilekrige/solver/dense"
)

// objective is a negative log likelihood, with its gradient and the lower triangle of its average information.
type objective struct {
	loss        float64
	rows        float64 // the number of rows that the loss is summed over
	gradient    []float64
	information dense.Matrix
}

func newObjective(parameters int) *objective {
	return &objective{gradient: make([]float64, parameters), information: dense.New(parameters, parameters)}
}

func (o *objective) add(other *objective) {
	o.loss, o.rows = o.loss+other.loss, o.rows+other.rows
	dense.Axpy(1, other.gradient, o.gradient)
	dense.Axpy(1, other.information.Data, o.information.Data)
}

// scorer is the workspace for the likelihood of a patch's inner rows given its first ones.
//
// Let C = L L' be the covariance, e = L^-1 y, and Z the inner rows of L^-1. Split C^-1 y = u + g, where u comes from
// the inner entries of e and g from the given ones. Then for a parameter with derivative D of C,
//
//	loss = sum over inner rows of log L_ii + e_i^2 / 2
//	gradient = trace(W D) / 2,    W = Z'Z - u u' - u g' - g u'
//	information = (Z D u)'(Z D u) / 2 + (Z D g)'(Z D g).
//
// Each D is a table over pairs of places times one over pairs of times, so W is summed over times once for each process
// and every parameter then costs only a pass over pairs of places.
type scorer struct {
	factor
	white       []float64
	left, right dense.Matrix // Z, then two rows whose products complete W
	w           dense.Matrix
	folded      dense.Matrix // a row for each process: W summed against its correlation in time, by pair of places
	carried     dense.Matrix // a row for each process: u and g carried to every time, by place
	products    dense.Matrix // two rows for each parameter: D u and D g
	whitened    dense.Matrix
	square      dense.Matrix

	slope, table, fold, carry []float64
}

// add adds the patch's share to o.
func (s *scorer) add(o *objective, k *kernel, p *patch, v *values) error {
	if err := s.compute(k, p, v); err != nil {
		return err
	}
	n, inner := len(p.rows), len(p.rows)-p.given
	s.white = resize(s.white, n)
	v.residuals(s.white, k.model, p.rows)
	dense.Trsv(dense.N, s.root, s.white)
	loss := dense.Dot(s.white[p.given:], s.white[p.given:]) / 2
	for a := p.given; a < n; a++ {
		loss += math.Log(s.root.At(a, a))
	}
	o.loss, o.rows = o.loss+loss, o.rows+float64(inner)
	if len(k.parameters) == 0 {
		return nil
	}
	s.invert(p)
	s.differentiate(o.gradient, k, p, v)
	s.whitened.Resize(2*len(k.parameters), inner)
	dense.Gemm(dense.N, dense.T, 1, s.products, s.left.View(0, 0, inner, n), 0, s.whitened)
	for i := range k.parameters {
		dense.Scale(math.Sqrt2/2, s.whitened.Row(2*i))
	}
	dense.Syrk(dense.N, 1, dense.Over(len(k.parameters), 2*inner, s.whitened.Data), 1, o.information)
	return nil
}

// invert fills left with Z, u and g, and the lower triangle of w with W, its diagonal halved.
func (s *scorer) invert(p *patch) {
	n, inner := len(p.rows), len(p.rows)-p.given
	s.left.Resize(inner+2, n)
	s.left.Zero()
	for i := range inner {
		s.left.Set(i, p.given+i, 1)
	}
	u, g := s.left.Row(inner), s.left.Row(inner+1)
	copy(u[p.given:], s.white[p.given:])
	copy(g, s.white[:p.given])
	dense.Trsm(dense.Right, dense.N, s.root, s.left)
	s.right.Resize(inner+2, n)
	s.right.CopyFrom(s.left)
	for a := range n {
		s.right.Set(inner, a, -u[a]-g[a])
		s.right.Set(inner+1, a, -u[a])
	}
	s.w.Resize(n, n)
	dense.GemmLower(dense.T, dense.N, 1, s.left, s.right, 0, s.w)
	for a := range n {
		s.w.Row(a)[a] /= 2
	}
}

// differentiate adds to the gradient and fills products.
func (s *scorer) differentiate(gradient []float64, k *kernel, p *patch, v *values) {
	m, places, pairs, times := k.model, len(p.places), len(s.lags), len(p.seconds)
	u, g := s.left.Row(s.left.Rows-2), s.left.Row(s.left.Rows-1)
	s.folded.Resize(len(m.Processes), pairs)
	s.folded.Zero()
	s.carried.Resize(len(m.Processes), 2*times*places)
	for j := range m.Processes {
		folded, inTime := s.folded.Row(j), s.inTime.Row(j)
		for a := range p.rows {
			foldRow(folded[triangle(int(p.place[a])):], s.w.Row(a)[:a+1], inTime[int(p.time[a])*times:], p.place, p.time)
		}
		s.carryInTime(s.carried.Row(j), inTime, p)
	}
	s.products.Resize(2*len(k.parameters), len(p.rows))
	s.table, s.fold, s.carry = resize(s.table, pairs), resize(s.fold, pairs), resize(s.carry, 2*times*places)
	for i, parameter := range k.parameters {
		du, dg := s.products.Row(2*i), s.products.Row(2*i+1)
		j, size, sum := parameter.process, 1.0, 0.0
		if parameter.isVariance() {
			size = *parameter.sd(m) * *parameter.sd(m)
		}
		switch parameter.kind {
		case noiseVariance:
			for a := range du {
				sum, du[a], dg[a] = sum+s.w.At(a, a), u[a], g[a]
			}
		case siteVariance:
			for a := range places {
				sum += s.folded.At(j, triangle(a)+a)
			}
			for a := range du {
				at := 2*int(p.time[a])*places + int(p.place[a])
				du[a], dg[a] = s.carried.At(j, at), s.carried.At(j, at+places)
			}
		case scaleVariance:
			sum = dense.Dot(s.folded.Row(j), s.scales.Row(parameter.scale))
			s.carryInSpace(du, dg, s.scales.Row(parameter.scale), s.carried.Row(j), p)
		case timeScale:
			s.slope, size = resize(s.slope, times*times), 1/nudge
			covariance.InTime(s.slope, s.seconds, k.nudged[i].Processes[j])
			dense.Axpy(-1, s.inTime.Row(j), s.slope)
			for a := range p.rows {
				sum += sumProducts(s.w.Row(a)[:a+1], s.inSpace.Row(j)[triangle(int(p.place[a])):], s.slope[int(p.time[a])*times:], p.place, p.time)
			}
			s.carryInTime(s.carry, s.slope, p)
			s.carryInSpace(du, dg, s.inSpace.Row(j), s.carry, p)
		case coefficient:
			for a, row := range p.rows {
				du[a], dg[a] = 0, v.design[parameter.scale][row]
			}
			sum = -dense.Dot(u, dg)
		default:
			size = 1 / nudge
			k.tables[p.frame.Cell][len(m.Scales)+i].At(s.table, s.lags)
			dense.Axpy(-1, s.scales.Row(parameter.scale), s.table)
			clear(s.carry)
			for j, process := range m.Processes {
				if sd := process.SD[parameter.scale]; sd > 0 {
					sum += sd * sd * dense.Dot(s.folded.Row(j), s.table)
					dense.Axpy(sd*sd, s.carried.Row(j), s.carry)
				}
			}
			s.carryInSpace(du, dg, s.table, s.carry, p)
		}
		gradient[i] += size * sum
		dense.Scale(size, du)
		dense.Scale(size, dg)
	}
}

func foldRow(dst, w, inTime []float64, place, time []int32) {
	place, time = place[:len(w)], time[:len(w)]
	for b, v := range w {
		dst[place[b]] += v * inTime[time[b]]
	}
}

func sumProducts(w, inSpace, inTime []float64, place, time []int32) (sum float64) {
	place, time = place[:len(w)], time[:len(w)]
	for b, v := range w {
		sum += v * inSpace[place[b]] * inTime[time[b]]
	}
	return sum
}

// carryInTime sets dst, by time, then u or g, then place, to the sum over the place's rows of inTime times u or g.
func (s *scorer) carryInTime(dst, inTime []float64, p *patch) {
	places, times := len(p.places), len(p.seconds)
	u, g := s.left.Row(s.left.Rows-2), s.left.Row(s.left.Rows-1)
	clear(dst)
	for a, place := range p.place {
		at := int(place)
		for _, r := range inTime[int(p.time[a])*times:][:times] {
			dst[at] += r * u[a]
			dst[at+places] += r * g[a]
			at += 2 * places
		}
	}
}

// carryInSpace completes D u and D g from what carryInTime made and a table over pairs of places.
func (s *scorer) carryInSpace(du, dg, table, carried []float64, p *patch) {
	places := len(p.places)
	s.square.Resize(places, places)
	for a := range places {
		copy(s.square.Row(a), table[triangle(a):][:a+1])
	}
	s.square.Symmetrize()
	for a, place := range p.place {
		row, at := s.square.Row(int(place)), carried[2*int(p.time[a])*places:]
		du[a], dg[a] = dense.Dot(row, at[:places]), dense.Dot(row, at[places:2*places])
	}
}
