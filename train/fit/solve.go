package fit

import (
	"cmp"
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"example.org/akin/graph"
	"example.org/akin/train/fit/internal/search"
	"example.org/akin/train/study"
)

const (
	samplesPerStart = 16  // points of a search's sample, for each start and free number
	pointsPerStart  = 200 // that a search tries, roughly
	thinning        = 8   // learners for each that screens a sample, and points for each that passes
)

// defaultEffort gives more to small fits, which are cheap and have more valleys of about one depth.
// A trial may cost a comparison with every stimulus, so many stimuli make a fit large too.
func defaultEffort(sim *study.Simulation) (starts, searches int) {
	trials := sim.TrialCount()
	if trials <= 2000 && trials*len(sim.Stimuli()) <= 100_000 {
		return 48, 16
	}
	return 16, 8
}

// A solver does one fit. All that it uses comes from that fit's own learners.
type solver struct {
	sim     *study.Simulation
	space   *space
	scorer  scorer
	screen  scorer // of a few of the learners, if there are so many that a few can tell good points from bad
	starts  int    // of each search
	budget  int    // of searches
	onTried func(points int)
}

// fit does one part. For its progress, it is at a place among so many models.
func (p *Problem) fit(ctx context.Context, part, place, models int) (Result, error) {
	s, err := newSolver(p.parts[part], p.opts)
	if err != nil {
		return Result{}, err
	}
	if p.opts.Progress != nil && len(p.parts) == 1 {
		done, expected := 0, s.budget*s.starts*pointsPerStart
		s.onTried = func(points int) {
			done += points
			left := expected*expected/(expected+done) + 1 // the end is not known, so it recedes
			p.opts.Progress(1000*place+1000*done/(done+left), 1000*models)
		}
	}
	r, err := s.solve(ctx)
	r.part = part
	return r, err
}

func newSolver(sim *study.Simulation, opts Options) (*solver, error) {
	parameters, err := opts.Parameters(sim)
	if err != nil {
		return nil, err
	}
	starts, searches := defaultEffort(sim)
	s := &solver{sim: sim, space: newSpace(parameters), budget: cmp.Or(opts.Searches, searches), onTried: func(int) {}}
	s.starts = (cmp.Or(opts.Starts, starts) + search.Round - 1) / search.Round
	s.space.bendWideAxes()
	if s.scorer, err = newScorer(sim, s.space.names()); err != nil {
		return nil, err
	}
	few, err := thinned(sim)
	if err == nil && few.TrialCount() <= sim.TrialCount()/2 {
		// The observations may be about the other learners.
		if screen, err := newScorer(few, s.space.names()); err == nil && screen.observations() > 0 {
			s.screen = screen
		}
	}
	return s, nil
}

// thinned returns one participant in every few, evenly spread through each condition, but at least that many where there are enough.
func thinned(sim *study.Simulation) (*study.Simulation, error) {
	conditions, err := sim.Split(study.Condition)
	if err != nil {
		return nil, err
	}
	var kept []study.Candidate
	for _, condition := range conditions {
		people, err := condition.Split(study.Participant)
		if err != nil {
			return nil, err
		}
		n := min(max(len(people)/thinning, thinning), len(people))
		for i := range n {
			kept = append(kept, study.Candidate{Part: people[i*len(people)/n]})
		}
	}
	return sim.At(nil, kept)
}

