package study

import (
	"math"
	"slices"
)

// findInterludes marks the rows of a trial list that are no trials: the screens of
// instructions, fixation and rest that experiment software logs among them. Such a row
// has no feature and no category, and also lacks something that every trial has.
func (s *Study) findInterludes() {
	file, category := s.source, s.source.role(Category)
	if category == nil || category.MissingCells == 0 || file.role("per_block") != nil || file.role("ctrl") != nil {
		return
	}
	_, categories := category.Labels()
	blank, blanks := make([]bool, s.rows), 0
	for row := range blank {
		if categories[row] < 0 && !slices.ContainsFunc(s.stimulus(row), func(x float64) bool { return !math.IsNaN(x) }) {
			blank[row], blanks = true, blanks+1
		}
	}
	if blanks == 0 || blanks == s.rows {
		return
	}
	interlude := make([]bool, s.rows)
	for _, c := range file.Columns {
		if c.MissingCells == 0 || c.MissingCells > blanks || c == category || c == file.role("response") || slices.Contains(s.Features, c.Name) {
			continue
		}
		_, codes := c.Labels()
		var lacking []int
		for row, code := range codes {
			if code < 0 {
				lacking = append(lacking, row)
			}
		}
		if !slices.ContainsFunc(lacking, func(row int) bool { return !blank[row] }) {
			for _, row := range lacking {
				interlude[row] = true
			}
		}
	}
	first := slices.Index(interlude, true)
	if first < 0 {
		return
	}
	s.notef("%v", file.Errorf(first, "skipping this and any other row that has no stimulus and no category"))
	// As copies of a trial, they bring no labels or stimuli of their own.
	file.interlude, file.firstTrial = interlude, slices.Index(interlude, false)
	for row, skipped := range interlude {
		if skipped {
			copy(s.stimulus(row), s.stimulus(file.firstTrial))
		}
	}
}

// withoutInterludes gives the interludes the first trial's label, and drops the labels that no trial has.
func (s *source) withoutInterludes(labels []string, codes []int32) ([]string, []int32) {
	var kept []string
	renumbered := slices.Repeat([]int32{-1}, len(labels))
	first := codes[s.firstTrial]
	for row, code := range codes {
		if s.interlude[row] {
			code = first
		}
		if codes[row] = code; code < 0 {
			continue
		}
		if renumbered[code] < 0 {
			renumbered[code], kept = int32(len(kept)), append(kept, labels[code])
		}
		codes[row] = renumbered[code]
	}
	return kept, codes
}
