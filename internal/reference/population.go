package reference

import (
	"fmt"
	"sync"
)

// A Population is groups of learners who are shown the model's own exemplars.
type Population struct {
	Labels [][]int // [group][exemplar]: its category
	// Order is [groups, Learners, Trials]: the exemplar shown.
	Order            []int32
	Learners, Trials int
	Block            int // trials to a point of the curves; it must divide Trials
}

// Curves returns the mean of 1 - P(correct) for each group and block. The
// learners are split over the given number of threads, which does not change the result.
func (m ALCOVE) Curves(p Population, threads int) [][]float64 {
	learners, blocks := len(p.Labels)*p.Learners, p.Trials/p.Block
	if len(p.Order) != learners*blocks*p.Block {
		panic(fmt.Sprintf("reference: an order of %d is not %d learners' %d blocks of %d", len(p.Order), learners, blocks, p.Block))
	}
	errors := make([]float64, learners*blocks)
	run := func(from, to int) {
		l := m.NewLearner()
		for n := from; n < to; n++ {
			l.reset()
			labels := p.Labels[n/p.Learners]
			for b := n * blocks; b < (n+1)*blocks; b++ {
				sum := 0.0
				for _, j := range p.Order[b*p.Block:][:p.Block] {
					sum += l.Trial(m.Exemplars[int(j)*m.Dims:], labels[j])
				}
				errors[b] = sum
			}
		}
	}
	threads = max(1, min(threads, learners))
	var running sync.WaitGroup
	for i := 1; i < threads; i++ {
		running.Go(func() { run(learners*i/threads, learners*(i+1)/threads) })
	}
	run(0, learners/threads)
	running.Wait()

	curves, weight := make([][]float64, len(p.Labels)), 1/float64(p.Learners*p.Block)
	for g := range curves {
		curves[g] = make([]float64, blocks)
		for n := g * p.Learners; n < (g+1)*p.Learners; n++ {
			for b, sum := range errors[n*blocks:][:blocks] {
				curves[g][b] += weight * sum
			}
		}
	}
	return curves
}
