package train

import (
	"fmt"
	"math"
)

// runaway is the size past which a parameter counts as having diverged. Waiting
// for an overflow would let a run that is halfway there into an average.
const runaway = 1e15

// A DivergedError says where a run stopped making sense.
type DivergedError struct {
	Learner int    // counted from 1
	Trial   int    // counted from 1; with batches, the last of the batch
	Name    string // the first parameter, state or measure to go wrong
	Value   float64
}

func (e *DivergedError) Error() string {
	return fmt.Sprintf("learner %d diverged at trial %d: %s became %.3g; a smaller learning rate may help", e.Learner, e.Trial, e.Name, e.Value)
}

// divergence finds the first of a lane's variables that has run away, if any has.
func (p *program) divergence(memory []float64, lane int) (name string, value float64, found bool) {
	for i, place := range p.variables {
		limit := math.MaxFloat64
		if p.equations.Variables[i].Param {
			limit = runaway
		}
		for _, offset := range place.Offsets {
			if value := memory[offset+lane*place.Lane]; !(math.Abs(value) <= limit) {
				return p.equations.Variables[i].Leaf.Name, value, true
			}
		}
	}
	return "", 0, false
}
