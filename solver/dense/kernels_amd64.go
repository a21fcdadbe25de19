package dense

// The assembly kernels. Each does what its twin in kernels_go.go does.

//go:noescape
func stripAVX512(s *strip)

//go:noescape
func stripAVX2(s *strip)

//go:noescape
func transposeAVX512(r *blockRun)

//go:noescape
func transposeAVX2(r *blockRun)

//go:noescape
func packAVX512(dst []float64, panelStep int, src []float64, stride, rows, cols int)

//go:noescape
func packAVX2(dst []float64, panelStep int, src []float64, stride, rows, cols int)

//go:noescape
func factorAVX512(u []float64, stride, n int)

//go:noescape
func factorAVX2(u []float64, stride, n int)

//go:noescape
func dotRowsAVX512(alpha float64, a []float64, stride int, x, y []float64)

//go:noescape
func dotRowsAVX2(alpha float64, a []float64, stride int, x, y []float64)

//go:noescape
func dotAVX512(x, y []float64) float64

//go:noescape
func dotAVX2(x, y []float64) float64

//go:noescape
func axpyAVX512(alpha float64, x, y []float64)

//go:noescape
func axpyAVX2(alpha float64, x, y []float64)

//go:noescape
func scaleAVX512(alpha float64, x []float64)

//go:noescape
func scaleAVX2(alpha float64, x []float64)

//go:noescape
func expAVX512(dst, x []float64)

//go:noescape
func expAVX2(dst, x []float64)

//go:noescape
func to32AVX512(dst []float32, x []float64)

//go:noescape
func to32AVX2(dst []float32, x []float64)

//go:noescape
func from32AVX512(dst []float64, x []float32)

//go:noescape
func from32AVX2(dst []float64, x []float32)

//go:noescape
func sqrtTo32AVX512(dst []float32, x []float64)

//go:noescape
func sqrtTo32AVX2(dst []float32, x []float64)
