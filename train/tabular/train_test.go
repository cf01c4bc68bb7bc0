package tabular_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.org/akin/graph"
	"example.org/akin/layers"
	"example.org/akin/layers/models"
	"example.org/akin/train"
	"example.org/akin/train/modeltest"
	"example.org/akin/train/tabular"
)

// linear is a quick model, for tests of everything else.
var linear = tabular.Method{Name: "linear", Define: func(m *graph.Model) {
	m.Batch(8)
	w, b := m.Param("w", m.Fill(0, m.Target().Len(), m.Input().Len())), m.Param("b", m.Fill(0, m.Target().Len()))
	out := layers.Dense(m.Input(), w, b)
	if m.Task() == graph.Regress {
		m.Output(out)
		m.Loss(layers.SquaredError(out, m.Target()))
	} else {
		m.Output(layers.Softmax(out))
		m.Loss(layers.CrossEntropy(out, m.Target()))
	}
	m.Learn(w, graph.SGD(graph.Const(0.02)))
	m.Learn(b, graph.SGD(graph.Const(0.02)))
}}

func TestBuiltInModelsLearnTables(t *testing.T) {
	for _, method := range []tabular.Method{mlp, alcove} {
		t.Run(method.Name, func(t *testing.T) {
			t.Parallel()
			iris := must(tabular.Train(t.Context(), method, example(t, "iris.train"), tabular.Options{Test: example(t, "iris.test"), Epochs: 40}))
			franke := must(tabular.Train(t.Context(), method, example(t, "franke.train"), tabular.Options{Test: example(t, "franke.test"), Epochs: 40}))
			if iris.Scores[0].Accuracy < 0.92 || franke.Scores[0].R2 < 0.95 {
				t.Errorf("accuracy %v and R2 %v", iris.Scores[0].Accuracy, franke.Scores[0].R2)
			}
		})
	}
}

func TestTextMissingValuesAndIdentifiers(t *testing.T) {
	row := func(i int, r *rand.Rand) []any {
		x, colour := r.Float64(), r.IntN(3)
		cells := []any{i + 1, fmt.Sprint("p", i), x, []string{"red", "green", "blue"}[colour], r.IntN(2) == 0, "same", 2*x + []float64{0, 5, 1}[colour]}
		if i%10 == 3 { // that x is missing is itself informative
			cells[2], cells[6] = "NA", []float64{0, 5, 1}[colour]-3
		}
		return cells
	}
	const header = "sample,name,x,colour,flag,site,y"
	r := must(tabular.Train(t.Context(), linear, generate(t, header, 200, row), tabular.Options{Test: generate(t, header, 50, row)}))
	if r.Scores[0].RMSE > 0.01 {
		t.Errorf("RMSE %v for a linear target", r.Scores[0].RMSE)
	}
	for _, want := range []string{`left out "sample"`, `left out "name"`, `constant: "site"`, `20 missing cells in "x"`, `each level: "colour"`} {
		expectNote(t, r.Notes, want)
	}

	predictions := must(r.Predict(t.Context(), parse(t, "Colour,other,flag,X\nGREEN,a,TRUE,0.5\n"), tabular.PredictOptions{}))
	if got := predictions[0].Values[0]; math.Abs(got-6) > 0.01 {
		t.Errorf("got %v from reordered columns, want 6", got)
	}
	_, err := r.Predict(t.Context(), parse(t, "x,flag\n0.5,TRUE\n"), tabular.PredictOptions{})
	expectError(t, err, `needs "colour"`)
	unseen := parse(t, "x,flag,colour\n0.5,TRUE,red\n0.5,TRUE,mauve\n0.5,TRUE,\n")
	_, err = r.Predict(t.Context(), unseen, tabular.PredictOptions{})
	expectError(t, err, `line 3, column "colour": unseen level "mauve"; the model knows "blue", "green", "red"`)
	if got := must(r.Predict(t.Context(), unseen, tabular.PredictOptions{AllowUnseen: true}))[0].Values; got[1] != got[2] {
		t.Errorf("an unseen level gives %v, and a missing one %v", got[1], got[2])
	}
}

func TestLetterCaseInLabels(t *testing.T) {
	data := parse(t, "gene,y\n"+strings.Repeat("AaBb,Not ill\naabb,ill\n", 5)+"aabb,ILL\nAaBb,Not Ill\n")
	r := must(tabular.Train(t.Context(), linear, data, tabular.Options{Test: data}))
	if got := fmt.Sprint(r.Scores[0].Classes, r.Scores[0].Confusion); got != "[Not ill ill] [[6 0] [0 6]]" {
		t.Errorf("got %s", got)
	}
}

