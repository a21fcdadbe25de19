package store

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
)

const (
	// partSize bounds an upload's memory. S3 allows 10,000 parts, so a file
	// may reach 156 GiB.
	partSize = 16 << 20
	// readAhead is the least that one request fetches: about what a network
	// delivers in the time that S3 takes to answer.
	readAhead = 1 << 20
)

// upload sends a small file in one request and a large one in parts.
type upload struct {
	ctx    context.Context
	bucket *bucket
	key    string
	buf    bytes.Buffer
	id     string // of the multipart upload, while one is open
	parts  []minio.CompletePart
}

func (u *upload) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if u.buf.Len() == partSize {
			if err := u.sendPart(); err != nil {
				return len(p) - len(rest), s3Error(err)
			}
		}
		n, _ := u.buf.Write(rest[:min(len(rest), partSize-u.buf.Len())])
		rest = rest[n:]
	}
	return len(p), nil
}

func (u *upload) sendPart() (err error) {
	core := u.bucket.core()
	if u.id == "" {
		if u.id, err = core.NewMultipartUpload(u.ctx, u.bucket.name, u.key, minio.PutObjectOptions{}); err != nil {
			return err
		}
	}
	number := len(u.parts) + 1
	part, err := core.PutObjectPart(u.ctx, u.bucket.name, u.key, u.id, number,
		bytes.NewReader(u.buf.Bytes()), int64(u.buf.Len()), minio.PutObjectPartOptions{})
	u.parts = append(u.parts, minio.CompletePart{PartNumber: number, ETag: part.ETag})
	u.buf.Reset()
	return err
}

func (u *upload) publish() error {
	if u.id == "" {
		_, err := u.bucket.put(u.ctx, u.key, u.buf.Bytes(), minio.PutObjectOptions{})
		return err
	}
	err := u.sendPart()
	if err == nil {
		_, err = u.bucket.core().CompleteMultipartUpload(u.ctx, u.bucket.name, u.key, u.id, u.parts, minio.PutObjectOptions{})
	}
	if err == nil {
		u.id = ""
	}
	return s3Error(err)
}

func (u *upload) discard() {
	if u.id != "" {
		ctx, cancel := cleanupContext(u.ctx)
		defer cancel()
		_ = u.bucket.core().AbortMultipartUpload(ctx, u.bucket.name, u.key, u.id) // stray parts are never visible
	}
}

// cleanupContext allows a short while to tidy up after ctx has ended.
func cleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
}

// put stores data in one request and returns its ETag.
func (b *bucket) put(ctx context.Context, key string, data []byte, opts minio.PutObjectOptions) (string, error) {
	info, err := b.core().PutObject(ctx, b.name, key, bytes.NewReader(data), int64(len(data)), "", "", opts)
	return info.ETag, s3Error(err)
}

// object reads one version of an object by ranges.
type object struct {
	ctx       context.Context
	bucket    *bucket
	key, etag string
	size      int64

	mu     sync.Mutex
	window []byte // the bytes from start on, fetched for an earlier small read
	start  int64
}

func (b *bucket) openObject(ctx context.Context, key string) (*object, error) {
	info, err := b.client.StatObject(ctx, b.name, key, minio.StatObjectOptions{})
	return &object{ctx: ctx, bucket: b, key: key, etag: info.ETag, size: info.Size}, s3Error(err)
}

func (o *object) Size() int64 { return o.size }

func (o *object) Close() error { return nil }

func (o *object) ReadAt(p []byte, off int64) (int, error) {
	if off < 0 {
		return 0, fs.ErrInvalid
	}
	n := int(max(0, min(int64(len(p)), o.size-off)))
	read := o.fetch
	if n < readAhead {
		read = o.readThroughWindow
	}
	if n > 0 {
		if err := read(p[:n], off); err != nil {
			return 0, fileError("read", joinS3(o.bucket.name, o.key), ".", s3Error(err))
		}
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (o *object) readThroughWindow(p []byte, off int64) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if off < o.start || off+int64(len(p)) > o.start+int64(len(o.window)) {
		if o.window == nil {
			o.window = make([]byte, min(readAhead, o.size))
		}
		// Footers are read backwards, so the last window ends with the file.
		o.start = min(off, o.size-int64(len(o.window)))
		if err := o.fetch(o.window, o.start); err != nil {
			o.window = nil
			return err
		}
	}
	copy(p, o.window[off-o.start:])
	return nil
}

func (o *object) fetch(p []byte, off int64) error {
	var opts minio.GetObjectOptions
	if err := opts.SetRange(off, off+int64(len(p))-1); err != nil {
		return err
	}
	if err := opts.SetMatchETag(o.etag); err != nil {
		return err
	}
	body, _, _, err := o.bucket.core().GetObject(o.ctx, o.bucket.name, o.key, opts)
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.ReadFull(body, p)
	return err
}
