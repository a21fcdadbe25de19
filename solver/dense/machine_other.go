//go:build !amd64 && !arm64

package dense

func machineKernels() []kernelSet { return nil }

func accumulate(t *tile, s *strip, bAt, cols int) { accumulateGo(t, s, bAt, 0, cols) }
