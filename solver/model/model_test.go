package model

import (
	"bytes"
	"strings"
	"testing"

	"github.com/tilekrige/tilekrige/partition"
)

const byHand = `{
	"format_version": 1, "coordinates": "degrees", "trend": {"mean": 3}, "noise_sd": 0.5,
	"scales": [{"name": "short", "range": "40km"}, {"name": "long", "range": "900km"}],
	"processes": [{"name": "slow", "time_scale": "forever", "site_sd": 1, "scale_sd": [2, 2]}]}`

// completed returns the hand-written model, completed from a half-degree grid across the dateline.
func completed(t *testing.T) *Model {
	t.Helper()
	m, err := Parse([]byte(byHand))
	if err != nil {
		t.Fatal(err)
	}
	c := partition.NewCensus(partition.Sphere)
	for i := range 900 {
		c.Add([]float64{partition.Sphere.Near(173+float64(i%30)/2, 0)}, []float64{float64(i/30) / 2}, nil)
	}
	if err := m.Complete(c); err != nil {
		t.Fatal(err)
	}
	if m.Complete(partition.NewCensus(partition.Plane)) == nil {
		t.Error("a model in degrees took readings in metres")
	}
	return m
}

func TestAModelSurvivesItsFile(t *testing.T) {
	m := completed(t)
	if m.Variance() != 9 || m.Layout != partition.Gridded || m.Scales[0].Order != 2 || m.Scales[0].Lattice != m.Sites {
		t.Fatalf("read as %+v", m)
	}
	text, err := m.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	again, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	if second, err := again.Marshal(); err != nil || !bytes.Equal(text, second) {
		t.Errorf("wrote %s and then %s", text, second)
	}
}

func TestBadModelsNameTheirFault(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`"format_version": 1`, `"format_version": 2`, "newer tilekrige"},
		{`"40km"`, `"40"`, "m, km, deg"},
		{`"40km"`, `"0km"`, "range must be positive"},
		{`[2, 2]`, `[2]`, "one number for each scale"},
		{`"noise_sd": 0.5`, `"noise_sd": -1`, "noise_sd"},
		{`"noise_sd"`, `"nugget"`, "nugget"},
		{`"time_scale": "forever",`, ``, "no time_scale"},
		{`"mean": 3`, `"mean": null`, "null"},
		{`[2, 2]`, `[2, null]`, "null"},
		{`"degrees"`, `"feet"`, "coordinates"},
		{`"name": "slow"`, `"kernel": "wavy"`, "kernel"},
		{`"name": "short"`, `"order": 1`, "grid"},
	} {
		if _, err := Parse([]byte(strings.Replace(byHand, c.old, c.new, 1))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s, want an error about %q, got %v", c.new, c.want, err)
		}
	}
}

func TestSnap(t *testing.T) {
	m := completed(t)
	site, node := m.Snap(partition.Point{X: 185, Y: 3})
	if other, same := m.Snap(partition.Point{X: -175.001, Y: 3.001}); other != site || same != node {
		t.Errorf("a jittered copy is %v at %v, not %v at %v", other, same, site, node)
	}
	if other, own := m.Snap(partition.Point{X: 185.2, Y: 3}); other != site || own == node {
		t.Errorf("a place between the grid's points is %v at %v", other, own)
	}
	m.Layout = partition.Stations
	first, _ := m.Snap(partition.Point{X: 10, Y: 90})
	if second, _ := m.Snap(partition.Point{X: 120, Y: 90}); first != second {
		t.Errorf("the pole is both %v and %v", first, second)
	}
}
