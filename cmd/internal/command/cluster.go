package command

import (
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tilekrige/tilekrige/pipeline/queue"
)

const cluster = "Cluster:"

// Env returns the environment variable of a flag, for its EnvVars field.
func Env(flag string) []string {
	return []string{"TILEKRIGE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))}
}

// NATSFlags are the flags that [NATS] reads.
func NATSFlags() []cli.Flag {
	var flags []cli.Flag
	for _, f := range [][2]string{
		{"nats", "`URL` of the NATS server that the coordinator and its workers share"},
		{"nats-user", "`NAME` to give the NATS server"},
		{"nats-password", "its `PASSWORD`; prefer the variable, as other users can see flags"},
		{"nats-creds", "NATS credentials `FILE` (JWT and seed)"},
		{"nats-ca", "require TLS, and trust the authorities in this PEM `FILE`"},
		{"nats-cert", "client certificate `FILE` for TLS"},
		{"nats-key", "`FILE` with that certificate's key"},
	} {
		flags = append(flags, &cli.StringFlag{Name: f[0], Usage: f[1], EnvVars: Env(f[0]), Category: cluster})
	}
	return flags
}

// NATS returns the server that the flags name; its URL is empty if they name
// none. A server that is still starting is given a minute.
func NATS(c *cli.Context, log *slog.Logger) queue.Options {
	return queue.Options{
		URL:       c.String("nats"),
		User:      c.String("nats-user"),
		Password:  c.String("nats-password"),
		CredsFile: c.String("nats-creds"),
		CAFile:    c.String("nats-ca"),
		CertFile:  c.String("nats-cert"),
		KeyFile:   c.String("nats-key"),
		Wait:      time.Minute,
		Logger:    log,
	}
}

// JobFlags are the flags that [Job] reads.
func JobFlags() []cli.Flag {
	return []cli.Flag{
		&cli.DurationFlag{
			Name: "lease", Value: queue.DefaultLease, EnvVars: Env("lease"), Category: cluster,
			Usage: "`DURATION` of silence after which a worker's task goes to another",
		},
		&cli.IntFlag{
			Name: "max-attempts", Value: queue.DefaultMaxAttempts, EnvVars: Env("max-attempts"), Category: cluster,
			Usage: "end the run when one task has failed or lost its worker `N` times",
		},
		&cli.DurationFlag{
			Name: "worker-wait", Value: 15 * time.Minute, EnvVars: Env("worker-wait"), Category: cluster,
			Usage: "end the run after this `DURATION` with no worker; 0s waits for ever",
		},
	}
}

// Job returns the retry settings that the flags give. The JobRef is left empty.
func Job(c *cli.Context) (queue.JobConfig, error) {
	cfg := queue.JobConfig{Lease: c.Duration("lease"), MaxAttempts: c.Int("max-attempts"), WorkerWait: c.Duration("worker-wait")}
	switch {
	case cfg.Lease < queue.MinLease:
		return cfg, Usage(fmt.Errorf("--lease %v: give at least %v", cfg.Lease, queue.MinLease))
	case cfg.MaxAttempts < 1:
		return cfg, Usage(fmt.Errorf("--max-attempts %d: give at least 1", cfg.MaxAttempts))
	case cfg.WorkerWait < 0:
		return cfg, Usage(fmt.Errorf("--worker-wait %v: give 0s or more", cfg.WorkerWait))
	}
	return cfg, nil
}
