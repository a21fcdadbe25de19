package testbed

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// The bucket that [S3] makes, and the dummy keys that open it.
const (
	Bucket    = "maps"
	AccessKey = "test-access-key"
	SecretKey = "test-secret-key"
)

// S3 starts SeaweedFS with an empty [Bucket], and returns a client and the
// NAME=value pairs that point a process at it.
func S3(t testing.TB) (client *minio.Client, env []string) {
	t.Helper()
	weed, dir, port := Program(t, "weed"), t.TempDir(), Port(t)
	identities := WriteFile(t, "s3.json", fmt.Sprintf(`{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, AccessKey, SecretKey))
	args := []string{
		"server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.raftHashicorp", "-master.electionTimeout=100ms", "-master.heartbeatInterval=50ms",
		"-master.volumeSizeLimitMB=256", "-volume.max=32", "-volume.minFreeSpace=100MiB",
		"-s3", "-s3.ip.bind=127.0.0.1", "-s3.port=" + port, "-s3.port.iceberg=0", "-s3.config=" + identities,
	}
	for _, flag := range strings.Fields("master.port master.port.grpc volume.port volume.port.grpc filer.port filer.port.grpc s3.port.grpc") {
		port := Port(t)
		args = append(args, "-"+flag+"="+port)
		t.Cleanup(func() { removeSockets(port) })
	}
	t.Cleanup(func() { removeSockets(port) })
	server := Start(t, []string{"WEED_MASTER_VOLUME_GROWTH_COPY_1=1"}, weed, args...)
	client, err := minio.New("127.0.0.1:"+port, &minio.Options{
		Creds: credentials.NewStaticV4(AccessKey, SecretKey, ""), Region: "us-east-1", MaxRetries: 1,
	})
	if err != nil {
		t.Fatal(err)
	}
	// One of its first few writes stalls, which must not fall on a test.
	prompt := 0
	Await(t, "SeaweedFS to take writes promptly", func() bool {
		if server.Exited() {
			t.Fatal("SeaweedFS exited")
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_ = client.MakeBucket(ctx, Bucket, minio.MakeBucketOptions{}) // it may exist by now; the put tells
		_, err := client.PutObject(ctx, Bucket, "probe", strings.NewReader("x"), 1, minio.PutObjectOptions{})
		if prompt++; err != nil || client.RemoveObject(ctx, Bucket, "probe", minio.RemoveObjectOptions{}) != nil {
			prompt = 0
		}
		return prompt == 5
	})
	return client, []string{
		"AWS_ENDPOINT_URL=http://127.0.0.1:" + port, "AWS_ENDPOINT_URL_S3=", "AWS_REGION=us-east-1", "AWS_SESSION_TOKEN=",
		"AWS_ACCESS_KEY_ID=" + AccessKey, "AWS_SECRET_ACCESS_KEY=" + SecretKey,
	}
}

// removeSockets deletes the Unix sockets that SeaweedFS names after a port.
func removeSockets(port string) {
	sockets, _ := filepath.Glob("/tmp/seaweedfs-*-" + port + ".sock") // the pattern is valid
	for _, socket := range sockets {
		os.Remove(socket)
	}
}

// Setenv sets NAME=value pairs in this process until the test ends.
func Setenv(t testing.TB, env []string) {
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

// WriteFile writes a temporary file and returns its path.
func WriteFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
