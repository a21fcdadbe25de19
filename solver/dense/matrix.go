package dense

// Matrix is a row-major view of float64 storage: element (i, j) is
// Data[i*Stride+j]. It is passed by value, and copies share their elements.
type Matrix struct {
	Rows, Cols, Stride int
	Data               []float64
}

const (
	badShape = "dense: dimensions do not agree"
	badIndex = "dense: index out of range"
	badData  = "dense: storage is too short for the matrix"
)

// New returns an r by c matrix of zeros.
func New(r, c int) Matrix {
	return Over(r, c, make([]float64, r*c))
}

// Over returns the r by c matrix stored without padding at the start of data.
func Over(r, c int, data []float64) Matrix {
	m := Matrix{Rows: r, Cols: c, Stride: c, Data: data}
	m.check()
	m.Data = data[:r*c]
	return m
}

// Resize makes m an r by c matrix without padding, in its present storage if
// that has the capacity. The contents are undefined. m must not be a view into
// a matrix that is still in use.
func (m *Matrix) Resize(r, c int) {
	if cap(m.Data) < r*c {
		m.Data = make([]float64, r*c)
	}
	*m = Over(r, c, m.Data[:r*c])
}

// View returns the r by c block of m that starts at (i, j), sharing its elements.
func (m Matrix) View(i, j, r, c int) Matrix {
	if i|j|r|c < 0 || i+r > m.Rows || j+c > m.Cols {
		panic(badIndex)
	}
	v := Matrix{Rows: r, Cols: c, Stride: m.Stride}
	if r > 0 && c > 0 {
		v.Data = m.Data[i*m.Stride+j : (i+r-1)*m.Stride+j+c]
	}
	return v
}

// Row returns row i, sharing its elements.
func (m Matrix) Row(i int) []float64 {
	if uint(i) >= uint(m.Rows) {
		panic(badIndex)
	}
	if m.Cols == 0 {
		return nil
	}
	return m.Data[i*m.Stride:][:m.Cols:m.Cols]
}

// At returns element (i, j).
func (m Matrix) At(i, j int) float64 { return m.Data[m.index(i, j)] }

// Set stores v at (i, j).
func (m Matrix) Set(i, j int, v float64) { m.Data[m.index(i, j)] = v }

func (m *Matrix) index(i, j int) int {
	if uint(i) >= uint(m.Rows) || uint(j) >= uint(m.Cols) {
		panic(badIndex)
	}
	return i*m.Stride + j
}

// Zero sets every element to zero.
func (m Matrix) Zero() {
	if m.Stride == m.Cols {
		clear(m.Data[:m.Rows*m.Cols])
		return
	}
	for i := range m.Rows {
		clear(m.Row(i))
	}
}

// CopyFrom overwrites m with src, which has the same shape.
func (m Matrix) CopyFrom(src Matrix) {
	need(m.Rows == src.Rows && m.Cols == src.Cols)
	if m.Stride == m.Cols && src.Stride == m.Cols {
		copy(m.Data[:m.Rows*m.Cols], src.Data[:m.Rows*m.Cols])
		return
	}
	for i := range m.Rows {
		copy(m.Row(i), src.Row(i))
	}
}

// Clone returns a copy of m with its own storage and no padding.
func (m Matrix) Clone() Matrix {
	c := New(m.Rows, m.Cols)
	c.CopyFrom(m)
	return c
}

// check panics unless Data holds every element. The kernels rely on it.
func (m *Matrix) check() {
	if m.Rows|m.Cols < 0 || m.Rows > 0 && m.Cols > 0 && (m.Stride < m.Cols || (m.Rows-1)*m.Stride+m.Cols > len(m.Data)) {
		panic(badData)
	}
}

func need(shapesAgree bool) {
	if !shapesAgree {
		panic(badShape)
	}
}

func (m *Matrix) checkSquare() {
	need(m.Rows == m.Cols)
	m.check()
}
