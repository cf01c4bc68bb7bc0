package rbf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.org/akin/graph"
	"example.org/akin/train"
	"example.org/akin/train/tabular"
)

// Only the last solution takes every row. The steps before it take samples, so
// that time and memory stop growing with the table.
const (
	searchRows = 4096   // choose the widths, relevance and centers
	batchRows  = 8192   // in each mini-batch that moves the centers
	judgeRows  = 32_768 // choose the ridge, and between networks
)

// searchUnits is the size of the network that the search works on.
func searchUnits(rows int) int { return min(max(int(4*math.Sqrt(float64(rows))), 100), 256, rows) }

const (
	mostUnits  = 1024 // that the recipe chooses for itself
	smallTable = 1000 // rows
)

// A search is one run of the recipe. It keeps its first error, after which every
// step returns at once, so that the steps need not check.
type search struct {
	*tabular.Problem
	choices
	ctx context.Context
	err error

	workshops map[[2]int]workshop // by units and widths
	spans     map[span]*train.Examples
	probed    *fit // the last to be loaded into a workshop

	heldOut span
	passes  int
	curve   []tabular.Stage
}

func newSearch(ctx context.Context, p *tabular.Problem, c choices) *search {
	return &search{Problem: p, choices: c, ctx: ctx, workshops: map[[2]int]workshop{}, spans: map[span]*train.Examples{}, heldOut: span{p.Fit, p.Rows}}
}

// fail records an error, and reports whether the search has had one.
func (s *search) fail(err error) bool {
	s.err = cmp.Or(s.err, err)
	return s.err != nil
}

var errNoFit = errors.New("no network could be fitted with these settings")

func (s *search) run() (*tabular.Solution, error) {
	sample, judged := span{0, min(s.Fit, searchRows)}, span{0, min(s.Fit, judgeRows)}
	small := s.start(make([]float64, s.Spec.Inputs), sample)
	if small == nil {
		return nil, cmp.Or(s.err, errNoFit)
	}
	s.record(small)
	s.Options.Progress(1, 10)
	small, memorised := s.memorise(s.weighFeatures(small))
	s.Options.Progress(3, 10)
	best := s.enlarge(small, judged)
	s.Options.Progress(5, 10)
	refined, steps := s.refine(small, best, judged)
	s.Options.Progress(8, 10)

	// The held-out rows have served, and join the rest.
	var heldOut []float64
	final, all := best, span{0, min(s.Rows, judgeRows)}
	calibration := calibration{phi: cmp.Or(s.phi, startingPhi)}
	switch {
	case refined != nil:
		// Centers that were moved to fit a row flatter it even when it is left out.
		calibration = s.calibrate(s.measure(refined, train.Output, s.heldOut), s.Fit)
		heldOut, final = s.answer(refined, calibration), refined
		if s.Rows <= batchRows {
			final = cmp.Or(s.descend(final.network, all, s.movable(), steps/2+2, func(*fit) bool { return true }), final)
		}
	case !memorised:
		calibration = s.calibrate(best.looOut, 0)
		if heldOut = s.answer(best, calibration); s.Fit < min(s.Rows, searchRows) {
			n := best.network
			if n.centers, _ = s.place(s.cloud(n.logAlpha, min(s.Rows, searchRows)), s.unitsOf(n)); s.unitsOf(n) == s.Fit && s.units == 0 {
				n.centers, _ = s.place(s.cloud(n.logAlpha, s.Rows), s.Rows)
			}
			if final = s.tuneRidge(n, all, 4); final != nil {
				calibration = s.calibrate(final.looOut, 0)
			}
		}
	}
	if final != nil && final.rows.len() < s.Rows {
		u := s.gather(final.network, span{0, s.Rows})
		final = s.solveSurely(final.network, u, max(final.ridge, s.ridge*float64(s.Rows)))
	}
	if final == nil || s.err != nil {
		return nil, cmp.Or(s.err, errNoFit)
	}
	s.report(final, refined != nil)
	solution, err := s.export(final.network, calibration)
	if err != nil {
		return nil, err
	}
	solution.HeldOut, solution.Curve = heldOut, s.curve
	return solution, nil
}

// answer returns the exported model's outputs for the held-out rows.
func (s *search) answer(f *fit, c calibration) []float64 {
	if s.heldOut.len() == 0 || s.err != nil {
		return nil
	}
	solution, err := s.export(f.network, c)
	if s.fail(err) {
		return nil
	}
	outputs, err := solution.Network.Predict(s.ctx, s.examples(s.heldOut))
	if s.fail(err) {
		return nil
	}
	return outputs.Float64s()
}

// heldOutError is NaN if no rows are held out.
func (s *search) heldOutError(f *fit) float64 {
	return s.Error(s.measure(f, train.Output, s.heldOut), s.Fit)
}

// record adds a fit to the learning curve, and returns its held-out error.
func (s *search) record(f *fit) float64 {
	training := (f.residual - f.ridge*floats.Dot(f.w, f.w)) / float64(f.rows.len()*s.Spec.Targets)
	s.curve = append(s.curve, tabular.Stage{Step: float64(s.passes), Training: training, HeldOut: s.heldOutError(f)})
	return s.curve[len(s.curve)-1].HeldOut
}

