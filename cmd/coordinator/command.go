package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/pprof"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tilekrige/tilekrige/cmd/internal/command"
)

// A summary is what a command prints: in words, or with --json as JSON.
type summary interface{ String() string }

// newCommand returns a command that reads its groups of flags, with --config, acts, and prints the summary.
func newCommand(name, usage string, act func(*cli.Context) (summary, error), groups ...*group) *cli.Command {
	var asJSON bool
	var config, profile string
	general := &group{heading: "General:"}
	general.text("config", &config, "YAML `FILE` whose keys are these flags; flags and variables override it", "")
	general.toggle("json", &asJSON, "print the summary as JSON")
	general.text("cpu-profile", &profile, "write a CPU profile of this process to `FILE`, for go tool pprof", "")
	groups = append(groups, general)
	cmd := &cli.Command{Name: name, Usage: usage, HideHelpCommand: true}
	for _, g := range groups {
		cmd.Flags = append(cmd.Flags, g.flags...)
	}
	cmd.CustomHelpTemplate = helpTemplate(cmd.Flags)
	cmd.Action = func(c *cli.Context) error {
		if err := applyConfig(c); err != nil {
			return command.Usage(err)
		}
		for _, g := range groups {
			for _, store := range g.stores {
				if err := store(c); err != nil {
					return command.Usage(err)
				}
			}
		}
		stop, err := startProfile(profile)
		if err != nil {
			return err
		}
		s, err := act(c)
		if err = errors.Join(err, stop()); err != nil {
			return err
		}
		return show(c.App.Writer, s, asJSON)
	}
	return cmd
}

// helpTemplate lists flags in the order given, with those that most users want first. The library's own template sorts
// flags and headings by name.
func helpTemplate(flags []cli.Flag) string {
	var text strings.Builder
	text.WriteString("NAME:\n   {{template \"helpNameTemplate\" .}}\n\nUSAGE:\n   {{template \"usageTemplate\" .}}\n")
	heading := ""
	for _, flag := range flags {
		if own := flag.(cli.CategorizableFlag).GetCategory(); own != heading {
			heading = own
			fmt.Fprintf(&text, "\n%s\n", heading)
		}
		names, usage, _ := strings.Cut(flag.String(), "\t")
		names, _, repeatable := strings.Cut(names, " [")
		if repeatable {
			names += " ..."
		}
		fmt.Fprintf(&text, "   --%s\t%s\n", strings.TrimLeft(names, "-"), usage)
	}
	return text.String()
}

func show(w io.Writer, s summary, asJSON bool) error {
	if !asJSON {
		_, err := io.WriteString(w, s.String())
		return err
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(s)
}

// startProfile starts a CPU profile, unless path is empty.
func startProfile(path string) (stop func() error, err error) {
	if path == "" {
		return func() error { return nil }, nil
	}
	f, err := os.Create(path)
	if err != nil {
		return nil, command.Usage(fmt.Errorf("--cpu-profile: %w", err))
	}
	return func() error {
		pprof.StopCPUProfile()
		return f.Close()
	}, pprof.StartCPUProfile(f)
}
