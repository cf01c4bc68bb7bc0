package study

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/tensor"

	"example.org/akin/graph"
	"example.org/akin/internal/table"
	"example.org/akin/train"
)

// mostRemembered bounds the search for repeated trials, which only saves cache.
const mostRemembered = 1 << 16

// An exampleTable is a study's trials as the engine reads them. Repeated
// trials of a list share an example; a design has one for each of its rows.
type exampleTable struct {
	study *Study
	rows  []int32   // one of the study's for each example
	shown [][]int32 // the examples of each learner of a trial list

	category, response []int32  // of each row of the study, among its learner's choices
	columns            []column // that the model reads

	made sync.Map // a func() (*train.Examples, error) for each form
}

// An exampleForm is one way of giving a table to the engine.
type exampleForm struct {
	choices  int  // the examples of learners who have more are left without targets
	unscored bool // each example also has a twin, after them all, whose response is not scored
}

// A column has a number for each row of a study.
type column struct {
	name   string
	values []float64
}

// measureSchedules counts the trials in every block and run.
func (s *Study) measureSchedules() error {
	for i := range s.schedules {
		plan, start := &s.schedules[i], 0
		plan.scored = make([]int, len(plan.ends))
		s.longestRun, s.mostBlocks = max(s.longestRun, len(plan.rows)), max(s.mostBlocks, len(plan.ends))
		for block, end := range plan.ends {
			s.longestBlock = max(s.longestBlock, end-start)
			for _, row := range plan.rows[start:end] {
				if s.hasTarget(row) {
					plan.scored[block]++
				}
			}
			start = end
		}
	}
	s.missing, s.controlled = floats.HasNaN(s.features), s.source != nil && s.source.role("ctrl") != nil
	s.nameStreams()
	return nil
}

// tabulate makes the examples that a model is shown.
func (s *Study) tabulate(info graph.Info) (*exampleTable, error) {
	t := &exampleTable{study: s, rows: train.EveryRow(s.rows), category: s.amongChoices(s.category), response: s.amongChoices(s.response)}
	for _, name := range info.Columns {
		values, err := s.column(name)
		if err != nil {
			return nil, err
		}
		t.columns = append(t.columns, column{name, values})
	}
	if !s.IsDesign() {
		var exampleOf []int32
		t.rows, exampleOf = t.distinctTrials()
		for _, plan := range s.schedules {
			shown := make([]int32, len(plan.rows))
			for trial, row := range plan.rows {
				shown[trial] = exampleOf[row]
			}
			t.shown = append(t.shown, shown)
		}
	}
	if n, k := len(t.rows), len(s.Categories); n*k > MaxValues {
		return nil, fmt.Errorf("%s: %d different trials of %d categories are past the limit of %d numbers", s.Name, n, k, MaxValues)
	}
	return t, nil
}

// distinctTrials returns a row for each different trial, and for each row an index into those.
func (t *exampleTable) distinctTrials() (rows, exampleOf []int32) {
	s := t.study
	exampleOf = make([]int32, s.rows)
	seen := map[string]int32{}
	var text []byte
	for row := range int32(s.rows) {
		text = binary.AppendVarint(table.AppendKey(text[:0], s.stimulus(int(row))...), int64(t.category[row]))
		text = table.AppendKey(table.AppendKey(text, s.ofRow(s.outcomes, row)...), s.ofRow(s.ratings, row)...)
		for _, c := range t.columns {
			text = table.AppendKey(text, c.values[row])
		}
		if s.response != nil {
			text = binary.AppendVarint(text, int64(t.response[row]))
		}
		if s.count != nil {
			text = binary.AppendVarint(text, int64(s.count[row]))
		}
		text = append(text, byte(s.kindOf(row)))
		example, ok := seen[string(text)]
		if !ok {
			example, rows = int32(len(rows)), append(rows, row)
			if len(seen) < mostRemembered {
				seen[string(text)] = example
			}
		}
		exampleOf[row] = example
	}
	return rows, exampleOf
}

// A trialKind says what a learner may take from a trial.
type trialKind uint8

const (
	taught trialKind = iota
	trainingWithoutFeedback
	tested
)

func (s *Study) kindOf(row int32) trialKind {
	switch {
	case s.parent != nil:
		return s.parent.kindOf(s.parentRows[row])
	case !s.test[row]:
		return taught
	case s.hasTarget(row) || s.inTestPhase(int(row)) || s.controlled || s.times(row) != 1:
		return tested
	}
	return trainingWithoutFeedback
}

// times returns how many responses a row stands for.
func (s *Study) times(row int32) float64 {
	if s.count == nil {
		return 1
	}
	return float64(s.count[row])
}

// in returns the table in one form.
func (t *exampleTable) in(form exampleForm) (*train.Examples, error) {
	made, _ := t.made.LoadOrStore(form, sync.OnceValues(func() (*train.Examples, error) { return t.build(form) }))
	return made.(func() (*train.Examples, error))()
}

func (t *exampleTable) build(form exampleForm) (*train.Examples, error) {
	s, rows := t.study, t.rows
	if form.unscored {
		rows = slices.Repeat(rows, 2)
	}
	n, k := len(rows), form.choices
	input, target := make([]float64, 0, n*len(s.Features)), make([]float64, n*k)
	test, noFeedback := make([]bool, n), make([]bool, n)
	responses, weights := make([]int, n), make([]float64, n)
	var ratings []float64
	for i, row := range rows {
		input, ratings = append(input, s.stimulus(int(row))...), append(ratings, s.ofRow(s.ratings, row)...)
		test[i], noFeedback[i] = s.kindOf(row) == tested, s.test[row] && !s.hasTarget(row)
		if int(t.category[row]) < k {
			s.addTarget(target[i*k:][:k], row, t.category[row], 1)
		}
		responses[i] = -1
		if s.response != nil && int(t.response[row]) < k {
			responses[i] = int(t.response[row])
		}
		if i < len(t.rows) {
			weights[i] = s.times(row)
		}
	}
	examples, err := train.NewExamples(matrix(input, n), matrix(target, n))
	if err == nil {
		examples, err = examples.WithTrials(test, noFeedback)
	}
	if err == nil && s.response != nil {
		examples, err = examples.WithResponses(responses)
	}
	if err == nil && s.ratings != nil {
		examples, err = examples.WithRatings(ratings)
	}
	if err == nil && (s.count != nil || form.unscored) {
		examples, err = examples.WithWeights(weights)
	}
	for _, c := range t.columns {
		if err == nil {
			examples, err = examples.WithColumn(c.name, picked(c.values, rows))
		}
	}
	return examples, err
}

// addTarget adds so many times a row's target, if it has one, to sum, in which its category has the given index.
func (s *Study) addTarget(sum []float64, row, category int32, times float64) {
	if category >= 0 {
		sum[category] += times
	} else if s.hasTarget(row) {
		floats.AddScaled(sum, times, s.ofRow(s.outcomes, row))
	}
}

// matrix returns row-major values as a tensor, or nil if there are none.
func matrix(values []float64, rows int) tensor.Tensor {
	if len(values) == 0 {
		return nil
	}
	return tensor.New(tensor.WithShape(rows, len(values)/rows), tensor.WithBacking(values))
}
