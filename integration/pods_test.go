package integration

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"go.yaml.in/yaml/v3"

	"github.com/tilekrige/tilekrige/integration/testbed"
)

type named struct{ Name string }

// An object has the fields of the manifests that decide what a container runs.
type object struct {
	Kind     string
	Metadata named
	Data     map[string]string
	Spec     struct {
		Template struct {
			Spec struct {
				Containers []container
				Volumes    []struct {
					Name      string
					ConfigMap named `yaml:"configMap"`
				}
			}
		}
	}
}

type container struct {
	Command, Args []string
	EnvFrom       []struct {
		ConfigMap named `yaml:"configMapRef"`
		Secret    named `yaml:"secretRef"`
	} `yaml:"envFrom"`
	Env []struct {
		Name, Value string
		From        struct {
			Secret struct{ Name, Key string } `yaml:"secretKeyRef"`
		} `yaml:"valueFrom"`
	}
	Mounts []struct {
		Name string
		Path string `yaml:"mountPath"`
	} `yaml:"volumeMounts"`
}

// A node stands in for the kubelet. It runs a container as a local process,
// changing only addresses, mount points and the name of the bucket.
type node struct {
	t        *testing.T
	objects  map[string]object // by kind/name
	secrets  map[string]map[string]string
	root     string // of the mount points
	monitor  string
	replacer *strings.Replacer
}

func newNode(t *testing.T, variant string) *node {
	client := "127.0.0.1:" + testbed.Port(t)
	n := &node{t: t, objects: map[string]object{}, root: t.TempDir(), monitor: "127.0.0.1:" + testbed.Port(t)}
	// The documented command can give a password that looks like a number.
	n.secrets = map[string]map[string]string{"nats": {"password": "1234567890"}, "s3": {}}
	n.replacer = strings.NewReplacer("nats:4222", client, "0.0.0.0:4222", client, "0.0.0.0:8222", n.monitor, "YOUR_BUCKET", testbed.Bucket)
	rendered := must(exec.Command(testbed.Program(t, "kubectl"), "kustomize", overlay(variant)).Output())
	for documents := yaml.NewDecoder(bytes.NewReader(rendered)); ; {
		var o object
		err := documents.Decode(&o)
		if errors.Is(err, io.EOF) {
			return n
		}
		check(t, err)
		n.objects[o.Kind+"/"+o.Metadata.Name] = o
	}
}

func (n *node) start(workload string, extraEnv ...string) *testbed.Process {
	pod := n.objects[workload].Spec.Template.Spec
	c := pod.Containers[0]
	local := func(text string) string {
		for _, m := range c.Mounts {
			text = strings.ReplaceAll(text, m.Path, n.root+m.Path)
		}
		if text = n.replacer.Replace(text); strings.Contains(text, "0.0.0.0") {
			n.t.Fatalf("%q would listen beyond the loopback interface", text)
		}
		return text
	}
	for _, m := range c.Mounts {
		check(n.t, os.MkdirAll(n.root+m.Path, 0o777))
		for _, v := range pod.Volumes {
			for name, text := range n.objects["ConfigMap/"+v.ConfigMap.Name].Data {
				if v.Name == m.Name {
					check(n.t, os.WriteFile(filepath.Join(n.root, m.Path, name), []byte(local(text)), 0o666))
				}
			}
		}
	}
	env := n.environment(c)
	for name, value := range env {
		extraEnv = append(extraEnv, name+"="+local(value))
	}
	var args []string
	for _, arg := range append(c.Command[1:], c.Args...) {
		args = append(args, local(expand(arg, env)))
	}
	return testbed.Start(n.t, extraEnv, binary(n.t, c.Command[0]), args...)
}

func (n *node) environment(c container) map[string]string {
	env := map[string]string{}
	for _, from := range c.EnvFrom {
		maps.Copy(env, n.objects["ConfigMap/"+from.ConfigMap.Name].Data)
		maps.Copy(env, n.secrets[from.Secret.Name])
	}
	for _, e := range c.Env {
		env[e.Name] = expand(e.Value, env) + n.secrets[e.From.Secret.Name][e.From.Secret.Key]
	}
	return env
}

// expand replaces each $(NAME), as Kubernetes does.
func expand(text string, env map[string]string) string {
	return regexp.MustCompile(`\$\(\w+\)`).ReplaceAllStringFunc(text, func(ref string) string { return env[ref[2:len(ref)-1]] })
}

// runPods runs the workloads to a finished job. The map's flags are set by
// their variables, as the manifests tell users to.
func (n *node) runPods() {
	t := n.t
	n.start("Deployment/nats").AwaitOutput("Server is ready")
	probe, err := http.Get("http://" + n.monitor + "/healthz")
	check(t, err)
	defer probe.Body.Close()
	if probe.StatusCode != http.StatusOK {
		t.Errorf("the probe gets %s", probe.Status)
	}
	secret := n.secrets["nats"]["password"]
	n.secrets["nats"]["password"] = "wrong"
	n.start("Job/worker").Expect(1, "refused the credentials")
	n.secrets["nats"]["password"] = secret

	workers := []*testbed.Process{n.start("Job/worker"), n.start("Job/worker")}
	for _, w := range workers {
		w.AwaitOutput("ready for tasks")
	}
	run := n.start("Job/coordinator", "TILEKRIGE_CELL="+cell, "TILEKRIGE_TILE="+tile)
	for _, p := range append(workers, run) {
		p.Expect(0)
		wantNoSecret(t, testbed.SecretKey, map[string]string{"a log": p.Output.String()})
	}
}

func TestPodsOnAVolume(t *testing.T) {
	t.Parallel()
	n := newNode(t, "volume")
	check(t, os.CopyFS(n.root+"/data/in", os.DirFS(input())))
	n.runPods()
	wantClean(t, n.root+"/data/out")
}

// Nothing is shared here but NATS and S3, for the input as for the output.
func TestPodsOnS3(t *testing.T) {
	t.Parallel()
	client, env := testbed.S3(t)
	n := newNode(t, "s3")
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		n.secrets["s3"][name] = value
	}
	for name := range contents(t, input()) {
		must(client.FPutObject(t.Context(), testbed.Bucket, "in/"+name, filepath.Join(input(), name), minio.PutObjectOptions{}))
	}
	n.runPods()
	copied := t.TempDir()
	for o := range client.ListObjectsIter(t.Context(), testbed.Bucket, minio.ListObjectsOptions{Prefix: "out/", Recursive: true}) {
		check(t, o.Err)
		path := filepath.Join(copied, o.Key)
		check(t, client.FGetObject(t.Context(), testbed.Bucket, o.Key, path, minio.GetObjectOptions{}))
		wantNoSecret(t, testbed.SecretKey, map[string]string{o.Key: string(must(os.ReadFile(path)))})
	}
	wantClean(t, copied+"/out")
}
