package sampler

import (
	"context"
	"math/rand/v2"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Chains is how many are run.
const Chains = 4

// The first windows raise the likelihood's power to 1, so that no chain is caught in the first mode that it meets.
const (
	annealedWindows = 6
	shortestWindow  = 8 // iterations
	leastWarmUp     = (annealedWindows + 2) * shortestWindow
)

// A Run is chains that can be taken further.
type Run struct {
	Iterations int // of each chain so far
	Keep       int // past so many draws in a chain, it is thinned

	model   *Model
	seed    uint64
	workers int
	chains  []*chain
	tuning  *tuning
	windows int
	every   int // iterations to a stored draw
}

// generator returns the random numbers of a chain or a person, in one stage of the work.
func generator(seed uint64, stage, number int) *rand.Rand {
	return rand.New(rand.NewPCG(seed, 0x9E3779B97F4A7C15*(uint64(stage)<<32+uint64(number)+1)))
}

// Start places the chains. Their draws depend on the seed, and not on the number of workers.
func Start(ctx context.Context, m *Model, seed uint64, workers int) (*Run, error) {
	r := &Run{model: m, seed: seed, workers: workers, every: 1, Keep: 2000}
	for number := range Chains {
		c := newChain(m, generator(seed, 0, number))
		if err := c.start(ctx); err != nil {
			return nil, err
		}
		c.draws, c.tally = []Draw{slices.Clone(c.state)}, m.newTally()
		r.chains = append(r.chains, c)
	}
	return r, nil
}

// Advance tunes the proposals to the recent draws, and runs one window with them, to at most limit iterations
// in all. Windows grow with the run, so tuning dies away. It calls progress from one goroutine at a time.
func (r *Run) Advance(ctx context.Context, limit int, progress func(iterations int)) error {
	tuned, err := r.tune(ctx)
	if err != nil {
		return err
	}
	r.tuning = tuned
	r.windows++
	end := r.Iterations + shortestWindow
	if r.Iterations >= leastWarmUp {
		end = r.Iterations + r.Iterations/3
	}
	end = min(end, limit)
	for _, c := range r.chains {
		c.tuning, c.tally = tuned, r.model.newTally()
	}
	// The chains keep abreast, so that an interruption loses little.
	for stride := max(1, min(64, 20_000/r.model.drawSize())); r.Iterations < end; {
		if err := r.iterate(ctx, min(stride, end-r.Iterations)); err != nil {
			return err
		}
		progress(r.Iterations)
	}
	r.forget()
	return nil
}

func (r *Run) iterate(ctx context.Context, iterations int) error {
	var group errgroup.Group
	group.SetLimit(r.workers)
	added, failures := make([][]Draw, Chains), make([]error, Chains)
	for number, c := range r.chains {
		group.Go(func() error {
			for i := r.Iterations + 1; i <= r.Iterations+iterations && failures[number] == nil; i++ {
				failures[number] = c.iterate(ctx)
				if i%r.every == 0 {
					added[number] = append(added[number], slices.Clone(c.state))
				}
			}
			return nil
		})
	}
	_ = group.Wait() // the first chain's failure is reported, and not the earliest
	if at := slices.IndexFunc(failures, func(err error) bool { return err != nil }); at >= 0 {
		return failures[at]
	}
	for number, c := range r.chains {
		c.draws = append(c.draws, added[number]...)
	}
	r.Iterations += iterations
	return nil
}

// warmUp is how many of the iterations so far are left out: a quarter, since a slow run has also been slow to settle.
func (r *Run) warmUp() int {
	return min(max(leastWarmUp, r.Iterations/4), r.Iterations-min(r.Iterations, shortestWindow))
}

// forget drops the warm-up's draws, and every other one of the rest if they are many.
func (r *Run) forget() {
	kept := r.Iterations/r.every - r.warmUp()/r.every
	thin := kept > r.Keep
	for _, c := range r.chains {
		c.draws = slices.Delete(c.draws, 0, max(len(c.draws)-kept, 0))
		if thin {
			var halved []Draw
			for i := (len(c.draws) - 1 + r.Iterations/r.every) % 2; i < len(c.draws); i += 2 {
				halved = append(halved, c.draws[i])
			}
			c.draws = halved
		}
	}
	if thin {
		r.every *= 2
	}
}

// Settled reports whether the draws are all from after the least warm-up.
func (r *Run) Settled() bool { return r.warmUp() >= leastWarmUp }

// Draws returns those of one chain after another. The chains are equally long.
func (r *Run) Draws() (draws []Draw) {
	for _, c := range r.chains {
		draws = append(draws, c.draws...)
	}
	return draws
}
