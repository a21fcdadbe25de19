package export

import (
	"context"
	"fmt"
	"html"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/job"
)

const (
	maxBands = math.MaxUint16
	// stripBytes is about the size of a strip, the unit in which a reader takes a band.
	stripBytes = 256 << 10
)

// The tags of TIFF 6.0, of GeoTIFF 1.1 (OGC 19-008r4), and of GDAL.
const (
	tagImageWidth      = 256
	tagImageLength     = 257
	tagBitsPerSample   = 258
	tagCompression     = 259
	tagPhotometric     = 262
	tagStripOffsets    = 273
	tagSamplesPerPixel = 277
	tagRowsPerStrip    = 278
	tagStripByteCounts = 279
	tagPlanarConfig    = 284
	tagSoftware        = 305
	tagExtraSamples    = 338
	tagSampleFormat    = 339
	tagPixelScale      = 33550
	tagTiepoint        = 33922
	tagGeoKeys         = 34735
	tagGDALMetadata    = 42112
	tagGDALNoData      = 42113
)

// An image lays out a map as a band of uncompressed strips for each step.
//
// A TIFF's rows run from north to south and a map's the other way. But a strip may lie anywhere in the file, so each
// band is stored with its last strip first, and only one strip is ever held.
type image struct {
	*Run
	grid                 partition.Grid
	roll                 int // the column of the map that is the image's first
	width                int // of a value, in bytes
	lineBytes, stripRows int
}

func (r *Run) image(width int) *image {
	g, roll := *r.Output.Grid, 0
	// A GIS draws longitudes past 180 beside the world, so they are turned back where that leaves the grid whole.
	if r.Output.Coordinates == partition.Sphere {
		g.X0 -= 360 * math.Round(g.Box().Centre().X/360)
		if math.Abs(float64(g.NX)*g.DX-360) < g.DX/1000 {
			shift := math.Ceil((-180-g.X0)/g.DX - 1e-6)
			g.X0, roll = g.X0+shift*g.DX, (int(shift)+g.NX)%g.NX
		}
	}
	return &image{r, g, roll, width, width * g.NX, min(g.NY, max(1, stripBytes/(width*g.NX)))}
}

// WriteGeoTIFF writes the one chosen estimate, north up, with a band for each time.
func (r *Run) WriteGeoTIFF(ctx context.Context, w io.Writer) error {
	return r.writeGeoTIFF(ctx, w, math.MaxUint32)
}

// writeGeoTIFF makes a BigTIFF if the file would be larger than limit.
func (r *Run) writeGeoTIFF(ctx context.Context, w io.Writer, limit int64) error {
	var m *image
	var strip []byte
	_, err := r.scan(ctx, func(_, j int, lines []line) error {
		if m == nil {
			m = r.image(lines[0].width)
			strip = make([]byte, m.stripRows*m.lineBytes)
			d := m.directory(false)
			if d.size()+int64(r.steps())*m.bandBytes() > limit {
				d = m.directory(true)
			}
			if err := d.write(w); err != nil {
				return err
			}
		}
		row := m.grid.NY - 1 - j
		to, from, cut := strip[row%m.stripRows*m.lineBytes:], lines[0].bytes, m.roll*m.width
		if copy(to[copy(to, from[cut:]):], from[:cut]); row%m.stripRows > 0 {
			return nil
		}
		_, err := w.Write(strip[:m.rowsOf(row/m.stripRows)*m.lineBytes])
		return err
	})
	return err
}

func (m *image) bandBytes() int64 { return int64(m.grid.NY) * int64(m.lineBytes) }

// rowsOf returns the number of rows in a strip of a band.
func (m *image) rowsOf(strip int) int { return min(m.stripRows, m.grid.NY-strip*m.stripRows) }

func (m *image) directory(big bool) *directory {
	const (
		uncompressed, blackIsZero, bandByBand = 1, 1, 2
		unspecified, floatingPoint            = 0, 3
	)
	g, bands, offsetType := m.grid, m.steps(), typeLong
	if big {
		offsetType = typeLong8
	}
	strips := (g.NY + m.stripRows - 1) / m.stripRows
	var start int64
	offset := func(i int) uint64 {
		band, strip := i/strips, i%strips
		southward := g.NY - strip*m.stripRows - m.rowsOf(strip)
		return uint64(start + int64(band)*m.bandBytes() + int64(southward)*int64(m.lineBytes))
	}
	d := &directory{big, []field{
		repeated(tagImageWidth, typeLong, 1, g.NX),
		repeated(tagImageLength, typeLong, 1, g.NY),
		repeated(tagBitsPerSample, typeShort, bands, 8*m.width),
		shorts(tagCompression, uncompressed),
		shorts(tagPhotometric, blackIsZero),
		{tagStripOffsets, offsetType, bands * strips, offset},
		shorts(tagSamplesPerPixel, bands),
		repeated(tagRowsPerStrip, typeLong, 1, m.stripRows),
		{tagStripByteCounts, typeLong, bands * strips, func(i int) uint64 { return uint64(m.rowsOf(i%strips) * m.lineBytes) }},
		shorts(tagPlanarConfig, min(bands, bandByBand)),
		ascii(tagSoftware, job.Product),
	}}
	if bands > 1 {
		d.fields = append(d.fields, repeated(tagExtraSamples, typeShort, bands-1, unspecified))
	}
	d.fields = append(d.fields,
		repeated(tagSampleFormat, typeShort, bands, floatingPoint),
		doubles(tagPixelScale, g.DX, g.DY, 0),
		doubles(tagTiepoint, 0, 0, 0, g.X0-g.DX/2, g.Box().MaxY+g.DY/2, 0),
		shorts(tagGeoKeys, m.geoKeys()...),
		ascii(tagGDALMetadata, m.bandNames()),
		ascii(tagGDALNoData, "nan"),
	)
	start = d.size()
	return d
}

// geoKeys returns the GeoKey directory, which names the coordinates' system.
func (m *image) geoKeys() []int {
	const (
		keyModelType, keyRasterType, keyGeodeticCRS, keyProjectedCRS = 1024, 1025, 2048, 3072
		undefined, projected, geographic                             = 0, 1, 2
		pixelIsArea                                                  = 1
	)
	key := func(id, value int) []int { return []int{id, 0, 1, value} }
	modelType, system := undefined, []int(nil)
	if crs := int(m.Output.CRS); crs != 0 && m.Output.Coordinates == partition.Sphere {
		modelType, system = geographic, key(keyGeodeticCRS, crs)
	} else if crs != 0 {
		modelType, system = projected, key(keyProjectedCRS, crs)
	}
	keys := slices.Concat(key(keyModelType, modelType), key(keyRasterType, pixelIsArea), system)
	return append([]int{1, 1, 1, len(keys) / 4}, keys...) // directory version 1, GeoTIFF 1.1
}

// bandNames returns GDAL's description of the bands: each one's time, or the name of the only one.
func (m *image) bandNames() string {
	var text strings.Builder
	text.WriteString("<GDALMetadata>")
	for band := range m.steps() {
		name := html.EscapeString(m.Estimates[0])
		if m.timed() {
			name = m.Output.Times[band].Format(time.RFC3339Nano)
		}
		fmt.Fprintf(&text, `<Item name="DESCRIPTION" sample="%d" role="description">%s</Item>`, band, name)
	}
	fmt.Fprintf(&text, `<Item name="COLUMN">%s</Item></GDALMetadata>`, html.EscapeString(m.Estimates[0]))
	return text.String()
}
