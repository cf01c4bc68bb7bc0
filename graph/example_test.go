package graph_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"example.org/akin/graph"
	"example.org/akin/layers"
	"example.org/akin/train"
)

// learn trains a model on three points of the line y = 2x - 1, and prints its weights.
func learn(define graph.Definition) {
	examples, err := train.NewExamples(
		tensor.New(tensor.WithShape(3, 2), tensor.WithBacking([]float64{0, 1, 1, 1, 2, 1})),
		tensor.New(tensor.WithShape(3, 1), tensor.WithBacking([]float64{-1, 1, 3})))
	if err != nil {
		log.Fatal(err)
	}
	model, err := graph.Build(define, examples.Spec(graph.Regress))
	if err != nil {
		log.Fatal(err)
	}
	network, err := train.NewNetwork(model, train.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := network.Learn(context.Background(), examples, train.Schedule{Passes: 300}); err != nil {
		log.Fatal(err)
	}
	w, err := network.Value("w")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", w.Float64s())
}

// The delta rule: a forward equation, a loss, and what learns.
func Example() {
	learn(func(m *graph.Model) {
		x, target := m.Input(), m.Target()
		w := m.Param("w", m.Fill(0, target.Len(), x.Len()))
		out := w.Dot(x)
		m.Output(out)
		m.Loss(layers.SquaredError(out, target))
		m.Learn(w, graph.SGD(m.Free("rate", 0.1, 0, 1)))
	})
	// Output: [2.000 -1.000]
}

// Part of a model can be written with gorgonia's own operations. It is compiled
// with the rest.
func ExampleModel_Wrap() {
	learn(func(m *graph.Model) {
		x, target := m.Input(), m.Target()
		w := m.Param("w", m.Fill(0, target.Len(), x.Len()))

		out := gorgonia.Must(gorgonia.Mul(w.Node(), x.Node()))
		miss := gorgonia.Must(gorgonia.Sub(out, target.Node()))
		loss := gorgonia.Must(gorgonia.Mean(gorgonia.Must(gorgonia.Square(miss))))

		m.Output(m.Wrap(out))
		m.Loss(m.Wrap(loss))
		m.Learn(w, graph.SGD(graph.Const(0.1)))
	})
	// Output: [2.000 -1.000]
}

func ExampleBuild_mistake() {
	_, err := graph.Build(func(m *graph.Model) {
		w := m.Param("w", m.Fill(0, 2, 8))
		m.Output(w.Dot(m.Input()).Tanh())
	}, graph.Spec{Inputs: 3, Targets: 2})
	fmt.Println(errors.Unwrap(err)) // err itself begins with the file and line
	// Output: dot: the last axis of w [2 8] must be as long as the first axis of input [3]
}