func TestEvenlySpacedMeasurementsAreNotIdentifiers(t *testing.T) {
	data := generate(t, "year,noise,y", 40, func(i int, r *rand.Rand) []any { return []any{1980 + i, r.Float64(), 0.5 * float64(i)} })
	if r := must(tabular.Train(t.Context(), linear, data, tabular.Options{})); r.Scores[0].R2 < 0.99 {
		t.Errorf("R2 is %v; notes: %q", r.Scores[0].R2, r.Notes)
	}
}

func TestOneMistypedValue(t *testing.T) {
	for column := range 2 {
		row := func(typo int) func(int, *rand.Rand) []any {
			return func(i int, r *rand.Rand) []any {
				a, b := r.Float64(), r.Float64()
				cells := []any{a, b, math.Sin(4*a) + b}
				if i == typo {
					cells[column] = 5e8
				}
				return cells
			}
		}
		r := must(tabular.Train(t.Context(), radial, generate(t, "a,b,y", 100, row(17)), tabular.Options{Test: generate(t, "a,b,y", 50, row(-1))}))
		if expectNote(t, r.Notes, "line 19"); r.Scores[0].RMSE > 0.03 {
			t.Errorf("with a slip in column %d, the RMSE is %v", column+1, r.Scores[0].RMSE)
		}
	}
}

func TestSeveralTargets(t *testing.T) {
	data := generate(t, "up,x,down,side", 80, func(_ int, r *rand.Rand) []any {
		x := r.NormFloat64()
		return []any{1000 + 100*x, x, -x / 1000, map[bool]string{true: "left", false: "right"}[x < 0]}
	})
	r := must(tabular.Train(t.Context(), linear, data, tabular.Options{Targets: []string{"up", "down", "side"}}))
	p := must(r.Predict(t.Context(), parse(t, "x\n1.5\n"), tabular.PredictOptions{}))
	if len(p) != 3 || math.Abs(p[0].Values[0]-1150) > 0.1 || math.Abs(p[1].Values[0]+0.0015) > 1e-6 || p[2].Class(0) != "right" {
		t.Errorf("got %v", p)
	}
}

// A model that answers the same for every row has scores that can be worked out by hand.
func TestScores(t *testing.T) {
	fixed := tabular.Method{Define: func(m *graph.Model) {
		if m.Task() == graph.Regress {
			m.Output(m.Fill(0, 1))
		} else {
			m.Output(m.Constant([]float64{0.75, 0.25}))
		}
	}}
	data, test := parse(t, "x,y,kind\n1.5,1,a\n2.5,2,b\n3.5,6,a\n"), parse(t, "x,y,kind\n1,0,a\n2,4,b\n3,,c\n4,2,a\n")
	r := must(tabular.Train(t.Context(), fixed, data, tabular.Options{Targets: []string{"y", "kind"}, Test: test, Folds: 3}))
	number, class, folded := r.Scores[0], r.Scores[1], r.Scores[2]
	if want := []float64{math.Sqrt(11.0 / 3), 1 - 11.0/8, 3}; !modeltest.Close([]float64{number.RMSE, number.R2, float64(number.Rows)}, want, 1e-12) {
		t.Errorf("got %+v, want %v", number, want)
	}
	if fmt.Sprint(class.Classes, class.Confusion, class.Accuracy) != "[a b c] [[2 0 0] [1 0 0] [1 0 0]] 0.5" ||
		math.Abs(class.LogLoss+math.Log(0.75*0.25*1e-15*0.75)/4) > 1e-12 {
		t.Errorf("got %+v", class)
	}
	// Each fold is given the mean of the other two rows: 4, 3.5 and 1.5.
	if want := math.Sqrt((9 + 2.25 + 20.25) / 3); folded.On != tabular.CrossValidation || math.Abs(folded.RMSE-want) > 1e-12 {
		t.Errorf("got %+v, want an RMSE of %v", folded, want)
	}
}

func TestEarlyStoppingKeepsNoiseOut(t *testing.T) {
	row := func(_ int, r *rand.Rand) []any {
		return []any{r.Float64(), r.Float64(), r.Float64(), r.Float64(), r.NormFloat64()}
	}
	data, options := generate(t, "a,b,c,d,y", 60, row), tabular.Options{
		Test: generate(t, "a,b,c,d,y", 300, row), Epochs: 300, Settings: graph.Settings{"hidden": graph.Number(32), "rate": graph.Number(0.005)},
	}
	stopped := must(tabular.Train(t.Context(), mlp, data, options))
	options.Holdout = tabular.NoHoldout
	if a, b := stopped.Scores[0].RMSE, must(tabular.Train(t.Context(), mlp, data, options)).Scores[0].RMSE; a > 1.2 || b < 1.1*a {
		t.Errorf("the RMSE on noise of deviation 1 is %v with early stopping, and %v without", a, b)
	}
}

