package study

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.org/akin/train"
)

// A Likelihood is how probable people's responses are at one point.
type Likelihood struct {
	Log         float64   // minus infinity if a learner diverged
	Slopes      []float64 // of Log, by each element of the point
	Information []float64 // Fisher's, a square matrix in row-major order
}

// ResponseCount returns the number of trials on which somebody responded.
func (s *Simulation) ResponseCount() (count int) {
	if s.study.response == nil {
		return 0
	}
	for _, learner := range s.learners {
		for _, row := range s.study.schedules[learner].rows {
			if s.study.response[row] >= 0 {
				count++
			}
		}
	}
	return count
}

// Likelihoods scores the responses at each point, which gives values, side by
// side, to the free parameters named in vary. Without slopes it fills in only Log.
func (s *Simulation) Likelihoods(ctx context.Context, vary []string, points [][]float64, slopes bool) ([]Likelihood, error) {
	if s.study.response == nil {
		return nil, s.study.noResponses()
	}
	results := make([]Likelihood, len(points))
	if len(points) == 0 {
		return results, nil
	}
	n := 0
	if slopes {
		n = len(points[0])
		for i := range results {
			results[i].Slopes, results[i].Information = make([]float64, n), make([]float64, n*n)
		}
	}
	add := func(point int, times float64, r *train.Result) {
		l := &results[point]
		if r.Diverged {
			l.Log = math.Inf(-1)
			return
		}
		for row := range slices.Chunk(r.Values, 1+n) {
			l.Log += times * row[0]
			floats.AddScaled(l.Slopes, times, row[1:])
		}
		floats.AddScaled(l.Information, times, r.Information)
	}
	j := job{train.Plan{Measures: []string{train.LogLik}, Vary: vary, Slopes: slopes, Information: slopes}, perLearner, points}
	if d := s.digest(); d != nil {
		return results, s.runDigest(ctx, d, j, func(point int, weights []weight, r *train.Result) { add(point, weights[0].times, r) })
	}
	return results, s.run(ctx, j, func(point, _ int, r *train.Result) error {
		add(point, 1, r)
		return nil
	})
}

func (s *Study) noResponses() error {
	return fmt.Errorf("%s has no column response", s.Name)
}
