package ordered

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"testing"
)

func square(_ context.Context, job int, result *int) error {
	for range job * 7 % 5 { // so that jobs finish out of order
		runtime.Gosched()
	}
	*result = job * job
	return nil
}

func TestResultsArriveInOrder(t *testing.T) {
	for _, count := range []int{0, 1, 5, 500} {
		for _, workers := range []int{1, 2, 7} {
			next := 0
			err := Run(t.Context(), count, workers, square, func(job int, result *int) error {
				if job != next || *result != job*job {
					return fmt.Errorf("job %d gave %d when job %d was due", job, *result, next)
				}
				next++
				return nil
			})
			if err != nil || next != count {
				t.Errorf("%d workers delivered %d of %d jobs: %v", workers, next, count, err)
			}
		}
	}
}

func TestTheEarliestFailureEndsTheRun(t *testing.T) {
	delivered := 0
	err := Run(t.Context(), 1000, 4, func(ctx context.Context, job int, result *int) error {
		if _ = square(ctx, job, result); job >= 40 {
			return fmt.Errorf("job %d", job)
		}
		return nil
	}, func(int, *int) error { delivered++; return nil })
	if err == nil || err.Error() != "job 40" || delivered != 40 {
		t.Errorf("got %v after %d deliveries, want job 40 after 40", err, delivered)
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := Run(ctx, 1<<30, 3, square, func(int, *int) error { cancel(); return nil })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want cancellation", err)
	}
}