func TestRefusals(t *testing.T) {
	numbers := "x,y\n" + strings.Repeat("1.5,0.5\n2.5,1.25\n3.5,2.5\n", 4)
	peeking := tabular.Method{Define: func(m *graph.Model) { m.Output(m.Target()) }}
	unsafe := tabular.Method{Define: func(m *graph.Model) {
		out := m.Input().Log()
		m.Output(out)
		m.Loss(layers.SquaredError(out, m.Target()))
	}}
	raw := tabular.Method{Define: func(m *graph.Model) { m.Output(m.Fill(2, m.Target().Len())) }}
	for _, c := range []struct {
		method  tabular.Method
		text    string
		options tabular.Options
		want    string
	}{
		{linear, numbers + "4.o,3\n", tabular.Options{}, `line 14, column "x": "4.o" is not a number`},
		{linear, numbers, tabular.Options{Targets: []string{"z"}}, `no column "z"; its columns are x, y`},
		{linear, numbers, tabular.Options{Features: []string{"x", "y"}}, "both a feature and a target"},
		{linear, numbers, tabular.Options{Folds: 13}, "12 rows to learn from, and at least 13"},
		{linear, numbers, tabular.Options{Holdout: math.NaN()}, "Options.Holdout"},
		{linear, numbers, tabular.Options{Test: parse(t, "y\n1\n")}, `no column "x"`},
		{linear, "x,y\n1,a\n2,a\n", tabular.Options{}, "only one class"},
		{linear, "x,y\n1,a\n1,b\n", tabular.Options{}, "no column to learn from"},
		{linear, "x,y\n1,a\n2,b\n", tabular.Options{Task: tabular.Regress}, `"a" is not a number`},
		{unsafe, numbers, tabular.Options{}, "before it has learned anything, since log(0) is -Inf"},
		{tabular.Method{Define: models.EXIT}, "x,y\n1,a\n2,b\n3,a\n4,b\n", tabular.Options{}, "exit needs cues"},
		{peeking, numbers, tabular.Options{}, "depends on the target"},
		{raw, numbers, tabular.Options{Task: tabular.Classify}, "must be probabilities"},
		{tabular.Method{Define: models.GCM}, numbers, tabular.Options{}, "chooses between categories"},
		{mlp, numbers, tabular.Options{Settings: graph.Settings{"rate": graph.Number(1e3)}, Epochs: 5}, "smaller learning rate"},
	} {
		_, err := tabular.Train(t.Context(), c.method, parse(t, c.text), c.options)
		expectError(t, err, c.want)
	}
	_, err := tabular.Train(t.Context(), linear, generate(t, "x,y", 30, func(i int, _ *rand.Rand) []any { return []any{fmt.Sprint(i, ".5 cm"), i} }), tabular.Options{})
	expectError(t, err, `line 2, column "x": "0.5 cm" is a number with a unit`)
	_, err = tabular.Train(t.Context(), linear, generate(t, "x,y", 1001, func(i int, r *rand.Rand) []any { return []any{r.Float64(), i} }), tabular.Options{Task: tabular.Classify})
	expectError(t, err, "more than the limit of 1000")
}

func TestCancelling(t *testing.T) {
	for _, method := range []tabular.Method{radial, mlp} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := tabular.Train(ctx, method, example(t, "franke.train"), tabular.Options{Progress: func(int, int) { cancel() }})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", method.Name, err)
		}
	}
}

func TestThreadsDoNotChangeTheModel(t *testing.T) {
	for _, method := range []tabular.Method{radial, mlp, alcove} {
		var files [2]bytes.Buffer
		for i, threads := range []int{1, 3} {
			r := must(tabular.Train(t.Context(), method, example(t, "iris.train"), tabular.Options{Epochs: 5, Run: train.Options{Threads: threads}}))
			if err := r.Write(&files[i]); err != nil {
				t.Fatal(err)
			}
		}
		if !bytes.Equal(files[0].Bytes(), files[1].Bytes()) {
			t.Errorf("%s differs between one thread and three", method.Name)
		}
	}
}

func TestTableFromATensor(t *testing.T) {
	var values []float64
	for i := range 30 {
		values = append(values, float64(i)/10, 3-float64(i)/5)
	}
	values[9] = math.NaN()
	r := must(tabular.Train(t.Context(), linear, must(tabular.NewTable([]string{"x", "y"}, modeltest.Matrix(2, values...))), tabular.Options{}))
	expectNote(t, r.Notes, `left out 1 row where "y" is missing`)
	got := must(r.Predict(t.Context(), must(tabular.NewTable([]string{"x"}, modeltest.Matrix(1, 1, 2))), tabular.PredictOptions{}))[0].Values
	if !modeltest.Close(got, []float64{1, -1}, 1e-4) {
		t.Errorf("got %v, want 1 and -1", got)
	}
	_, err := tabular.NewTable([]string{"x"}, modeltest.Matrix(1, slices.Repeat([]float64{math.Inf(1)}, 2)...))
	expectError(t, err, `row 1, column "x"`)
}
