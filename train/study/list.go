package study

import (
	"fmt"
	"strconv"
)

// readList finds the learners of a trial list. Starts is nil unless it has catlearn's layout.
func (s *Study) readList(opts Options, starts []bool) error {
	if opts.Learners != 0 || opts.Blocks != 0 {
		return fmt.Errorf("%s is a trial list, which fixes its own learners and blocks; --learners and --blocks are for a design, which has the column per_block", s.Name)
	}
	if s.blockless = s.keys[Block] == nil; s.blockless {
		s.keys[Block] = &key{labels: counting(1)}
	}
	conditions, participants := s.keys[Condition], s.keys[Participant]
	named := participants != nil
	if !named {
		participants = &key{}
	}
	learnerOf := make([]int32, s.rows)
	known := map[[2]int32]int32{}
	counts := make([]int, len(conditions.labels))
	var learner int32
	var previous [2]int32
	for row := range int32(s.rows) {
		who, old := [2]int32{conditions.code(row), participants.code(row)}, row > 0
		switch {
		case starts != nil:
			if old = old && !starts[row]; old && who[1] != previous[1] {
				return s.source.Errorf(int(row), "participant %s starts here, but ctrl is not 1", participants.label(row))
			}
		case who != previous:
			learner, old = known[who]
		}
		if previous = who; !old {
			if learner = int32(len(s.schedules)); learner == MaxLearners {
				return s.source.Errorf(int(row), "this learner is past the limit of %d", MaxLearners)
			}
			s.schedules = append(s.schedules, schedule{condition: int(who[0]), ordinal: counts[who[0]]})
			known[who] = learner
			counts[who[0]]++
		}
		learnerOf[row] = learner
		s.schedules[learner].rows = append(s.schedules[learner].rows, row)
	}
	if !named {
		s.keys[Participant] = &key{counting(len(s.schedules)), learnerOf}
	}
	s.findBlocks()
	return s.checkOrder(named || starts != nil)
}

// findBlocks ends a block wherever its label changes.
func (s *Study) findBlocks() {
	blocks := s.keys[Block]
	for i := range s.schedules {
		plan := &s.schedules[i]
		for trial, row := range plan.rows {
			if trial+1 == len(plan.rows) || blocks.code(row) != blocks.code(plan.rows[trial+1]) {
				plan.ends = append(plan.ends, trial+1)
			}
		}
	}
}

// checkOrder looks for training that goes back to an earlier block: a sign of
// sorted rows, or of several people who would be taken for one.
func (s *Study) checkOrder(learnersMarked bool) error {
	column, k := s.source.role(Block), s.keys[Block]
	if column == nil {
		if column = s.source.role(TrialNumber); column == nil {
			return nil
		}
		k = readKey(column)
	}
	numbers := make([]float64, len(k.labels))
	for i, label := range k.labels {
		numbers[i], _ = strconv.ParseFloat(label, 64)
	}
	for _, plan := range s.schedules {
		for trial, row := range plan.rows[1:] {
			before := plan.rows[trial]
			if s.test[row] || s.test[before] || column.TextCells > 0 || k.label(row) == "" || numbers[k.code(row)] >= numbers[k.code(before)] {
				continue
			}
			err := column.Errorf(int(row), "it goes back from %s to %s", k.label(before), k.label(row))
			if !learnersMarked {
				return fmt.Errorf("%w; if another person starts here, say which column names people with --column participant=NAME, and if not, add such a column", err)
			}
			s.notef("%v; rows are taken in the order of the file", err)
			return nil
		}
	}
	return nil
}
