package models

import (
	"example.org/akin/graph"
	"example.org/akin/layers"
)

// RBF is a network of Gaussian units whose centers, widths and weights all
// learn by gradient descent on the squared error.
func RBF(m *graph.Model) {
	m.Describe("Radial basis function network.")
	rate := m.Free("rate", 0.05, 1e-4, 1)
	m.Batch(graph.WholeBlock)

	centers := m.Param("centers", m.Exemplars())
	sigma := m.Param("sigma", m.Fill(1, centers.Len()))
	w := m.Param("w", m.Fill(0, centers.Len(), m.Target().Len()))
	out := layers.RBF(m.Input(), centers, sigma).Dot(w)
	m.Output(out)
	m.Loss(layers.SquaredError(out, m.Target()).Scale(2))
	for _, param := range []graph.Expr{centers, sigma, w} {
		m.Learn(param, graph.Averaged(graph.SGD(rate)))
	}
}
