package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"go.yaml.in/yaml/v3"
)

// applyConfig gives the flags that are not set the values in the --config file. One file can serve every command: keys
// that only other commands have are passed over.
func applyConfig(c *cli.Context) error {
	path := c.String("config")
	if path == "" {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("--config: %w", err)
	}
	var keys map[string]yaml.Node
	if err := yaml.Unmarshal(text, &keys); err != nil {
		return fmt.Errorf("--config %s: %w", path, err)
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if err := applyKey(c, key, keys[key]); err != nil {
			return fmt.Errorf("--config %s, line %d: %s: %w", path, keys[key].Line, key, err)
		}
	}
	return nil
}

func applyKey(c *cli.Context, key string, node yaml.Node) error {
	named := func(f cli.Flag) bool { return slices.Contains(f.Names(), key) }
	at := slices.IndexFunc(c.Command.Flags, named)
	if !slices.ContainsFunc(c.App.Commands, func(cmd *cli.Command) bool { return slices.ContainsFunc(cmd.Flags, named) }) {
		return fmt.Errorf("no command has such a flag (see %s --help)", c.Command.HelpName)
	}
	if at < 0 || c.IsSet(key) {
		return nil
	}
	if node.Kind != yaml.SequenceNode {
		node = yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{new(node)}}
	}
	var values []string
	if err := node.Decode(&values); err != nil {
		return errors.New("give a value or a list of values")
	}
	if _, repeatable := c.Command.Flags[at].(*cli.StringSliceFlag); !repeatable {
		values = []string{strings.Join(values, ",")}
	}
	for _, value := range values {
		if err := c.Set(key, value); err != nil {
			return fmt.Errorf("this value is not valid (see %s --help)", c.Command.HelpName)
		}
	}
	return nil
}
