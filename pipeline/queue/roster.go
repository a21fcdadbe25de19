package queue

import (
	"errors"
	"sync"
)

// ErrNoWorkers means that tasks waited too long with nobody to run them.
var ErrNoWorkers = errors.New("no workers")

// roster holds each worker's latest answer for one lease. It counts beats and
// not time, so that a coordinator that was suspended does not find it empty.
type roster struct {
	mu   sync.Mutex
	now  int
	seen map[string]sighting
}

type sighting struct {
	answer
	at int
}

func (r *roster) record(a answer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seen[a.Worker] = sighting{a, r.now}
}

func (r *roster) beat() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.now++
}

type census struct {
	workers, slots int
	refusal        string // one worker's reason, if any refuses
}

func (r *roster) census() (c census) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, s := range r.seen {
		switch {
		case r.now-s.at > beats:
			delete(r.seen, name)
		case s.Refusal != "":
			c.refusal = "worker " + name + " refuses the job: " + s.Refusal
		case s.Slots > 0:
			c.workers++
			c.slots += s.Slots
		}
	}
	return c
}
