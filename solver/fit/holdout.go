package fit

import (
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
)

// residual is the error of predicting a row from the rest of a patch, in standard units.
type residual struct {
	row       int32
	fold      int // 0 or 1; errors in different folds are nearly independent
	error, sd float64
	weight    float64
}

type residuals []residual

// heldPatch is a patch with the rows to hold out of it.
type heldPatch struct {
	*patch
	held []int
}

// heldPatches returns at most count patches that between them hold out no row twice. At stations they are compact, as
// for a new station. Elsewhere they are thinned more and less, as under clouds and between tracks.
func (s *survey) heldPatches(count int) []heldPatch {
	var patches []heldPatch
	done := make([]bool, len(s.site))
	for k := 0; k < 3*len(done) && len(patches) < count; k++ {
		anchor := s.anchor(k + 1<<20)
		if done[anchor] {
			continue
		}
		n := len(patches)
		sh := shape{times: s.repeats(4), scattered: s.gridded(), thin: 1}
		if sh.sites = min(patchSites, 96/sh.times); s.base.Layout != partition.Stations {
			sh.thin = s.thinning(0.8*s.even(n, 3), 0, float64(sh.sites))
		}
		sh.pace = s.pace(sh.sites, sh.thin)
		p := heldPatch{patch: s.newPatch(anchor, sh, n)}
		for a, row := range p.rows {
			if !done[row] && (2*int(p.place[a]) >= len(p.places) || len(p.places) == len(s.sites)) {
				p.held, done[row] = append(p.held, a), true
			}
		}
		patches = append(patches, p)
	}
	return patches
}

// holdOut predicts rows from the rest of their patches, for each set of values. A station is held out at all its times
// at once. The covariance is m's, with the stated errors of the first values.
func (f *fitter) holdOut(m *model.Model, count int, all ...*values) []residuals {
	held := f.heldPatches(count)
	patches := make([]*patch, len(held))
	for i, p := range held {
		patches[i] = p.patch
	}
	k, whole := newKernel(m, nil, patches), m.Layout == partition.Stations
	parts := make([][]residuals, len(held))
	f.inLanes(func(lane int, s *scorer) {
		for i := lane; i < len(held); i += lanes {
			parts[i] = s.leaveOut(k, held[i], whole, all)
		}
	})
	out := make([]residuals, len(all))
	for i, part := range parts {
		for c := range part {
			for _, r := range part[c] {
				if r.fold, r.weight = i%2, 1; whole {
					r.fold = int(f.sites[f.site[r.row]].rank*1024) % 2
				}
				out[c] = append(out[c], r)
			}
		}
	}
	return out
}

// leaveOut holds out each row, or with whole each site. With P the inverse of the covariance, the errors of a group G
// are P_GG^-1 (P y)_G and their covariance is P_GG^-1. It returns nothing if the covariance cannot be factored.
func (s *scorer) leaveOut(k *kernel, p heldPatch, whole bool, all []*values) []residuals {
	if s.compute(k, p.patch, all[0]) != nil {
		return nil
	}
	n := len(p.rows)
	dense.Potri(s.root)
	s.root.Symmetrize()
	s.left.Resize(len(all), n)
	s.right.Resize(len(all), n)
	for c, v := range all {
		v.residuals(s.left.Row(c), k.model, p.rows)
	}
	dense.Gemm(dense.N, dense.N, 1, s.left, s.root, 0, s.right)
	out := make([]residuals, len(all))
	from, to := 0, 0
	for _, a := range p.held {
		if a >= to {
			for from = a; whole && from > 0 && p.place[from-1] == p.place[a]; from-- {
			}
			for to = a + 1; whole && to < n && p.place[to] == p.place[a]; to++ {
			}
			s.square.Resize(to-from, to-from)
			s.square.CopyFrom(s.root.View(from, from, to-from, to-from))
			if dense.Potrf(s.square) != nil {
				return nil
			}
			dense.Potri(s.square)
			s.square.Symmetrize()
		}
		if slices.ContainsFunc(all, func(v *values) bool { return v.excluded(p.rows[a]) }) {
			continue
		}
		for c := range all {
			miss := dense.Dot(s.square.Row(a-from), s.right.Row(c)[from:to])
			out[c] = append(out[c], residual{row: p.rows[a], error: miss, sd: math.Sqrt(s.square.At(a-from, a-from))})
		}
	}
	return out
}

// outlierSDs is how far a reading must lie from what its neighbours predict to be left out of the fit.
const outlierSDs = 10

