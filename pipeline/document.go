package pipeline

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/tilekrige/tilekrige/arrowio"
	"github.com/tilekrige/tilekrige/pipeline/queue"
	"github.com/tilekrige/tilekrige/pipeline/store"
)

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// isDamage reports whether err says that a work file is missing or is not what was written.
func isDamage(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, store.ErrCorrupt) || errors.Is(err, arrowio.ErrCorrupt)
}

// reading names the work file in an error of reading it, and marks damage as such, which has the file made again.
func reading(name string, err error) error {
	if err == nil {
		return nil
	}
	if err = fmt.Errorf("work file %s: %w", name, err); isDamage(err) {
		return queue.Mark(queue.Corrupt, err)
	}
	return err
}

// sealed is JSON with its digest, for the files whose names cannot hold one.
type sealed struct {
	Digest string          `json:"digest"`
	Body   json.RawMessage `json:"body"`
}

func writeSealed[T any](ctx context.Context, st store.Store, name string, v *T) error {
	body, err := json.Marshal(v)
	if err != nil {
		return queue.Mark(queue.Permanent, err)
	}
	_, err = store.WriteFile(ctx, st, name, fmt.Appendf(nil, `{"digest":%q,"body":%s}`+"\n", digest(body), body))
	return err
}

func readSealed[T any](ctx context.Context, st store.Store, name string) (*T, error) {
	text, err := store.ReadFile(ctx, st, name)
	if err != nil {
		return nil, err
	}
	var s sealed
	v := new(T)
	if json.Unmarshal(text, &s) != nil || digest(s.Body) != s.Digest || json.Unmarshal(s.Body, v) != nil {
		return nil, fmt.Errorf("%s/%s: %w", st.Location(), name, store.ErrCorrupt)
	}
	return v, nil
}

// A document is a value stored as JSON, known by the digest of that text.
type document[T any] string

func (d document[T]) name() string { return workDir + "/brief-" + string(d) + ".json" }

func publish[T any](ctx context.Context, st store.Store, v *T) (document[T], error) {
	text, err := json.Marshal(v)
	if err != nil {
		return "", err
	}
	d := document[T](digest(text))
	_, err = store.WriteFile(ctx, st, d.name(), text)
	return d, err
}

// shelfSize is how many documents a worker keeps decoded: enough for the folds that are validated together.
const shelfSize = 4 * foldsAtOnce

// A shelf keeps the documents that a worker has read, since every task of a stage needs the same ones.
type shelf struct {
	sync.Mutex
	decoded map[string]any
}

// load returns the document's value, which is shared and must not be changed.
func (d document[T]) load(ctx context.Context, w *workspace) (*T, error) {
	w.shelf.Lock()
	defer w.shelf.Unlock()
	if v, ok := w.shelf.decoded[string(d)].(*T); ok {
		return v, nil
	}
	text, err := store.ReadFile(ctx, w.store, d.name())
	if err == nil && digest(text) != string(d) {
		err = store.ErrCorrupt
	}
	if err != nil {
		return nil, reading(d.name(), err)
	}
	v := new(T)
	if err := json.Unmarshal(text, v); err != nil {
		return nil, queue.Mark(queue.Permanent, fmt.Errorf("%s: %w", d.name(), err))
	}
	if len(w.shelf.decoded) == 0 || len(w.shelf.decoded) >= shelfSize {
		w.shelf.decoded = map[string]any{}
	}
	w.shelf.decoded[string(d)] = v
	return v, nil
}
