package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"example.org/akin/graph"
	"example.org/akin/train"
)

// mostKept is the most trials whose shuffles are kept from one run to the next.
const mostKept = 1 << 24

// mostQueued is the most results, in numbers, of learners who run side by side, for which
// several threads may run ahead. Past it the waiting results would fill the memory.
const mostQueued = 1 << 24

// shared is what a simulation and its parts work out only once.
type shared struct {
	mu          sync.Mutex
	populations map[string]*train.Population

	shuffled sync.Once
	orders   [][]int32 // of each learner of a design, unless they are too many
}

// A grain is how finely a run reports what its learners did.
type grain int

const (
	perLearner grain = iota
	perBlock
	perTrial
)

// A job is one run of all the learners, or one run for each of several points.
type job struct {
	plan   train.Plan
	grain  grain
	points [][]float64 // values of plan.Vary; nil for the simulation's own
}

// population compiles a model for a plan, or finds it compiled.
func (s *Simulation) population(model int, plan train.Plan) (*train.Population, error) {
	s.shared.mu.Lock()
	defer s.shared.mu.Unlock()
	name := fmt.Sprint(model, plan)
	if p := s.shared.populations[name]; p != nil {
		return p, nil
	}
	plan.LongestBlock, plan.LongestRun = s.study.longestBlock, s.study.longestRun
	p, err := train.NewPopulation(s.models[model], s.study.examples, plan, s.config.Options)
	if err != nil {
		return nil, err
	}
	rows := s.study.mostBlocks // of one learner's results
	if plan.PerTrial || s.Info().Batch != 1 {
		rows = plan.LongestRun
	}
	if most := MaxValues / min(cmp.Or(plan.Learners, p.Lanes()), p.Lanes()); rows*p.Width() > most {
		return nil, fmt.Errorf("recording %d numbers %d times for each learner is past the limit of %d", p.Width(), rows, most)
	}
	if held := rows * p.Width() * p.Lanes(); held > mostQueued && s.config.Workers() > 1 {
		alone := s.config.Options
		alone.Threads = 1
		if p, err = train.NewPopulation(s.models[model], s.study.examples, plan, alone); err != nil {
			return nil, err
		}
	}
	if s.shared.populations == nil {
		s.shared.populations = map[string]*train.Population{}
	}
	s.shared.populations[name] = p
	return p, nil
}

// keptOrders returns every learner's shuffle, or nil if they are best made as needed.
func (s *Simulation) keptOrders() [][]int32 {
	s.shared.shuffled.Do(func() {
		total := 0
		for _, plan := range s.study.schedules {
			total += len(plan.rows) * s.study.each
		}
		if total == 0 || total > mostKept {
			return
		}
		s.shared.orders = make([][]int32, s.study.Learners())
		for learner := range s.shared.orders {
			s.shared.orders[learner] = s.study.order(nil, s.config.Seed, learner)
		}
	})
	return s.shared.orders
}

// run passes collect the result of each learner, s.learners[at], at each point.
// A point's learners always come in the same order, so sums over them repeat exactly.
func (s *Simulation) run(ctx context.Context, j job, collect func(point, at int, r *train.Result) error) error {
	var kept [][]int32
	if j.plan.PerTrial = j.grain == perTrial; j.points != nil {
		kept, j.plan.AllowDivergence = s.keptOrders(), true
	} else {
		j.plan.Vary = s.vary
	}
	blocks := j.grain != perLearner || s.Info().Batch == graph.WholeBlock
	done := 0
	for _, b := range s.batches {
		n := len(b.members)
		if j.points == nil {
			j.plan.Learners = n
		}
		population, err := s.population(b.model, j.plan)
		if err != nil {
			return err
		}
		describe := func(i int, l *train.Learner) {
			learner := int(s.learners[b.members[i%n]])
			plan, _ := s.study.scheduleOf(learner)
			switch l.Seed = s.study.stream(learner); {
			case kept != nil:
				l.Trials = kept[learner]
			case s.study.IsDesign():
				l.Trials = s.study.order(l.Trials, s.config.Seed, learner)
			default:
				l.Trials = plan.shown
			}
			if blocks {
				l.Blocks = plan.ends
			}
			if j.points != nil {
				l.Free = j.points[i/n]
			} else if s.own != nil {
				l.Free = s.own[learner]
			}
		}
		err = population.Run(ctx, n*max(len(j.points), 1), describe, func(i int, r *train.Result) error {
			if done++; j.points == nil && s.config.Progress != nil && done%64 == 0 {
				s.config.Progress(done, len(s.learners))
			}
			return collect(i/n, int(b.members[i%n]), r)
		})
		if diverged, ok := errors.AsType[*train.DivergedError](err); ok {
			return s.placed(diverged, int(s.learners[b.members[diverged.Learner-1]]))
		} else if err != nil {
			return err
		}
	}
	return nil
}

// placed says whom in the study a divergence is about.
func (s *Simulation) placed(diverged *train.DivergedError, learner int) error {
	plan, _ := s.study.scheduleOf(learner)
	diverged.Learner = learner + 1
	place := "condition " + s.study.Conditions()[plan.condition]
	if k := s.study.keys[Participant]; k != nil {
		place += ", participant " + k.label(plan.rows[0])
	}
	return fmt.Errorf("%s: %w", place, diverged)
}

// Columns names the numbers in some measures: p_<category> for [train.Output],
// and alpha_1, alpha_2, ... for a vector alpha. See [train.Plan] for the measures.
func (s *Simulation) Columns(measures ...string) ([]string, error) {
	var columns []string
	for i, name := range measures {
		shape := shapeOf(s.Info(), name)
		if slices.Contains(measures[:i], name) {
			return nil, fmt.Errorf("%s is asked for twice", name)
		}
		for _, model := range s.models {
			if other := shapeOf(model.Info(), name); !slices.Equal(shape, other) {
				return nil, fmt.Errorf("%s has the shape %v in one condition and %v in another; give them the same --exemplars", name, shape, other)
			}
		}
		names := []string{name}
		if name == train.Output {
			names = s.study.shareColumns()
		}
		for _, length := range shape {
			var longer []string
			for _, stem := range names {
				for _, index := range counting(length) {
					longer = append(longer, stem+"_"+index)
				}
			}
			names = longer
		}
		columns = append(columns, names...)
	}
	return columns, nil
}

func shapeOf(info graph.Info, name string) []int {
	for _, p := range slices.Concat(info.Params, info.State, info.Named) {
		if p.Name == name {
			return p.Shape
		}
	}
	return nil
}
