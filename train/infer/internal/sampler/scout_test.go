package sampler

import (
	"context"
	"math"
	"slices"
	"testing"
)

// A ridge is a likelihood that rises gently towards a narrow peak at 4.
type ridge struct{ Scorer }

func (ridge) Slopes(_ context.Context, _ []int, points []float64) (slopes []Slope, _ error) {
	const height, variance = 24, 0.09
	for _, x := range points {
		bump := height * math.Exp(-square(x-4)/(2*variance))
		slopes = append(slopes, Slope{2*x + bump, []float64{2 - bump*(x-4)/variance}, []float64{bump / variance}})
	}
	return slopes, nil
}

// The peak lies 8 sds from the group's mean, and yet is about as high as the mode beside that.
func TestScoutsFollowARidgeAgainstTheGroupsPull(t *testing.T) {
	m := &Model{Coordinates: 1, Means: []float64{0}, Spreads: []float64{1}, NewScorer: func() Scorer { return ridge{} }}
	m.People = []Person{{Trials: 1, Cells: []Cell{{Design: []float64{1}}}}}
	for seed := range uint64(20) {
		peaks, err := m.newBatch().scout(t.Context(), Draw{0, 0.5, 0}, 0, 4, nil, generator(seed, 0, 0))
		if err != nil || !slices.ContainsFunc(peaks, func(s scouted) bool { return math.Abs(s.at[0]-4) < 0.2 }) {
			t.Errorf("seed %d: found %v, with the error %v; want a peak near 4", seed, peaks, err)
		}
	}
}
