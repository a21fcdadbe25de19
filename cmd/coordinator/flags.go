package main

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tilekrige/tilekrige/cmd/internal/command"
)

// A group is flags under one heading of the help, each with the step that stores its value.
type group struct {
	heading string
	flags   []cli.Flag
	stores  []func(*cli.Context) error
}

// parsed adds a flag whose text, if it is given, goes to parse.
func (g *group) parsed(name, usage, byDefault string, parse func(text string) error) {
	g.flags = append(g.flags, &cli.StringFlag{Name: name, Usage: usage, DefaultText: byDefault, EnvVars: command.Env(name), Category: g.heading})
	g.stores = append(g.stores, func(c *cli.Context) error {
		if text := c.String(name); text != "" {
			if err := parse(text); err != nil {
				return fmt.Errorf("--%s %s: %w", name, text, err)
			}
		}
		return nil
	})
}

func (g *group) text(name string, into *string, usage, byDefault string) {
	g.parsed(name, usage, byDefault, func(text string) error {
		*into = text
		return nil
	})
}

func (g *group) value(name string, into encoding.TextUnmarshaler, usage, byDefault string) {
	g.parsed(name, usage, byDefault, func(text string) error { return into.UnmarshalText([]byte(text)) })
}

// choice adds a flag that takes one of some words. The word auto stores nothing.
func choice[T ~string](g *group, name string, into *T, usage, byDefault string, words ...T) {
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(words), "[]"), " ", ", ")
	g.parsed(name, usage+": "+list, byDefault, func(text string) error {
		if !slices.Contains(words, T(text)) {
			return errors.New("give one of " + list)
		}
		if text != "auto" {
			*into = T(text)
		}
		return nil
	})
}

// number adds a flag that takes a number of at least least. Its default is what into holds, unless that is too small.
func number[T int | uint64 | float64](g *group, name string, into *T, usage string, least T) {
	byDefault := ""
	if *into >= least {
		byDefault = fmt.Sprint(*into)
	}
	g.parsed(name, usage, byDefault, func(text string) error {
		if json.Unmarshal([]byte(text), into) != nil || *into < least {
			return fmt.Errorf("give a plain number, at least %v", least)
		}
		return nil
	})
}

func (g *group) toggle(name string, into *bool, usage string) {
	g.flags = append(g.flags, &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true, EnvVars: command.Env(name), Category: g.heading})
	g.stores = append(g.stores, func(c *cli.Context) error {
		*into = c.Bool(name)
		return nil
	})
}

// list adds a flag that may be repeated. One value may hold several, separated by any of the separators.
func (g *group) list(name string, into *[]string, separators, usage string) {
	g.flags = append(g.flags, &cli.StringSliceFlag{Name: name, Usage: usage, EnvVars: command.Env(name), Category: g.heading})
	g.stores = append(g.stores, func(c *cli.Context) error {
		for _, value := range c.StringSlice(name) {
			for item := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
				*into = append(*into, strings.TrimSpace(item))
			}
		}
		return nil
	})
}

// The separators of lists. A line break lets an environment variable hold several paths or conditions.
const (
	byLine  = "\n"
	byComma = ",\n"
)
