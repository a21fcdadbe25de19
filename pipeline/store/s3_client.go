package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const s3Scheme = "s3://"

func isS3(location string) bool { return strings.HasPrefix(location, s3Scheme) }

func joinS3(bucket, key string) string { return strings.TrimSuffix(s3Scheme+bucket+"/"+key, "/") }

// splitS3 takes keys literally, as the AWS tools do: nothing is unescaped.
func splitS3(location string) (bucket, key string, err error) {
	bucket, key, _ = strings.Cut(strings.TrimPrefix(location, s3Scheme), "/")
	key = strings.TrimRight(key, "/")
	// These errors do not repeat the URL, which may hold a secret.
	if strings.ContainsAny(bucket, ":@") {
		return "", "", errors.New("an s3:// URL holds only a bucket and a key: set AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL for the rest")
	}
	if err := s3utils.CheckValidBucketName(bucket); err != nil {
		return "", "", fmt.Errorf("bad s3:// URL: %w", err)
	}
	if key == "." || key != "" && !fs.ValidPath(key) {
		return "", "", errors.New(`bad s3:// URL: the key has an empty, "." or ".." part`)
	}
	return bucket, key, nil
}

// s3Settings are the environment variables that choose a server and identity.
type s3Settings struct {
	endpoint, region string
	keys             credentials.Value
	useRole          bool
}

// s3Clients holds a client for each s3Settings, so that stores and inputs
// share connections.
var s3Clients sync.Map

func s3Client() (*minio.Client, error) {
	s := s3Settings{
		endpoint: cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"),
		region:   cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
	}
	s.useRole, _ = strconv.ParseBool(os.Getenv("TILEKRIGE_S3_ROLE")) // anything unclear is no
	s.keys, _ = new(credentials.EnvAWS).RetrieveWithCredContext(nil) // it never fails
	if client, ok := s3Clients.Load(s); ok {
		return client.(*minio.Client), nil
	}
	client, err := s.client()
	if err == nil {
		s3Clients.Store(s, client)
	}
	return client, err
}

func (s s3Settings) client() (*minio.Client, error) {
	u, err := url.Parse(s.endpoint)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || strings.Trim(u.Path, "/") != "" {
		return nil, errors.New("AWS_ENDPOINT_URL must look like https://host or http://host:port")
	}
	var creds *credentials.Credentials
	switch {
	case s.keys.AccessKeyID != "" && s.keys.SecretAccessKey != "":
		creds = credentials.New(&credentials.Static{Value: s.keys})
	case s.useRole:
		creds = credentials.NewIAM("")
	default:
		creds = credentials.NewFileAWSCredentials("", "")
		if keys, err := creds.GetWithContext(nil); err != nil || keys.AccessKeyID == "" {
			return nil, errors.New("no S3 credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
				"or AWS_PROFILE, or TILEKRIGE_S3_ROLE=true to use the role of this pod or instance")
		}
	}
	return minio.New(u.Host, &minio.Options{Creds: creds, Secure: u.Scheme == "https", Region: s.region})
}

// errPrecondition means that an object is not in the state a request required.
var errPrecondition = errors.New("the object was replaced meanwhile")

// s3Error maps the server's answers to the errors that a directory gives.
func s3Error(err error) error {
	switch response := minio.ToErrorResponse(err); {
	case response.Code == minio.NoSuchBucket:
		return errors.New("the bucket does not exist: create it first")
	case response.Code == minio.NoSuchKey:
		return fs.ErrNotExist
	case response.StatusCode == http.StatusPreconditionFailed, response.Code == "ConditionalRequestConflict":
		return errPrecondition
	case response.StatusCode == http.StatusForbidden:
		return fmt.Errorf("%w (%s): check the S3 credentials", fs.ErrPermission, response.Code)
	}
	return err
}
