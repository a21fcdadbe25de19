package solver_test

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver"
	"github.com/tilekrige/tilekrige/solver/model"
)

// mapRequest asks for a map of the scene's readings at their own times.
func mapRequest(t *testing.T, s scene, grid partition.Grid) solver.Request {
	t.Helper()
	c := census(s.model.Space, s.readings)
	if err := s.model.Complete(c); err != nil {
		t.Fatal(err)
	}
	return solver.Request{Readings: c, Grid: &grid, Times: solver.DefaultTimes(s.model, c)}
}

func plan(t *testing.T, s scene, r solver.Request) *solver.Plan {
	t.Helper()
	p, err := solver.NewPlan(s.model, r)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestEveryTargetHasATaskThatReadsThere(t *testing.T) {
	globe := partition.Box{MinX: -180, MinY: -90, MaxX: 180, MaxY: 90}
	s := network(stationModel(partition.Sphere, 5000*km), globe, 3000, 12, 0, 1)
	grid := partition.Grid{X0: 0, Y0: -90, DX: 1, DY: 1, NX: 360, NY: 181}
	random := rand.New(rand.NewPCG(1, 1))
	for _, tile := range []partition.Length{0, 3000 * km} {
		r := mapRequest(t, s, grid)
		r.Tile, r.Window, r.Memory = tile, 5*day, 4<<30
		p := plan(t, s, r)
		if p.Windows != 3 || len(p.Tasks) < 30 {
			t.Fatalf("%d tasks in %d windows", len(p.Tasks), p.Windows)
		}
		router := p.Router()
		for range 2000 {
			e := partition.Event{Point: grid.At(random.IntN(grid.NX), random.IntN(grid.NY)), Time: r.Times[random.IntN(len(r.Times))]}
			var weighed []int32
			for i := range p.Tasks {
				if p.Tasks[i].Tile.Weight(p.Space, e) > 0 {
					weighed = append(weighed, int32(i))
				}
			}
			if got := router.Targets(e, nil); len(got) == 0 || !slices.Equal(got, weighed) {
				t.Fatalf("%+v goes to tasks %v, and has weight in %v", e, got, weighed)
			}
			reading := router.Readings(e, nil)
			for _, task := range weighed {
				if !slices.Contains(reading, task) || !p.Space.Contains(p.Tasks[task].Fine, e.Point) {
					t.Fatalf("task %d predicts at %+v without reading or resolving it", task, e)
				}
			}
		}
	}
}

func TestPlansPickASolverAndHoldTheMemory(t *testing.T) {
	square := partition.Box{MaxX: 100 * km, MaxY: 100 * km}
	grid := partition.Grid{DX: km, DY: km, NX: 100, NY: 100}
	for kind, s := range map[solver.Kind]scene{
		solver.Station: network(stationModel(partition.Plane, 100*km), square, 60, 500, 0, 1),
		solver.Field:   clouded(gridModel(50*km), 100, upTo(40), 20, 1),
	} {
		for _, memory := range []int64{256 << 20, 1 << 30} {
			r := mapRequest(t, s, grid)
			r.Memory = memory
			p := plan(t, s, r)
			for _, task := range p.Tasks {
				if task.Solver != kind || task.Cost.Bytes > float64(memory) {
					t.Fatalf("want the %s solver under %d bytes, got %s and %.0f", kind, memory, task.Solver, task.Cost.Bytes)
				}
			}
			text, err := json.Marshal(p)
			var again solver.Plan
			if err != nil || json.Unmarshal(text, &again) != nil || !reflect.DeepEqual(p, &again) {
				t.Errorf("the plan does not survive JSON: %v", err)
			}
		}
	}
}

func TestImpossibleRequestsNameTheirRemedy(t *testing.T) {
	s := clouded(gridModel(50*km), 100, upTo(10), 20, 1)
	for remedy, change := range map[string]func(*solver.Request){
		"--memory":           func(r *solver.Request) { r.Tile, r.Window, r.Memory = noTiles, partition.Forever, 16<<20 },
		"--tile":             func(r *solver.Request) { r.Tile = 1 },
		"--window":           func(r *solver.Request) { r.Window = 1 },
		"station, field":     func(r *solver.Request) { r.Solver = "guess" },
		"nothing to predict": func(r *solver.Request) { r.Times = nil },
	} {
		r := mapRequest(t, s, partition.Grid{DX: km, DY: km, NX: 100, NY: 100})
		change(&r)
		if _, err := solver.NewPlan(s.model, r); err == nil || !strings.Contains(err.Error(), remedy) {
			t.Errorf("want an error with %q, got %v", remedy, err)
		}
	}
}

func TestDefaultTimes(t *testing.T) {
	uneven := clouded(gridModel(50*km), 12, []float64{0, 0.01, 0.02, 7, 400}, 4, 1)
	if r := mapRequest(t, uneven, partition.Grid{}); !slices.Equal(r.Times, r.Readings.Times()) {
		t.Errorf("a grid's own times became %v", r.Times)
	}
	var yearly []float64
	for year := range 100 {
		yearly = append(yearly, 365*float64(year))
	}
	surveys := passes(trackModel(), 100*km, 0, 0, 0, 0, 1)
	surveys.model.Processes[0].TimeScale = 0
	for i := range 2000 {
		add(surveys.readings, partition.Point{X: float64(i * i), Y: float64(i)}, yearly[i/20])
	}
	if r := mapRequest(t, surveys, partition.Grid{}); len(r.Times) != len(yearly) {
		t.Errorf("%d independent surveys got %d times", len(yearly), len(r.Times))
	}
	fleeting := passes(trackModel(), 100*km, 6, 2000, 4, 0, 1)
	fleeting.model.Processes = append(fleeting.model.Processes, model.Process{TimeScale: 60, SD: []float64{0.3, 0}})
	if r := mapRequest(t, fleeting, partition.Grid{}); len(r.Times) > 100 {
		t.Errorf("tracks with a process that lasts a minute got %d times", len(r.Times))
	}
	times := mapRequest(t, passes(trackModel(), 100*km, 6, 500, 4, 0, 1), partition.Grid{}).Times
	if len(times) != 24 || partition.Between(times[0], times[1]) != day/4 {
		t.Errorf("six days of tracks with a time scale of three got %d times", len(times))
	}
}
