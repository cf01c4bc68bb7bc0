package study

import (
	"context"
	"fmt"
	"sync"

	"example.org/akin/graph"
	"example.org/akin/internal/table"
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
	study  *Study
	config Config

	models  []*graph.Model // one for each different set of exemplars
	modelOf []int          // for each condition
	shared  *shared

	learners []int32 // of the study, in order
	batches  []batch
	digest   func() digest
	label    []string // of a part
	observed *Summary

	vary []string    // the free parameters that learners have their own values of
	own  [][]float64 // for each learner of the study
}

// A batch is learners who share a model, as indexes into Simulation.learners.
type batch struct {
	model   int
	members []int32
}

// New builds a model for each condition of a study.
func New(ctx context.Context, define graph.Definition, study *Study, config Config) (*Simulation, error) {
	s := &Simulation{study: study, config: config, shared: &shared{}, observed: study.Observed}
	if err := s.build(ctx, define); err != nil {
		return nil, err
	}
	if s.Info().Batch == graph.WholeBlock && study.blockless {
		return nil, fmt.Errorf("the model learns a block at a time, but %s has no column block; add one, or give --set batch=N", study.Name)
	}
	return s.of(firstNumbers(study.Learners())), study.checkTeachers(s.Info())
}

// Inspect builds a model for the study's first learner, and describes it.
func (s *Study) Inspect(define graph.Definition, config Config) (graph.Info, error) {
	model, err := graph.Build(define, s.spec(config, s.exemplars[s.schedules[0].condition], true))
	if err != nil {
		return graph.Info{}, err
	}
	return model.Info(), nil
}

func (s *Study) spec(config Config, e *exemplars, withTargets bool) graph.Spec {
	spec := s.examples.Spec(graph.Study)
	spec.Preset, spec.Settings = config.Preset, config.Settings
	if spec.Exemplars, spec.Strengths = matrix(e.features, len(e.strengths)), e.strengths; withTargets {
		spec.ExemplarTargets = matrix(e.targets, len(e.strengths))
	}
	return spec
}

// build makes one model serve all the conditions that it cannot tell apart.
func (s *Simulation) build(ctx context.Context, define graph.Definition) error {
	known, needsTargets := map[string]int{}, false
	s.modelOf = make([]int, len(s.study.exemplars))
	used := make([]bool, len(s.modelOf)) // in catlearn's layout, a condition may start no learner
	for _, plan := range s.study.schedules {
		used[plan.condition] = true
	}
	for condition, e := range s.study.exemplars {
		if !used[condition] || len(s.models) > 0 && !s.Info().UsesExemplars {
			continue
		}
		signature := func() string {
			text := table.AppendKey(table.AppendKey(nil, e.features...), e.strengths...)
			if needsTargets {
				text = table.AppendKey(text, e.targets...)
			}
			return string(text)
		}
		if model, ok := known[signature()]; ok {
			s.modelOf[condition] = model
			continue
		}
		var model *graph.Model
		err := ctx.Err()
		if err != nil {
			return err
		}
		if !needsTargets {
			model, err = graph.Build(define, s.study.spec(s.config, e, false))
		}
		if model == nil {
			needsTargets = true
			model, err = graph.Build(define, s.study.spec(s.config, e, true))
		}
		if err != nil && (len(s.models) > 0 || len(e.features) == 0) {
			return fmt.Errorf("condition %s, which has %d exemplars: %w", s.study.Conditions()[condition], len(e.strengths), err)
		} else if err != nil {
			return err
		}
		if len(s.models) == 0 {
			if err := model.CheckOutput(); err != nil {
				return err
			}
		}
		known[signature()], s.modelOf[condition] = len(s.models), len(s.models)
		s.models = append(s.models, model)
	}
	return nil
}

// of returns the simulation of some of the study's learners.
func (s *Simulation) of(learners []int32) *Simulation {
	part := *s
	part.learners, part.batches = learners, nil
	latest := map[int]int{} // batch of each model
	current := -1
	for at, learner := range learners {
		plan, _ := s.study.scheduleOf(int(learner))
		if model := s.modelOf[plan.condition]; current < 0 || part.batches[current].model != model {
			// A design's batches keep its learners in order, so that its trials can be streamed.
			var ok bool
			if current, ok = latest[model]; !ok || s.study.IsDesign() {
				current, latest[model] = len(part.batches), len(part.batches)
				part.batches = append(part.batches, batch{model: model})
			}
		}
		part.batches[current].members = append(part.batches[current].members, int32(at))
	}
	part.digest = sync.OnceValue(part.wholeDigest)
	return &part
}

// Study returns the study that is simulated.
func (s *Simulation) Study() *Study { return s.study }

// Config returns how the model is set up and run.
func (s *Simulation) Config() Config { return s.config }

// Info describes the model, as it was built for the first condition.
func (s *Simulation) Info() graph.Info { return s.models[0].Info() }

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

// trialCost is roughly the arithmetic in one trial.
func (s *Simulation) trialCost() int {
	return len(s.study.Features) + len(s.study.exemplars[0].features)
}

// WithThreads returns the same simulation on another number of threads.
func (s *Simulation) WithThreads(threads int) *Simulation {
	with := *s
	with.config.Threads, with.shared = threads, &shared{}
	return &with
}
