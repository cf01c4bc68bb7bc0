package models

import (
	"example.org/akin/graph"
	"example.org/akin/layers"
)

// Prototype is [ALCOVE] with one hidden node at the mean of each category's
// exemplars, after Reed (1972). It takes ALCOVE's settings.
func Prototype(m *graph.Model) {
	m.Describe("ALCOVE with one node at each category's mean (after Reed, 1972).")
	members := m.ExemplarTargets().Mul(m.Strengths().Column())
	attentionNetwork(m, m.Name("prototypes", layers.Prototypes(m.Exemplars(), members)))
}
