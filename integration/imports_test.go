package integration

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/tilekrige/tilekrige/"

// layers lists the packages from the top down. A package belongs to the longest entry that it starts with, and may import
// only from its own layer and those below.
var layers = [][]string{
	{"cmd", "bench", "integration"},
	{"pipeline"},
	{"pipeline/"},
	{"solver/fit"},
	{"solver"},
	{"solver/station", "solver/field", "solver/direct", "solver/simulate", "solver/internal"},
	{"solver/"},
	{"solver/sparse"},
	{"solver/dense"},
	{"partition", "arrowio", "telemetry"},
}

func layerOf(path string) (layer int) {
	longest := 0
	for i, prefixes := range layers {
		for _, prefix := range prefixes {
			if strings.HasPrefix(path, prefix) && len(prefix) > longest {
				layer, longest = i, len(prefix)
			}
		}
	}
	return layer
}

func TestImportsPointDown(t *testing.T) {
	owners := map[string]string{"github.com/nats-io/": "pipeline/queue", "github.com/apache/arrow/": "arrowio"}
	listing := must(exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "../...").Output())
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		from := strings.TrimPrefix(fields[0], module)
		for _, path := range fields[1:] {
			if to, own := strings.CutPrefix(path, module); own && layerOf(to) < layerOf(from) {
				t.Errorf("%s imports %s, which is above it", from, to)
			}
			for library, owner := range owners {
				if strings.HasPrefix(path, library) && !strings.HasPrefix(from, owner) && layerOf(from) > 0 {
					t.Errorf("%s imports %s, which only %s may", from, path, owner)
				}
			}
			if strings.HasPrefix(from, "solver") && slices.Contains([]string{"os", "log", "log/slog", "net"}, path) {
				t.Errorf("%s imports %s, and a solver does no input or output", from, path)
			}
		}
	}
}
