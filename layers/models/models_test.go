package models_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/tensor"

	"example.org/akin/graph"
	"example.org/akin/layers/models"
	"example.org/akin/train"
)

var engines = []train.Engine{train.Compiled, train.AVX2, train.Portable, train.Tape}

func matrix(columns int, values ...float64) *tensor.Dense {
	return tensor.New(tensor.WithShape(len(values)/columns, columns), tensor.WithBacking(values))
}

// run shows one learner the rows of input in order, and returns its values.
func run(t *testing.T, define graph.Definition, spec graph.Spec, input, target *tensor.Dense, plan train.Plan, free []float64, engine train.Engine) []float64 {
	t.Helper()
	examples, err := train.NewExamples(input, target)
	if err != nil {
		t.Fatal(err)
	}
	shapes := examples.Spec(graph.Study)
	spec.Inputs, spec.Targets, spec.Missing = shapes.Inputs, shapes.Targets, shapes.Missing
	model, err := graph.Build(define, spec)
	if err != nil {
		t.Fatal(err)
	}
	plan.PerTrial, plan.Learners = true, 1
	population, err := train.NewPopulation(model, examples, plan, train.Options{Engine: engine})
	if err != nil {
		t.Fatal(err)
	}
	var values []float64
	err = population.Run(t.Context(), 1, func(_ int, l *train.Learner) {
		l.Free = free
		for row := range examples.Len() {
			l.Trials = append(l.Trials, int32(row))
		}
	}, func(_ int, r *train.Result) error {
		values = slices.Clone(r.Values)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func TestGCMFarFromEveryExemplar(t *testing.T) {
	// The third category has no exemplar. With city-block distance, a stimulus
	// beyond both exemplars has odds of exp(c gamma gap) however far it lies.
	spec := graph.Spec{Exemplars: matrix(1, 0, 1000), ExemplarTargets: matrix(3, 1, 0, 0, 0, 1, 0)}
	plan := train.Plan{Measures: []string{train.Output}, Vary: []string{"c", "gamma", "r", "q", "bias"}, Slopes: true}
	for _, engine := range engines {
		for _, c := range []struct{ gamma, bias, p float64 }{
			{1, 0.5, 0}, {0.001, 0.5, 1 / (1 + math.Exp(2))}, {1, 1, 1},
		} {
			free := []float64{2, c.gamma, 1, 1, 0.8 * c.bias, 0.8 * (1 - c.bias), 0.2}
			got := run(t, models.GCM, spec, matrix(1, 1e5), matrix(3, 0, 1, 0), plan, free, engine)
			if !floats.EqualApprox(got[:3], []float64{c.p, 1 - c.p, 0}, 1e-10) || math.IsNaN(floats.Sum(got)*0) {
				t.Errorf("%v, %+v: got %v", engine, c, got)
			}
			if slope := -1000 * c.gamma * c.p * (1 - c.p); math.Abs(got[3]-slope) > 1e-9 {
				t.Errorf("%v, %+v: the slope in c is %v, want %v", engine, c, got[3], slope)
			}
		}
	}
}

func TestPrototypesAreWeightedMeans(t *testing.T) {
	spec := graph.Spec{
		Exemplars: matrix(2, 0, 0, 4, 8, 5, 1), ExemplarTargets: matrix(3, 1, 0, 0, 1, 0, 0, 0, 1, 0), Strengths: []float64{3, 1, 1},
	}
	got := run(t, models.Prototype, spec, matrix(2, 0, 0), matrix(3, 1, 0, 0), train.Plan{Measures: []string{"prototypes"}}, nil, train.Compiled)
	if want := []float64{1, 2, 5, 1, 3, 3}; !floats.EqualApprox(got, want, 1e-14) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// One trial moves a later stimulus's output by lw for each cue that they share,
// and stimuli that agree in n features share 2ⁿ - 1 cues.
func TestConfiguralGeneralisesBySharedCues(t *testing.T) {
	spec := graph.Spec{Exemplars: matrix(3, 0, 0, 0, 0, 0, 1, 0, 2, 1, 1, 1, 1)}
	for shared, probe := range map[float64][]float64{7: {0, 0, 0}, 3: {0, 0, math.NaN()}, 1: {0, 2, 1}, 0: {1, 1, 1}} {
		input := matrix(3, append([]float64{0, 0, 0}, probe...)...)
		got := run(t, models.Configural, spec, input, matrix(2, 1, 0, 1, 0), train.Plan{Measures: []string{"out"}}, nil, train.Compiled)
		if want := []float64{0, 0, 0.03 * shared, -0.03 * shared}; !floats.EqualApprox(got, want, 1e-14) {
			t.Errorf("%v: got %v, want %v", probe, got, want)
		}
	}
}
