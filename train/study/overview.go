package study

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.org/akin/train"
)

// An Overview says what was read, so that it can be checked before any model is fitted.
// Trials are those of all learners in a trial list, and of one learner of each condition in a design.
type Overview struct {
	Columns [][2]string // each role that the file has, and its column

	Participants             int // 0 in a design
	Trials, TestTrials       int // a row with a count is that many
	FewestTrials, MostTrials int // of any learner
	Stimuli                  int // that differ in their features
	Responses, NoResponses   int // trials with and without one

	Features       []FeatureRange
	Taught, Chosen []int // for each category, the trials on which it was right, and on which it was the response
}

// A FeatureRange describes the values of one feature.
type FeatureRange struct {
	Low, High float64
	Missing   int // rows
}

// Overview counts the study's people, trials, stimuli and responses.
func (s *Study) Overview() Overview {
	k := len(s.Categories)
	o := Overview{FewestTrials: math.MaxInt, Taught: make([]int, k), Chosen: make([]int, k)}
	for _, role := range roles {
		if s.source != nil && s.source.role(role) != nil {
			o.Columns = append(o.Columns, [2]string{role, s.source.role(role).Name})
		}
	}
	if !s.IsDesign() {
		o.Participants = len(s.keys[Participant].labels)
	}
	for _, plan := range s.schedules {
		before := o.Trials
		for _, row := range plan.rows {
			s.addTrial(&o, row)
		}
		o.FewestTrials, o.MostTrials = min(o.FewestTrials, o.Trials-before), max(o.MostTrials, o.Trials-before)
	}
	o.NoResponses = o.Trials - o.Responses
	stimuli, _ := s.distinctStimuli(train.EveryRow(s.rows))
	o.Stimuli = len(stimuli)
	o.Features = slices.Repeat([]FeatureRange{{Low: math.Inf(1), High: math.Inf(-1)}}, len(s.Features))
	for i, x := range s.features {
		if f := &o.Features[i%len(s.Features)]; math.IsNaN(x) {
			f.Missing++
		} else {
			f.Low, f.High = min(f.Low, x), max(f.High, x)
		}
	}
	return o
}

func (s *Study) addTrial(o *Overview, row int32) {
	times, k := int(s.times(row)), len(s.Categories)
	o.Trials += times
	if s.test[row] {
		o.TestTrials += times
	}
	if s.category[row] >= 0 {
		o.Taught[s.category[row]] += times
	}
	if s.response != nil && s.response[row] >= 0 {
		o.Chosen[s.response[row]] += times
		o.Responses += times
	}
	if s.ratings != nil && floats.Count(math.IsNaN, s.ratings[int(row)*k:][:k]) < k {
		o.Responses += times
	}
}
