package study

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"example.org/akin/graph"
	"example.org/akin/train"
)

// A Config says how a model is set up and run. Its seed decides the shuffles too.
type Config struct {
	Preset   string
	Settings graph.Settings
	train.Options

	// Progress, if set, is told how many learners are done, by one goroutine at a time.
	Progress func(done, total int)
}

// A Simulation is a model's learners in a study. Its methods run them afresh
// and repeat exactly. It is safe for concurrent use.
type Simulation struct {
	*binding
	config   Config
	shuffles func() [][]int32 // of each learner of a design, or nil if they are best made as needed

	learners []int32 // of the study
	label    []string
	observed *Summary

	ownNames  []string    // the free parameters that the learners have their own values of
	ownValues [][]float64 // for each of learners

	scores   func(row int32) bool // whose responses count in a likelihood; nil for all
	scored   func() [][]int32     // for each of learners, its examples with the other responses left unscored
	distinct func() *distinctExamples
}

// New builds a model for the learners of a study.
func New(ctx context.Context, define graph.Definition, study *Study, config Config) (*Simulation, error) {
	b, err := bind(ctx, define, study, config)
	if err != nil {
		return nil, err
	}
	s := b.everyone(config)
	if s.byBlock && study.blockless {
		return nil, fmt.Errorf("the model learns a block at a time, but %s has no column block; add one, or give Config.Settings batch=N", study.Name)
	}
	return s, study.checkTeachers(s.Info())
}

// everyone returns the simulation of all the study's learners.
func (b *binding) everyone(config Config) *Simulation {
	s := &Simulation{binding: b, config: config, observed: b.study.Observed, learners: train.EveryRow(b.study.Learners())}
	s.shuffles = b.study.keptShuffles(config.Seed)
	if heldOut := b.study.heldOut; heldOut != nil {
		s.scores = func(row int32) bool { return !heldOut[row] }
	}
	return s.ready()
}

// ready has s work out afresh whatever follows from its learners and scores.
func (s *Simulation) ready() *Simulation {
	s.scored = sync.OnceValue(s.scoredExamples)
	s.distinct = sync.OnceValue(s.distinctResponses)
	return s
}

// of returns the simulation of s.learners[at] for each of members.
func (s *Simulation) of(members []int32) *Simulation {
	part := *s
	part.learners, part.ownValues = make([]int32, len(members)), nil
	for i, at := range members {
		part.learners[i] = s.learners[at]
		if s.ownValues != nil {
			part.ownValues = append(part.ownValues, s.ownValues[at])
		}
	}
	return &part
}

// WithOptions returns the same simulation with another seed, engine or number
// of threads. The two share their compiled code.
func (s *Simulation) WithOptions(options train.Options) *Simulation {
	with := *s
	with.config.Options = options
	if options.Seed != s.config.Seed {
		with.shuffles = s.study.keptShuffles(options.Seed)
	}
	return &with
}

// Study returns the study that is simulated.
func (s *Simulation) Study() *Study { return s.study }

// Config returns how the model is set up and run.
func (s *Simulation) Config() Config { return s.config }

// Info describes the model, as it was built for the first learner.
func (s *Simulation) Info() graph.Info { return s.variantFor(s.learners[0]).model.Info() }

// Observed returns the rows of [Study.Observed] that are about these learners, or nil.
func (s *Simulation) Observed() *Summary { return s.observed }

// Label returns the labels that the learners of a part share. See [Simulation.Split].
func (s *Simulation) Label() []string { return s.label }

// TrialCount returns the number of trials that the learners have in all.
func (s *Simulation) TrialCount() (trials int) {
	for _, learner := range s.learners {
		plan, _ := s.study.scheduleOf(int(learner))
		trials += len(plan.rows)
	}
	return trials
}

// Stimuli returns the different stimuli that the learners are shown, sorted by
// their features. A missing feature is NaN. The caller must not change them.
func (s *Simulation) Stimuli() [][]float64 {
	var rows []int32
	var last *schedule
	for _, learner := range s.learners {
		if plan, _ := s.study.scheduleOf(int(learner)); plan != last {
			rows, last = append(rows, plan.rows...), plan
		}
	}
	firsts, _ := s.study.distinctStimuli(rows)
	stimuli := make([][]float64, len(firsts))
	for i, row := range firsts {
		stimuli[i] = s.study.stimulus(int(row))
	}
	slices.SortFunc(stimuli, slices.Compare)
	return stimuli
}

// trialCost is roughly the arithmetic in one trial.
func (s *Simulation) trialCost() int {
	cost := len(s.study.Features)
	if e := s.variantFor(s.learners[0]).exemplars; e != nil {
		cost += len(e.Features)
	}
	return cost
}
