package study

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.org/akin/internal/table"
)

// exemplars are the stimuli that the learners of one condition have stored.
type exemplars struct {
	features  []float64 // row-major
	targets   []float64 // each one's share in each category; nil if they are not known
	strengths []float64
}

// findExemplars takes each condition's exemplars from a file, or else from its training.
func (s *Study) findExemplars(file *source) error {
	s.exemplars = make([]*exemplars, len(s.Conditions()))
	if file != nil {
		return s.readExemplars(file)
	}
	trained, times := make([][]int32, len(s.exemplars)), make([]int32, s.rows)
	for _, plan := range s.schedules {
		for _, row := range plan.rows {
			if times[row]++; times[row] == 1 && !s.test[row] {
				trained[plan.condition] = append(trained[plan.condition], row)
			}
		}
	}
	placed := false
	for condition, rows := range trained {
		slices.Sort(rows)
		e := s.storeStimuli(rows, times)
		placed = e.complete(len(s.Features), len(s.Categories)) || placed
		e.normalise(len(s.Categories))
		s.exemplars[condition] = e
	}
	if placed {
		s.notef("%s: a training stimulus that is never seen whole is stored with the exemplars' mean in its missing dimensions; --exemplars places it yourself", s.Name)
	}
	return nil
}

// storeStimuli counts how often each distinct stimulus is shown, and in which categories.
func (s *Study) storeStimuli(rows, times []int32) *exemplars {
	firsts, codes := s.distinctStimuli(rows)
	k := len(s.Categories)
	e := &exemplars{targets: make([]float64, len(firsts)*k), strengths: make([]float64, len(firsts))}
	for _, row := range firsts {
		e.features = append(e.features, s.stimulus(int(row))...)
	}
	for i, row := range rows {
		if e.strengths[codes[i]] += float64(times[row]); s.category[row] >= 0 {
			e.targets[int(codes[i])*k+int(s.category[row])] += float64(times[row])
		}
	}
	return e
}

// complete drops each stimulus that is a partial view of a whole one, fills the
// gaps in the others with the mean, and reports whether it filled any.
func (e *exemplars) complete(d, k int) (filled bool) {
	if !floats.HasNaN(e.features) {
		return false
	}
	stimuli := slices.Collect(slices.Chunk(e.features, d))
	views := map[string]map[string]bool{} // of the whole stimuli, for each pattern of gaps
	var kept exemplars
	for i, x := range stimuli {
		if floats.HasNaN(x) {
			pattern := viewThrough(x, make([]float64, d))
			if views[pattern] == nil {
				views[pattern] = map[string]bool{}
				for _, whole := range stimuli {
					if !floats.HasNaN(whole) {
						views[pattern][viewThrough(x, whole)] = true
					}
				}
			}
			if views[pattern][viewThrough(x, x)] {
				continue
			}
			filled = true
		}
		kept.features, kept.targets = append(kept.features, x...), append(kept.targets, e.targets[i*k:][:k]...)
		kept.strengths = append(kept.strengths, e.strengths[i])
	}
	*e = kept
	for dimension := range d {
		sum, count := 0.0, 0.0
		for i := dimension; i < len(e.features); i += d {
			if !math.IsNaN(e.features[i]) {
				sum, count = sum+e.features[i], count+1
			}
		}
		for i := dimension; i < len(e.features); i += d {
			if math.IsNaN(e.features[i]) {
				e.features[i] = sum / max(count, 1)
			}
		}
	}
	return filled
}

// viewThrough spells x without the dimensions that partial lacks.
func viewThrough(partial, x []float64) string {
	view := slices.Clone(x)
	for i, value := range partial {
		if math.IsNaN(value) {
			view[i] = value
		}
	}
	return string(table.AppendKey(nil, view...))
}

// normalise turns counts into shares of the categories, and strengths whose mean is 1.
func (e *exemplars) normalise(k int) {
	mean := floats.Sum(e.strengths) / float64(len(e.strengths))
	for i := range e.strengths {
		e.strengths[i] /= mean
		shares := e.targets[i*k:][:k]
		total := max(floats.Sum(shares), 1)
		for j := range shares {
			shares[j] /= total
		}
	}
}

func (s *Study) readExemplars(file *source) error {
	d, k := len(s.Features), len(s.Categories)
	_, features, err := file.features(s.Features)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(features, math.IsNaN); i >= 0 {
		return file.Column(s.Features[i%d]).Errorf(i/d, "the cell is empty; an exemplar needs every feature")
	}
	if all, _ := file.numbered("x"); len(all) > d && numberedName.MatchString(s.Features[0]) {
		if own, _ := s.source.numbered("x"); len(own) == d {
			return fmt.Errorf("%s has %d features, but %s has %d", file.Name, len(all), s.Name, d)
		}
	}
	strengths, err := readStrengths(file.role("strength"), file.Rows)
	if err != nil {
		return err
	}
	var categories []int32
	if c := file.role(Category); c != nil {
		if categories, err = s.readCategoryColumn(file, c); err != nil {
			return err
		}
		if row := slices.Index(categories, -1); row >= 0 {
			return c.Errorf(row, "the cell is empty; expected one of %s", listed(s.Categories))
		}
	}
	conditions := &key{labels: []string{""}}
	if c := file.role(Condition); c != nil {
		conditions = file.readKey(c)
	}
	sets := make([]exemplars, len(conditions.labels))
	for row := range file.Rows {
		e := &sets[conditions.code(int32(row))]
		e.features, e.strengths = append(e.features, features[row*d:][:d]...), append(e.strengths, strengths[row])
		if categories != nil {
			e.targets = append(e.targets, make([]float64, k)...)
			e.targets[len(e.targets)-k+int(categories[row])] = 1
		}
	}
	if c := file.role(Condition); c != nil && c.MissingCells > 0 {
		return c.Errorf(slices.Index(conditions.codes, int32(len(sets)-1)), "the cell is empty; every row needs its condition")
	}
	for i, label := range s.Conditions() {
		at, ok := slices.BinarySearchFunc(conditions.labels, label, compareLabels)
		if conditions.codes == nil {
			at = 0
		} else if !ok {
			return fmt.Errorf("%s has no exemplars for condition %s", file.Name, label)
		}
		s.exemplars[i] = &sets[at]
	}
	return nil
}

func readStrengths(c *table.Column, rows int) ([]float64, error) {
	if c == nil {
		return slices.Repeat([]float64{1}, rows), nil
	}
	strengths, err := c.Numbers()
	if row := slices.IndexFunc(strengths, func(x float64) bool { return !(x >= 0) }); row >= 0 {
		return nil, c.Errorf(row, "found %s; expected a number that is not negative", found(strengths[row]))
	}
	return strengths, err
}
