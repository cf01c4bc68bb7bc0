// Package fit explores a model's free parameters in a study. It finds the values
// that best match people, compares models, tests whether known values and models can be
// recovered, and sweeps through the space to see what a model can predict. docs/fitting.md gives the methods.
package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.org/akin/graph"
	"example.org/akin/internal/ordered"
	"example.org/akin/train/study"
)

// Limits on a fit's options.
const (
	maxStarts   = 1000
	maxSearches = 1000
)

// Options say what to fit. The zero value fits the model's usual parameters to everyone together.
type Options struct {
	// Free names the parameters to fit. Nil means those that the model marks, and any
	// with Bounds. If none are left, the model is scored as it stands.
	Free   []string
	Hold   []string // parameters to leave out of that default
	Bounds []Range  // in place of the model's own
	Per    []string // keys, such as study.Participant, whose groups of responses are each fitted alone

	Starts   int // that a round of four searches refines; default 16, or 48 for a small fit
	Searches int // the most independent ones that a fit runs while they do not agree; default 8, or 16 for a small fit

	// Progress, if set, is told roughly how far a lone fit, or a comparison of lone fits, has got.
	// Fits that Per splits report through their results.
	Progress func(done, total int)

	// Bind sets these.
	model string       // its name, if it is one of several
	given *givenValues // if learners have values of their own
}

// A Problem is a model to be fitted to a study's [study.Study.Observed] means, by
// least squares, or if it has none, to its responses, by maximum likelihood.
type Problem struct {
	sim   *study.Simulation
	opts  Options
	parts []*study.Simulation
	space *space // but for the bounds, which each part has its own of
}

// A Result is one fit. Where it failed, its numbers are NaN.
type Result struct {
	Label     []string // under Options.Per
	Estimates []Estimate
	Settings  graph.Settings // the simulation's own with the estimates added, ready for another
	Failure   error          // ErrNoData, ErrAllDiverged, or one that wraps study.ErrImpossible

	SSE, LogLik float64 // the one that does not apply is NaN
	AIC, BIC    float64
	N, K        int // independent observations, and free numbers
	People      int // whose variation the intervals come from; 1 if they take observations to be independent

	// HeldOutLogLik scores the HeldOutN responses that [study.Options.Holdout] kept from the fit.
	HeldOutLogLik float64
	HeldOutN      int
	// Impossible describes the first of those to which the fit gives a probability of 0, if any.
	Impossible error

	Converged      bool // three independent searches ended at this log-likelihood, and none at a better
	AboveChance    bool // it beats a guesser with a bias, by a likelihood-ratio test at 5%
	Searches       int  // how many were run
	Starts, Agreed int  // how many they refined, and how many of those ended about as well

	part int
}

func (r Result) point() []float64 {
	point := make([]float64, len(r.Estimates))
	for i, e := range r.Estimates {
		point[i] = e.Value
	}
	return point
}

// Why a fit can fail.
var (
	ErrNoData      = errors.New("there are no observations to fit")
	ErrAllDiverged = errors.New("learning diverged at every point that was tried; narrower bounds on the learning rates may help")
)

// New checks the options against the model, and the observed means against the study.
// The settings of fitted parameters play no part: a fit does not start from them.
func New(sim *study.Simulation, opts Options) (*Problem, error) {
	if opts.Starts < 0 || opts.Starts > maxStarts {
		return nil, tooMany(opts.Starts, "starts", maxStarts)
	}
	if opts.Searches < 0 || opts.Searches > maxSearches {
		return nil, tooMany(opts.Searches, "searches", maxSearches)
	}
	if err := checkData(sim); err != nil {
		return nil, err
	}
	parameters, err := opts.Parameters(sim)
	if err != nil {
		return nil, err
	}
	p := &Problem{sim: sim, opts: opts, space: newSpace(parameters)}
	if sim.Observed() != nil {
		if _, err := newSquares(sim, p.Free()); err != nil {
			return nil, err
		}
	}
	if p.parts, err = sim.Split(opts.Per...); err != nil {
		return nil, err
	}
	if sim.Observed() != nil && p.parts[0].Observed() == nil {
		return nil, fmt.Errorf("the observed means lack a column to be split by; they need %s", strings.Join(opts.Per, ", "))
	}
	options := sim.Config().Options
	if len(p.parts) >= options.Workers() { // the threads take a part each
		options.Threads = 1
		for i, part := range p.parts {
			p.parts[i] = part.WithOptions(options)
		}
	}
	return p, nil
}

