package dense

import (
	"fmt"
	"strings"
)

// isa is the instruction set that a kernel set is written in. Kernels are
// reached by a switch on it: a call through a function value would move every
// operand to the heap.
type isa int

const (
	isaGo isa = iota
	isaAVX2
	isaAVX512
	isaNEON
)

// kernelSet is one implementation of the kernels, with its block sizes.
type kernelSet struct {
	name string
	isa  isa
	// lanes is the length of a vector, the height of a strip and the side of a
	// transposed block. It is a power of two, at most 8.
	lanes int
	// packed is how many elements of B are packed at a time: about half of the
	// second-level cache of the processors that use this set.
	packed int
}

// panelVectors is the width of a register tile, and of a packed panel, in vectors.
const panelVectors = 3

func (k *kernelSet) panel() int { return panelVectors * k.lanes }

var (
	available = append(machineKernels(), kernelSet{name: "go", isa: isaGo, lanes: goLanes, packed: 24 << 10})
	active    = available[0]
)

// Kernels names the kernel set in use: "avx512", "avx2", "neon" or "go".
// Different sets round differently.
func Kernels() string { return active.name }

// KernelSets names the kernel sets this machine can run, fastest first.
func KernelSets() []string {
	names := make([]string, len(available))
	for i, k := range available {
		names[i] = k.name
	}
	return names
}

// UseKernels forces one of [KernelSets], for tests and benchmarks. No other
// call into the package may be in progress.
func UseKernels(name string) error {
	for _, k := range available {
		if k.name == name {
			active = k
			return nil
		}
	}
	return fmt.Errorf("dense: this machine has no kernel set %q; choose from %s", name, strings.Join(KernelSets(), ", "))
}
