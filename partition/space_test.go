package partition

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func anywhere(random *rand.Rand) Point {
	return Point{720*random.Float64() - 360, math.Asin(2*random.Float64()-1) / Radians}
}

func anyBox(random *rand.Rand) Box {
	p := anywhere(random)
	return Box{p.X, p.Y, p.X + 200*random.Float64(), min(90, p.Y+40*random.Float64())}
}

func TestDistances(t *testing.T) {
	quarter := EarthRadius * math.Pi / 2
	for _, c := range []struct {
		space Space
		p, q  Point
		want  float64
	}{
		{Plane, Point{1, 1}, Point{4, 5}, 5},
		{Sphere, Point{10, 0}, Point{77, 90}, quarter},
		{Sphere, Point{135, 0}, Point{-135, 0}, quarter},
	} {
		if got := c.space.Distance(c.p, c.q); math.Abs(got/c.want-1) > 1e-12 {
			t.Errorf("from %v to %v is %v, want %v", c.p, c.q, got, c.want)
		}
	}
}

func TestBoxesKeepTheirPoints(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		a, b, p := anyBox(random), anyBox(random), anywhere(random)
		inA, inB := Sphere.Contains(a, p), Sphere.Contains(b, p)
		if (inA || inB) && !Sphere.Contains(Sphere.Union(a, b), p) {
			t.Fatalf("the union of %v and %v loses %v", a, b, p)
		}
		if inA && inB && !Sphere.Contains(Sphere.Clip(a, b), p) {
			t.Fatalf("clipping %v to %v loses %v", a, b, p)
		}
		corner := Point{a.MinX, a.MaxY}
		if !Sphere.Contains(Sphere.Grow(a, 1.000001*Sphere.Distance(corner, p)), p) {
			t.Fatalf("growing %v does not reach %v", a, p)
		}
	}
}

func TestEqualTilesBlendToOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	domain := Box{-180, -10, 180, 10}
	cores := Sphere.Cut(domain, 1200e3, 1000)
	for range 1000 {
		e, sum := Event{Point: Point{360 * random.Float64(), 14*random.Float64() - 7}}, 0.0
		for _, core := range cores {
			sum += Sphere.NewTile(core, domain, 100e3).Weight(Sphere, e)
		}
		if math.Abs(sum-1) > 1e-12 {
			t.Fatalf("the weights at %v sum to %v", e, sum)
		}
	}
}

func TestPolesAreNeverCutIntoWedges(t *testing.T) {
	globe := Sphere.Domain(Box{-179, -89, 179, 89})
	halved := []Box{globe}
	for range 7 {
		var next []Box
		for _, b := range halved {
			first, second := Sphere.Halve(b)
			next = append(next, first, second)
		}
		halved = next
	}
	for _, boxes := range [][]Box{halved, Sphere.Cut(globe, 2000e3, 1000)} {
		area := 0.0
		for _, b := range boxes {
			if area += Sphere.Area(b); max(-b.MinY, b.MaxY) == 90 && !Sphere.Rings(b) {
				t.Errorf("%v is a wedge", b)
			}
		}
		if want := 4 * math.Pi * EarthRadius * EarthRadius; math.Abs(area/want-1) > 1e-12 {
			t.Errorf("the boxes cover %v of the sphere", area/want)
		}
	}
	if Sphere.Cut(globe, 1, 1000) != nil {
		t.Error("the limit was passed")
	}
}

func TestIndexFindsWhatAScanFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	boxes := Sphere.Cut(Box{20, -90, 380, 90}, 1500e3, 1000)
	reaches := make([]float64, len(boxes))
	for i := range reaches {
		reaches[i] = 1e6 * random.Float64()
	}
	index := NewIndex(boxes, reaches)
	for range 500 {
		probe, times := NewProbe(Sphere, anywhere(random)), 3*random.Float64()
		var want []int32
		for i := range boxes {
			if _, gap := probe.Gap(&boxes[i]); gap <= times*reaches[i]+1e5 {
				want = append(want, int32(i))
			}
		}
		if got := slices.Sorted(slices.Values(index.Near(&probe, times, 1e5, nil))); !slices.Equal(got, want) {
			t.Fatalf("near %v are %v, want %v", probe.Point, got, want)
		}
	}
}

func TestQuantities(t *testing.T) {
	for text, want := range map[string]string{"500m": "500m", "5 km": "5km", "1500m": "1.5km", "1deg": "111km"} {
		var l Length
		if err := l.UnmarshalText([]byte(text)); err != nil || l.String() != want {
			t.Errorf("%q reads as %v, error %v", text, l, err)
		}
	}
	for text, want := range map[string]string{"90s": "1.5min", "15min": "15min", "36h": "1.5d", "1mo": "30.4d", "1y": "365d", "forever": "forever"} {
		var d Duration
		if err := d.UnmarshalText([]byte(text)); err != nil || d.String() != want {
			t.Errorf("%q reads as %v, error %v", text, d, err)
		}
	}
	for _, text := range []string{"", "5", "km", "-1km", "NaNm", "Infm", "5h"} {
		if new(Length).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q was taken for a length", text)
		}
	}
}
