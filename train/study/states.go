package study

import (
	"context"
	"strconv"

	"example.org/akin/graph"
	"example.org/akin/train"
)

// A State is what one learner is left with.
type State struct {
	Learner                int // counted from 1
	Condition, Participant string
	Values                 graph.Settings // each parameter and state, by name
}

// States runs the learners and passes yield each one's final state, in order.
func (s *Simulation) States(ctx context.Context, yield func(State) error) error {
	waiting, next := map[int]graph.Settings{}, 0
	plan := train.Plan{Measures: []string{train.Error}, KeepState: true}
	return s.run(ctx, job{plan: plan}, func(_, at int, r *train.Result) error {
		for waiting[at] = r.State; waiting[next] != nil; next++ {
			learner := int(s.learners[next])
			own, _ := s.study.scheduleOf(learner)
			state := State{learner + 1, s.study.Conditions()[own.condition], strconv.Itoa(learner + 1), waiting[next]}
			if k := s.study.keys[Participant]; k != nil {
				state.Participant = k.label(own.rows[0])
			}
			delete(waiting, next)
			if err := yield(state); err != nil {
				return err
			}
		}
		return nil
	})
}
