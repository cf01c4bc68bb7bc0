package engine

import (
	"context"
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"example.org/akin/internal/kernel"
)

// A team shares the parts of each batch among a machine's workers, for one Run.
//
// A step can take a few microseconds, less than waking a thread does, so between
// passes the workers spin. Any worker may take any part, so the team is never
// held up by one that has not been given a core.
type team struct {
	*kernelMachine
	ctx  context.Context
	feed Feed

	stage, first int // of the current pass; written before it is announced

	pass      paddedCounter   // announces passes, counting from 1; dismissed ends the Run
	claimed   []paddedCounter // the last pass in which each part was taken
	remaining paddedCounter   // parts of the current pass that are not finished
	helpers   sync.WaitGroup
}

const dismissed = -1

// A paddedCounter has its cache line to itself.
type paddedCounter struct {
	atomic.Int64
	_ [120]byte
}

func newTeam(ctx context.Context, m *kernelMachine, feed Feed) *team {
	t := &team{kernelMachine: m, ctx: ctx, feed: feed, claimed: make([]paddedCounter, m.Parts)}
	for index := 1; index < len(m.workers); index++ {
		t.helpers.Go(func() {
			for pass := int64(0); ; t.work(index, pass) {
				spinUntil(func() bool { return t.pass.Load() != pass })
				if pass = t.pass.Load(); pass == dismissed {
					return
				}
			}
		})
	}
	return t
}

func (t *team) dismiss() {
	t.pass.Store(dismissed)
	t.helpers.Wait()
}

// step takes one step on the batch that starts at an entry.
func (t *team) step(first int) error {
	for stage := kernel.FirstStepStage; stage < len(t.Stages); stage++ {
		if !t.Stages[stage].PerTile {
			t.workers[0].stages[stage]()
			continue
		}
		t.stage, t.first = stage, first
		t.remaining.Store(int64(t.Parts))
		t.work(0, t.pass.Add(1))
		spinUntil(func() bool { return t.remaining.Load() == 0 })
		if err := t.ctx.Err(); err != nil {
			return err // the totals may be incomplete
		}
	}
	return nil
}

// work takes what parts it can, starting with those that this worker had last
// time, whose data are likely to be in its cache.
func (t *team) work(index int, pass int64) {
	fetched := false
	for i := range t.Parts {
		part := (index*t.Parts/len(t.workers) + i) % t.Parts
		if claim := &t.claimed[part]; claim.Load() == pass-1 && claim.CompareAndSwap(pass-1, pass) {
			if index > 0 && !fetched {
				t.workers[index].prefetch(t.Stages[t.stage].Reads)
				fetched = true
			}
			t.workers[index].runPart(t.ctx, &t.feed, t.stage, t.first, part)
			t.remaining.Add(-1)
		}
	}
}

// prefetch reads buffers that another core has just written. In one sweep the
// cache misses overlap; spread through the arithmetic, each would be waited for.
func (w *worker) prefetch(buffers []*kernel.Buffer) {
	var seen uint64
	for _, b := range buffers {
		values := w.memory[kernel.Shared][b.Offset:][:b.Size]
		for i := 0; i < len(values); i += cacheLine {
			seen |= math.Float64bits(values[i])
		}
	}
	w.seen = seen
}

func spinUntil(done func() bool) {
	const spinsPerYield = 2000
	for spins := 1; !done(); spins++ {
		if spins%spinsPerYield == 0 {
			runtime.Gosched()
		}
	}
}
