package study

import (
	"math"
	"slices"
	"strings"

	"example.org/akin/internal/table"
	"example.org/akin/internal/table/load"
	"example.org/akin/train"
)

// Experiment software logs screens, and not trials: instructions, fixation and feedback have rows too.

// dropScreens leaves out the rows of a trial list that have no feature and no feedback,
// and also lack something that every trial has.
func (s *Study) dropScreens(features []*table.Column, stored *source) error {
	file := s.source
	if file.role("per_block") != nil || file.role("ctrl") != nil {
		return nil
	}
	content, _ := file.outcomeColumns(stored) // an error comes again when they are read
	content = append(content, features...)
	if c := file.role(Category); c != nil {
		content = append(content, c)
	}
	var blanks, trials []int32
	for row := range file.Rows {
		if slices.ContainsFunc(content, func(c *table.Column) bool { return !lacks(c, row) }) {
			trials = append(trials, int32(row))
		} else {
			blanks = append(blanks, int32(row))
		}
	}
	if blanks == nil || trials == nil {
		return nil
	}
	screen := make([]bool, file.Rows)
	for _, c := range file.Columns {
		if c == file.role("response") || slices.Contains(content, c) || slices.ContainsFunc(trials, func(row int32) bool { return lacks(c, int(row)) }) {
			continue
		}
		for _, row := range blanks {
			screen[row] = screen[row] || lacks(c, int(row))
		}
	}
	first := slices.Index(screen, true)
	if first < 0 {
		return nil
	}
	s.notef("%v", file.Errorf(first, "skipping this and any other row that has no stimulus and no category"))
	return file.Select(slices.DeleteFunc(train.EveryRow(file.Rows), func(row int32) bool { return screen[row] }))
}

// lacks reports whether a cell is missing, or says that there is nothing.
func lacks(c *table.Column, row int) bool {
	cell, err := c.Cell(row)
	if cell.Text != "" {
		return cell.Text == "None" || slices.Contains(nothings, cell.Text)
	}
	return err == nil && math.IsNaN(cell.Number)
}

func (s *Study) hasNoStimulus(row int) bool {
	return !slices.ContainsFunc(s.stimulus(row), func(x float64) bool { return !math.IsNaN(x) })
}

// checkScreens refuses a trial list in which rows that may be no trials would teach or be scored.
func (s *Study) checkScreens() error {
	file := s.source
	if file.role("per_block") != nil || file.role("ctrl") != nil {
		return nil
	}
	responses := slices.Repeat([]int32{-1}, s.rows)
	if c := file.role("response"); c != nil {
		_, responses = c.Labels()
		for row := range responses {
			if lacks(c, row) {
				responses[row] = -1
			} else if s.hasNoStimulus(row) && s.category[row] < 0 && s.test[row] && !s.inTestPhase(row) {
				return c.Errorf(row, "there is a response, but no stimulus and no category. If such rows are screens of instructions, give %s; "+
					"if they are trials with every feature missing, give them the phase test", load.Keep(s.anyFeature()))
			}
		}
	}
	if file.role("count") != nil {
		return nil
	}
	return s.checkRowsPerTrial(responses)
}

// anyFeature spells the test that a row has some feature.
func (s *Study) anyFeature() string {
	needed := 1
	for row := range s.rows {
		needed = max(needed, 1+slices.IndexFunc(s.stimulus(row), func(x float64) bool { return !math.IsNaN(x) }))
	}
	tests := make([]string, needed)
	for i := range tests {
		tests[i] = load.Variable(s.Features[i]) + " != None"
	}
	return strings.Join(tests, " or ")
}

// fewestTrials is how many trials it takes to tell that each is logged twice.
const fewestTrials = 4

