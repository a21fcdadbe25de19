package partition

import "math"

// Tile is a core in space and a window in time, with the margins over which it blends into its neighbours.
//
// Its weight at an event is WeightX times WeightY times WeightTime. Weights are smooth, and positive up to a margin
// outside the core. Among tiles of one size they sum to one; divide by their sum, since sizes may differ.
type Tile struct {
	Core Box
	// MarginX and MarginY are half the width of the blend, in coordinate units. With a margin of zero the weight is 1
	// along the whole of that axis.
	MarginX, MarginY float64
	// From and To bound the window's core, and MarginTime is half the length of its blend, or zero as above.
	From, To, MarginTime int64
}

// ramp rises smoothly from 0 at -margin to 1 at margin, with ramp(d) + ramp(-d) = 1.
func ramp(d, margin float64) float64 {
	u := min(1, max(0, (d+margin)/(2*margin)))
	return u * u * (3 - 2*u)
}

func weight(fromLow, fromHigh, margin float64) float64 {
	if margin == 0 {
		return 1
	}
	return ramp(fromLow, margin) * ramp(fromHigh, margin)
}

// WeightX returns the factor of the blend weight that depends on X.
func (t Tile) WeightX(s Space, x float64) float64 {
	x = s.Near(x, t.Core.Centre().X)
	return weight(x-t.Core.MinX, t.Core.MaxX-x, t.MarginX)
}

// WeightY returns the factor of the blend weight that depends on Y.
func (t Tile) WeightY(y float64) float64 { return weight(y-t.Core.MinY, t.Core.MaxY-y, t.MarginY) }

// WeightTime returns the factor of the blend weight that depends on time.
func (t Tile) WeightTime(time int64) float64 {
	return weight(float64(time-t.From), float64(t.To-time), float64(t.MarginTime))
}

// Weight returns the blend weight at e.
func (t Tile) Weight(s Space, e Event) float64 {
	return t.WeightX(s, e.X) * t.WeightY(e.Y) * t.WeightTime(e.Time)
}

// Support returns the core with its margins.
func (t Tile) Support(s Space) Box {
	b := Box{t.Core.MinX - t.MarginX, t.Core.MinY - t.MarginY, t.Core.MaxX + t.MarginX, t.Core.MaxY + t.MarginY}
	if s == Sphere {
		b.MinY, b.MaxY = math.Max(-90, b.MinY), math.Min(90, b.MaxY)
	}
	return b
}
