package benchmarks

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"example.org/akin/internal/reference"
	"example.org/akin/train"
)

var awkwardSizes = []int{1, 3, 7, 9, 33, 100, 1000}

// A family makes a workload from the sizes of its four axes, with enough steps to be timed.
type family struct {
	name, axes string
	build      func(a, b, c, d, steps int) workload
}

var families = []family{
	{"alcove", "learners, dimensions, exemplars, categories", func(learners, dims, exemplars, categories, steps int) workload {
		w := wideALCOVE(alcoveSizes{exemplars, dims, categories, learners, steps + 8, steps + 8})
		// Steps grow with the sizes, and chaotic learning would not repeat to the checksum's digits.
		w.model.RateW, w.model.RateAlpha = 0.03/float64(exemplars), 0.001/float64(categories*dims)
		return w
	}},
	{"rbf", "rows, inputs, centers, outputs", func(rows, dims, centers, outputs, steps int) workload {
		return rbf(1, reference.RBF{Dims: dims, Centers: centers, Outputs: outputs}, 2, 2, reference.Training{Rows: rows, Steps: 2 * steps, Rate: 1e-5})
	}},
	{"mlp", "rows, inputs, hidden units, classes", func(rows, inputs, hidden, classes, steps int) workload {
		return classifier([]int{inputs, hidden, classes}, 2, reference.Training{Rows: rows, Steps: 2 * steps, Rate: 1e-4})
	}},
}

// BenchmarkSizes looks for cliffs. It tries every combination of awkward sizes
// but the very largest, and reports how many times faster than hand-coded Go
// the compiled engine is at worst, and at the median. Run it with -benchtime 1x.
func BenchmarkSizes(b *testing.B) {
	const mostWork, workPerRun = 12e6, 3e5
	type result struct {
		sizes   [4]int
		speedUp float64
	}
	for _, f := range families {
		b.Run(f.name, func(b *testing.B) {
			var results []result
			for i := range 7 * 7 * 7 * 7 {
				s := [4]int{awkwardSizes[i/343], awkwardSizes[i/49%7], awkwardSizes[i/7%7], awkwardSizes[i%7]}
				work := s[0] * s[2] * (s[1] + s[3] + 10)
				if work > mostWork {
					continue
				}
				w := f.build(s[0], s[1], s[2], s[3], 3+workPerRun/(work+500))
				ours, theirs := w.prepare(b, akin(train.Compiled)), w.prepare(b, hand)
				if got, want := ours(), theirs(); !matches(got, want, 1e-8) {
					b.Fatalf("%s = %v: checksum is %v, want %v", f.axes, s, got, want)
				}
				speedUp := func(runs int) float64 { return float64(fastest(theirs, runs)) / float64(fastest(ours, runs)) }
				r := result{s, speedUp(2)}
				if r.speedUp < 2 { // the worst cases are worth timing well
					r.speedUp = speedUp(15)
				}
				results = append(results, r)
			}
			slices.SortFunc(results, func(x, y result) int { return cmp.Compare(x.speedUp, y.speedUp) })
			b.Logf("the worst of %d combinations of %s:", len(results), f.axes)
			for _, r := range results[:8] {
				b.Logf("%v: %.2f", r.sizes, r.speedUp)
			}
			b.ReportMetric(results[0].speedUp, "worst-speed-up")
			b.ReportMetric(results[len(results)/2].speedUp, "median-speed-up")
		})
	}
}

func fastest(run func() []float64, runs int) time.Duration {
	best := time.Hour
	for range runs {
		start := time.Now()
		run()
		best = min(best, time.Since(start))
	}
	return best
}

// BenchmarkSetup is what building and compiling add to a workload's first run.
func BenchmarkSetup(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			work := w.build()
			prepare := func() func() []float64 { return work.prepare(b, akin(train.Compiled)) }
			setup := fastest(func() []float64 { return prepare()() }, 9) - fastest(prepare(), 9)
			b.ReportMetric(setup.Seconds()*1000, "setup-ms")
		})
	}
}

// BenchmarkSingleLearner is ALCOVE with no other learners to fill the lanes.
func BenchmarkSingleLearner(b *testing.B) {
	for _, s := range []alcoveSizes{{8, 3, 2, 1, 4096, 16}, {512, 16, 4, 1, 1024, 128}} {
		for _, e := range []engine{akin(train.Compiled), hand} {
			b.Run(fmt.Sprint(s.exemplars, "/", e.name), func(b *testing.B) { comparedJob(b, wideALCOVE(s), e).time(b) })
		}
	}
}

// BenchmarkUnderflow narrows the units of rbf-minibatch until most activations,
// and then all, are subnormal or zero.
func BenchmarkUnderflow(b *testing.B) {
	for _, sigma := range []float64{1.5, 0.08, 0.01} {
		w := rbf(30, reference.RBF{Dims: 16, Centers: 128, Outputs: 4}, sigma, 16, reference.Training{Rows: 256, Steps: 160, Rate: 1e-6})
		for _, e := range []engine{akin(train.Compiled), akin(train.Portable)} {
			b.Run(fmt.Sprint("sigma=", sigma, "/", e.name), func(b *testing.B) { comparedJob(b, w, e).time(b) })
		}
	}
}
