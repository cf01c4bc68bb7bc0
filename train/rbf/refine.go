package rbf

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.org/akin/graph"
	"example.org/akin/train"
)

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
	const evaluations, perBatch = 200, 50
	// Over a window of steps the error must fall by a share, and by more while the rival is ahead.
	const leastGain, catchingUp = 0.02, 0.15
	window := 10
	if s.unitsOf(small.network) < 50 { // few units have far to go, and their steps are cheap
		window = 40
	}
	if s.heldOut.len() < fewRows || s.movable() == nil {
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
		best = s.tuneRidge(best.network, judged)
	}
	if best == nil || !s.clearlyBeats(best, rival) {
		return nil, 0
	}
	return best, steps
}

// clearGain is the share of the held-out error that moving the centers must remove.
const clearGain = 0.1

// With fewer held-out rows or mistakes than these, no network can be clearly better.
const fewRows, fewMistakes = 12, 8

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
	margin := distuv.StudentsT{Sigma: deviation / math.Sqrt(rows), Nu: rows - 1}.Quantile(0.999)
	sure := gain > margin || gain > before/2 && wins > rows/2+1.2*math.Sqrt(rows)
	return sure && gain > clearGain*before
}
