package command

import (
	"context"
	"errors"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/urfave/cli/v2"
)

// invoke runs a command with every shared flag, which ends with result.
func invoke(ctx context.Context, args string, result error) (code int, output string, limits Limits) {
	var out strings.Builder
	app := &cli.App{Name: "app", Writer: &out, ErrWriter: &out, Commands: []*cli.Command{{
		Name:  "run",
		Flags: slices.Concat(NATSFlags(), JobFlags(), ResourceFlags(), ObserveFlags()),
		Action: func(c *cli.Context) (err error) {
			Logger(c, &out).Debug("connecting", "options", []string{NATS(c, nil).URL})
			if limits, err = Resources(c); err != nil {
				return err
			}
			_, err = Job(c)
			return errors.Join(err, result)
		},
	}}}
	code = run(ctx, app, strings.Fields("app "+args), &out)
	return code, out.String(), limits
}

func TestExitCodes(t *testing.T) {
	t.Setenv("GOMEMLIMIT", "off")
	t.Setenv("TILEKRIGE_NATS_PASSWORD", "hunter2")
	t.Setenv("TILEKRIGE_NATS", "nats://ann:hunter2@host")
	for _, c := range []struct {
		args   string
		result error
		code   int
		text   string
	}{
		{"run", nil, 0, ""},
		{"run --help", nil, 0, "TILEKRIGE_MAX_ATTEMPTS"},
		{"run --verbose", nil, 0, "nats://***@host"},
		{"run", errors.New("lost nats://ann:hunter2@host"), 1, "app: lost nats://***@host\n"},
		{"run", Usage(errors.New("no such column")), 2, "no such column"},
		{"walk", nil, 2, "walk"},
		{"run --bogus", nil, 2, "see app run --help"},
		{"run b.csv", nil, 2, `unexpected argument "b.csv"`},
		{"run --workers 0", nil, 2, "at least 1"},
		{"run --memory 4", nil, 2, "with its unit"},
		{"run --memory lots", nil, 2, "with its unit"},
		{"run --lease 1ms", nil, 2, "at least 100ms"},
		{"run --max-attempts 0", nil, 2, "at least 1"},
	} {
		if code, out, _ := invoke(t.Context(), c.args, c.result); code != c.code || !strings.Contains(out, c.text) || strings.Contains(out, "hunter2") {
			t.Errorf("%s: exit %d with %q, want %d with %q and no secret", c.args, code, out, c.code, c.text)
		}
	}
	for signal, want := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		ctx, cancel := context.WithCancelCause(t.Context())
		cancel(signalError{signal})
		if code, _, _ := invoke(ctx, "run", ctx.Err()); code != want {
			t.Errorf("%v: exit %d, want %d", signal, code, want)
		}
	}
}

func TestLimits(t *testing.T) {
	t.Setenv("GOMEMLIMIT", "off")
	if _, _, l := invoke(t.Context(), "run", nil); l.Slots < 1 || l.Memory < minMemory {
		t.Errorf("the defaults are %+v", l)
	}
	t.Setenv("TILEKRIGE_WORKERS", "3")
	if _, _, l := invoke(t.Context(), "run --memory 4GiB", nil); l != (Limits{3, 4 << 30}) || l.TaskMemory() != 3<<30 {
		t.Errorf("got %+v", l)
	}
}
