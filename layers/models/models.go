// Package models has the built-in models, each a short composition of layers.
package models

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.org/akin/graph"
)

var builtIn = map[string]graph.Definition{
	"alcove":     ALCOVE,
	"configural": Configural,
	"gcm":        GCM,
	"prototype":  Prototype,
	"mlp":        MLP,
	"rbf":        RBF,
}

// Names lists the built-in models.
func Names() []string { return slices.Sorted(maps.Keys(builtIn)) }

// Named returns the built-in model with this name.
func Named(name string) (graph.Definition, error) {
	define, ok := builtIn[name]
	if !ok {
		return nil, fmt.Errorf("unknown model %q; the built-in models are: %s", name, strings.Join(Names(), ", "))
	}
	return define, nil
}
