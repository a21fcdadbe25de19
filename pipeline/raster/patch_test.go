package raster

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tilekrige/tilekrige/partition"
)

// randomMap returns a ring of the sphere, perhaps masked, and tiles of unequal sizes that cover it.
func randomMap(rng *rand.Rand) (*Map, []partition.Tile) {
	nx, ny := 4+rng.IntN(20), 1+rng.IntN(12)
	g := partition.Grid{X0: -180, Y0: -30, DX: 360 / float64(nx), DY: 5, NX: nx, NY: ny}
	m := &Map{Space: partition.Sphere, Grid: g, X: labels(g.X0, g.DX, nx), Y: labels(g.Y0, g.DY, ny)}
	for k, time := 0, int64(0); k <= rng.IntN(40); k++ {
		time += 1 + rng.Int64N(5)
		m.Times = append(m.Times, time)
	}
	if rng.IntN(2) == 0 {
		stencil := NewStencil(m.Space, g)
		for range 1 + rng.IntN(nx*ny) {
			stencil.AddCell(g.At(rng.IntN(nx), rng.IntN(ny)), g)
		}
		m.Mask = stencil.Mask()
	}
	var tiles []partition.Tile
	cutY, cutTime := -30+60*rng.Float64(), 1+rng.Int64N(30)
	for _, window := range [][2]int64{{-10, cutTime}, {cutTime, 300}} {
		for _, band := range [][2]float64{{-50, cutY}, {cutY, 50}} {
			n, west := 1+rng.IntN(4), 360*rng.Float64()
			for i := range n {
				width := 360 / float64(n)
				core := partition.Box{MinX: west + float64(i)*width, MaxX: west + float64(i+1)*width, MinY: band[0], MaxY: band[1]}
				tiles = append(tiles, partition.Tile{Core: core, MarginX: 20 * min(1, float64(n-1)), MarginY: 6, From: window[0], To: window[1], MarginTime: 4})
			}
		}
	}
	return m, tiles
}

// opinion is what a tile says at an event.
func opinion(tile int, e partition.Event) float64 {
	return float64(tile) + math.Sin(e.X*partition.Radians) + e.Y/30 + float64(e.Time)/50
}

// Cutting patches into pieces and adding them to blocks must give each row of the map once, in order, with the average
// that the tiles' weights define.
func TestBlocksBlendAsTheWeightsSay(t *testing.T) {
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 1))
		m, tiles := randomMap(rng)
		l := newLayout(m, 1+rng.IntN(200), 1+rng.IntN(900))
		patches, values := make([]*Patch, len(tiles)), make([][]float32, len(tiles))
		for k, tile := range tiles {
			patches[k] = l.Patch(tile)
			for _, time := range patches[k].Times() {
				for _, p := range patches[k].Places() {
					values[k] = append(values[k], float32(opinion(k, partition.Event{Point: p, Time: time})))
				}
			}
		}
		var rows []partition.Event
		var blend Blend
		for file := range l.Files() {
			for _, b := range l.File(file) {
				blend.Reset(l.Len(b), seed%2 == 0)
				for k, p := range patches {
					if p.Len() > 0 && p.Meets(b) {
						piece := p.Pieces()[p.Piece(b)]
						p.Add(&blend, b, values[k][piece.From:piece.To], values[k][piece.From:piece.To])
					}
				}
				if err := blend.Finish(); err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
				x, y := l.Coordinates(b, nil, nil)
				for i, time := range l.RowTimes(b, nil) {
					e := partition.Event{Point: partition.Point{X: x[i], Y: y[i]}, Time: time}
					var sum, total float64
					for k, tile := range tiles {
						sum, total = sum+tile.Weight(m.Space, e)*opinion(k, e), total+tile.Weight(m.Space, e)
					}
					if math.Abs(float64(blend.Anomaly[i])-sum/total) > 1e-4 || (blend.SD != nil && blend.SD[i] != blend.Anomaly[i]) {
						t.Fatalf("seed %d: at %v the blend is %v, want %v", seed, e, blend.Anomaly[i], sum/total)
					}
					rows = append(rows, e)
				}
			}
		}
		var want []partition.Event
		for _, time := range m.Times {
			for j, y := range m.Y {
				for i, x := range m.X {
					if slices.ContainsFunc(m.kept(j), func(s Span) bool { return i >= s.From && i < s.To }) {
						want = append(want, partition.Event{Point: partition.Point{X: x, Y: y}, Time: time})
					}
				}
			}
		}
		if !slices.Equal(rows, want) {
			t.Fatalf("seed %d: the files have %d rows that are not the map's %d", seed, len(rows), len(want))
		}
	}
}

func TestBlendRefusesHolesAndNaN(t *testing.T) {
	nan := float32(math.NaN())
	for name, c := range map[string]struct{ anomaly, sd []float32 }{
		"hole": {[]float32{1}, []float32{1}}, "mean": {[]float32{1, nan}, []float32{1, 1}}, "sd": {[]float32{1, 1}, []float32{nan, 1}},
	} {
		var b Blend
		b.Reset(2, true)
		if b.AddRows([]int32{0, 1}[:len(c.sd)], []float32{1, 1}, c.anomaly, c.sd); b.Finish() == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
