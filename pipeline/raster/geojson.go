package raster

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
)

// Polygon is an outline and its holes, each a ring of points joined by straight lines in the map's coordinates.
type Polygon [][]partition.Point

// geoJSON has the members of every kind of GeoJSON object that can hold a polygon.
type geoJSON struct {
	Type        string          `json:"type"`
	Features    []*geoJSON      `json:"features"`
	Geometry    *geoJSON        `json:"geometry"`
	Geometries  []*geoJSON      `json:"geometries"`
	Coordinates json.RawMessage `json:"coordinates"`
}

// ParsePolygons returns the polygons of a GeoJSON geometry, feature or collection. Points and lines are passed over.
func ParsePolygons(text []byte) ([]Polygon, error) {
	var root geoJSON
	var polygons []Polygon
	err := json.Unmarshal(text, &root)
	if err == nil {
		polygons, err = root.collect(nil)
	}
	if err != nil {
		return nil, fmt.Errorf("not GeoJSON: %w", err)
	}
	if len(polygons) == 0 {
		return nil, errors.New("it holds no Polygon or MultiPolygon")
	}
	return polygons, nil
}

func (g *geoJSON) collect(polygons []Polygon) (_ []Polygon, err error) {
	if g == nil {
		return polygons, nil
	}
	var shapes [][][][]float64
	switch g.Type {
	case "Polygon":
		shapes = make([][][][]float64, 1)
		err = json.Unmarshal(g.Coordinates, &shapes[0])
	case "MultiPolygon":
		err = json.Unmarshal(g.Coordinates, &shapes)
	}
	if err != nil {
		return nil, err
	}
	for _, shape := range shapes {
		polygon := make(Polygon, len(shape))
		for r, ring := range shape {
			for _, position := range ring {
				if len(position) < 2 {
					return nil, errors.New("a position has fewer than two numbers")
				}
				polygon[r] = append(polygon[r], partition.Point{X: position[0], Y: position[1]})
			}
		}
		polygons = append(polygons, polygon)
	}
	for _, child := range slices.Concat(g.Features, g.Geometries, []*geoJSON{g.Geometry}) {
		if polygons, err = child.collect(polygons); err != nil {
			return nil, err
		}
	}
	return polygons, nil
}
