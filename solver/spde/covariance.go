package spde

import (
	"math"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/model"
)

// Lags holds the covariances between the nodes of an endless, even lattice.
type Lags struct {
	nx, ny int
	values []float64
}

// At returns the covariance of two nodes i columns and j rows apart, for |i| < nx and |j| < ny.
func (l Lags) At(i, j int) float64 {
	if j < 0 {
		i, j = -i, -j
	}
	return l.values[j*(2*l.nx-1)+l.nx-1+i]
}

// Stationary returns the covariances, before any normalisation, of the scale on a flat lattice whose cells are width by
// height metres, for lags below nx and ny. Dividing by At(0, 0) gives the correlations that a Lattice has.
//
// They are the inverse Fourier transform of symbol^-order. Along y the symbol is A - R cos(v + phase), whose transform
// is known in closed form. Along x the trapezoid rule is exact but for wrapping round, which the count of points puts
// out of reach.
func Stationary(s model.Scale, width, height float64, nx, ny int) Lags {
	hx, hy := width*s.Kappa(), height*s.Kappa()
	xx, xy, yy := s.Anisotropy.Tensor()
	points := nx + 2 + int(float64(5+s.Order)*math.Sqrt(xx)/hx)
	lags := Lags{nx, ny, make([]float64, (2*nx-1)*ny)}
	cosines, sines := make([]float64, nx), make([]float64, nx)
	for p := range points {
		sin, cos := math.Sincos(math.Pi * (float64(p) + 0.5) / float64(points))
		turn := complex(1, 0)
		for i := range nx {
			cosines[i], sines[i] = real(turn), imag(turn)
			turn *= complex(cos, sin)
		}
		b, c := 2*yy/(hy*hy), 2*xy*sin/(hx*hy)
		rest := 1 + xx*(2-2*cos)/(hx*hx)
		a := rest + b
		root := math.Sqrt(rest*(rest+2*b) - c*c)
		decay := complex(b/(a+root), -c/(a+root))
		power := complex(1/(hx*hy*float64(points)), 0)
		for j := range ny {
			z := power * complex(poleFactor(s.Order, a, root, float64(j)), 0)
			row := lags.values[j*(2*nx-1):][:2*nx-1]
			row[nx-1] += real(z)
			for i := 1; i < nx; i++ {
				even, odd := real(z)*cosines[i], imag(z)*sines[i]
				row[nx-1+i] += even - odd
				row[nx-1-i] += even + odd
			}
			power *= decay
		}
	}
	return lags
}

// poleFactor is the mean over v of cos(j v) / (a - r cos v)^order, divided by (r / (a + root))^j, with
// root = sqrt(a^2 - r^2).
func poleFactor(order int, a, root, j float64) float64 {
	switch order {
	case 1:
		return 1 / root
	case 2:
		return (a + j*root) / (root * root * root)
	}
	return (3*a*a + 3*a*j*root + (j*j-1)*root*root) / (2 * root * root * root * root * root)
}

// curvature returns what the sphere adds to the covariance of nearby nodes over the plane's: the Legendre series, less
// the integral that stands for it on the plane.
func curvature(s model.Scale) float64 {
	k := s.Kappa() * partition.EarthRadius
	sum := 1 / (3 * k * k)
	if k < 30 {
		// Degree l stands for the interval from l - 1/2 to l + 1/2, so the two tails cancel.
		const degrees = 600
		end, order := 1+(degrees*degrees-0.25)/(k*k), float64(s.Order)
		if sum = -math.Log(end); s.Order > 1 {
			sum = (math.Pow(end, 1-order) - 1) / (order - 1)
		}
		for l := range degrees {
			sum += float64(2*l+1) / (k * k) * math.Pow(1+float64(l*(l+1))/(k*k), -order)
		}
	}
	return sum / (4 * math.Pi)
}
