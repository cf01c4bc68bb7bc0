package tabular

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/tensor"

	"example.org/akin/graph"
	"example.org/akin/internal/compiler/ir"
	"example.org/akin/train"
)

// Learning goes in rounds, after each of which the model is scored. A round is
// an epoch, or several short ones, or part of a long one.
const (
	roundUpdates = 32     // at least
	roundRows    = 32_768 // at most
	maxRounds    = 300    // unless the options give the epochs
	patience     = 20     // rounds without progress
	leastGain    = 0.002  // the fall in error that counts as progress
	scoredRows   = 2000   // of the training rows, for the curve
)

// Descend is the [Recipe] for any model. It shows the model shuffled rows, for
// its own rules to learn from, until the error on the held-out rows stops
// falling. It then starts again on all the rows, for as many epochs as were
// best; or, if few were held out, goes on through all the rows once more.
func Descend(ctx context.Context, p *Problem) (*Solution, error) {
	d, err := newDescent(p, p.Fit)
	if err != nil {
		return nil, err
	}
	solution, epochs, err := d.stopEarly(ctx)
	if err != nil {
		return nil, explain(err)
	}
	if epochs > 0 {
		p.Options.note("stopped after %.4g epochs", epochs)
	}
	switch held := p.Rows - p.Fit; {
	case held == 0:
		return solution, nil
	case held*10 < p.Rows && epochs > 0:
		d.order, d.seen, epochs = train.EveryRow(p.Rows), 0, 1
		d.examples, err = p.Examples(0, p.Rows)
	default:
		d, err = newDescent(p, p.Rows)
	}
	if err != nil {
		return nil, err
	}
	for d.epochs() < epochs {
		if _, err := d.round(ctx, epochs); err != nil {
			return nil, explain(err)
		}
		p.Options.Progress(int(50+50*min(d.epochs()/epochs, 1)), 100)
	}
	solution.Model, solution.Network = d.model, d.network
	return solution, d.set(d.average)
}

// explain words a divergence for a table, which has no learners or trials.
func explain(err error) error {
	if diverged, ok := errors.AsType[*train.DivergedError](err); ok {
		return &divergence{diverged}
	}
	return err
}

type divergence struct{ cause *train.DivergedError }

func (d *divergence) Unwrap() error { return d.cause }
func (d *divergence) Error() string {
	_, what, _ := strings.Cut(d.cause.Error(), ": ")
	return "learning diverged: " + what
}

// A descent is a network on its way through the first rows of a problem.
type descent struct {
	*Problem
	model    *graph.Model
	network  *train.Network
	examples *train.Examples
	source   *rand.Rand
	order    []int32
	batch    int
	seen     int // rows, over all epochs
	rounds   int
	// average follows the last few rounds, and so is free of the jitter that mini-batches leave.
	average snapshot
}

// A snapshot has the value of each parameter and state.
type snapshot map[string]*tensor.Dense

func newDescent(p *Problem, rows int) (d *descent, err error) {
	d = &descent{Problem: p, order: train.EveryRow(rows), source: rand.New(rand.NewPCG(p.Options.Run.Seed, 2))}
	if d.model, err = p.Build(rows); err != nil {
		return nil, err
	}
	d.batch = min(d.model.Info().Batch, rows)
	if d.batch == graph.WholeBlock {
		d.batch = rows
	}
	if d.examples, err = p.Examples(0, rows); err != nil {
		return nil, err
	}
	if d.network, err = train.NewNetwork(d.model, p.Options.Run); err != nil {
		return nil, err
	}
	_, err = d.network.Predictor(train.Output) // a model that cannot be frozen is refused before it is trained
	return d, err
}

func (d *descent) epochs() float64 { return float64(d.seen) / float64(len(d.order)) }

// round learns for one round, or until an epoch limit, and returns the mean loss.
func (d *descent) round(ctx context.Context, limit float64) (loss float64, err error) {
	rows, start := len(d.order), d.seen%len(d.order)
	if start == 0 {
		d.source.Shuffle(rows, func(i, j int) { d.order[i], d.order[j] = d.order[j], d.order[i] })
	}
	schedule := train.Schedule{Order: d.order[start:min(start+max(roundRows/d.batch, 1)*d.batch, rows)], Passes: 1}
	if len(schedule.Order) == rows {
		updates := (rows + d.batch - 1) / d.batch
		schedule.Passes = max(1, int(min(float64(min((roundUpdates+updates-1)/updates, roundRows/rows)), math.Ceil(limit-d.epochs()))))
	}
	losses, err := d.network.Learn(ctx, d.examples, schedule)
	if err != nil {
		return 0, err
	}
	shown := len(schedule.Order) * schedule.Passes
	d.seen, d.rounds = d.seen+shown, d.rounds+1

	now, err := d.snapshot()
	if d.average != nil && d.batch < rows && err == nil {
		weight := max(0.2, 3/float64(d.rounds+2))
		for _, param := range d.model.Info().Params {
			if len(param.Shape) > 0 {
				values := now[param.Name].Float64s()
				for i, old := range d.average[param.Name].Float64s() {
					values[i] = old + weight*(values[i]-old)
				}
			}
		}
	}
	d.average = now
	return floats.Sum(losses) / float64(shown), err
}

