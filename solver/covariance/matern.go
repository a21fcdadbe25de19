package covariance

import (
	"math"
	"sync"
)

// A table has 2^pieceBits cubic pieces for each doubling of its argument, so that the argument's own bits index it.
const (
	pieceBits  = 5
	pieceShift = 52 - pieceBits
	firstPiece = (1023 - 44) << pieceBits // 2^-44, where the correlation is 1 to twelve digits
	lastPiece  = (1023 + 11) << pieceBits // 2^11, where it is 0 to seventeen
	pieces     = lastPiece - firstPiece + 2
)

// table interpolates, in q = (kappa distance)^2, the covariance of (1 - laplacian)^(-order/2) white noise on the plane:
//
//	1 / (4 pi Gamma(order))  integral over s > 0 of  s^(order-2) exp(-s - q/(4s)).
//
// Its first and last pieces are constant. The error is below 1e-8 of the variance.
type table [pieces][4]float64

// tables is indexed by order.
var tables = [...]func() *table{1: lazyTable(1), 2: lazyTable(2), 3: lazyTable(3)}

func lazyTable(order int) func() *table {
	return sync.OnceValue(func() *table { return newTable(order) })
}

func newTable(order int) *table {
	// The trapezoid rule in log s converges geometrically.
	const step, nodes = 0.25, 168
	var inverse, weight [nodes]float64
	for i := range nodes {
		s := math.Exp(4.5 - step*float64(i))
		inverse[i], weight[i] = 0.25/s, step*math.Pow(s, float64(order-1))*math.Exp(-s)/(4*math.Pi*math.Gamma(float64(order)))
	}
	at := func(piece int) (q, value, slope float64) {
		q = math.Float64frombits(uint64(firstPiece+piece) << pieceShift)
		for i := 0; i < nodes && q*inverse[i] < 60; i++ {
			term := weight[i] * math.Exp(-q*inverse[i])
			value, slope = value+term, slope-term*inverse[i]
		}
		return q, value, slope
	}
	t := new(table)
	q0, v0, s0 := at(0)
	t[0][0] = v0
	for piece := 1; piece < pieces-1; piece++ {
		q1, v1, s1 := at(piece)
		a, b := s0*(q1-q0), s1*(q1-q0)
		t[piece] = [4]float64{v0, a, 3*(v1-v0) - 2*a - b, 2*(v0-v1) + a + b}
		q0, v0, s0 = q1, v1, s1
	}
	return t
}

func (t *table) at(q float64) float64 {
	bits := math.Float64bits(q)
	c := &t[min(max(int64(bits)>>pieceShift-(firstPiece-1), 0), pieces-1)]
	x := math.Float64frombits(bits<<(12+pieceBits)>>12|1023<<52) - 1
	return c[0] + x*c[1] + x*x*(c[2]+x*c[3])
}
