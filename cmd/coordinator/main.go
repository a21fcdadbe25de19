// Command coordinator turns scattered or gappy readings into complete maps with standard deviations.
package main

import (
	_ "time/tzdata" // so that --time-zone works in an image with no zone files

	"github.com/urfave/cli/v2"

	"github.com/tilekrige/tilekrige/cmd/internal/command"
)

func main() {
	command.Main(&cli.App{
		Name:  "coordinator",
		Usage: "krige readings in space and time",
		// A condition or a path may hold a comma. The flags that take lists of names split them themselves.
		DisableSliceFlagSeparator: true,
		Commands:                  []*cli.Command{runCommand(), fitCommand(), planCommand(), validateCommand(), simulateCommand(), exportCommand()},
	})
}
