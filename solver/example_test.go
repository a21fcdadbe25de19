package solver_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tilekrige/tilekrige/solver"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// Three readings are kriged at the place of one, between them, and far away.
func ExampleKrige() {
	m, err := model.Parse([]byte(`{
		"format_version": 1, "coordinates": "metres", "trend": {"mean": 10}, "noise_sd": 0.1,
		"scales": [{"name": "regional", "range": "20km"}],
		"processes": [{"name": "only", "time_scale": "0s", "scale_sd": [2]}]}`))
	if err != nil {
		log.Fatal(err)
	}
	readings := &problem.Readings{X: []float64{0, 6000, 0}, Y: []float64{0, 0, 6000}, Value: []float64{12, 11, 13}}
	at := &problem.Readings{X: []float64{0, 2000, 90000}, Y: []float64{0, 2000, 0}}
	result, err := solver.Krige(context.Background(), m, readings, at, solver.Request{})
	if err != nil {
		log.Fatal(err)
	}
	mean, sd, sdObs := make([]float64, 3), make([]float64, 3), make([]float64, 3)
	model.Predict(m, 0, nil, result.Anomaly, result.SD, mean, sd, sdObs)
	fmt.Printf("mean %.1f\nsd   %.1f\n", mean, sd)
	// Output:
	// mean [12.0 12.1 10.0]
	// sd   [0.1 0.7 2.0]
}
