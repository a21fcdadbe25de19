package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tilekrige/tilekrige/partition"
)

// CRS is the EPSG code of a coordinate reference system, or zero if it is not known. It only labels the outputs:
// nothing is reprojected.
type CRS int

// WGS84 is the system that longitudes and latitudes are taken to be in.
const WGS84 CRS = 4326

// String returns the system's name, such as EPSG:32633, or nothing if it is not known.
func (c CRS) String() string {
	if c == 0 {
		return ""
	}
	return "EPSG:" + strconv.Itoa(int(c))
}

// MarshalText returns the system's name.
func (c CRS) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads a name such as EPSG:32633.
func (c *CRS) UnmarshalText(text []byte) error {
	number, named := strings.CutPrefix(strings.ToUpper(strings.TrimSpace(string(text))), "EPSG:")
	code, err := strconv.Atoi(number)
	if !named || err != nil || code < 1024 || code > 32766 {
		return errors.New("give an EPSG code from 1024 to 32766, such as EPSG:32633")
	}
	*c = CRS(code)
	return nil
}

// DefineCRS sets the coordinates' system from its PROJJSON, with its code if that names one of EPSG's.
func (s *Settings) DefineCRS(text []byte) error {
	var definition struct {
		Type string
		ID   struct {
			Authority string
			Code      json.RawMessage
		}
	}
	if json.Unmarshal(text, &definition) != nil || !strings.HasSuffix(definition.Type, "CRS") {
		return errors.New("this is not PROJJSON: make it with projinfo -q -o PROJJSON")
	}
	if s.CRSDefinition = text; definition.ID.Authority != "EPSG" {
		return nil
	}
	return s.CRS.UnmarshalText([]byte("EPSG:" + strings.Trim(string(definition.ID.Code), `"`)))
}

// In returns the system of outputs whose coordinates are in the given space.
func (c CRS) In(space partition.Space) (CRS, error) {
	switch {
	case c == 0 && space == partition.Sphere:
		return WGS84, nil
	case c == WGS84 && space == partition.Plane:
		return 0, fmt.Errorf("--crs %v is in degrees and x and y are metres: give the system that they are in, or name them with --lon and --lat", c)
	case space == partition.Sphere && c.wellKnownProjection():
		return 0, fmt.Errorf("--crs %v is in metres and the coordinates are degrees; --crs labels the outputs and does not reproject them: leave it out", c)
	}
	return c, nil
}

// wellKnownProjection reports whether c is web Mercator, Europe's equal-area grid, or among the codes from 25000 up,
// where the UTM zones and most national grids are.
func (c CRS) wellKnownProjection() bool { return c == 3857 || c == 3035 || c >= 25000 }
