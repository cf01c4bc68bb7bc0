package models_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/tensor"

	"example.org/akin/graph"
	"example.org/akin/internal/reference"
	"example.org/akin/layers/models"
	"example.org/akin/train"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// learn returns a network after some passes, and the loss of each batch.
func learn(t *testing.T, define graph.Definition, spec graph.Spec, input, target *tensor.Dense, passes int) (*train.Network, []float64) {
	examples := must(train.NewExamples(input, target))
	spec.Inputs, spec.Targets = input.Shape()[1], target.Shape()[1]
	network := must(train.NewNetwork(must(graph.Build(define, spec)), train.Options{}))
	return network, must(network.Learn(t.Context(), examples, train.Schedule{Passes: passes}))
}

// The losses in testdata/relu-mlp.json are PyTorch's, in float64.
func TestMLPMatchesPyTorch(t *testing.T) {
	var file struct {
		Stimuli [][]float64
		Types   []struct {
			Target, Loss []float64
			W1, W2       graph.Setting
		}
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/relu-mlp.json")), &file); err != nil {
		t.Fatal(err)
	}
	for i, c := range file.Types {
		var target []float64
		for _, first := range c.Target {
			target = append(target, first, 1-first)
		}
		spec := graph.Spec{Settings: graph.Settings{"w1": c.W1, "w2": c.W2}}
		_, got := learn(t, models.MLP, spec, matrix(3, slices.Concat(file.Stimuli...)...), matrix(2, target...), len(c.Loss))
		if !floats.EqualApprox(got, c.Loss, 1e-10) {
			t.Errorf("type %d: the last loss is %v, want %v", i+1, got[len(got)-1], c.Loss[len(got)-1])
		}
	}
}

func TestPlainRBFFollowsTheHandDerivedGradients(t *testing.T) {
	source := rand.New(rand.NewPCG(1, 2))
	draw := func(n int) (values []float64) {
		for range n {
			values = append(values, source.Float64())
		}
		return values
	}
	x, target, params := draw(20*2), draw(20*2), [][]float64{draw(3 * 2), {0.6, 0.7, 0.8}, draw(3 * 2)}
	spec := graph.Spec{
		Task: graph.Regress, Preset: "plain", Exemplars: matrix(2, params[0]...),
		Settings: graph.Settings{"sigma": graph.Array(params[1]), "w": graph.Array(params[2], 3, 2)},
	}
	network, _ := learn(t, models.RBF, spec, matrix(2, x...), matrix(2, target...), 30)
	reference.Training{Steps: 30, Mean: true, Rate: 0.05}.Train(reference.RBF{Dims: 2, Centers: 3, Outputs: 2}, params, x, target, 1)
	for i, name := range []string{"centers", "sigma", "w"} {
		if got := must(network.Value(name)).Float64s(); !floats.EqualApprox(got, params[i], 1e-10) {
			t.Errorf("%s is %v, want %v", name, got, params[i])
		}
	}
}

func TestRadialBases(t *testing.T) {
	// The stimulus lies on the first center, and two widths from the second.
	for basis, want := range map[string][]float64{
		"gaussian": {1, math.Exp(-2)}, "multiquadric": {1, math.Sqrt(5)},
		"inverse-multiquadric": {1, 1 / math.Sqrt(5)}, "thin-plate": {0, 4 * math.Ln2},
	} {
		for _, widths := range []string{"unit", "shared", "feature"} {
			spec := graph.Spec{Exemplars: matrix(3, 0, 0, 7, 3, 4, 9), Settings: graph.Settings{
				"basis": graph.Word(basis), "widths": graph.Word(widths), "sigma": graph.Number(2.5), "w": graph.Number(1), "batch": graph.Number(1),
			}}
			input, target := matrix(3, 0, 0, math.NaN(), 0, 0, math.NaN()), matrix(2, 1, 0, 1, 0)
			got := run(t, models.RBF, spec, input, target, train.Plan{Measures: []string{"hidden"}}, nil, train.Compiled)
			if !floats.EqualApprox(got[:2], want, 1e-14) || math.IsNaN(floats.Sum(got)) {
				t.Errorf("%s, %s: got %v, want %v and then numbers", basis, widths, got, want)
			}
		}
	}
}

func TestNormalisedUnitsFarFromEveryCenter(t *testing.T) {
	spec := graph.Spec{Exemplars: matrix(1, 0, 1), Settings: graph.Settings{"normalise": graph.Word("true"), "batch": graph.Number(1)}}
	got := run(t, models.RBF, spec, matrix(1, 1e6), matrix(2, 1, 0), train.Plan{Measures: []string{"hidden"}}, nil, train.Compiled)
	if !floats.EqualApprox(got, []float64{0, 1}, 1e-14) {
		t.Errorf("got %v, want all the weight on the nearer center", got)
	}
}

func TestWidthStaysPositive(t *testing.T) {
	// The target is 0 a width from the center, so the first step is -60 or so.
	spec := graph.Spec{Task: graph.Regress, Preset: "plain", Exemplars: matrix(1, 0), Settings: graph.Settings{
		"sigma": graph.Number(1), "w": graph.Number(40), "learn": graph.Word("widths"),
	}}
	network, _ := learn(t, models.RBF, spec, matrix(1, 1), matrix(1, 0), 1)
	if sigma := must(network.Value("sigma")).Float64s()[0]; sigma != 0.5 {
		t.Errorf("sigma is %v, want it halved", sigma)
	}
}
