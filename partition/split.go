package partition

import "math"

// capLatitude is where the caps begin: a ring of latitudes that reaches a pole is never cut into wedges.
const capLatitude = 75

// Domain returns the box that tiles must cover to hold extent. On the sphere, one that nearly rings it does so, and one
// that nearly reaches a pole as well does that too.
func (s Space) Domain(extent Box) Box {
	slack := 1e-9 * max(extent.Width(), extent.Height(), math.Abs(extent.MinX), math.Abs(extent.MinY), 1e-3)
	b := Box{extent.MinX - slack, extent.MinY - slack, extent.MaxX + slack, extent.MaxY + slack}
	if s == Plane {
		return b
	}
	b.MinY, b.MaxY = max(-90, b.MinY), min(90, b.MaxY)
	if b.Width() > 300 || (b.Width() > 150 && max(-b.MinY, b.MaxY) > 85) {
		b.MaxX = b.MinX + 360
		if b.MinY < -85 {
			b.MinY = -90
		}
		if b.MaxY > 85 {
			b.MaxY = 90
		}
	}
	return b
}

// Capped reports whether b rings the sphere and reaches a pole.
func (s Space) Capped(b Box) bool { return s.Rings(b) && (b.MinY == -90 || b.MaxY == 90) }

// Halve cuts b in two across its longer side, or cuts a polar cap off it.
func (s Space) Halve(b Box) (first, second Box) {
	first, second = b, b
	width, height := s.Sides(b)
	cut := b.Centre()
	switch {
	case s.Capped(b) && b.MaxY == 90 && b.MinY < 2*capLatitude-90:
		cut.Y = capLatitude
	case s.Capped(b) && b.MinY == -90 && b.MaxY > 90-2*capLatitude:
		cut.Y = -capLatitude
	case !s.Capped(b) && width > height:
		first.MaxX, second.MinX = cut.X, cut.X
		return first, second
	}
	first.MaxY, second.MinY = cut.Y, cut.Y
	return first, second
}

// Cut covers b with a grid of boxes whose sides are at most the given metres. It returns nil if that takes more than
// limit boxes.
func (s Space) Cut(b Box, side float64, limit int) []Box {
	_, height := s.Sides(b)
	rows := max(1, math.Ceil(height/side-1e-6))
	if rows > float64(limit) {
		return nil
	}
	var boxes []Box
	for j := range int(rows) {
		band := Box{b.MinX, edge(b.MinY, b.MaxY, j, rows), b.MaxX, edge(b.MinY, b.MaxY, j+1, rows)}
		width, _ := s.Sides(band)
		columns := max(1, math.Ceil(width/side-1e-6))
		if s.Capped(band) {
			columns = 1
		}
		if float64(len(boxes))+columns > float64(limit) {
			return nil
		}
		for i := range int(columns) {
			boxes = append(boxes, Box{edge(b.MinX, b.MaxX, i, columns), band.MinY, edge(b.MinX, b.MaxX, i+1, columns), band.MaxY})
		}
	}
	return boxes
}

// edge returns the end of the i-th of so many equal parts, and high itself for the last.
func edge(low, high float64, i int, parts float64) float64 {
	if float64(i) == parts {
		return high
	}
	return low + (high-low)*float64(i)/parts
}

// NewTile returns the tile on a core within domain. It blends over about margin metres on either side of each edge, but
// not along an axis that it spans alone.
func (s Space) NewTile(core, domain Box, margin float64) Tile {
	t := Tile{Core: core}
	perX, perY := s.Metres(core.Centre().Y)
	if core.Width() < domain.Width() {
		t.MarginX = min(margin/perX, core.Width()/4)
	}
	if core.Height() < domain.Height() {
		t.MarginY = min(margin/perY, core.Height()/4)
	}
	return t
}