// screen excludes each patch's worst row if that is a gross outlier, and reports whether any was.
func (f *fitter) screen(m *model.Model, patches []*patch) bool {
	k := newKernel(m, nil, patches)
	worst := make([]residual, len(patches))
	f.inLanes(func(lane int, s *scorer) {
		var every []int
		for i := lane; i < len(patches); i += lanes {
			for len(every) < len(patches[i].rows) {
				every = append(every, len(every))
			}
			worst[i].sd = 1
			for _, found := range s.leaveOut(k, heldPatch{patches[i], every[:len(patches[i].rows)]}, false, []*values{f.values}) {
				for _, r := range found {
					if r.size() > worst[i].size() {
						worst[i] = r
					}
				}
			}
		}
	})
	before := f.values.outliers
	for _, r := range worst {
		if r.size() > outlierSDs {
			f.values.exclude(r.row)
			f.values.screened = append(f.values.screened, r.row)
		}
	}
	return f.values.outliers > before
}

// size returns the error's size in standard deviations.
func (r residual) size() float64 { return math.Abs(r.error) / r.sd }

// z95 is the half width of a 95% interval, in standard deviations.
const z95 = 1.959964

// calibrate scales the standard deviations so that 95% intervals cover 95% of the errors, and returns the factor. With
// few errors it stays nearer 1.
func (held residuals) calibrate() float64 {
	if len(held) == 0 {
		return 1
	}
	sizes := make([]float64, len(held))
	for i, r := range held {
		sizes[i] = r.size()
	}
	n := float64(len(held))
	factor := math.Pow(max(0.25, quantile(thinned(sizes, 8192), 0.95)/z95), n/(n+300))
	for i := range held {
		held[i].sd *= factor
	}
	return factor
}

// HeldOut scores the predictions of readings from the rest of their patches, in the input's units.
type HeldOut struct {
	// Design says what was held out.
	Design string  `json:"design"`
	Rows   int     `json:"rows"`
	RMSE   float64 `json:"rmse"`
	MAE    float64 `json:"mae"`
	CRPS   float64 `json:"crps"`
	// Coverage is the share of readings inside their 95% intervals. These errors calibrated the intervals, so it is near
	// 95% by construction, and only the rest of Calibration is a test.
	Coverage float64 `json:"coverage"`
	// ReadingSD is the standard deviation of the readings, which is the RMSE of their mean.
	ReadingSD   float64    `json:"reading_sd"`
	Calibration []Interval `json:"calibration"`
}

// Interval is the share of readings that central intervals should cover, and the share they do.
type Interval struct {
	Nominal  float64 `json:"nominal"`
	Observed float64 `json:"observed"`
}

func (s *survey) scores(held residuals, v *values) HeldOut {
	h := HeldOut{Rows: len(held), Design: map[partition.Layout]string{
		partition.Stations: "whole stations", partition.Gridded: "cells in holes of many sizes", partition.Tracks: "readings in gaps of many sizes",
	}[s.base.Layout]}
	if len(held) == 0 {
		return h
	}
	share, mean := 1/float64(len(held)), 0.0
	sizes := make([]float64, len(held))
	for i, r := range held {
		expected, _, sd := v.transform.Back(v.mean+v.unit*(v.y[r.row]-r.error), v.unit*v.unit*r.sd*r.sd, 0)
		miss := math.Abs(s.rows.Value[r.row] - expected)
		z := miss / sd
		h.RMSE, h.MAE, sizes[i], mean = h.RMSE+share*miss*miss, h.MAE+share*miss, z, mean+share*s.rows.Value[r.row]
		h.CRPS += share * sd * (z*math.Erf(z/math.Sqrt2) + math.Sqrt(2/math.Pi)*math.Exp(-z*z/2) - 1/math.SqrtPi)
	}
	for _, r := range held {
		h.ReadingSD += share * (s.rows.Value[r.row] - mean) * (s.rows.Value[r.row] - mean)
	}
	h.RMSE, h.ReadingSD = math.Sqrt(h.RMSE), math.Sqrt(h.ReadingSD)
	covered := func(nominal float64) float64 {
		count, reach := 0, math.Sqrt2*math.Erfinv(nominal)
		for _, z := range sizes {
			if z < reach {
				count++
			}
		}
		return float64(count) / float64(len(sizes))
	}
	h.Coverage = covered(0.95)
	for _, nominal := range []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99} {
		h.Calibration = append(h.Calibration, Interval{nominal, covered(nominal)})
	}
	return h
}
