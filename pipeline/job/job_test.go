package job

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/raster"
)

func TestManifestSurvivesItsFile(t *testing.T) {
	want := &Manifest{Product: Product, FormatVersion: FormatVersion, Settings: Settings{
		GridRequest:  raster.GridRequest{Cell: raster.Cell{Size: 0.04, Degrees: true}, BBox: raster.BBox{170, -5.5, -170, 1e-3}},
		TimesRequest: raster.TimesRequest{Step: raster.Step{Months: 3}, To: time.Date(2020, 1, 1, 23, 59, 59, 999999000, time.UTC)},
		Untiled:      true, Window: partition.Forever, CRS: 4258,
	}}
	text, err := want.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := ParseManifest(text); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v from %s", got, err, text)
	}
}

func TestOtherManifests(t *testing.T) {
	for _, text := range []string{"", "[]", `{"name": "a web app", "format_version": 1}`} {
		if _, err := ParseManifest([]byte(text)); !errors.Is(err, ErrForeign) {
			t.Errorf("%q: got %v", text, err)
		}
	}
	if _, err := ParseManifest([]byte(`{"product": "tilekrige", "format_version": 99}`)); err == nil || !strings.Contains(err.Error(), "version 99") {
		t.Errorf("a later version: got %v", err)
	}
}

func TestCRSMustSuitTheCoordinates(t *testing.T) {
	for _, c := range []struct {
		crs   CRS
		space partition.Space
		want  CRS
		ok    bool
	}{
		{0, partition.Sphere, WGS84, true}, {0, partition.Plane, 0, true}, {4258, partition.Sphere, 4258, true},
		{32633, partition.Plane, 32633, true}, {32633, partition.Sphere, 0, false}, {WGS84, partition.Plane, 0, false},
	} {
		if got, err := c.crs.In(c.space); got != c.want || (err == nil) != c.ok {
			t.Errorf("%v in %s: got %v, %v", c.crs, c.space, got, err)
		}
	}
}
