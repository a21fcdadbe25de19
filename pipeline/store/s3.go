package store

import (
	"context"
	"path"
	"strings"

	"github.com/minio/minio-go/v7"
)

// bucket is a store under a prefix in S3, where a put is atomic by nature.
type bucket struct {
	client       *minio.Client
	name, prefix string
}

func openBucket(location string) (*bucket, error) {
	name, prefix, err := splitS3(location)
	if err != nil {
		return nil, err
	}
	client, err := s3Client()
	return &bucket{client, name, prefix}, err
}

func (b *bucket) Location() string { return joinS3(b.name, b.prefix) }

func (b *bucket) key(name string) string { return path.Join(b.prefix, name) }

// below returns the prefix of the keys in dir.
func (b *bucket) below(dir string) string {
	if key := b.key(dir); key != "." {
		return key + "/"
	}
	return ""
}

func (b *bucket) core() minio.Core { return minio.Core{Client: b.client} }

func (b *bucket) fail(verb, name string, err error) error {
	return fileError(verb, b.Location(), name, s3Error(err))
}

func (b *bucket) Create(ctx context.Context, name string) (Writer, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	return newWriter(ctx, b, name, &upload{ctx: ctx, bucket: b, key: b.key(name)}), nil
}

func (b *bucket) Open(ctx context.Context, name string) (File, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	f, err := b.openObject(ctx, b.key(name))
	if err != nil {
		return nil, b.fail("open", name, err)
	}
	return f, nil
}

// objects returns the objects whose keys begin with prefix, in order, without
// the markers that some tools leave for directories.
func (b *bucket) objects(ctx context.Context, prefix string) ([]minio.ObjectInfo, error) {
	var found []minio.ObjectInfo
	for o := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		if o.Err != nil {
			return nil, o.Err
		}
		if !strings.HasSuffix(o.Key, "/") {
			found = append(found, o)
		}
	}
	return found, ctx.Err()
}

func (b *bucket) List(ctx context.Context, dir string) ([]Entry, error) {
	if err := checkDir(dir); err != nil {
		return nil, err
	}
	objects, err := b.objects(ctx, b.below(dir))
	var entries []Entry
	for _, o := range objects {
		if name := strings.TrimPrefix(o.Key, b.below(".")); !isPrivate(name) {
			entries = append(entries, Entry{name, o.Size})
		}
	}
	sortEntries(entries)
	return entries, b.fail("list", dir, err)
}

func (b *bucket) Remove(ctx context.Context, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	return unlessMissing(b.fail("remove", name, b.client.RemoveObject(ctx, b.name, b.key(name), minio.RemoveObjectOptions{})))
}

func (b *bucket) RemoveAll(ctx context.Context, dir string) error {
	if err := checkName(dir); err != nil {
		return err
	}
	objects, err := b.objects(ctx, b.below(dir))
	if err != nil {
		return b.fail("remove", dir, err)
	}
	doomed := make(chan minio.ObjectInfo, len(objects))
	for _, o := range objects {
		doomed <- o
	}
	close(doomed)
	for failure := range b.client.RemoveObjects(ctx, b.name, doomed, minio.RemoveObjectsOptions{}) {
		err = failure.Err
	}
	return b.fail("remove", dir, err)
}

func findObjects(ctx context.Context, location string, wanted func(string) bool) ([]Input, error) {
	b, err := openBucket(location)
	if err != nil {
		return nil, err
	}
	pattern, literal := b.prefix, b.prefix
	if i := strings.IndexAny(pattern, `*?[\`); i >= 0 {
		literal = pattern[:i]
	}
	objects, err := b.objects(ctx, literal)
	if err != nil {
		return nil, b.fail("list", ".", err)
	}
	depth := len(strings.FieldsFunc(pattern, func(r rune) bool { return r == '/' }))
	var inputs []Input
	for _, o := range objects {
		parts := strings.Split(o.Key, "/")
		if len(parts) < depth {
			continue
		}
		head, below := strings.Join(parts[:depth], "/"), strings.Join(parts[depth:], "/")
		matches, _ := path.Match(pattern, head) // a malformed glob can still be a key
		if (matches || head == pattern) && (below == "" || wanted(below)) {
			inputs = append(inputs, Input{joinS3(b.name, o.Key), o.Size, o.ETag})
		}
	}
	return inputs, nil
}

func openInputObject(ctx context.Context, in Input) (File, error) {
	b, err := openBucket(in.Location)
	if err != nil {
		return nil, err
	}
	f, err := b.openObject(ctx, b.prefix)
	if err == nil && (f.etag != in.Version || f.size != in.Size) {
		err = ErrChanged
	}
	if err != nil {
		return nil, b.fail("open", ".", err)
	}
	return f, nil
}
