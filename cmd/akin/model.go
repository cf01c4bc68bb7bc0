package main

import (
	"example.org/akin/graph"
	"example.org/akin/layers/models"
)

// A model is what the MODEL argument names.
type model struct {
	name   string
	define graph.Definition
	source string // of a model file; empty for a built-in model
}

func loadModel(name string) (model, error) {
	define, err := models.Named(name)
	return model{name: name, define: define}, err
}