func checkData(sim *study.Simulation) error {
	heldOut := sim.HeldOut().ResponseCount()
	switch {
	case sim.Observed() != nil && heldOut > 0:
		return errors.New("single responses can be held out, but not from a fit to means; drop Options.Holdout or Options.Observed")
	case sim.Observed() != nil:
		return nil
	case sim.ResponseCount()+heldOut == 0:
		_, advice := sim.SummarizeResponses(nil)
		return fmt.Errorf("there are no responses to fit: %w; or give group means with Options.Observed FILE", cmp.Or(advice, errors.New("every response is missing")))
	case sim.Info().RandomOutput:
		return errors.New("the model's output is random, so responses have no exact likelihood; fit it to group means, with Options.Observed FILE")
	}
	return nil
}

func tooMany(n int, what string, most int) error {
	return fmt.Errorf("%d %s: expected at least 1, and the limit is %d", n, what, most)
}

// Free names the parameters that are fitted.
func (p *Problem) Free() []string { return p.space.names() }

// Elements names the estimates of each result: c, alpha_1, alpha_2, ...
func (p *Problem) Elements() []string { return p.space.elements() }

// Len returns the number of separate fits.
func (p *Problem) Len() int { return len(p.parts) }

// Fit does all the fits, and returns them in order.
func (p *Problem) Fit(ctx context.Context) (results []Result, err error) {
	err = Compare(ctx, []*Problem{p}, Shard{}, func(each []Result) error {
		results = append(results, each...)
		return nil
	})
	return results, err
}

// Compare fits one or more models to the same data, split in the same way. For
// each group of learners in the shard, in order, it passes yield a result for each problem.
func Compare(ctx context.Context, problems []*Problem, shard Shard, yield func([]Result) error) error {
	if err := shard.check(); err != nil {
		return err
	}
	if len(problems) == 0 || slices.ContainsFunc(problems, func(p *Problem) bool {
		return p.sim.Study() != problems[0].sim.Study() || p.Len() != problems[0].Len()
	}) {
		return errors.New("expected one or more problems that share a study and are split alike")
	}
	first, end := shard.Of(problems[0].Len())
	return compare(ctx, problems, first, end, yield)
}

func compare(ctx context.Context, problems []*Problem, first, end int, yield func([]Result) error) error {
	workers := problems[0].sim.Config().Workers() / problems[0].parts[0].Config().Workers()
	return ordered.Run(ctx, max(end-first, 0), workers,
		func(ctx context.Context, job int, results *[]Result) (err error) {
			*results = make([]Result, len(problems))
			for i, p := range problems {
				(*results)[i], err = p.fit(ctx, first+job, i, len(problems))
				if err != nil && p.opts.model != "" {
					return fmt.Errorf("%s: %w", p.opts.model, err)
				}
				if err != nil {
					return err
				}
			}
			return nil
		},
		func(_ int, results *[]Result) error { return yield(*results) })
}

// Fitted returns the simulation in which the learners of each result have its estimates. It leaves out those whose fit failed.
func (p *Problem) Fitted(results []Result) (*study.Simulation, error) {
	var fitted []study.Candidate
	for _, r := range results {
		if r.Failure == nil {
			fitted = append(fitted, study.Candidate{Part: p.parts[r.part], Values: r.point()})
		}
	}
	if fitted == nil {
		return nil, errors.New("there is no fit to show")
	}
	return p.sim.At(p.Free(), fitted)
}

// WithinRuns reports whether Options.Per cuts learners' runs into pieces, each with a fit of its own.
// No one simulation has all those estimates, so [Problem.FittedEach] takes the place of [Problem.Fitted].
func (p *Problem) WithinRuns() bool {
	trials := 0
	for _, part := range p.parts {
		trials += part.TrialCount()
	}
	return trials > p.sim.TrialCount()
}

// FittedEach returns a simulation at the estimates, with its label, for each result that did not fail.
func (p *Problem) FittedEach(results []Result) (each []*study.Simulation, err error) {
	for _, r := range results {
		if r.Failure != nil {
			continue
		}
		part := p.parts[r.part]
		fitted, err := part.At(p.Free(), []study.Candidate{{Part: part, Values: r.point()}})
		if err != nil {
			return nil, err
		}
		each = append(each, fitted)
	}
	return each, nil
}
