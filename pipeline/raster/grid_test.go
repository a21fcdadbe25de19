package raster

import (
	"encoding"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tilekrige/tilekrige/partition"
)

func parse[T any, P interface {
	*T
	encoding.TextUnmarshaler
}](t *testing.T, text string) (v T) {
	t.Helper()
	if text != "" {
		if err := P(&v).UnmarshalText([]byte(text)); err != nil {
			t.Fatalf("%q: %v", text, err)
		}
	}
	return v
}

// censusOf counts places given as x, y, x, y and so on.
func censusOf(space partition.Space, coordinates ...float64) *partition.Census {
	c := partition.NewCensus(space)
	for p := range slices.Chunk(coordinates, 2) {
		c.Add(p[:1], p[1:], nil)
	}
	return c
}

func censusOfGrid(space partition.Space, g partition.Grid, write func(float64) float64) *partition.Census {
	var coordinates []float64
	for i := range g.NX * g.NY {
		p := g.At(i%g.NX, i/g.NX)
		coordinates = append(coordinates, write(p.X), write(p.Y))
	}
	return censusOf(space, coordinates...)
}

func same(v float64) float64 { return v }

func TestChooseGrid(t *testing.T) {
	type grid = partition.Grid
	plane := censusOf(partition.Plane, 1200, 300, 21200, 5100, 7777, 900)
	dateline := censusOf(partition.Sphere, 171, 10, -172, 20, 179, 13)
	globe := censusOf(partition.Sphere)
	for i := range 500 {
		globe.Add([]float64{math.Mod(float64(i)*137.5, 360)}, []float64{math.Mod(float64(i)*41.3, 179.8) - 89.9}, nil)
	}
	own := grid{X0: 500, Y0: 250, DX: 1000, DY: 500, NX: 20, NY: 10}
	gridded := censusOfGrid(partition.Plane, own, same)
	for name, c := range map[string]struct {
		census     *partition.Census
		cell, bbox string
		want       grid
	}{
		"default":          {plane, "", "", grid{X0: 1200, Y0: 300, DX: 100, DY: 100, NX: 201, NY: 49}},
		"multiples":        {plane, "1km", "", grid{X0: 1000, Y0: 0, DX: 1000, DY: 1000, NX: 21, NY: 6}},
		"bbox":             {plane, "1km", "0,0,4000,3000", grid{X0: 500, Y0: 500, DX: 1000, DY: 1000, NX: 4, NY: 3}},
		"cell beyond bbox": {plane, "9km", "0,0,4000,3000", grid{X0: 2000, Y0: 1500, DX: 9000, DY: 9000, NX: 1, NY: 1}},
		"own":              {gridded, "", "", own},
		"own, cut":         {gridded, "", "-2000,0,3000,1000", grid{X0: -1500, Y0: 250, DX: 1000, DY: 500, NX: 5, NY: 2}},
		"over dateline":    {dateline, "1deg", "", grid{X0: 171, Y0: 10, DX: 1, DY: 1, NX: 18, NY: 11}},
		"dateline bbox":    {dateline, "1deg", "178,0,-178,2", grid{X0: 178.5, Y0: 0.5, DX: 1, DY: 1, NX: 4, NY: 2}},
		"ring":             {globe, "10deg", "", grid{X0: 0, Y0: -90, DX: 10, DY: 10, NX: 36, NY: 19}},
		"short of poles":   {globe, "40deg", "", grid{X0: 0, Y0: -80, DX: 40, DY: 40, NX: 9, NY: 5}},
	} {
		got, err := GridRequest{parse[Cell](t, c.cell), parse[BBox](t, c.bbox)}.Choose(c.census)
		if c.census == globe {
			got.X0 = math.Mod(got.X0, got.DX) // a ring may start anywhere
		}
		if err != nil || got != c.want {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, c.want)
		}
	}
}

