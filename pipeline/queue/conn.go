package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tilekrige/tilekrige/telemetry"
)

const (
	// reconnectWait is the pause between tries to reach a server.
	reconnectWait = 250 * time.Millisecond
	// requestTimeout bounds one request to the server.
	requestTimeout = 5 * time.Second
)

// Options say how to reach a NATS server.
type Options struct {
	// URL names the server, or several separated by commas. It may hold a user
	// and password, or a token. If it is empty, a server that opens no port
	// runs inside this process.
	URL string

	User, Password string
	CredsFile      string // a JWT and its seed
	// CAFile holds the authorities to trust in place of the system's. Setting
	// it, CertFile or a tls:// URL makes TLS mandatory.
	CAFile            string
	CertFile, KeyFile string // a client certificate

	// Wait is how long to keep trying a server that cannot be reached at
	// first; negative means for ever. Once connected, a Conn always reconnects.
	Wait time.Duration
	// Logger defaults to slog's.
	Logger *slog.Logger
}

// A Conn is a connection to a server. Coordinators and workers may share one.
type Conn struct {
	nats       *nats.Conn
	js         jetstream.JetStream
	log        *slog.Logger
	stopServer func()
	embedded   bool

	mu      sync.Mutex
	link    context.Context // ends when the connection next breaks
	endLink context.CancelFunc
}

// Connect reaches or starts the server. Wrong credentials or certificates fail
// at once. No error or log line repeats a secret.
func Connect(ctx context.Context, opts Options) (*Conn, error) {
	c := &Conn{log: cmp.Or(opts.Logger, slog.Default()), stopServer: func() {}}
	c.link, c.endLink = context.WithCancel(context.Background())
	var err error
	if opts.URL == "" {
		err = c.embed()
	} else {
		err = c.dial(ctx, opts)
	}
	if err == nil {
		c.js, err = jetstream.New(c.nats)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Conn) embed() error {
	// JetStream insists on a directory at start, though it keeps nothing there.
	dir, err := os.MkdirTemp("", "tilekrige-nats-")
	if err != nil {
		return fmt.Errorf("start the embedded NATS server: %w", err)
	}
	defer os.RemoveAll(dir)
	srv, err := server.NewServer(&server.Options{
		DontListen: true, NoSigs: true, NoLog: true, NoSystemAccount: true,
		JetStream: true, StoreDir: dir, JetStreamMaxMemory: 1 << 30, JetStreamMaxStore: 1 << 20,
	})
	if err == nil {
		srv.Start()
		c.stopServer, c.embedded = srv.Shutdown, true
		c.nats, err = nats.Connect("", nats.InProcessServer(srv), nats.Timeout(time.Minute), nats.MaxReconnects(-1))
	}
	if err != nil {
		return fmt.Errorf("start the embedded NATS server: %w", err)
	}
	return nil
}

func (c *Conn) dial(ctx context.Context, opts Options) error {
	where, err := hosts(opts.URL)
	if err != nil {
		return err
	}
	options := c.natsOptions(opts, where)
	for began, warned := time.Now(), false; ; warned = true {
		if c.nats, err = nats.Connect(opts.URL, options...); err == nil {
			return nil
		}
		switch {
		case errors.Is(err, nats.ErrAuthorization):
			return fmt.Errorf("the NATS server at %s refused the credentials (set --nats-user and --nats-password, or --nats-creds): %w", where, err)
		case !unreachable(err):
			return fmt.Errorf("connect to NATS at %s: %w", where, err)
		case opts.Wait >= 0 && time.Since(began) >= opts.Wait:
			return fmt.Errorf("cannot reach NATS at %s (is the server running?): %w", where, err)
		case !warned:
			c.log.Warn("waiting for the NATS server", "server", where, "cause", err)
		}
		if !pause(ctx, reconnectWait) {
			return ctx.Err()
		}
	}
}

// hosts returns the servers' addresses without their credentials.
func hosts(urls string) (string, error) {
	var found []string
	for address := range strings.SplitSeq(urls, ",") {
		if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
			address = "nats://" + address
		}
		u, err := url.Parse(address)
		if err != nil || u.Host == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return "", errors.New("the NATS URL must look like nats://host:4222; give a password with special characters in TILEKRIGE_NATS_PASSWORD")
		}
		found = append(found, u.Host)
	}
	return strings.Join(found, ","), nil
}

// unreachable reports whether err may pass once a server is up.
func unreachable(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op != "remote error" && !errors.Is(err, nats.ErrTLS) // a TLS alert is an answer
	}
	return errors.Is(err, nats.ErrNoServers) || errors.Is(err, io.EOF) && !errors.Is(err, nats.ErrTLS)
}

func (c *Conn) natsOptions(opts Options, where string) []nats.Option {
	options := []nats.Option{
		nats.Name("tilekrige " + telemetry.Process()),
		nats.UserInfo(opts.User, opts.Password),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(reconnectWait),
		nats.IgnoreAuthErrorAbort(),
		nats.PingInterval(20 * time.Second),
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(*nats.Conn, error) {
			c.log.Warn("lost the NATS server; reconnecting", "server", where)
			c.mu.Lock()
			defer c.mu.Unlock()
			c.endLink()
			c.link, c.endLink = context.WithCancel(context.Background())
		}),
		nats.ReconnectHandler(func(*nats.Conn) { c.log.Info("reconnected to the NATS server", "server", where) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { c.log.Warn("NATS reports an error", "cause", err) }),
	}
	if opts.CredsFile != "" {
		options = append(options, nats.UserCredentials(opts.CredsFile))
	}
	if opts.CAFile != "" {
		options = append(options, nats.RootCAs(opts.CAFile))
	}
	if opts.CertFile != "" || opts.KeyFile != "" {
		options = append(options, nats.ClientCert(opts.CertFile, opts.KeyFile))
	}
	return options
}

// request returns the context for one exchange with the server. It ends early
// if the connection breaks, since no answer can come then.
func (c *Conn) request(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	c.mu.Lock()
	defer c.mu.Unlock()
	stop := context.AfterFunc(c.link, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// closedError explains a connection that the server has ended for good.
func (c *Conn) closedError() error {
	return fmt.Errorf("the NATS server ended the connection: %w", cmp.Or(c.nats.LastError(), nats.ErrConnectionClosed))
}

// flush waits briefly until the server has what was sent so far.
func (c *Conn) flush() {
	if c.nats.IsConnected() {
		_ = c.nats.FlushTimeout(time.Second) // what is lost is repaired
	}
}

// Close ends the connection, and the server if it is embedded.
func (c *Conn) Close() {
	if c.nats != nil {
		c.flush()
		c.nats.Close()
	}
	c.stopServer()
}

// pause waits for d, and reports false if ctx ended first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
