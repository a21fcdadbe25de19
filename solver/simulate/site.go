package simulate

import (
	"math/rand/v2"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/temporal"
)

// gridPageShift makes a page 32 by 32 sites on a grid. Elsewhere a page is one site.
const gridPageShift = 5

// siteScale holds an independent path of unit variance for each process and site. It keeps only the pages of sites that
// have been asked for, and none on tracks, where nothing carries over from time to time.
type siteScale struct {
	seed      uint64
	shift     int
	tracks    bool
	processes []sitePaths
	source    *rand.PCG
	random    *rand.Rand
	noise     []float32
}

// sitePaths is one process's part of a siteScale.
type sitePaths struct {
	kernel temporal.Kernel
	pages  map[model.Site]*page
	// last and move are the page and the move used last.
	last *page
	move move
}

// page is a square of sites at the time when one of them was last asked for.
type page struct {
	key  model.Site
	time int64
	paths
}

func newSiteScale(m *model.Model, seed uint64) *siteScale {
	s := &siteScale{seed: seed, tracks: m.Layout == partition.Tracks, source: rand.NewPCG(0, 0)}
	if m.Layout == partition.Gridded {
		s.shift = gridPageShift
	}
	s.random, s.noise = rand.New(s.source), make([]float32, 1<<(2*s.shift))
	for _, p := range m.Processes {
		s.processes = append(s.processes, sitePaths{kernel: p.Temporal(), pages: map[model.Site]*page{}})
	}
	return s
}

// reseed makes the random numbers that follow depend on its arguments alone.
func (s *siteScale) reseed(process int, site model.Site, time int64) {
	key := s.seed
	for _, word := range [...]int64{int64(process), site.I, site.J, time} {
		s.source.Seed(key, uint64(word))
		key = s.source.Uint64()
	}
	s.source.Seed(key, s.source.Uint64())
}

func (s *siteScale) draw() []float32 {
	for i := range s.noise {
		s.noise[i] = float32(s.random.NormFloat64())
	}
	return s.noise
}

func (s *siteScale) at(process int, site model.Site, time int64) float64 {
	if s.tracks {
		s.reseed(process, site, time)
		return s.random.NormFloat64()
	}
	own, key := &s.processes[process], model.Site{I: site.I >> s.shift, J: site.J >> s.shift}
	p := own.last
	if p == nil || p.key != key {
		p = own.pages[key]
	}
	lag := float64(sinceNever)
	if p == nil {
		p = &page{key: key, paths: make(paths, own.kernel.Dim()*len(s.noise))}
		own.pages[key] = p
	} else {
		lag = float64(partition.Between(p.time, time))
	}
	if lag != 0 {
		if lag != own.move.lag {
			own.move = newMove(own.kernel, lag)
		}
		s.reseed(process, key, time)
		p.advance(own.move, s.draw)
	}
	own.last, p.time = p, time
	return float64(p.paths[(site.J-key.J<<s.shift)<<s.shift+site.I-key.I<<s.shift])
}