// checkRowsPerTrial looks for a kind of row that nearly always has a row of another kind beside it
// with the same stimulus and category. A column of words tells the kinds apart, or else the responses do.
func (s *Study) checkRowsPerTrial(responses []int32) error {
	file, response := s.source, s.source.role("response")
	repeats := s.findRepeats()
	if !slices.Contains(repeats, true) {
		return nil
	}
	most, keep := []int32(nil), ""
	for _, c := range file.Columns {
		if c.TextCells == 0 || c == response || c == file.role(Category) || slices.Contains(s.Features, c.Name) {
			continue
		}
		_, kinds := c.Labels()
		if trials := s.doubledRows(kinds, responses, repeats); len(trials) > len(most) {
			most, keep = trials, load.Variable(c.Name)+" == "+load.Literal(c.Label(int(trials[0])))
		}
	}
	if most == nil && response != nil {
		kinds := make([]int32, s.rows)
		for row := range kinds {
			kinds[row] = min(responses[row], 0)
		}
		most, keep = s.doubledRows(kinds, responses, repeats), load.Variable(response.Name)+" != None"
	}
	if most == nil {
		return nil
	}
	return file.Errorf(int(most[0]), "this trial and %d others seem to have several rows each, one for each screen, and every row would be taken for a trial. "+
		"Keep one row for each, as with %s, naming any other kind of trial too; if every row is a trial, number them in a column trial", len(most)-1, load.Keep(keep))
}

// findRepeats reports, for each row and one past the last, whether it agrees with the row above
// in all that both say of the learner, the trial, its stimulus, its category and the choice.
func (s *Study) findRepeats() []bool {
	labels := []*table.Column{s.source.File, s.source.role(Participant), s.source.role(Condition), s.source.role(TrialNumber)}
	if s.outcomes != nil {
		labels = append(labels, s.source.role("outcome"), s.source.role("response"))
	}
	labels = slices.DeleteFunc(labels, func(c *table.Column) bool { return c == nil })
	choices := make([]int32, s.rows)
	if c := s.source.role("response"); c != nil {
		choices, _ = s.categorise(s.source.readKey(c), s.rows)
	}
	differ := func(a, b int32) bool { return a != b && min(a, b) >= 0 }
	repeats := make([]bool, s.rows+1)
	for row := 1; row < s.rows; row++ {
		above := row - 1
		agree := s.category[above] == s.category[row] && s.category[row] >= 0 && (s.hasNoStimulus(above) || s.hasNoStimulus(row))
		if slices.Compare(s.stimulus(above), s.stimulus(row)) == 0 {
			agree = !differ(s.category[above], s.category[row])
		}
		repeats[row] = agree && !differ(choices[above], choices[row]) && !slices.ContainsFunc(labels, func(c *table.Column) bool {
			return c.Identity(above) != c.Identity(row) && !lacks(c, above) && !lacks(c, row) && c.Label(above) != c.Label(row)
		})
	}
	return repeats
}

// doubledRows takes for the trials the kind of row with the most changes of response, or else with
// the most responses, or else stimuli. It returns those that a row of another kind repeats, if nearly all are.
func (s *Study) doubledRows(kinds, responses []int32, repeats []bool) (doubled []int32) {
	scores := make([][3]int, slices.Max(kinds)+2) // the first is for rows of no kind
	last := make([]int32, len(scores))
	for row, kind := range kinds {
		score := &scores[kind+1]
		if !s.hasNoStimulus(row) {
			score[2]++
		}
		if responses[row] < 0 {
			continue
		}
		if score[1] > 0 && responses[row] != last[kind+1] {
			score[0]++
		}
		score[1]++
		last[kind+1] = responses[row]
	}
	best := slices.MaxFunc(scores, func(a, b [3]int) int { return slices.Compare(a[:], b[:]) })
	main, rows := int32(slices.Index(scores, best)-1), 0
	for row, kind := range kinds {
		if kind != main {
			continue
		}
		rows++
		if repeats[row] && kinds[row-1] != main || repeats[row+1] && kinds[row+1] != main {
			doubled = append(doubled, int32(row))
		}
	}
	if len(doubled) < fewestTrials || 10*len(doubled) < 9*rows {
		return nil
	}
	return doubled
}
