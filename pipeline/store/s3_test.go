package store

import (
	"context"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/tilekrige/tilekrige/integration/testbed"
)

func TestS3(t *testing.T) {
	_, env := testbed.S3(t)
	testbed.Setenv(t, env)
	defer func(d time.Duration) { lockLease = d }(lockLease)
	lockLease = 6 * time.Second
	open := func(t *testing.T) *bucket { return must(openBucket("s3://" + testbed.Bucket + "/" + t.Name())) }
	for name, test := range contract {
		t.Run(name, func(t *testing.T) { test(t, open(t)) })
	}
	plantLock := func(t *testing.T, b *bucket) {
		must(b.put(t.Context(), b.key(lockName), []byte("another's"), minio.PutObjectOptions{}))
	}
	t.Run("a dead holder's lock is taken over", func(t *testing.T) {
		b := open(t)
		plantLock(t, b)
		_, release, err := b.Lock(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		wantError(t, "release", release(), nil)
		if left := must(b.objects(t.Context(), b.below("."))); len(left) > 0 {
			t.Errorf("left %v", left)
		}
	})
	t.Run("a holder notices a takeover", func(t *testing.T) {
		b := open(t)
		held, release, err := b.Lock(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		plantLock(t, b)
		<-held.Done()
		wantError(t, "cause", context.Cause(held), errLockLost)
		wantError(t, "release", release(), errLockLost)
		if left := must(b.objects(t.Context(), b.below("."))); len(left) != 1 {
			t.Error("removed the new holder's lock")
		}
	})
	t.Run("an open file never mixes versions", func(t *testing.T) {
		b := open(t)
		put(t, b, "a")
		f := must(b.Open(t.Context(), "a"))
		must(WriteFile(t.Context(), b, "a", []byte("b")))
		_, err := f.ReadAt(make([]byte, 1), 0)
		wantError(t, "read", err, errPrecondition)
	})
	t.Run("a missing bucket is not an empty store", func(t *testing.T) {
		if _, err := must(Open("s3://absent/out")).List(t.Context(), "."); err == nil || !strings.Contains(err.Error(), "bucket does not exist") {
			t.Errorf("got %v", err)
		}
	})
	t.Run("wrong keys are refused", func(t *testing.T) {
		t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
		_, err := open(t).List(t.Context(), ".")
		wantError(t, "List", err, fs.ErrPermission)
	})
}

// Open makes no request, so none of these reaches a server.
func TestBadS3SettingsAreRefused(t *testing.T) {
	testbed.Setenv(t, []string{
		"AWS_ENDPOINT_URL=http://127.0.0.1:1", "AWS_ENDPOINT_URL_S3=", "AWS_ACCESS_KEY_ID=", "AWS_ACCESS_KEY=", "TILEKRIGE_S3_ROLE=",
		"AWS_SHARED_CREDENTIALS_FILE=" + filepath.Join(t.TempDir(), "none"), "AWS_CONFIG_FILE=" + filepath.Join(t.TempDir(), "none"),
	})
	refused := func(location, want string) {
		t.Helper()
		if _, err := Open(location); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Open(%q): got %v, want %q and no secret", location, err, want)
		}
	}
	refused("s3://maps/out", "no S3 credentials")
	refused("s3://key:hunter2@maps/out", "AWS_ACCESS_KEY_ID")
	refused("s3://maps/a/../b", "bad s3:// URL")
	refused("s3://", "bad s3:// URL")
	refused("gs://key:hunter2@maps", "gs:// is not supported")
	t.Setenv("AWS_ENDPOINT_URL", "http://key:hunter2@127.0.0.1:1")
	refused("s3://maps/out", "AWS_ENDPOINT_URL")
}