// start places centers under some relevances, and tries shared widths from their gap upwards.
func (s *search) start(logAlpha []float64, rows span) (best *fit) {
	const widest = 16 // times the spread; wider units are no more nearly linear
	cloud, n := s.cloud(logAlpha, rows.to), network{logAlpha: logAlpha}
	var gap float64
	n.centers, gap = s.place(cloud, cmp.Or(s.units, searchUnits(s.Fit)))
	if s.sigma > 0 {
		n.logSigma = []float64{math.Log(s.sigma)}
		return s.tuneRidge(n, rows, 10)
	}
	for width, worse := gap/2, 0; worse < 2 && width <= widest*max(cloud.spread(), gap) && s.err == nil; width *= 2 {
		n.logSigma = []float64{math.Log(width)}
		f := s.tuneRidge(n, rows, 10)
		if f != nil {
			n.ridge = min(f.ridge/10, f.size) // wider units need less
		}
		if better(f, best) {
			best, worse = f, 0
		} else if f == nil || f.looError > 1.02*best.looError {
			worse++
		}
	}
	return best
}

// tuneWidth walks from a network's width, while the leave-one-out error falls.
func (s *search) tuneWidth(n network, rows span) *fit {
	const step, most, leastGain = 0.35, 4, 0.005 // in the width's logarithm
	best := s.tuneRidge(n, rows, 10)
	for _, change := range []float64{-step, step} {
		start := best
		for i := 0; i < most && best != nil && s.sigma == 0; i++ {
			n = best.network
			n.logSigma = []float64{n.logSigma[0] + change}
			next := s.tuneRidge(n, rows, 10)
			if next == nil || next.looError > (1-leastGain)*best.looError {
				break
			}
			best = next
		}
		if best != start {
			break
		}
	}
	return best
}

// weighFeatures learns each input's relevance, and keeps it if it clearly helps.
func (s *search) weighFeatures(even *fit) *fit {
	const evaluations, leastGain = 20, 0.02
	if !s.relevance || s.learn == "weights" || s.Spec.Inputs == 1 {
		return even
	}
	from := even
	if logAlpha := s.screen(even.rows.to); logAlpha != nil {
		if screened := s.start(logAlpha, even.rows); better(screened, even) {
			from = screened
		}
	}
	weighed := s.descend(from.network, even.rows, []string{"log_alpha"}, evaluations, func(*fit) bool { return true })
	if weighed != nil {
		n := weighed.network
		n.centers, _ = s.place(s.cloud(n.logAlpha, even.rows.to), s.unitsOf(even.network))
		weighed = s.tuneWidth(n, even.rows)
	}
	if !better(weighed, from) {
		weighed = from
	}
	if weighed.looError > (1-leastGain)*even.looError || s.heldOutError(weighed) > s.heldOutError(even) {
		return even
	}
	s.record(weighed)
	return weighed
}

// memorise replaces a fit that has found nothing in a handful of rows, as with
// exclusive-or, where each row contradicts the others, by one that passes through them.
func (s *search) memorise(f *fit) (_ *fit, memorised bool) {
	if s.heldOut.len() > 0 || s.Rows >= 20 || s.ridge >= 0 || f.looError < f.squares/float64(len(f.looOut)) {
		return f, false
	}
	n := network{logAlpha: make([]float64, s.Spec.Inputs)}
	var gap float64
	n.centers, gap = s.place(s.cloud(n.logAlpha, s.Rows), cmp.Or(s.units, s.Rows))
	n.logSigma = []float64{math.Log(cmp.Or(s.sigma, gap/2))}
	exact := s.solveSurely(n, s.gather(n, f.rows), 1e-6)
	if exact == nil {
		return f, false
	}
	s.Options.Note("too few rows to tell a pattern from noise, so the network passes through them all")
	return exact, true
}

// enlarge triples the centers, and keeps them unless they do harm. It does so
// again for as long as that halves the error, as it can where there is no noise.
func (s *search) enlarge(best *fit, rows span) *fit {
	if best.rows != rows {
		best = cmp.Or(s.tuneRidge(best.network, rows, 10), best)
	}
	for s.units == 0 {
		n := best.network
		if n.centers, _ = s.place(s.cloud(n.logAlpha, min(s.Fit, searchRows)), min(3*s.unitsOf(n), mostUnits)); len(n.centers) <= len(best.centers) {
			break
		}
		small, large := best, s.tuneWidth(n, rows)
		// On a small table spare centers cost nothing, and lessen the luck of the draw.
		allowed := 0.99
		if s.Fit < smallTable {
			allowed = 1.01
		}
		if large == nil || large.looError > allowed*small.looError {
			break
		}
		best = large
		if s.record(best); large.looError > small.looError/2 {
			break
		}
	}
	return best
}

