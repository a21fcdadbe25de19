package solver

import (
	"math"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/direct"
	"github.com/tilekrige/tilekrige/solver/field"
	"github.com/tilekrige/tilekrige/solver/problem"
	"github.com/tilekrige/tilekrige/solver/station"
)

const (
	// taskSeconds is what a task costs before it does anything.
	taskSeconds = 0.003
	// freshByte is the seconds of page faults for each byte of a cost.
	freshByte = 1.2e-9
	// inexact is how many times cheaper the field solver must be at stations, where its standard deviations rest most on
	// draws and the other solvers' are exact.
	inexact = 20
	// overMemory multiplies the score of a tile that does not fit, so that any tiling that does is better.
	overMemory = 1e12
)

// score ranks tasks. It grows a little faster than their time, since short tasks share out better among workers. A
// task that is much of the job also leaves the other cores idle, and pays for touching memory that later ones reuse.
func (t *tiler) score(task Task) float64 {
	c := task.Cost
	if c.Bytes > float64(t.Memory) {
		return overMemory * (1 + c.Bytes/float64(t.Memory))
	}
	share := min(1, task.Targets/t.targets)
	seconds := c.Seconds + c.Bytes*freshByte*min(1, 2*share)
	// Cutting a field costs more time in overlap, and more accuracy in its gaps, so it has to be a longer job.
	if seconds > 10 || (seconds > 0.5 && task.Solver != Field) {
		seconds *= 1 + share*share
	}
	if task.Solver == Field && t.model.Layout == partition.Stations && !t.NoSD {
		seconds *= inexact
	}
	return seconds * (1 + 0.12*math.Log2(1+2*seconds))
}

// bytes returns the memory that a task needs, if its score says that it does not fit, and else the memory it may use.
func (t *tiler) bytes(score float64) float64 { return max(1, score/overMemory-1) * float64(t.Memory) }

// task returns a tile's task in a window.
func (t *tiler) task(c tile, w window) Task {
	task := Task{
		Tile: c.Tile, Overlap: c.overlap, Window: w.Window, Fine: c.fine, Bin: t.clock.bin,
		Solver: c.kind, Chosen: t.Solver == "", Averaged: t.clock.averaged(),
	}
	task.Tile.From, task.Tile.To, task.Tile.MarginTime = w.from, w.to, w.margin
	farSites := c.inner + (c.sites-c.inner)*farCorner
	task.Readings, task.Targets = t.perSite*(c.sites*w.near+farSites*max(0, w.kept-w.near)), c.targets*w.aimed
	size := problem.Size{
		Model: t.model, Fine: c.fine, Columns: 1, NoSD: t.NoSD, Steps: w.steps, TargetSteps: w.targetSteps,
		Readings: task.Readings, TargetPlaces: min(c.places, task.Targets), Targets: task.Targets,
	}
	if task.Averaged {
		size.Readings = min(size.Readings, c.sites*t.perSite*w.near+farSites*w.pools)
	}
	size.Sites = min(c.sites, size.Readings)
	size.OuterSites = size.Sites * c.outer
	terms := float64(len(t.model.Trend.Terms))
	if t.model.Trend.Covariance != nil && !t.NoSD {
		size.Columns += len(t.model.Trend.Terms)
	}
	switch c.kind {
	case Station:
		task.Cost = station.Cost(size)
	case Field:
		task.Cost = field.Cost(size, partition.Between(0, t.clock.step))
	case Direct:
		if task.Culled = t.culls(Direct); task.Culled {
			inside := c.sites * (1 - c.outer) * t.perSite * w.among
			size.Readings = min(size.Readings, inside+witnesses(inside, size.Targets))
		}
		task.Cost, task.Bin = direct.Cost(size), 0
		if task.Culled {
			task.Cost.Seconds += task.Readings * (size.Readings*2e-9 + 300e-9)
		}
	}
	perTarget := 8 + 16*terms
	if t.Grid == nil {
		perTarget += 100
	}
	task.Cost.Seconds += taskSeconds + task.Readings*200e-9 + task.Targets*perTarget*1.5e-9
	// A tile's sites may have more readings than most, though hardly more than one at every time.
	most := task.Readings
	if t.model.Layout != partition.Tracks {
		most *= min(2, max(1, w.times/w.kept/t.perSite))
	}
	if c.overlap.Floor > 0 {
		most += 3 * sprinkled
	}
	task.Cost.Bytes += 1<<20 + most*(150+48*terms) + task.Targets*perTarget + size.TargetPlaces*100
	return task
}
