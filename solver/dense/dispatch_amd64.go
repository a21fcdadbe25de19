package dense

import "golang.org/x/sys/cpu"

func machineKernels() []kernelSet {
	var sets []kernelSet
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
		sets = append(sets, kernelSet{name: "avx512", isa: isaAVX512, lanes: 8, packed: 64 << 10})
	}
	return append(sets, kernelSet{name: "avx2", isa: isaAVX2, lanes: 4, packed: 32 << 10})
}

func stripKernel(s *strip) {
	switch active.isa {
	case isaAVX512:
		stripAVX512(s)
	case isaAVX2:
		stripAVX2(s)
	default:
		stripGo(s)
	}
}

func transposeKernel(r *blockRun) {
	switch active.isa {
	case isaAVX512:
		transposeAVX512(r)
	case isaAVX2:
		transposeAVX2(r)
	default:
		transposeGo(r)
	}
}

func packKernel(dst []float64, panelStep int, src []float64, stride, rows, cols int) {
	switch active.isa {
	case isaAVX512:
		packAVX512(dst, panelStep, src, stride, rows, cols)
	case isaAVX2:
		packAVX2(dst, panelStep, src, stride, rows, cols)
	default:
		packGo(dst, panelStep, src, stride, rows, cols)
	}
}

func factorKernel(u []float64, stride, n int) {
	switch active.isa {
	case isaAVX512:
		factorAVX512(u, stride, n)
	case isaAVX2:
		factorAVX2(u, stride, n)
	default:
		factorGo(u, stride, n)
	}
}

func dotRowsKernel(alpha float64, a []float64, stride int, x, y []float64) {
	switch active.isa {
	case isaAVX512:
		dotRowsAVX512(alpha, a, stride, x, y)
	case isaAVX2:
		dotRowsAVX2(alpha, a, stride, x, y)
	default:
		dotRowsGo(alpha, a, stride, x, y)
	}
}

func dotKernel(x, y []float64) float64 {
	switch active.isa {
	case isaAVX512:
		return dotAVX512(x, y)
	case isaAVX2:
		return dotAVX2(x, y)
	default:
		return dotGo(x, y)
	}
}

func axpyKernel(alpha float64, x, y []float64) {
	switch active.isa {
	case isaAVX512:
		axpyAVX512(alpha, x, y)
	case isaAVX2:
		axpyAVX2(alpha, x, y)
	default:
		axpyGo(alpha, x, y)
	}
}

func scaleKernel(alpha float64, x []float64) {
	switch active.isa {
	case isaAVX512:
		scaleAVX512(alpha, x)
	case isaAVX2:
		scaleAVX2(alpha, x)
	default:
		scaleGo(alpha, x)
	}
}

func expKernel(dst, x []float64) {
	switch active.isa {
	case isaAVX512:
		expAVX512(dst, x)
	case isaAVX2:
		expAVX2(dst, x)
	default:
		expGo(dst, x)
	}
}

func to32Kernel(dst []float32, x []float64) {
	switch active.isa {
	case isaAVX512:
		to32AVX512(dst, x)
	case isaAVX2:
		to32AVX2(dst, x)
	default:
		to32Go(dst, x)
	}
}

func from32Kernel(dst []float64, x []float32) {
	switch active.isa {
	case isaAVX512:
		from32AVX512(dst, x)
	case isaAVX2:
		from32AVX2(dst, x)
	default:
		from32Go(dst, x)
	}
}

func sqrtTo32Kernel(dst []float32, x []float64) {
	switch active.isa {
	case isaAVX512:
		sqrtTo32AVX512(dst, x)
	case isaAVX2:
		sqrtTo32AVX2(dst, x)
	default:
		sqrtTo32Go(dst, x)
	}
}

func accumulate(t *tile, s *strip, bAt, cols int) { accumulateGo(t, s, bAt, 0, cols) }
