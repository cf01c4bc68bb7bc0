package main

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"gorgonia.org/tensor"

	"example.org/akin/graph"
	"example.org/akin/train"
)

// sampleFlags describe made-up data, for commands that look at a model alone.
type sampleFlags struct {
	Task    string `group:"Shapes" enum:"study,classify,regress" default:"study" help:"Build for a study (default), or to classify or regress a table."`
	Inputs  uint16 `group:"Shapes" default:"3" placeholder:"N" help:"Number of features (default 3)."`
	Targets uint16 `group:"Shapes" default:"2" placeholder:"N" help:"Number of categories or targets (default 2)."`
	Stored  uint16 `group:"Shapes" default:"8" placeholder:"N" help:"Number of exemplars (default 8)."`
}

var sampleTasks = map[string]graph.Task{"study": graph.Study, "classify": graph.Classify, "regress": graph.Regress}

// maxSample limits the numbers in a table of made-up data.
const maxSample = 1_000_000

// build builds a model for made-up data, and returns examples for it: the
// exemplars, as many points between them and, if the model allows it, a point
// that lacks a feature.
func (f sampleFlags) build(name string, given settingFlags) (*graph.Model, *train.Examples, error) {
	model, err := loadModel(name)
	if err != nil {
		return nil, nil, err
	}
	inputs, targets, stored := int(f.Inputs), int(f.Targets), int(f.Stored)
	if min(inputs, targets, stored) < 1 {
		return nil, nil, errors.New("--inputs, --targets and --stored must be at least 1")
	}
	if stored*max(inputs, targets) > maxSample {
		return nil, nil, fmt.Errorf("--stored times --inputs or --targets is more than the limit of %d", maxSample)
	}
	settings, err := given.settings()
	if err != nil {
		return nil, nil, err
	}
	x, t := f.sample()
	rows := func(values []float64, count, columns int) *tensor.Dense {
		return tensor.New(tensor.WithShape(count, columns), tensor.WithBacking(values[:count*columns]))
	}
	spec := graph.Spec{
		Task: sampleTasks[f.Task], Inputs: inputs, Targets: targets, Missing: inputs > 1, Preset: given.Preset, Settings: settings,
		Exemplars: rows(x, stored, inputs), ExemplarTargets: rows(t, stored, targets),
	}
	built, err := graph.Build(model.define, spec)
	if err != nil && spec.Missing {
		spec.Missing = false
		built, err = graph.Build(model.define, spec)
	}
	if err != nil {
		return nil, nil, err
	}
	if spec.Missing {
		x[len(x)-1] = math.NaN()
	}
	examples, err := train.NewExamples(rows(x, 2*stored, inputs), rows(t, 2*stored, targets))
	return built, examples, err
}

// sample returns features and targets. The exemplars lie on a grid whose gaps
// are not 1, which would hide a mistake in an exponent.
func (f sampleFlags) sample() (x, t []float64) {
	inputs, targets, stored := int(f.Inputs), int(f.Targets), int(f.Stored)
	levels := max(2, int(math.Ceil(math.Pow(float64(stored), 1/float64(inputs))-1e-9)))
	random := rand.New(rand.NewPCG(1, 2))
	for row := range 2 * stored {
		for i, digits := 0, row; i < inputs; i, digits = i+1, digits/levels {
			level := float64(digits%levels) / float64(levels-1)
			if row >= stored {
				level = random.Float64()
			}
			x = append(x, level*(0.9-0.2*float64(i%3)))
		}
		for k := range targets {
			if t = append(t, 0); f.Task == "regress" {
				t[len(t)-1] = random.NormFloat64()
			} else if k == row%targets {
				t[len(t)-1] = 1
			}
		}
	}
	return x, t
}
