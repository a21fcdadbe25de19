package queue

import (
	"context"
	"math"
	"sync"

	"golang.org/x/sync/semaphore"
)

// capacity shares a worker's slots and memory among its tasks. Waiting tasks
// are admitted in order, so a large one is not starved by small ones.
type capacity struct {
	slots  *semaphore.Weighted
	memory *semaphore.Weighted
	budget int64
}

func newCapacity(slots int, memory int64) *capacity {
	if memory <= 0 {
		memory = math.MaxInt64
	}
	return &capacity{semaphore.NewWeighted(int64(slots)), semaphore.NewWeighted(memory), memory}
}

// awaitRoom returns once a slot is free and no task is waiting for memory. It
// reserves nothing, so that a job with no tasks keeps no slot from the others.
func (c *capacity) awaitRoom(ctx context.Context) error {
	release, err := c.reserve(ctx, 1)
	if err == nil {
		release()
	}
	return err
}

// reserve takes a slot and memory. Asking for the whole budget or more means
// running alone.
func (c *capacity) reserve(ctx context.Context, memory int64) (release func(), err error) {
	memory = min(max(memory, 1), c.budget)
	if err := c.slots.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if err := c.memory.Acquire(ctx, memory); err != nil {
		c.slots.Release(1)
		return nil, err
	}
	return sync.OnceFunc(func() {
		c.memory.Release(memory)
		c.slots.Release(1)
	}), nil
}
