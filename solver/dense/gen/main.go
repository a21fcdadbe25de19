// Command gen writes the amd64 kernels of package dense. Each kernel is
// described once and emitted for AVX-512 and for AVX2. Run it through go generate.
package main

import (
	"flag"
	"log"
	"os"

	"github.com/mmcloughlin/avo/build"
)

func main() {
	set := flag.NewFlagSet("gen", flag.ExitOnError)
	flags := build.NewFlags(set)
	if err := set.Parse(os.Args[1:]); err != nil {
		log.Fatal(err)
	}

	ctx := build.NewContext()
	constants := declareConstants(ctx)
	for _, t := range []*target{{ctx, constants, "AVX512", 8}, {ctx, constants, "AVX2", 4}} {
		t.strip()
		t.transpose()
		t.pack()
		t.factor()
		t.dotRows()
		t.dot()
		t.axpy()
		t.scale()
		t.exp()
		t.narrow("to32", false)
		t.narrow("sqrtTo32", true)
		t.widen()
	}
	file, err := ctx.Result()
	if err != nil {
		log.Fatal(err)
	}
	file.Includes = append(file.Includes, "go_asm.h")
	os.Exit(build.Main(flags.Config(), ctx))
}