func (d *descent) snapshot() (_ snapshot, err error) {
	values := snapshot{}
	for _, v := range slices.Concat(d.model.Info().Params, d.model.Info().State) {
		if values[v.Name], err = d.network.Value(v.Name); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (d *descent) set(values snapshot) error {
	for name, value := range values {
		if err := d.network.SetValue(name, value); err != nil {
			return err
		}
	}
	return nil
}

// measure returns a named value for the rows from one up to another.
func (d *descent) measure(ctx context.Context, name string, from, to int) ([]float64, error) {
	if from == to {
		return nil, nil
	}
	examples, err := d.Examples(from, to)
	if err != nil {
		return nil, err
	}
	values, err := d.network.Measure(ctx, examples, name)
	if err != nil {
		return nil, err
	}
	return values.Float64s(), nil
}

// score returns the errors of the averaged network, and its outputs for the held-out rows.
func (d *descent) score(ctx context.Context) (stage Stage, heldOut []float64, err error) {
	learning, err := d.snapshot()
	if err = errors.Join(err, d.set(d.average)); err != nil {
		return Stage{}, nil, err
	}
	training, err := d.measure(ctx, train.Output, 0, min(d.Fit, scoredRows))
	if err != nil {
		return Stage{}, nil, err
	}
	if heldOut, err = d.measure(ctx, train.Output, d.Fit, d.Rows); err != nil {
		return Stage{}, nil, err
	}
	return Stage{d.epochs(), d.MeanSquaredError(training, 0), d.MeanSquaredError(heldOut, d.Fit)}, heldOut, d.set(learning)
}

// checkOutput refuses a model whose output is of the wrong kind for the task.
func (d *descent) checkOutput(ctx context.Context) error {
	outputs, err := d.measure(ctx, train.Output, 0, min(d.Fit, scoredRows))
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(outputs, notFinite); i >= 0 {
		// Learning from that row names the operation at fault.
		_, err := d.network.Learn(ctx, d.examples, train.Schedule{Order: []int32{int32(i / d.Spec.Targets)}})
		if stopped, ok := errors.AsType[*train.StoppedError](err); ok {
			return errors.New(stopped.Reason)
		}
		if diverged, ok := errors.AsType[*train.DivergedError](err); ok && diverged.Cause != "" {
			return fmt.Errorf("the model's output is %v before it has learned anything, since %s", outputs[i], diverged.Cause)
		}
		return fmt.Errorf("the model's output is %v before it has learned anything", outputs[i])
	}
	for row := range slices.Chunk(outputs, d.Spec.Targets) {
		if slices.Min(row) < -1e-9 || math.Abs(floats.Sum(row)-1) > 1e-6 {
			if d.Spec.Task == graph.Regress {
				return nil
			}
			return fmt.Errorf("to classify, the model's output must be probabilities that add up to 1, but it has values such as %.3g; use a choice rule, such as softmax", row[:min(len(row), 5)])
		}
	}
	if d.Spec.Task == graph.Regress {
		return errors.New("the model's output is choice probabilities, so it can classify but cannot estimate a number; give Options.Task classify, or use rbf, mlp or alcove")
	}
	return nil
}

// watched is the error that decides when to stop.
func (d *descent) watched(s Stage) float64 {
	if d.Fit == d.Rows {
		return s.Training
	}
	return s.HeldOut
}

// stopEarly leaves the network as it was after its best round, and returns that round's epoch.
func (d *descent) stopEarly(ctx context.Context) (*Solution, float64, error) {
	if err := d.checkOutput(ctx); err != nil {
		return nil, 0, err
	}
	start, heldOut, err := d.score(ctx)
	solution := &Solution{Model: d.model, Network: d.network, HeldOut: heldOut, Curve: []Stage{start}}
	if err != nil || !slices.ContainsFunc(ir.Of(d.model).Variables, func(v ir.Learned) bool { return v.Next != nil }) {
		return solution, 0, err
	}
	losses, err := d.measure(ctx, train.Loss, 0, min(d.Fit, scoredRows))
	if err != nil {
		return nil, 0, err
	}
	limit, exactly := float64(d.Options.Epochs), d.Options.Epochs > 0 && d.Fit == d.Rows
	if limit == 0 {
		limit = math.Inf(1)
	}
	var kept snapshot
	best, bestLoss, mark, idle := start, 0.0, math.Inf(1), 0
	for d.epochs() < limit && (exactly || idle < patience) && (d.rounds < maxRounds || d.Options.Epochs > 0) {
		loss, err := d.round(ctx, limit)
		if err != nil {
			return nil, 0, err
		}
		stage, heldOut, err := d.score(ctx)
		if err != nil {
			return nil, 0, err
		}
		solution.Curve = append(solution.Curve, stage)
		if kept == nil || exactly || d.watched(stage) < d.watched(best) {
			kept, best, bestLoss, solution.HeldOut = d.average, stage, loss, heldOut
		}
		idle++
		if d.watched(stage) < mark*(1-leastGain) {
			mark, idle = d.watched(stage), 0
		}
		if d.Options.Epochs > 0 {
			d.Options.Progress(int(50*min(d.epochs()/limit, 1)), 100)
		} else {
			d.Options.Progress(50*d.rounds/maxRounds, 100)
		}
	}
	// Adam's steps are bounded, so a rate that is far too large never overflows.
	if first := floats.Sum(losses) / float64(len(losses)); first > 0 && bestLoss > 3*first && !(d.watched(best) < d.watched(start)) {
		return nil, 0, fmt.Errorf("learning diverged: the loss rose from %.3g to %.3g; try a smaller learning rate", first, bestLoss)
	}
	return solution, best.Step, d.set(kept)
}
