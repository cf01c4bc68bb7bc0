package layers

import (
	"fmt"
	"slices"

	"example.org/akin/graph"
)

// maxCues limits [Cues], whose number doubles with every feature.
const maxCues = 100_000

// Cues returns 1 for each configural cue that x [D] has and 0 for the others
// (Gluck and Bower, 1988). A cue is a set of one or more feature values that
// occur together in one of exemplars [J, D], which must be constant. A feature
// that is 0 in present [D] matches no value.
func Cues(x, present, exemplars graph.Expr) graph.Expr {
	m, features := exemplars.Model(), x.Len()
	if !slices.Equal(exemplars.Shape(), []int{exemplars.Len(), features}) {
		m.Errorf("cues: %v must have a column for each feature of %v", exemplars, x)
		return x
	}
	var values, used []float64 // a row for each cue
	seen := map[string]bool{}
	for exemplar := range slices.Chunk(exemplars.Values(), features) {
		for subset := 1; subset>>features == 0; subset++ {
			if len(seen) > maxCues || 1<<min(features, 30) > maxCues {
				m.Errorf("cues: %d features with these values make more than the limit of %d cues", features, maxCues)
				return x
			}
			value, use := make([]float64, features), make([]float64, features)
			for i := range features {
				if subset>>i&1 == 1 {
					value[i], use[i] = exemplar[i]+0, 1 // adding 0 turns -0 into 0
				}
			}
			if key := fmt.Sprint(subset, value); !seen[key] {
				seen[key], values, used = true, append(values, value...), append(used, use...)
			}
		}
	}
	parts := m.Constant(used, len(seen), features)
	matches := x.Equal(m.Constant(values, len(seen), features)).Mul(present)
	return matches.Mul(parts).Sum(-1).Equal(parts.Sum(-1))
}
