package layers

import "example.org/akin/graph"

// leastSquare keeps a width that has shrunk to nothing from dividing by zero,
// and the logarithm of a zero distance finite.
const leastSquare = 1e-60

// Radii returns the squared distance of x [D] from each of centers [J, D], in
// widths, [J]. Sigma is a number, [J], or [J, D] for a width along each feature.
//
//	s[j] = Σᵢ (x[i] - centers[j,i])² / sigma[j,i]²
//
// The bases below turn it into activations.
func Radii(x, centers, sigma graph.Expr) graph.Expr {
	precision := graph.Const(1).Div(sigma.Square().Maximum(graph.Const(leastSquare)))
	if len(sigma.Shape()) == 2 {
		return x.Sub(centers).Square().Mul(precision).Sum(-1)
	}
	return SquaredDistance(x, centers).Mul(precision)
}

// Gaussian returns exp(-s/2) for squared radii s.
func Gaussian(s graph.Expr) graph.Expr { return s.Scale(-0.5).Exp() }

// NormalisedGaussian returns each [Gaussian] unit's share of the total. Far from
// every center, where all of them underflow, the nearest takes the whole.
func NormalisedGaussian(s graph.Expr) graph.Expr { return Softmax(s.Scale(-0.5)) }

// Multiquadric returns sqrt(1 + s) for squared radii s.
func Multiquadric(s graph.Expr) graph.Expr { return s.Add(graph.Const(1)).Sqrt() }

// InverseMultiquadric returns 1 / sqrt(1 + s) for squared radii s.
func InverseMultiquadric(s graph.Expr) graph.Expr { return graph.Const(1).Div(Multiquadric(s)) }

// ThinPlate returns r² log r for squared radii s = r², and 0 at a center.
func ThinPlate(s graph.Expr) graph.Expr {
	return s.Mul(s.Maximum(graph.Const(leastSquare)).Log()).Scale(0.5)
}
