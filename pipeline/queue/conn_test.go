package queue

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/tilekrige/tilekrige/integration/testbed"
)

// runEmbedded runs n empty tasks as a local run would.
func runEmbedded(t testing.TB, n int) {
	c, err := Connect(t.Context(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	r := &rig{}
	exit := make(chan error)
	go func() {
		exit <- c.Work(t.Context(), WorkConfig{ExitWhenDone: true, Open: func(context.Context, JobRef) (Handler, error) {
			return func(_ context.Context, task Task) error { r.done.Store(task.String(), true); return nil }, nil
		}})
	}()
	j, err := c.Submit(t.Context(), JobConfig{Lease: longLease})
	if err != nil {
		t.Fatal(err)
	}
	if err := j.Run(t.Context(), r.batch("solve", n)); err != nil {
		t.Error(err)
	}
	j.Close(nil)
	if err := <-exit; err != nil {
		t.Error(err)
	}
}

func TestEmbeddedServerLeavesNoFiles(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	runEmbedded(t, 10)
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left %v, %v", left, err)
	}
}

func BenchmarkEmbeddedRun(b *testing.B) {
	for _, n := range []int{1, 1000} {
		b.Run(fmt.Sprint(n, " tasks"), func(b *testing.B) {
			for b.Loop() {
				runEmbedded(b, n)
			}
		})
	}
}

// try connects with changed options, and wants an error with the text, or none.
// It would wait for ever for a server that it took to be down.
func (r *rig) try(want string, change func(*Options)) {
	r.t.Helper()
	opts := r.options()
	opts.Wait = -1
	change(&opts)
	c, err := Connect(r.ctx, opts)
	if err == nil {
		c.Close()
	}
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		r.t.Errorf("got %v, want %q", err, want)
	}
	if strings.Contains(fmt.Sprint(err, r.log.String()), "hunter") {
		r.t.Errorf("a secret shows in %v or the log", err)
	}
}

func TestPasswords(t *testing.T) {
	r := newRig(t, func(o *server.Options) { o.Username, o.Password = "ann", "hunter2" })
	inURL := func(user string) func(*Options) {
		return func(o *Options) { o.URL = strings.Replace(o.URL, "//", "//"+user+"@", 1) }
	}
	r.try("", func(o *Options) { o.User, o.Password = "ann", "hunter2" })
	r.try("", inURL("ann:hunter2"))
	r.try("refused the credentials", func(*Options) {})
	r.try("refused the credentials", inURL("ann:hunter3"))
	r.try("must look like", inURL("ann:hunter%"))
	r.try("must look like", inURL("ann:hunter,2"))
	r.server.Shutdown()
	r.try("cannot reach NATS at 127.0.0.1:", func(o *Options) { inURL("ann:hunter2")(o); o.Wait = 0 })
}

func TestMutualTLS(t *testing.T) {
	cert, key := testbed.Certificate(t)
	otherCert, otherKey := testbed.Certificate(t)
	config, err := server.GenTLSConfig(&server.TLSConfigOpts{CertFile: cert, KeyFile: key, CaFile: cert, Verify: true})
	if err != nil {
		t.Fatal(err)
	}
	r := newRig(t, func(o *server.Options) { o.TLSConfig, o.TLSVerify, o.TLSTimeout = config, true, 30 })
	r.try("", func(o *Options) { o.CAFile, o.CertFile, o.KeyFile = cert, cert, key })
	r.try("certificate", func(*Options) {})
	r.try("tls", func(o *Options) { o.CAFile = cert })
	r.try("tls", func(o *Options) { o.CAFile, o.CertFile, o.KeyFile = cert, otherCert, otherKey })
	r.try("certificate", func(o *Options) { o.CAFile, o.CertFile, o.KeyFile = otherCert, cert, key })
}

func TestTLSIsNeverDropped(t *testing.T) {
	cert, _ := testbed.Certificate(t)
	newRig(t).try("secure connection not available", func(o *Options) { o.CAFile = cert })
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestCredentialsFile(t *testing.T) {
	operator, account, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	accountKey := must(account.PublicKey())
	accounts := new(server.MemAccResolver)
	r := newRig(t, func(o *server.Options) {
		o.JetStream, o.TrustedKeys, o.AccountResolver = false, []string{must(operator.PublicKey())}, accounts
	})
	r.check(accounts.Store(accountKey, must(jwt.NewAccountClaims(accountKey).Encode(operator))))
	creds := must(jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account)), must(user.Seed())))
	r.try("", func(o *Options) { o.CredsFile = testbed.WriteFile(t, "user.creds", string(creds)) })
	r.try("refused the credentials", func(*Options) {})
	r.try("no such file", func(o *Options) { o.CredsFile = t.TempDir() + "/absent" })
}

func TestServerThatStartsLateIsAwaited(t *testing.T) {
	r := newRig(t)
	r.server.Shutdown()
	wait := r.background(func() error { r.try("", func(*Options) {}); return nil })
	r.awaitLog("waiting for the NATS server")
	r.startServer()
	r.check(wait())
}

func TestServerWithoutJetStreamIsNamed(t *testing.T) {
	r := newRig(t, func(o *server.Options) { o.JetStream = false })
	if _, err := r.connect().Submit(r.ctx, JobConfig{}); err == nil || !strings.Contains(err.Error(), "needs JetStream") {
		t.Errorf("got %v", err)
	}
}
