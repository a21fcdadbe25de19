package pipeline

import (
	"slices"
	"testing"

	"github.com/tilekrige/tilekrige/arrowio"
	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver"
)

func TestRowsThatEveryTileWantsGoOutInSeveralFiles(t *testing.T) {
	const tiles = 64
	x := make([]float64, maxDealt/tiles+100)
	for i := range x {
		x[i] = float64(i)
	}
	ctx, job := t.Context(), &task{workspace: emptyWorkspace(t), stem: "work/route"}
	chunk, err := job.writeTable(ctx, "-chunk", arrowio.Table{arrowio.Float64s(colX, x), arrowio.Float64s(colY, make([]float64, len(x)))})
	if err != nil {
		t.Fatal(err)
	}
	// A tile with no margins has weight everywhere.
	plan, err := publish(ctx, job.store, &blueprint{Plan: &solver.Plan{Space: partition.Plane, Tasks: make([]solver.Task, tiles)}, Cover: new(cover)})
	if err != nil {
		t.Fatal(err)
	}
	dealt, err := (&routeBrief{plan, cargoCovariates, dataset{Chunks: []piece{{File: chunk}}}}).do(ctx, job)
	if err != nil || len(dealt) != 2 {
		t.Fatalf("got %d files, %v", len(dealt), err)
	}
	pieces, _ := dealt.to(tiles - 1)
	if got, err := job.readPieces(ctx, pieces); err != nil || !slices.Equal(column(got, colX).F64, x) {
		t.Errorf("the last tile has %d of %d rows (%v)", got.Rows(), len(x), err)
	}
}
