package study

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// Split returns a part for each combination of keys, such as [Participant], in
// order of appearance. The parts share their compiled code. No keys give one part.
func (s *Simulation) Split(keys ...string) ([]*Simulation, error) {
	names, labelOf := make([]string, len(keys)), make([]func(learner int) string, len(keys))
	for i, name := range keys {
		var err error
		names[i] = s.study.keyName(name)
		if labelOf[i], err = s.study.learnerKey(names[i]); err != nil {
			return nil, err
		}
	}
	var labels [][]string
	var members [][]int32
	index := map[string]int{}
	for _, learner := range s.learners {
		label := make([]string, len(keys))
		for i := range label {
			label[i] = labelOf[i](int(learner))
		}
		at, ok := index[joinKey(label)]
		if !ok {
			at, labels, members = len(labels), append(labels, label), append(members, nil)
			index[joinKey(label)] = at
		}
		members[at] = append(members[at], learner)
	}
	parts := make([]*Simulation, len(labels))
	for i := range parts {
		parts[i] = s.of(members[i])
		parts[i].label, parts[i].config.Progress = labels[i], nil
	}
	return parts, s.splitObserved(names, parts, index)
}

func (s *Simulation) splitObserved(keys []string, parts []*Simulation, index map[string]int) error {
	whole := s.observed
	if whole == nil {
		return nil
	}
	for _, part := range parts {
		part.observed = &Summary{Keys: whole.Keys, Columns: whole.Columns, file: whole.file}
	}
	label := make([]string, len(keys))
	for r, row := range whole.Rows {
		for i, name := range keys {
			at := slices.Index(whole.Keys, name)
			if at < 0 {
				return fmt.Errorf("the observed means have no column %s to be split by", name)
			}
			label[i] = row.Key[at]
		}
		at, ok := index[joinKey(label)]
		if !ok {
			return whole.errorf(r, "no learner of the study has %s", describeKey(keys, label))
		}
		parts[at].observed.Rows = append(parts[at].observed.Rows, row)
	}
	return nil
}

// learnerKey returns each learner's label under a key that stays the same throughout its run.
func (s *Study) learnerKey(name string) (func(learner int) string, error) {
	if s.IsDesign() && name == Participant {
		return func(learner int) string { return strconv.Itoa(learner + 1) }, nil
	}
	varies := fmt.Errorf("cannot split by %s, which changes within a learner's run; try participant or condition", name)
	if s.IsDesign() && (name == Block || name == TrialNumber) {
		return nil, varies
	}
	k, err := s.rowKey(name)
	if err != nil {
		return nil, err
	}
	for _, plan := range s.schedules {
		if slices.ContainsFunc(plan.rows, func(row int32) bool { return k.code(row) != k.code(plan.rows[0]) }) {
			return nil, varies
		}
	}
	return func(learner int) string {
		plan, _ := s.scheduleOf(learner)
		return k.label(plan.rows[0])
	}, nil
}

// Given returns the simulation of some parts together, in which the learners of
// parts[i] have the values points[i] for the free parameters named in vary.
func (s *Simulation) Given(vary []string, parts []*Simulation, points [][]float64) (*Simulation, error) {
	if len(parts) != len(points) || len(parts) == 0 {
		return nil, errors.New("expected at least one part, and a point for each")
	}
	var learners []int32
	own := make([][]float64, s.study.Learners())
	for i, part := range parts {
		learners = append(learners, part.learners...)
		for _, learner := range part.learners {
			own[learner] = points[i]
		}
	}
	slices.Sort(learners)
	given := s.of(learners)
	given.vary, given.own = vary, own
	return given, nil
}

// Thinned returns the simulation of one learner in every so many, evenly spread
// through each condition, but of at least that many where there are enough.
func (s *Simulation) Thinned(every int) *Simulation {
	byCondition := make([][]int32, len(s.modelOf))
	for _, learner := range s.learners {
		plan, _ := s.study.scheduleOf(int(learner))
		byCondition[plan.condition] = append(byCondition[plan.condition], learner)
	}
	var kept []int32
	for _, learners := range byCondition {
		n := min(max(len(learners)/max(every, 1), every), len(learners))
		for i := range n {
			kept = append(kept, learners[i*len(learners)/n])
		}
	}
	slices.Sort(kept)
	return s.of(kept)
}
