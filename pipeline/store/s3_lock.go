package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
)

// lockLease is how long a lock object may stay unchanged before its holder
// counts as dead. Each process times it on its own clock.
var lockLease = 30 * time.Second

var errLockLost = errors.New("lost the lock: it could not be renewed in time")

// lease is a lock object that its holder keeps rewriting with conditional puts.
type lease struct {
	bucket *bucket
	key    string
	owner  string // begins every text that this process writes
	etag   string // of the object as last seen; empty if there was none
}

// Lock waits for one lease if an earlier holder died without releasing it.
func (b *bucket) Lock(ctx context.Context) (context.Context, func() error, error) {
	l := &lease{bucket: b, key: b.key(lockName), owner: "tilekrige lock 1 " + rand.Text()}
	written, err := l.acquire(ctx)
	if err != nil {
		return nil, nil, b.fail("lock", ".", err)
	}
	held, cancel := context.WithCancelCause(ctx)
	// Renewal outlives ctx, since the holder may still be tidying up.
	renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan error, 1)
	go func() {
		err := l.renew(renewing, written)
		cancel(b.fail("lock", ".", err))
		ended <- err
	}()
	return held, sync.OnceValue(func() error {
		stop()
		if err := <-ended; err != nil {
			return b.fail("unlock", ".", err)
		}
		ctx, cancel := cleanupContext(ctx)
		defer cancel()
		if _, mine, err := l.read(ctx); err != nil || !mine {
			return b.fail("unlock", ".", err)
		}
		return b.fail("unlock", ".", b.client.RemoveObject(ctx, b.name, l.key, minio.RemoveObjectOptions{}))
	}), nil
}

// acquire returns the time from which the lease runs.
func (l *lease) acquire(ctx context.Context) (time.Time, error) {
	var err error
	if l.etag, _, err = l.read(ctx); err != nil {
		return time.Time{}, err
	}
	for seen := time.Now(); l.etag != "" && time.Since(seen) < lockLease; {
		select {
		case <-ctx.Done():
			return time.Time{}, ctx.Err()
		case <-time.After(lockLease / 30):
		}
		etag, _, err := l.read(ctx)
		if err != nil {
			return time.Time{}, err
		}
		if etag != "" && etag != l.etag {
			return time.Time{}, ErrLocked
		}
		l.etag = etag
	}
	return time.Now(), l.write(ctx)
}

// renew keeps the lease until ctx ends. It gives up well before a rival may
// take over.
func (l *lease) renew(ctx context.Context, written time.Time) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(lockLease / 10):
		}
		began, deadline := time.Now(), written.Add(lockLease*3/4)
		attempt, cancel := context.WithDeadline(ctx, deadline)
		err := l.write(attempt)
		cancel()
		switch {
		case err == nil:
			written = began
		case errors.Is(err, ErrLocked), time.Now().After(deadline):
			return fmt.Errorf("%w (%w)", errLockLost, err)
		}
	}
}

// write replaces the object, provided that it is as last seen.
func (l *lease) write(ctx context.Context) error {
	var opts minio.PutObjectOptions
	if l.etag == "" {
		opts.SetMatchETagExcept("*")
	} else {
		opts.SetMatchETag(l.etag)
	}
	etag, err := l.bucket.put(ctx, l.key, []byte(l.owner+" "+rand.Text()+"\n"), opts)
	if errors.Is(err, errPrecondition) || errors.Is(err, fs.ErrNotExist) {
		// A put of ours may have landed although its answer was lost.
		var mine bool
		if etag, mine, err = l.read(ctx); err == nil && !mine {
			err = ErrLocked
		}
	}
	if err == nil {
		l.etag = etag
	}
	return err
}

func (l *lease) read(ctx context.Context) (etag string, mine bool, err error) {
	body, info, _, err := l.bucket.core().GetObject(ctx, l.bucket.name, l.key, minio.GetObjectOptions{})
	if err != nil {
		return "", false, unlessMissing(s3Error(err))
	}
	defer body.Close()
	text, err := io.ReadAll(io.LimitReader(body, 1<<10))
	return info.ETag, strings.HasPrefix(string(text), l.owner), err
}
