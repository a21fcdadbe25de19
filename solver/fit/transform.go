package fit

import (
	"slices"

	"github.com/tilekrige/tilekrige/solver/model"
)

// transforms returns transforms of one kind with several shifts, the gentlest first. Each puts the origin below the
// readings by a share of their spread, so that none depends on the readings' own origin or unit.
func transforms(readings []float64, kind string) []model.Transform {
	some := thinned(readings, 4096)
	least, middle := quantile(some, 0.001), quantile(some, 0.5)
	if lowest := slices.Min(readings); least-lowest <= middle-least {
		least = lowest
	}
	if middle == least {
		middle = least + (slices.Max(readings)-least)/20
	}
	shares := []float64{0.4, 0.1, 0.01, 1.5}
	if kind == model.Sqrt {
		shares = []float64{0.02, 0.3}
	}
	var list []model.Transform
	for _, share := range shares {
		margin := share * (middle - least)
		list = append(list, model.Transform{Kind: kind, Shift: margin - least, Floor: margin})
	}
	return list
}