func (s *solver) solve(ctx context.Context) (Result, error) {
	nan := math.NaN()
	r := Result{Label: s.sim.Label(), SSE: nan, LogLik: nan, AIC: nan, BIC: nan, HeldOutLogLik: nan, N: s.scorer.observations(), K: s.space.freedom()}
	for _, name := range s.space.elements() {
		r.Estimates = append(r.Estimates, Estimate{Name: name, Value: nan, SE: nan, Low: nan, High: nan})
	}
	if r.N == 0 && s.space.size > 0 {
		r.Failure = ErrNoData
		return r, nil
	}
	point, converged := s.space.base, true
	if s.space.size > 0 {
		m, err := s.minimise(ctx)
		if err != nil {
			return r, err
		}
		if math.IsInf(m.Best().Value, 1) {
			return r, s.explainFailure(ctx, &r)
		}
		if err := s.estimate(ctx, m, r.Estimates); err != nil {
			return r, err
		}
		point, converged, r.Searches = r.point(), m.Converged(), m.Searches()
		r.Starts, r.Agreed = m.Starts()
	}
	value, err := s.scorer.report(ctx, point, &r)
	if err != nil || r.Failure != nil {
		return r, err
	}
	k := float64(r.K)
	r.Converged, r.People = converged, s.scorer.people()
	r.AIC, r.BIC = 2*value+2*k, 2*value+k*math.Log(float64(max(r.N, 1)))
	r.AboveChance = 2*(s.scorer.chance()-value) > distuv.ChiSquared{K: max(k, 1)}.Quantile(confidence)
	r.Settings = graph.Settings{}
	for _, layer := range []graph.Settings{s.sim.Info().Presets[s.sim.Config().Preset], s.sim.Config().Settings, s.space.settings(point)} {
		maps.Copy(r.Settings, layer)
	}
	return r, nil
}

// explainFailure says why no point had a finite score, from one in the middle of the space.
func (s *solver) explainFailure(ctx context.Context, r *Result) error {
	var middle Result
	_, err := s.scorer.report(ctx, s.space.point(slices.Repeat([]float64{0.5}, s.space.size)), &middle)
	r.Failure = cmp.Or(middle.Failure, ErrAllDiverged)
	return err
}

// A special case is pursued unless a quick search of it trails by a log-likelihood that no narrow valley makes up.
const (
	probeStarts = 2
	hopeless    = 30
)

// minimise searches the whole space, and also each special case in which one parameter is 0.
// That is the search of a fit that holds it at 0, so such a fit cannot come out better.
func (s *solver) minimise(ctx context.Context) (*search.Minimiser, error) {
	m := s.minimiser(s.space, s.starts, func(o search.Objective) search.Objective { return o })
	if err := m.Search(ctx, search.Round); err != nil {
		return nil, err
	}
	for _, a := range s.space.axes {
		if a.kind != number || a.low != 0 || s.space.size == 1 {
			continue
		}
		onFace := func(o search.Objective) search.Objective { return search.Face{Objective: o, Axis: a.first} }
		probe := s.minimiser(s.space.without(a), probeStarts, onFace)
		if err := probe.Search(ctx, 1); err != nil {
			return nil, err
		}
		if !(probe.Best().Value < m.Best().Value+hopeless) {
			continue
		}
		special := s.minimiser(s.space.without(a), s.starts, onFace)
		if err := special.Run(ctx); err != nil {
			return nil, err
		}
		if err := m.Refine(ctx, search.Face{Axis: a.first}.Place(special.Best().At)); err != nil {
			return nil, err
		}
	}
	return m, m.Run(ctx)
}

// minimiser plans the search of a space, which is the solver's own or lies within it.
func (s *solver) minimiser(space *space, starts int, within func(search.Objective) search.Objective) *search.Minimiser {
	sample := func(ctx context.Context, random *rand.Rand) ([][]float64, error) {
		places := space.searchSample(samplesPerStart*starts*max(space.freedom(), 1), random)
		if s.screen == nil {
			return places, nil
		}
		values, err := within(onCube{s.screen, s.space, func(int) {}}).Values(ctx, places)
		if err != nil {
			return nil, err
		}
		order := make([]int, len(values))
		floats.ArgsortStable(values, order)
		passed := make([][]float64, len(order)/thinning)
		for i := range passed {
			passed[i] = places[order[i]]
		}
		return passed, nil
	}
	return search.New(within(onCube{s.scorer, s.space, s.onTried}), search.Plan{Sample: sample, Starts: starts, Budget: s.budget, Seed: s.sim.Config().Seed})
}
