package study

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"example.org/akin/graph"
	"example.org/akin/internal/compiler/ir"
	"example.org/akin/train"
)

// A binding is a model built for a study, with all that its simulations need work out only once.
type binding struct {
	study *Study
	traits

	// Variants are sorted by their exemplars, so that the order in which a
	// person's runs are added up does not depend on who else is in the study.
	variants  []variant
	variantOf []int32  // for each schedule
	uneven    []string // the free parameters whose length differs between variants

	examples    *exampleTable
	populations sync.Map // a func() (*train.Population, error) for each populationKey
}

// traits are what decides how a model is run.
type traits struct {
	byBlock   bool // it updates at the end of each block
	unchanged bool // it neither learns nor draws random numbers
}

// A variant is the model as it is for the learners who have one set of exemplars, and one number of choices.
type variant struct {
	model     *graph.Model     // built once for each number of exemplars, unless their values shape it
	exemplars *train.Exemplars // nil if the model has them built in, or needs none
	first     int32            // the first variant with this model
}

func bind(ctx context.Context, define graph.Definition, study *Study, config Config) (*binding, error) {
	b := &binding{study: study, variantOf: make([]int32, len(study.schedules))}
	build := func(plan *schedule) (*graph.Model, error) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		model, err := study.build(define, config, plan)
		switch count := len(plan.exemplars.Strengths); {
		case err != nil && count == 0:
			return nil, fmt.Errorf("%s has no training trials to take exemplars from, and Options.Exemplars gives none: %w", study.who(plan), err)
		case err != nil && (plan != &study.schedules[0] || plan.choices != nil):
			return nil, fmt.Errorf("%s, with %d exemplars and %d categories: %w", study.who(plan), count, study.choiceCount(plan), err)
		}
		return model, err
	}
	first, err := build(&study.schedules[0])
	if err != nil {
		return nil, err
	}
	eq := ir.Of(first)
	b.traits = traits{first.Info().Batch == graph.WholeBlock, first.Info().Batch == 1 && len(eq.Variables)+len(eq.Random)+len(eq.Noise) == 0}
	if err := b.findVariants(first, build); err != nil {
		return nil, err
	}
	b.uneven = b.unevenFree()
	b.examples, err = study.tabulate(first.Info())
	return b, err
}

// findVariants makes one variant serve all the schedules that the model cannot tell apart.
func (b *binding) findVariants(first *graph.Model, build func(*schedule) (*graph.Model, error)) error {
	plans, eq, uses := b.study.schedules, ir.Of(first), first.Info().UsesExemplars
	compareSizes := func(x, y *schedule) int {
		order := b.study.choiceCount(x) - b.study.choiceCount(y)
		if uses {
			order = cmp.Or(order, len(x.exemplars.Strengths)-len(y.exemplars.Strengths))
		}
		return order
	}
	compare := func(x, y *schedule) int {
		order := compareSizes(x, y)
		if order != 0 || !uses || x.exemplars == y.exemplars {
			return order
		}
		order = slices.Compare(x.exemplars.Features, y.exemplars.Features)
		if eq.ExemplarTargets != nil {
			order = cmp.Or(order, slices.Compare(x.exemplars.Targets, y.exemplars.Targets))
		}
		if eq.Strengths != nil {
			order = cmp.Or(order, slices.Compare(x.exemplars.Strengths, y.exemplars.Strengths))
		}
		return order
	}
	compareModels := compareSizes
	if eq.ShapedByExemplars {
		compareModels = compare
	}
	sorted := train.EveryRow(len(plans))
	slices.SortStableFunc(sorted, func(i, j int32) int { return compare(&plans[i], &plans[j]) })

	var previous *schedule
	var v variant
	for _, index := range sorted {
		plan := &plans[index]
		if previous == nil || compareModels(previous, plan) != 0 {
			v = variant{model: first, first: int32(len(b.variants))}
			if compareModels(&plans[0], plan) != 0 {
				var err error
				if v.model, err = build(plan); err != nil {
					return err
				}
			}
		}
		if previous == nil || compare(previous, plan) != 0 {
			if uses && !eq.ShapedByExemplars {
				v.exemplars = plan.exemplars
			}
			b.variants, previous = append(b.variants, v), plan
		}
		b.variantOf[index] = int32(len(b.variants) - 1)
	}
	return nil
}

func (b *binding) variantIndex(learner int32) int32 {
	return b.variantOf[int(learner)/max(b.study.each, 1)]
}

func (b *binding) variantFor(learner int32) *variant { return &b.variants[b.variantIndex(learner)] }

// Inspect builds a model for the study's first learner, and describes it.
func (s *Study) Inspect(define graph.Definition, config Config) (graph.Info, error) {
	model, err := s.build(define, config, &s.schedules[0])
	if err != nil {
		return graph.Info{}, err
	}
	return model.Info(), nil
}

func (s *Study) build(define graph.Definition, config Config, plan *schedule) (*graph.Model, error) {
	e, count := plan.exemplars, len(plan.exemplars.Strengths)
	return graph.Build(s.withRatingSD(define), graph.Spec{
		Task: s.Task(), Inputs: len(s.Features), Targets: s.choiceCount(plan), Missing: s.missing,
		Levels:    s.levelCounts(),
		Exemplars: matrix(e.Features, count), ExemplarTargets: matrix(e.Targets, count), Strengths: e.Strengths,
		Preset: config.Preset, Settings: config.Settings,
	})
}

// who names a schedule's learners for a message.
func (s *Study) who(plan *schedule) string {
	who := "condition " + s.Conditions()[plan.condition]
	if k := s.keys[Participant]; k != nil {
		who += ", participant " + k.label(plan.rows[0])
	}
	return who
}
