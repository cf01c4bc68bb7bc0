package search

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

const (
	mostRounds  = 300
	firstRadius = 0.1  // of a walker's first step
	leastStep   = 1e-9 // a walker that cannot go this far is at a kink
	leastGain   = 1e-6 // over the last few rounds, for a walker to go on
	memory      = 4    // rounds over which a gain is measured
	patience    = 10   // a walker stops if this many such gains would not bring it level with the best
	sameValley  = 0.01 // walkers this close follow the lower one
)

// dampings multiply a walker's damping in each round. All are tried side by side,
// which costs less than the slopes do, and steps over small ridges.
var dampings = []float64{1.0 / 100, 1.0 / 10, 1, 10}

// A walker goes downhill from one start.
type walker struct {
	Point
	shape     *Shape // nil once the walker has moved
	damping   float64
	history   []float64 // of its values
	converged bool
	leader    *walker // that it has joined
}

// last returns the walker that finished this one's path.
func (w *walker) last() *walker {
	for w.leader != nil {
		w = w.leader
	}
	return w
}

// descend takes Levenberg-Marquardt steps from all starts in lock step.
func (s *searcher) descend(ctx context.Context, starts []Point) ([]*walker, error) {
	all := make([]*walker, len(starts))
	for i, start := range starts {
		all[i] = &walker{Point: start, history: []float64{start.Value}}
	}
	active := slices.Clone(all)
	for round := 0; round < mostRounds && len(active) > 0; round++ {
		if err := s.survey(ctx, active); err != nil {
			return nil, err
		}
		var places [][]float64
		for _, w := range active {
			for _, factor := range dampings {
				places = append(places, w.step(w.damping*factor))
			}
		}
		tried, err := s.evaluate(ctx, places)
		if err != nil {
			return nil, err
		}
		for i, w := range active {
			w.move(tried[i*len(dampings):][:len(dampings)])
		}
		slices.SortStableFunc(all, func(a, b *walker) int { return lower(a.Point, b.Point) })
		active = slices.DeleteFunc(active, func(w *walker) bool { return w.finished(all) })
	}
	return all, nil
}

// survey gives a shape to each walker that lacks one.
func (s *searcher) survey(ctx context.Context, walkers []*walker) error {
	moved := slices.DeleteFunc(slices.Clone(walkers), func(w *walker) bool { return w.shape != nil })
	if len(moved) == 0 {
		return nil
	}
	places := make([][]float64, len(moved))
	for i, w := range moved {
		places[i] = w.At
	}
	shapes, err := s.Shapes(ctx, places)
	if err != nil {
		return err
	}
	for i, w := range moved {
		if w.shape = &shapes[i]; w.damping == 0 {
			w.damping = floats.Norm(w.shape.Gradient, 2) / firstRadius
		}
	}
	return nil
}

// step returns the lowest place in the cube by the walker's damped shape. An axis
// that would leave the cube is pinned to its face, and the rest are solved again.
func (w *walker) step(damping float64) []float64 {
	n, gradient := len(w.At), w.shape.Gradient
	to, free := slices.Clone(w.At), make([]int, 0, n)
	for i, x := range w.At {
		if !(x <= 0 && gradient[i] > 0 || x >= 1 && gradient[i] < 0) {
			free = append(free, i)
		}
	}
	buffer := make([]float64, n*n+n)
	for m := len(free); m > 0; m = len(free) {
		a, b := buffer[:m*m], buffer[n*n:][:m]
		for row, i := range free {
			b[row] = -gradient[i]
			for j, c := range w.shape.Curvature[i*n:][:n] {
				b[row] -= c * (to[j] - w.At[j])
			}
			for column, j := range free {
				a[row*m+column] = w.shape.Curvature[i*n+j]
			}
			a[row*m+row] += damping + 1e-12*a[row*m+row]
		}
		factor, ok := lapack64.Potrf(blas64.Symmetric{N: m, Stride: m, Data: a, Uplo: blas.Upper})
		if !ok {
			break
		}
		lapack64.Potrs(factor, blas64.General{Rows: m, Cols: 1, Stride: 1, Data: b})
		if floats.HasNaN(b) {
			break
		}
		pinned, reach := -1, 1.0 // the first face that the step meets
		for row, i := range free {
			if x := w.At[i] + b[row]; x != clip(x) && (clip(x)-w.At[i])/b[row] <= reach {
				pinned, reach = row, (clip(x)-w.At[i])/b[row]
			}
		}
		if pinned < 0 {
			for row, i := range free {
				to[i] = clip(w.At[i] + b[row])
			}
			break
		}
		to[free[pinned]] = clip(w.At[free[pinned]] + b[pinned])
		free = slices.Delete(free, pinned, pinned+1)
	}
	return to
}

// move takes the best of the steps that were tried, if any goes down.
func (w *walker) move(tried []Point) {
	best := 0
	for i, p := range tried {
		if p.Value < tried[best].Value {
			best = i
		}
	}
	if !(tried[best].Value < w.Value) {
		w.converged = floats.Distance(tried[len(tried)-1].At, w.At, 2) < leastStep
		// Go straight to dampings that shorten the step, however slight they have become.
		length := floats.Distance(tried[len(tried)-1].At, w.At, 2)
		w.damping = max(w.damping*1e4, floats.Norm(w.shape.Gradient, 2)/max(length, leastStep))
		return
	}
	w.Point, w.shape, w.damping = tried[best], nil, max(w.damping*dampings[best], 1e-9)
	w.history = append(w.history, w.Value)
	w.converged = w.gain() < leastGain
}

// gain returns how far the walker has come down in its last few moves.
func (w *walker) gain() float64 {
	if len(w.history) <= memory {
		return math.Inf(1)
	}
	return w.history[len(w.history)-1-memory] - w.Value
}

// finished reports whether a walker need go no further, given all of them, lowest first.
func (w *walker) finished(all []*walker) bool {
	for _, other := range all[:slices.Index(all, w)] {
		if other.leader == nil && floats.Distance(other.At, w.At, 2) < sameValley {
			w.leader = other
			return true
		}
	}
	return w.converged || patience*w.gain() < w.Value-all[0].Value
}
