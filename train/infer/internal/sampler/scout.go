package sampler

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A person's posterior often has modes that lie far apart, such as slow learning with firm choices, and fast learning with
// weak ones. A chain may take thousands of moves to meet one by chance, and seem to have converged meanwhile. So scouts
// climb from points scattered far wider than the group, and the peaks that they reach join the person's landmarks.
const (
	maxScouts   = 16 // of a person, in a window
	wideSteps   = 8
	ownSteps    = 6
	longestLeap = 1.5 // in any coordinate
	maxPeaks    = 6
	peakDepth   = 8 // how far a peak's log mass may lie below the best one's
)

// A peak is a point of one person, with the likelihood around it.
type peak struct {
	at []float64 // the coordinates in their first cell
	Slope
}

// A scouted peak is weighed under a group.
type scouted struct {
	peak
	around normal
	height float64 // of the posterior
}

func (s scouted) mass() float64 { return s.height - s.around.peak }

// A terrain is one person's posterior under a normal prior.
type terrain struct {
	*batch
	group       Draw
	person      int
	center, sds []float64
}

func (t terrain) offset(at []float64) []float64 {
	return floats.SubTo(make([]float64, len(at)), at, t.center)
}

func (t terrain) weigh(p peak) scouted {
	s := scouted{p, newNormal(t.own()), p.LogLik + logDeviation(t.offset(p.at), t.sds)}
	copy(s.around.mean, p.at)
	s.around.setPrecision(p.Information, t.Coordinates, t.sds)
	return s
}

// scout returns the best of some known peaks, and of those that so many scouts find, under a draw's group.
func (b *batch) scout(ctx context.Context, group Draw, person, scouts int, known []peak, random *rand.Rand) ([]scouted, error) {
	center := b.appendPoint(nil, group, b.People[person].Cells[0].Design, nil)[:b.own()]
	own := terrain{b, group, person, center, b.SDs(group)}
	wide := own
	wide.sds = slices.Clone(own.sds)
	floats.AddConst(1, wide.sds)
	starts := make([][]float64, scouts)
	for i := range starts {
		for k, sd := range wide.sds {
			starts[i] = append(starts[i], center[k]+sd*random.NormFloat64())
		}
	}
	// The group's own pull would draw most scouts along a ridge to the nearest mode, so they first climb under a weaker one.
	reached, err := wide.climb(ctx, starts, wideSteps)
	if err != nil {
		return nil, err
	}
	for i, s := range reached {
		starts[i] = s.at
	}
	found, err := own.climb(ctx, starts[:len(reached)], ownSteps)
	if err != nil {
		return nil, err
	}
	for _, p := range known {
		found = append(found, own.weigh(p))
	}
	return distinct(found), nil
}

// climb takes damped Newton steps from each start, side by side, and returns where those that were possible ended.
func (t terrain) climb(ctx context.Context, starts [][]float64, steps int) (found []scouted, err error) {
	type climber struct {
		best  scouted
		next  []float64
		share float64 // of Newton's step, which shrinks after a step down
	}
	var climbing []*climber
	for _, start := range starts {
		climbing = append(climbing, &climber{scouted{height: math.Inf(-1)}, start, 1})
	}
	all, cells := slices.Clone(climbing), len(t.People[t.person].Cells)
	for step := 0; step < steps && len(climbing) > 0; step++ {
		for _, c := range climbing {
			t.add(t.group, t.person, t.offset(c.next))
		}
		slopes, err := t.slopes(ctx)
		if err != nil {
			return nil, err
		}
		for i, c := range climbing {
			if reached := t.weigh(peak{c.next, total(slopes[i*cells:][:cells])}); reached.height > c.best.height {
				c.best, c.share = reached, min(2*c.share, 1)
			} else {
				c.share /= 4
			}
			c.next = nil
			if c.best.at != nil {
				c.next = c.best.uphill(t.offset(c.best.at), t.sds, c.share)
			}
		}
		climbing = slices.DeleteFunc(climbing, func(c *climber) bool { return c.next == nil })
	}
	for _, c := range all {
		if c.best.at != nil {
			found = append(found, c.best)
		}
	}
	return found, nil
}

// uphill returns the next point to try, or nil if there is little left to gain.
func (s scouted) uphill(deviation, sds []float64, share float64) []float64 {
	slope := slices.Clone(s.Slopes[:len(sds)])
	for k, sd := range sds {
		slope[k] -= deviation[k] / square(sd)
	}
	step := slices.Clone(slope)
	s.around.solve(step)
	if !(share*floats.Dot(step, slope) > 0.05) {
		return nil
	}
	floats.Scale(share*min(1, longestLeap/floats.Norm(step, math.Inf(1))), step)
	floats.Add(step, s.at)
	return step
}

// distinct keeps the heaviest peaks that lie apart.
func distinct(found []scouted) (kept []scouted) {
	slices.SortStableFunc(found, func(a, b scouted) int { return cmp.Compare(b.mass(), a.mass()) })
	for _, s := range found {
		near := func(other scouted) bool {
			return other.around.peak-other.around.standardise(make([]float64, len(s.at)), s.at) < float64(len(s.at))
		}
		if len(kept) < maxPeaks && s.mass() > found[0].mass()-peakDepth && !slices.ContainsFunc(kept, near) {
			kept = append(kept, s)
		}
	}
	return kept
}
