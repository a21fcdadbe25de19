package pipeline

import (
	"bytes"
	"errors"
	"testing"

	"github.com/tilekrige/tilekrige/pipeline/queue"
	"github.com/tilekrige/tilekrige/pipeline/store"
)

func emptyWorkspace(t *testing.T) *workspace {
	st, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return &workspace{store: st}
}

func TestATaskMustBeOneOfAStoredBrief(t *testing.T) {
	w, all := emptyWorkspace(t), handlers()
	stored, err := publish(t.Context(), w.store, &envelope[tallyBrief]{"tally", &tallyBrief{Buckets: 2}})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		kind, id string
		want     queue.Class
	}{
		{"tally", "2@" + string(stored), queue.Permanent},
		{"tally", "-1@" + string(stored), queue.Permanent},
		{"merge", "0@" + string(stored), queue.Permanent},
		{"tally", "0@../" + string(stored), queue.Permanent},
		{"tally", "0@" + string(stored) + "-a", queue.Permanent},
		{"tally", "0", queue.Permanent},
		{"tally", "0@0123456789abcdef", queue.Corrupt},
	} {
		if err := all[c.kind](t.Context(), w, c.id); queue.ClassOf(err) != c.want {
			t.Errorf("%s %s: got %v, want an error that is %s", c.kind, c.id, err, c.want)
		}
	}
	if err := all["tally"](t.Context(), w, taskID(1, string(stored))); err != nil {
		t.Fatal(err)
	}
	if files, err := w.store.List(t.Context(), "."); err != nil || len(files) != 2 || !isWork(files[0].Name) || !isWork(files[1].Name) {
		t.Errorf("the store has %v (%v), want the brief and one receipt", files, err)
	}
}

func TestNoFlippedBitChangesWhatASealedFileSays(t *testing.T) {
	w, want := emptyWorkspace(t), distinct{12, 34}
	if err := writeSealed(t.Context(), w.store, "receipt", &want); err != nil {
		t.Fatal(err)
	}
	whole, err := store.ReadFile(t.Context(), w.store, "receipt")
	if err != nil {
		t.Fatal(err)
	}
	for i := range whole {
		damaged := bytes.Clone(whole)
		damaged[i] ^= 1 << (i % 8)
		if _, err := store.WriteFile(t.Context(), w.store, "receipt", damaged); err != nil {
			t.Fatal(err)
		}
		if got, err := readSealed[distinct](t.Context(), w.store, "receipt"); !errors.Is(err, store.ErrCorrupt) && (err != nil || *got != want) {
			t.Errorf("%q reads as %v, %v", damaged, got, err)
		}
	}
}