func TestLengthOnTheSphereIsSquare(t *testing.T) {
	g, err := GridRequest{Cell: parse[Cell](t, "10km")}.Choose(censusOf(partition.Sphere, 0, 59, 5, 61))
	if err != nil || math.Abs(g.DX/g.DY-2) > 1e-9 || math.Abs(g.DY-0.08993) > 1e-5 {
		t.Errorf("got %+v, %v", g, err)
	}
}

func TestGridsThatAreRefused(t *testing.T) {
	plane, sphere := censusOf(partition.Plane, 0, 0, 1e6, 1e6), censusOf(partition.Sphere, 0, 0, 9, 9)
	for _, c := range []struct {
		census           *partition.Census
		cell, bbox, want string
	}{
		{plane, "0.1m", "", "1e+14 cells"},
		{plane, "1e-300m", "", "cells"},
		{plane, "1deg", "", "give a length"},
		{plane, "", "5,0,1,1", "east before its west"},
		{sphere, "", "0,0,5000,5000", "not on the globe"},
		{censusOf(partition.Plane, 3, 4), "", "", "one place"},
	} {
		if _, err := (GridRequest{parse[Cell](t, c.cell), parse[BBox](t, c.bbox)}).Choose(c.census); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("--cell %s --bbox %s: got %v, want %q", c.cell, c.bbox, err, c.want)
		}
	}
}

func TestTextsThatAreRefused(t *testing.T) {
	for into, texts := range map[encoding.TextUnmarshaler][]string{
		new(Cell): {"5", "0km", "-1m", "NaNdeg"},
		new(BBox): {"1,2,3", "0,5,1,5", "a,0,1,1", "0,0,Inf,1"},
		new(Step): {"1", "0d", "1.5mo", "0y", "forever", "1e-9s"},
	} {
		for _, text := range texts {
			if into.UnmarshalText([]byte(text)) == nil {
				t.Errorf("%T accepts %q", into, text)
			}
		}
	}
}

func TestLabels(t *testing.T) {
	g := partition.Grid{X0: 179.7, Y0: 0.1, DX: 0.1, DY: 0.1, NX: 6, NY: 3}
	for west, want := range map[float64][]float64{-179: {179.7, 179.8, 179.9, -180, -179.9, -179.8}, 181: {179.7, 179.8, 179.9, 180, 180.1, 180.2}} {
		c := censusOf(partition.Sphere, 179, 0, west, 1)
		if m := New(c, c, g); !slices.Equal(m.X, want) || !slices.Equal(m.Y, []float64{0.1, 0.2, 0.3}) {
			t.Errorf("got %v and %v, want %v", m.X, m.Y, want)
		}
	}
	single := func(v float64) float64 { return float64(float32(v)) }
	g = partition.Grid{X0: 100, Y0: 40, DX: 1. / 120, DY: 1. / 120, NX: 30, NY: 30}
	c := censusOfGrid(partition.Sphere, g, single)
	own, _ := c.Grid()
	for i, x := range New(c, c, own).X {
		if x != single(g.At(i, 0).X) {
			t.Fatalf("column %d is at %v, which is not how the input writes it", i, x)
		}
	}
}

func TestNearest(t *testing.T) {
	ring := partition.Grid{X0: 0, Y0: -10, DX: 10, DY: 10, NX: 36, NY: 3}
	for x, want := range map[float64]int{0: 0, -4.9: 0, 356: 0, 355: 0, -5.1: 35, 184: 18, -174: 19} {
		if i, j, ok := Nearest(partition.Sphere, ring, partition.Point{X: x, Y: 4}); i != want || j != 1 || !ok {
			t.Errorf("longitude %v is in cell %d, %d (%v), want %d, 1", x, i, j, ok, want)
		}
	}
	if _, _, ok := Nearest(partition.Plane, ring, partition.Point{X: -6}); ok {
		t.Error("a point outside the grid has a cell")
	}
}
