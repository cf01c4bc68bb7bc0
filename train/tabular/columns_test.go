package tabular_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.org/akin/train/tabular"
)

type rowMaker = func(i int, r *rand.Rand) []any

func TestLongTails(t *testing.T) {
	for name, c := range map[string]struct {
		row  rowMaker
		rmse float64
	}{
		"a straight line in a log-normal feature": {func(_ int, r *rand.Rand) []any {
			a, b := math.Exp(1.5*r.NormFloat64()), r.NormFloat64()
			return []any{a, b, 5*a + b + r.NormFloat64()}
		}, 1.5},
		"a straight line in its logarithm": {func(_ int, r *rand.Rand) []any {
			a, b := 2*r.NormFloat64(), r.NormFloat64()
			return []any{math.Exp(a), b, a + b + 0.1*r.NormFloat64()}
		}, 0.12},
		"a log-normal target": {func(_ int, r *rand.Rand) []any {
			a, b := r.NormFloat64(), r.NormFloat64()
			return []any{a, b, math.Exp(a + b/2 + 0.02*r.NormFloat64())}
		}, 0.15},
		"a skewed target that a logarithm would spoil": {func(_ int, r *rand.Rand) []any {
			a, b := r.NormFloat64(), r.NormFloat64()
			return []any{a, b, (a + 1) * (a + 1)}
		}, 0.01},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := must(tabular.Train(t.Context(), radial, generate(t, "a,b,y", 200, c.row), tabular.Options{}))
			var file bytes.Buffer
			if err := r.Write(&file); err != nil {
				t.Fatal(err)
			}
			s := must(must(tabular.ReadModel(&file)).Score(t.Context(), generate(t, "a,b,y", 300, c.row), tabular.PredictOptions{}))[0]
			if s.RMSE > c.rmse {
				t.Errorf("the RMSE is %v, want at most %v; notes: %q", s.RMSE, c.rmse, r.Notes)
			}
		})
	}
}

func TestDosesAreInterpolated(t *testing.T) {
	response := func(dose float64) float64 { return 100 * dose / (dose + 1) }
	for rows := 56; rows < 64; rows++ {
		data := generate(t, "dose,y", rows, func(i int, r *rand.Rand) []any {
			dose := []float64{0, 0.1, 0.3, 1, 3, 10, 30, 100}[i%8]
			return []any{dose, response(dose) + 3*r.NormFloat64()}
		})
		r := must(tabular.Train(t.Context(), radial, data, tabular.Options{}))
		got := must(r.Predict(t.Context(), parse(t, "dose\n6\n60\n"), tabular.PredictOptions{}))[0].Values
		if math.Abs(got[0]-response(6)) > 5 || math.Abs(got[1]-response(60)) > 5 {
			t.Errorf("%d rows: got %v, want %v and %v", rows, got, response(6), response(60))
		}
	}
}

func TestWholeNumbersInOrderAreEstimated(t *testing.T) {
	for _, ordered := range []bool{true, false} {
		data := generate(t, "entry,a,b,y", 120, func(i int, r *rand.Rand) []any {
			y := i / 20
			a, b := math.Sin(float64(2*y)), math.Cos(float64(2*y))
			if ordered {
				a, b = float64(y), 0
			}
			return []any{i, a + 0.5*r.NormFloat64(), b + 0.5*r.NormFloat64(), y}
		})
		if r := must(tabular.Train(t.Context(), linear, data, tabular.Options{Epochs: 1})); ordered != (r.Scores[0].Classes == nil) {
			t.Errorf("in order: %v; notes: %q", ordered, r.Notes)
		}
	}
}

func TestRepeatedMeasurementsAreNotMemorised(t *testing.T) {
	var a, b, y float64
	row := func(i int, r *rand.Rand) []any {
		if i%5 == 0 {
			a, b = r.NormFloat64(), r.NormFloat64()
			y = a + b + 0.3*r.NormFloat64()
		}
		return []any{a, b, y + 0.01*r.NormFloat64()}
	}
	r := must(tabular.Train(t.Context(), radial, generate(t, "a,b,y", 250, row), tabular.Options{Test: generate(t, "a,b,y", 1000, row)}))
	if test, heldOut := r.Scores[0].RMSE, r.Scores[1].RMSE; test > 0.36 || heldOut < 0.15 {
		t.Errorf("with noise of 0.3, the RMSE is %v on new cases and %v on held-out ones", test, heldOut)
	}
}

func TestACommonValueKeepsItsWeight(t *testing.T) {
	data := generate(t, "spent,y", 300, func(i int, r *rand.Rand) []any {
		if i < 200 {
			return []any{0, i == 0}
		}
		return []any{1 + r.Float64(), true}
	})
	r := must(tabular.Train(t.Context(), radial, data, tabular.Options{}))
	if p := must(r.Predict(t.Context(), parse(t, "spent\n0\n"), tabular.PredictOptions{}))[0].Probabilities(0); p[0] < 0.95 {
		t.Errorf("199 of 200 such rows are false, but the probabilities are %v", p)
	}
}

func TestNothingRealIsLeftOut(t *testing.T) {
	for header, row := range map[string]rowMaker{
		"temperature,noise,y": func(i int, r *rand.Rand) []any { return []any{20 + i, r.Float64(), 0.5 * float64(i)} },
		"x,growth":            func(i int, _ *rand.Rand) []any { return []any{i, math.Pow(10, float64(i))} },
	} {
		r := must(tabular.Train(t.Context(), radial, generate(t, header, 25, row), tabular.Options{}))
		if slices.ContainsFunc(r.Notes, func(note string) bool { return strings.Contains(note, "left out") }) {
			t.Errorf("%s: %q", header, r.Notes)
		}
	}
}

func TestALargeCaseIsNoSlip(t *testing.T) {
	data := generate(t, "size,y", 60, func(i int, r *rand.Rand) []any {
		size := 1 + r.Float64()
		if i == 7 {
			size = 40
		}
		return []any{size, 3*size + 0.01*r.NormFloat64()}
	})
	r := must(tabular.Train(t.Context(), radial, data, tabular.Options{}))
	if got := must(r.Predict(t.Context(), parse(t, "size\n40\n"), tabular.PredictOptions{}))[0].Values[0]; math.Abs(got-120) > 2 {
		t.Errorf("got %v, want 120; notes: %q", got, r.Notes)
	}
}

func TestCaseCountsWhereItTellsLevelsApart(t *testing.T) {
	data := generate(t, "gene,y", 10, func(i int, _ *rand.Rand) []any { return []any{[]string{"AA", "Aa"}[i%2], fmt.Sprint("k", i%2)} })
	_, err := must(tabular.Train(t.Context(), linear, data, tabular.Options{})).Predict(t.Context(), parse(t, "gene\naa\n"), tabular.PredictOptions{})
	expectError(t, err, `unseen level "aa"`)
}
