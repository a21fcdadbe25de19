package raster

import (
	"strings"
	"testing"

	"github.com/tilekrige/tilekrige/partition"
)

// picture draws a mask with north at the top.
func picture(s *Stencil) string {
	var rows []string
	for _, spans := range s.Mask() {
		row := []byte(strings.Repeat(".", s.grid.NX))
		for _, span := range spans {
			copy(row[span.From:], strings.Repeat("#", span.Len()))
		}
		rows = append([]string{string(row)}, rows...)
	}
	return strings.Join(rows, " ")
}

const donut = `{"type": "FeatureCollection", "features": [
	{"type": "Feature", "geometry": null},
	{"type": "Feature", "geometry": {"type": "Point", "coordinates": [0, 0]}},
	{"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [
		[[0, 0, 7], [3, 0, 7], [3, 3, 7], [0, 3, 7], [0, 0, 7]], [[1, 1], [2, 1], [2, 2], [1, 2], [1, 1]]]}},
	{"type": "Feature", "geometry": {"type": "GeometryCollection", "geometries": [
		{"type": "MultiPolygon", "coordinates": [[[[2, 0], [6.2, 0], [2, 4.2], [2, 0]]]]}]}}]}`

func TestPolygons(t *testing.T) {
	for _, c := range []struct {
		space      partition.Space
		x0         float64
		text, want string
	}{
		{partition.Plane, 0.5, donut, "..#... ####.. #.###. ######"},
		{partition.Sphere, 357.5, donut, ".....# ...### ...#.# ...###"},
		{partition.Sphere, 177.5, `{"type": "MultiPolygon", "coordinates": [
			[[[179, 0], [180, 0], [180, 1], [179, 1]]], [[[-180, 0], [-178, 0], [-178, 2], [-180, 2]]]]}`, "...... ...... ...##. ..###."},
		{partition.Sphere, 177.5, `{"type": "Polygon", "coordinates": [[[-180, 3], [180, 3], [180, 90], [-180, 90]]]}`, "###### ...... ...... ......"},
	} {
		polygons, err := ParsePolygons([]byte(c.text))
		if err != nil {
			t.Fatal(err)
		}
		s := NewStencil(c.space, partition.Grid{X0: c.x0, Y0: 0.5, DX: 1, DY: 1, NX: 6, NY: 4})
		for _, p := range polygons {
			s.AddPolygon(p)
		}
		if got := picture(s); got != c.want {
			t.Errorf("from %v: got %s, want %s", c.x0, got, c.want)
		}
	}
}

func TestCellsOfACoarserGrid(t *testing.T) {
	coarse := partition.Grid{X0: 1, Y0: 1, DX: 2, DY: 2, NX: 3, NY: 2}
	s := NewStencil(partition.Plane, partition.Grid{X0: 0.5, Y0: 0.5, DX: 1, DY: 1, NX: 6, NY: 4})
	for _, p := range []partition.Point{{X: 1.01, Y: 0.99}, {X: 5, Y: 3}, {X: 3, Y: 3}, {X: 5, Y: 3}} {
		s.AddCell(p, coarse)
	}
	if got, want := picture(s), "..#### ..#### ##.... ##...."; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzPolygons(f *testing.F) {
	for _, seed := range []string{donut, `{"type":"Polygon","coordinates":[[],[[1]]]}`, `{"type":"Polygon","coordinates":[[[1e308,-1e308],[-1e308,1e308],[0,0]]]}`, `[]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		polygons, _ := ParsePolygons([]byte(text))
		s := NewStencil(partition.Sphere, partition.Grid{DX: 1, DY: 1, NX: 8, NY: 8})
		for _, p := range polygons {
			s.AddPolygon(p)
		}
		for _, spans := range s.Mask() {
			end := -1
			for _, span := range spans {
				if span.From <= end || span.Len() == 0 || span.To > 8 {
					t.Fatalf("a row has the spans %v", spans)
				}
				end = span.To
			}
		}
	})
}
