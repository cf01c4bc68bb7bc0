package models

import (
	"example.org/akin/graph"
	"example.org/akin/layers"
)

// MLP is a network with one hidden layer of rectified units and no biases.
// With two categories it has a single output, the probability of the first.
func MLP(m *graph.Model) {
	m.Describe("Multilayer perceptron with rectified hidden units.")
	rate, units := m.Free("rate", 0.02, 1e-4, 1), m.Count("hidden", 10)
	m.Batch(graph.WholeBlock)

	x, target := m.Input().Mul(m.Present()), m.Target()
	binary := target.Len() == 2
	if binary {
		target = target.At(0).Reshape(1)
	}
	w1 := m.Param("w1", m.Uniform(-0.5, 0.5, units, x.Len()))
	w2 := m.Param("w2", m.Uniform(-0.5, 0.5, target.Len(), units))
	out := m.Name("out", w2.Dot(layers.ReLU(w1.Dot(x))))
	m.Loss(layers.SquaredError(out, target))
	if binary {
		out = graph.Stack(out.At(0), graph.Const(1).Sub(out.At(0)))
	}
	m.Output(layers.NoisyChoice(out, graph.Const(0)))
	m.Learn(w1, graph.SGD(rate))
	m.Learn(w2, graph.SGD(rate))
}
