//go:build !amd64

package dense

func stripKernel(s *strip) { stripGo(s) }

func transposeKernel(r *blockRun) { transposeGo(r) }

func packKernel(dst []float64, panelStep int, src []float64, stride, rows, cols int) {
	packGo(dst, panelStep, src, stride, rows, cols)
}

func factorKernel(u []float64, stride, n int) { factorGo(u, stride, n) }

func dotRowsKernel(alpha float64, a []float64, stride int, x, y []float64) {
	dotRowsGo(alpha, a, stride, x, y)
}

func dotKernel(x, y []float64) float64 { return dotGo(x, y) }

func axpyKernel(alpha float64, x, y []float64) { axpyGo(alpha, x, y) }

func scaleKernel(alpha float64, x []float64) { scaleGo(alpha, x) }

func expKernel(dst, x []float64) { expGo(dst, x) }

func to32Kernel(dst []float32, x []float64) { to32Go(dst, x) }

func from32Kernel(dst []float64, x []float32) { from32Go(dst, x) }

func sqrtTo32Kernel(dst []float32, x []float64) { sqrtTo32Go(dst, x) }
