package study

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strconv"

	"example.org/akin/train"
)

// A showing is how often a row of a design is shown, and in which blocks, counted from 1.
type showing struct{ times, first, last int }

// readDesign lays out each condition's blocks. Its test rows make one more block at the end.
func (s *Study) readDesign(opts Options) error {
	for _, role := range []string{Participant, Block, "response", "ctrl"} {
		if c := s.source.role(role); c != nil {
			return fmt.Errorf("%s has per_block, as a design does, and %s, as a trial list does; remove one", s.Name, c.Name)
		}
	}
	conditions := s.keys[Condition]
	s.each = cmp.Or(opts.Learners, defaultLearners)
	if s.each < 0 || s.each > maxLearners/len(conditions.labels) {
		return fmt.Errorf("%d learners in each of %d conditions: expected at least 1, and the limit is %d in all", s.each, len(conditions.labels), maxLearners)
	}
	showings, err := s.readShowings(opts.Blocks)
	if err != nil {
		return err
	}
	s.checkRepeats(showings)
	blocks := make([][][]int32, len(conditions.labels))
	for row, shown := range showings {
		own := &blocks[conditions.code(int32(row))]
		for block := shown.first; block <= shown.last && shown.times > 0; block++ {
			if short := block - len(*own); short > 0 {
				*own = append(*own, make([][]int32, short)...)
			}
			for range shown.times {
				(*own)[block-1] = append((*own)[block-1], int32(row))
			}
		}
	}
	for condition, own := range blocks {
		plan := schedule{condition: condition}
		for _, rows := range own {
			if len(rows) > 0 {
				plan.rows = append(plan.rows, rows...)
				plan.ends = append(plan.ends, len(plan.rows))
			}
		}
		// A condition that is only tested has its one block, and no gap.
		if gap := slices.IndexFunc(own, func(rows []int32) bool { return rows == nil }); len(own) == 0 || gap >= 0 && !s.onlyTests(plan.rows) {
			return fmt.Errorf("%s: condition %s has no trials in block %d", s.Name, conditions.labels[condition], max(gap, 0)+1)
		}
		s.schedules = append(s.schedules, plan)
	}
	return nil
}

// checkRepeats looks for rows that say the same: a sign of conditions in a column with another name.
func (s *Study) checkRepeats(showings []showing) {
	if s.source.role(Condition) != nil {
		return
	}
	type meaning struct {
		stimulus, category int32
		first, last        int
	}
	_, stimuli := s.distinctStimuli(train.EveryRow(s.rows))
	seen := map[meaning]bool{}
	for row, shown := range showings {
		m := meaning{stimuli[row], s.category[row], shown.first, shown.last}
		if seen[m] {
			s.notef("%v", s.source.Errorf(row, "this repeats an earlier stimulus and category; if the rows are of different conditions, give Options.Columns condition=NAME"))
			return
		}
		seen[m] = true
	}
}

func (s *Study) onlyTests(rows []int32) bool {
	return !slices.ContainsFunc(rows, func(row int32) bool { return !s.test[row] })
}

// readShowings reads when each row is shown, in a design of this many training blocks.
func (s *Study) readShowings(blocks int) ([]showing, error) {
	var columns [3][]int
	for i, role := range []string{"per_block", "first_block", "last_block"} {
		var err error
		columns[i], err = s.source.counts(s.source.role(role), min(i, 1), maxTrials)
		if err != nil {
			return nil, err
		}
	}
	times, first, last := columns[0], columns[1], columns[2]
	if blocks == 0 {
		blocks = s.impliedBlocks(first, last)
	}
	if blocks < 0 || blocks > maxTrials/len(s.Conditions()) {
		return nil, fmt.Errorf("%d blocks in each of %d conditions: expected at least 1, and the limit is %d in all", blocks, len(s.Conditions()), maxTrials)
	}
	showings, total := make([]showing, s.rows), 0
	for row := range showings {
		shown := showing{times[row], max(first[row], 1), blocks}
		if last[row] > 0 {
			shown.last = min(last[row], blocks)
		}
		if s.inTestPhase(row) {
			shown.times = max(shown.times, 1)
			if first[row] < 0 && last[row] < 0 {
				shown.first, shown.last = blocks+1, blocks+1
			}
		}
		total += shown.times * max(shown.last-shown.first+1, 0)
		switch {
		case shown.times < 0:
			return nil, s.source.role("per_block").Errorf(row, "the cell is empty; expected how often the row is shown in each block")
		case last[row] > 0 && last[row] < first[row]:
			return nil, s.source.Errorf(row, "last_block is before first_block")
		case total > maxTrials:
			return nil, fmt.Errorf("%s: %d blocks take its conditions past the limit of %d trials", s.Name, blocks, maxTrials)
		}
		showings[row] = shown
	}
	return showings, nil
}

func (s *Study) inTestPhase(row int) bool {
	phase := s.keys[Phase]
	return phase != nil && phase.label(int32(row)) == "test"
}

// impliedBlocks returns the last training block that the design or the observed means name.
func (s *Study) impliedBlocks(first, last []int) int {
	blocks, tested := 0, false
	if s.Observed != nil {
		if at := slices.Index(s.Observed.Keys, Block); at >= 0 {
			for _, row := range s.Observed.Rows {
				block, _ := strconv.Atoi(row.Key[at])
				blocks = max(blocks, block)
			}
		}
	}
	for row := range s.rows {
		tested = tested || s.inTestPhase(row)
	}
	switch {
	case slices.Max(last) >= max(slices.Max(first), 1):
		return slices.Max(last)
	case blocks > 0 && !tested:
		return blocks
	}
	blocks = max(defaultBlocks, slices.Max(first))
	if s.Observed != nil {
		s.notef("assuming that people had %d blocks of training; give Options.Blocks if not", blocks)
	}
	return blocks
}

// The uses of random numbers, which have separate streams.
const (
	forOrder = iota + 1
	forResponses
	forOneTrial
)

// generator returns the random numbers that one learner has for one use.
func generator(seed, stream uint64, use uint64) rand.PCG {
	// Odd multipliers spread neighbouring seeds and learners over the generator's state.
	return *rand.NewPCG(seed*0x9E3779B97F4A7C15+use*0x94D049BB133111EB, stream*0xBF58476D1CE4E5B9+use)
}

// order returns the rows of the file that a learner sees. A design's are shuffled in buffer.
func (s *Study) order(buffer []int32, seed uint64, learner int) []int32 {
	plan, _ := s.scheduleOf(learner)
	if !s.IsDesign() {
		return plan.rows
	}
	buffer = append(buffer[:0], plan.rows...)
	source, start := generator(seed, s.stream(learner), forOrder), 0
	for _, end := range plan.ends {
		shuffle(buffer[start:end], &source)
		start = end
	}
	return buffer
}

// shuffle is Fisher and Yates's. Rand.Shuffle would cost as much as the learning
// does, so this takes several positions from each random word. It leaves 32 bits
// of the word unspent, which keeps any bias below 2⁻³².
func shuffle(rows []int32, source *rand.PCG) {
	word, spent := source.Uint64(), uint64(1)
	for n := uint64(len(rows)); n > 1; n-- {
		spent *= n
		if spent > math.MaxUint32 {
			word, spent = source.Uint64(), n
		}
		var j uint64
		j, word = bits.Mul64(word, n)
		rows[n-1], rows[j] = rows[j], rows[n-1]
	}
}
