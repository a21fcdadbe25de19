package integration

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tilekrige/tilekrige/integration/testbed"
)

// startAPIServer runs etcd and kube-apiserver, and returns a kubectl for them.
func startAPIServer(t *testing.T) (kubectl func(args ...string) *testbed.Process) {
	const token = "test-token"
	clients, peers := "http://127.0.0.1:"+testbed.Port(t), "http://127.0.0.1:"+testbed.Port(t)
	testbed.Start(t, nil, testbed.Program(t, "etcd"), "--listen-client-urls", clients, "--advertise-client-urls", clients,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers)
	port := testbed.Port(t)
	cert, key := testbed.Certificate(t)
	server := testbed.Start(t, nil, testbed.Program(t, "kube-apiserver"),
		"--etcd-servers", clients, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port", port,
		"--tls-cert-file", cert, "--tls-private-key-file", key, "--endpoint-reconciler-type=none",
		"--token-auth-file", testbed.WriteFile(t, "tokens.csv", token+",admin,1,system:masters\n"),
		"--service-account-issuer=https://127.0.0.1", "--service-account-key-file", key, "--service-account-signing-key-file", key)
	program := testbed.Program(t, "kubectl")
	kubectl = func(args ...string) *testbed.Process {
		return testbed.Start(t, nil, program, append(args,
			"--server=https://127.0.0.1:"+port, "--certificate-authority", cert, "--token", token, "--warnings-as-errors")...)
	}
	testbed.Await(t, "kube-apiserver", func() bool {
		if server.Exited() {
			t.Fatal("kube-apiserver exited")
		}
		return strings.Contains(server.Output.String(), "Serving securely") && kubectl("get", "--raw=/readyz").Wait() == 0
	})
	return kubectl
}

func TestAPIServerAcceptsTheManifests(t *testing.T) {
	t.Parallel()
	kubectl := startAPIServer(t)
	for _, variant := range []string{"volume", "s3"} {
		kubectl("apply", "--validate=strict", "--kustomize", overlay(variant)).Expect(0)
		if variant == "volume" {
			kubectl("create", "serviceaccount", "default", "--namespace=tilekrige").Expect(0) // a controller's duty
		}
		// The level is enforced on pods, so ask for each that a controller would.
		get := kubectl("get", "deployments,jobs", "--namespace=tilekrige", "--output=json")
		get.Expect(0)
		var workloads struct {
			Items []struct {
				Spec struct {
					Template struct{ Spec json.RawMessage }
				}
			}
		}
		check(t, json.Unmarshal([]byte(get.Output.String()), &workloads))
		if len(workloads.Items) != 3 {
			t.Fatalf("%s has %d workloads, want 3", variant, len(workloads.Items))
		}
		create := func(spec string) *testbed.Process {
			pod := `{"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": "pod-", "namespace": "tilekrige"}, "spec": ` + spec + `}`
			return kubectl("create", "--filename", testbed.WriteFile(t, "pod.json", pod))
		}
		for _, w := range workloads.Items {
			create(string(w.Spec.Template.Spec)).Expect(0, "created")
		}
		asRoot := strings.Replace(string(workloads.Items[0].Spec.Template.Spec), `"runAsNonRoot": true`, `"runAsNonRoot": false`, 1)
		create(asRoot).Expect(1, `violates PodSecurity "restricted`)
		kubectl("delete", "jobs", "--all", "--namespace=tilekrige", "--wait=false").Expect(0)
	}
}

// No test builds the image, so check that its build would find every package.
func TestImageContextHoldsTheSource(t *testing.T) {
	t.Parallel()
	kept := strings.Fields(string(must(os.ReadFile("../.dockerignore"))))
	for pkg := range strings.FieldsSeq(string(must(exec.Command("go", "list", "-deps", "../cmd/...").Output()))) {
		if path, ours := strings.CutPrefix(pkg, "github.com/tilekrige/tilekrige/"); ours {
			if dir, _, _ := strings.Cut(path, "/"); !slices.Contains(kept, "!"+dir) {
				t.Errorf(".dockerignore leaves out %s", path)
			}
		}
	}
}

func overlay(variant string) string { return must(filepath.Abs("../deploy/k8s/" + variant)) }
