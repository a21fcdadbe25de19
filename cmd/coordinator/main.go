// Command coordinator turns scattered or gappy readings into complete maps with standard deviations.
package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/tilekrige/tilekrige/cmd/internal/command"
)

func main() {
	command.Main(&cli.App{
		Name:  "coordinator",
		Usage: "krige readings in space and time",
		// A condition or a path may hold a comma. The flags that take lists of names split them themselves.
		DisableSliceFlagSeparator: true,
		Before: func(c *cli.Context) error {
			if name := c.Args().First(); name != "" && c.App.Command(name) == nil {
				return fmt.Errorf("there is no command %q (see coordinator --help)", name)
			}
			return nil
		},
		Commands: []*cli.Command{runCommand(), fitCommand(), planCommand(), validateCommand(), simulateCommand(), exportCommand()},
	})
}