// movable names the arrays that refinement may move.
func (s *search) movable() (names []string) {
	if s.learn != "weights" {
		if names = append(names, "log_sigma"); s.relevance {
			names = append(names, "log_alpha")
		}
	}
	if s.learn == "all" {
		names = append(names, "centers")
	}
	return names
}

// refine moves each center and width, on one mini-batch after another if there are
// many rows, while the held-out error falls. It returns nil unless that beats the rival.
func (s *search) refine(small, rival *fit, judged span) (best *fit, steps int) {
	const (
		evaluations, perBatch = 200, 25
		window                = 10         // steps, over which the error must fall
		leastGain, catchingUp = 0.02, 0.15 // by this share, or by this while the rival is ahead
	)
	if s.heldOut.len() == 0 || s.movable() == nil {
		return nil, 0
	}
	if s.Spec.Task == graph.Classify && floats.Sum(s.losses(rival)) < fewMistakes {
		return nil, 0
	}
	n, toBeat := small.network, (1-clearGain)*s.heldOutError(rival)
	size := 1
	for _, length := range s.WidthShape(s.unitsOf(n), s.Spec.Inputs) {
		size *= length
	}
	n.logSigma = stretched(n.logSigma, size)
	var leastSoFar []float64
	least, going := math.Inf(1), true
	watch := func(f *fit) bool {
		if miss := s.record(f); miss < least {
			best, least, steps = f, miss, len(leastSoFar)
		}
		leastSoFar = append(leastSoFar, least)
		needed := leastGain
		if least > toBeat {
			needed = catchingUp
		}
		going = len(leastSoFar) <= window || least < (1-needed)*leastSoFar[len(leastSoFar)-1-window]
		return going
	}
	if batches := s.Fit / batchRows; batches < 2 {
		s.descend(n, span{0, s.Fit}, s.movable(), evaluations, watch)
	} else {
		for i := 0; i < evaluations/perBatch && going; i++ {
			from := i % batches * batchRows
			n = cmp.Or(s.descend(n, span{from, from + batchRows}, s.movable(), perBatch, watch), small).network
		}
	}
	if best != nil {
		best = s.tuneRidge(best.network, judged, 10)
	}
	if best == nil || !s.clearlyBeats(best, rival) {
		return nil, 0
	}
	return best, steps
}

// clearGain is the share of the held-out error that moving the centers must remove.
const clearGain = 0.1

// fewMistakes are too few for any network to make clearly fewer.
const fewMistakes = 8

// losses returns each held-out row's squared error or, for classes, 1 if it is
// misclassified: sharper outputs for rows that were right anyway are no gain.
func (s *search) losses(f *fit) []float64 {
	outputs, targets := s.measure(f, train.Output, s.heldOut), s.Spec.Targets
	losses := make([]float64, s.heldOut.len())
	for i := 0; i < len(losses) && outputs != nil; i++ {
		out := outputs[i*targets:][:targets]
		if losses[i] = s.Error(out, s.Fit+i); s.Spec.Task == graph.Classify {
			losses[i] = 1 - s.Target[(s.Fit+i)*targets+floats.MaxIdx(out)]
		}
	}
	return losses
}

// clearlyBeats reports whether a is better than b on the held-out rows, by more than their luck.
func (s *search) clearlyBeats(a, b *fit) bool {
	gains := s.losses(b)
	before, rows := stat.Mean(gains, nil), float64(len(gains))
	floats.Sub(gains, s.losses(a))
	gain, deviation := stat.MeanStdDev(gains, nil)
	// The margin is wide because a was itself picked on these rows.
	// A few large errors can hide a sure gain from the mean's standard error, though not from a count of wins.
	wins := float64(floats.Count(func(gain float64) bool { return gain > 0 }, gains))
	sure := gain > 3*deviation/math.Sqrt(rows) || gain > before/2 && wins > rows/2+math.Sqrt(rows)
	return sure && gain > clearGain*before
}

// report tells the user what was chosen.
func (s *search) report(f *fit, refined bool) {
	units, how := s.unitsOf(f.network), fmt.Sprintf("of width %.3g", math.Exp(f.logSigma[0]))
	if refined {
		how = "with learned widths"
		if s.learn == "all" {
			how = "with learned centers and widths"
		}
	}
	if units < s.units {
		s.Options.Note(fmt.Sprintf("setting units: lowered from %d to %d, one for each different row", s.units, units))
	}
	s.Options.Note(fmt.Sprintf("%d %s units %s, and a ridge of %.2g", units, s.Basis, how, f.ridge/float64(s.Rows)))
	most := slices.Max(f.logAlpha)
	if most == slices.Min(f.logAlpha) {
		return
	}
	order := make([]int, len(f.logAlpha))
	floats.ArgsortStable(slices.Clone(f.logAlpha), order)
	slices.Reverse(order)
	var ranked []string
	for _, i := range order[:min(len(order), 8)] {
		ranked = append(ranked, fmt.Sprintf("%q %.2g", s.Names[i], math.Exp(f.logAlpha[i]-most)))
	}
	s.Options.Note("most relevant: " + strings.Join(ranked, ", "))
}
