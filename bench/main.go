// Command bench times the coordinator as users call it, on simulated readings with a fresh seed:
//
//	go run ./bench [-large] [-only REGEXP] [-seed N]
//
// It prints a Markdown table of CPU time, peak memory and rows a CPU second, beside what the plan predicted.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"regexp"
)

func main() {
	large := flag.Bool("large", false, "time the large inputs, which takes several minutes")
	only := flag.String("only", "", "time only the inputs whose names match this regular expression")
	seed := flag.Uint("seed", rand.UintN(1e6), "seed of the simulated readings")
	flag.Parse()
	if err := run(*large, *only, *seed); err != nil {
		log.Fatal(err)
	}
}

func run(large bool, only string, seed uint) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "tilekrige-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	c, err := build(ctx, dir)
	if err != nil {
		return err
	}
	fmt.Printf("Seed %d\n\n| Input | Job | Rows | CPU s | Wall s | Peak MiB | Rows a CPU s | Planned CPU s |\n|---|---|--:|--:|--:|--:|--:|--:|\n", seed)
	for _, in := range inputs {
		if in.large != large || !wanted.MatchString(in.name) {
			continue
		}
		if err := in.time(ctx, c, seed); err != nil {
			return fmt.Errorf("%s: %w", in.name, err)
		}
	}
	return nil
}
