package queue

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
)

// protocol is the version of the messages in this file. Announcements and
// answers may only gain fields, so that any two versions can refuse each other.
const protocol = 1

const (
	streamName = "TILEKRIGE"

	taskSubjects    = "tilekrige.task."    // + consumer + "." + number: an order, kept in the stream
	reportSubjects  = "tilekrige.report."  // + job key: a report
	answerSubjects  = "tilekrige.answer."  // + job key: an answer
	announceSubject = "tilekrige.announce" // an announcement
	helloSubject    = "tilekrige.hello"    // empty: a new worker asks for announcements
)

// key is a subject token that stays the same when the job is resumed.
func (r JobRef) key() string {
	sum := sha256.Sum256([]byte(r.ID + "\x00" + r.Store))
	return fmt.Sprintf("%x", sum[:8])
}

type jobState string

const (
	jobRunning     jobState = "running"
	jobInterrupted jobState = "interrupted" // may be resumed
	jobComplete    jobState = "complete"
	jobFailed      jobState = "failed"
)

// An announcement tells workers that a job exists and where its tasks are.
type announcement struct {
	Protocol int           `json:"protocol"`
	Job      JobRef        `json:"job"`
	Run      string        `json:"run"`      // new for each coordinator
	Consumer string        `json:"consumer"` // new each time the broker loses it
	Lease    time.Duration `json:"lease_ns"`
	State    jobState      `json:"state"`
}

// An answer is a worker's reply to an announcement, and its sign of life.
type answer struct {
	Worker  string `json:"worker"`
	Slots   int    `json:"slots"` // 0 if it refuses the job or is leaving
	Refusal string `json:"refusal,omitempty"`
}

// An order is one try at a task.
type order struct {
	Protocol int    `json:"protocol"`
	Version  int    `json:"version"`
	Ticket   string `json:"ticket"` // holds the generation, so it is new for each try
	Task     Task   `json:"task"`
	// Deliveries is how many workers may start on this order.
	Deliveries int `json:"deliveries"`
}

type outcome string

const (
	started   outcome = "started"
	succeeded outcome = "done"
	failed    outcome = "failed"
	returned  outcome = "returned"  // handed back unfinished
	abandoned outcome = "abandoned" // not started: too many holders vanished
)

// A report tells the coordinator about an order. It may be lost or repeated.
type report struct {
	Ticket   string  `json:"ticket"`
	Task     string  `json:"task"`
	Worker   string  `json:"worker"`
	Delivery int     `json:"delivery"`
	Outcome  outcome `json:"outcome"`
	Class    Class   `json:"class,omitempty"`
	Error    string  `json:"error,omitempty"`
}

// send publishes a message outside the stream. Such messages are hints whose
// loss the protocol repairs, so a failure is of no interest.
func send[M announcement | answer | report](c *Conn, subject string, message M) {
	if data, err := json.Marshal(message); err == nil {
		_ = c.nats.Publish(subject, data)
	}
}

// listen calls receive, on one goroutine, for each well-formed message.
func listen[M announcement | answer | report](c *Conn, subject string, receive func(M)) (stop func(), err error) {
	sub, err := c.nats.Subscribe(subject, func(m *nats.Msg) {
		var message M
		if json.Unmarshal(m.Data, &message) == nil {
			receive(message)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("subscribe to %s: %w", subject, err)
	}
	return func() { _ = sub.Unsubscribe() }, nil // fails only once the connection is closed
}
