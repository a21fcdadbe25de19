package queue

import (
	"errors"
	"sync"
	"time"
)

// ErrNoWorkers means that tasks waited too long with nobody to run them.
var ErrNoWorkers = errors.New("no workers")

// roster holds each worker's latest answer for one lease.
type roster struct {
	lease time.Duration

	mu   sync.Mutex
	seen map[string]sighting
}

type sighting struct {
	answer
	at time.Time
}

func (r *roster) record(a answer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seen[a.Worker] = sighting{a, time.Now()}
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
		case time.Since(s.at) > r.lease:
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
