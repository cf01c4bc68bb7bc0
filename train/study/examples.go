package study

import (
	"encoding/binary"
	"fmt"

	"gorgonia.org/tensor"

	"example.org/akin/internal/table"
	"example.org/akin/train"
)

// mostRemembered bounds the search for repeated trials, which only saves cache.
const mostRemembered = 1 << 16

// makeExamples makes the table that the engine reads. Repeated trials of a list share a row.
func (s *Study) makeExamples() error {
	var rows []int // of the file, for each example
	exampleOf := make([]int32, s.rows)
	seen := map[string]int32{}
	var text []byte
	for row := range s.rows {
		text = binary.AppendVarint(table.AppendKey(text[:0], s.stimulus(row)...), int64(s.category[row]))
		if s.response != nil {
			text = binary.AppendVarint(text, int64(s.response[row]))
		}
		if s.test[row] {
			text = append(text, 1)
		}
		example, ok := seen[string(text)]
		if !ok {
			if example, rows = int32(len(rows)), append(rows, row); !s.IsDesign() && len(seen) < mostRemembered {
				seen[string(text)] = example
			}
		}
		exampleOf[row] = example
	}
	for i := range s.schedules {
		plan, start := &s.schedules[i], 0
		plan.shown, plan.scored = make([]int32, len(plan.rows)), make([]int, len(plan.ends))
		s.longestRun, s.mostBlocks = max(s.longestRun, len(plan.rows)), max(s.mostBlocks, len(plan.ends))
		for block, end := range plan.ends {
			s.longestBlock = max(s.longestBlock, end-start)
			for ; start < end; start++ {
				row := plan.rows[start]
				if plan.shown[start] = exampleOf[row]; s.category[row] >= 0 {
					plan.scored[block]++
				}
			}
		}
	}
	return s.tabulate(rows)
}

// tabulate makes examples of the given rows.
func (s *Study) tabulate(rows []int) (err error) {
	n, k := len(rows), len(s.Categories)
	if n*k > MaxValues {
		return fmt.Errorf("%s: %d different trials of %d categories are past the limit of %d numbers", s.Name, n, k, MaxValues)
	}
	input, target := make([]float64, 0, n*len(s.Features)), make([]float64, n*k)
	test, responses := make([]bool, n), make([]int, n)
	for i, row := range rows {
		input, test[i] = append(input, s.stimulus(row)...), s.test[row]
		if category := s.category[row]; category >= 0 {
			target[i*k+int(category)] = 1
		}
		if s.response != nil {
			responses[i] = int(s.response[row])
		}
	}
	if s.examples, err = train.NewExamples(matrix(input, n), matrix(target, n)); err != nil {
		return err
	}
	if s.examples, err = s.examples.WithTests(test); err == nil && s.response != nil {
		s.examples, err = s.examples.WithResponses(responses)
	}
	return err
}

// matrix returns row-major values as a tensor, or nil if there are none.
func matrix(values []float64, rows int) tensor.Tensor {
	if len(values) == 0 {
		return nil
	}
	return tensor.New(tensor.WithShape(rows, len(values)/rows), tensor.WithBacking(values))
}
