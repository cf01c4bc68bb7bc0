package reference

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

// Each loss is written again here, straight from its equation, and the
// gradients are held to finite differences of that. The tests in benchmarks
// hold whole runs to the checksums of other implementations.

// source gives values that are in general position: rapid's own favour 0 and
// ties, where differences cross kinks.
type source struct{ *rand.Rand }

func newSource(seed uint64) source { return source{rand.New(rand.NewPCG(seed, 0))} }

func (s source) values(n int, lo, hi float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = lo + (hi-lo)*s.Float64()
	}
	return values
}

func (s source) params(net Network) (params [][]float64) {
	for _, n := range net.Lengths() {
		params = append(params, s.values(n, -1, 1))
	}
	if r, ok := net.(RBF); ok {
		params[1] = s.values(r.Centers, 0.5, 2)
	}
	return params
}

func size(t *rapid.T, name string) int { return rapid.IntRange(1, 9).Draw(t, name) }

func near[T any](t rapid.TB, what string, got, want T, tolerance float64) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(tolerance, tolerance)); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// checkGradients compares with loss, which must read params.
func checkGradients(t *rapid.T, gotLoss float64, grads, params [][]float64, loss func() float64) {
	near(t, "loss", gotLoss, loss(), 1e-12)
	for i, p := range params {
		start := slices.Clone(p)
		want := fd.Gradient(nil, func(at []float64) float64 {
			copy(p, at)
			return loss()
		}, start, &fd.Settings{Formula: fd.Central, Step: 1e-6})
		copy(p, start)
		near(t, "gradient", grads[i], want, 1e-7*(1+gotLoss))
	}
}

func TestRBFGradients(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, rows := newSource(rapid.Uint64().Draw(t, "seed")), size(t, "rows")
		net := RBF{Dims: size(t, "dims"), Centers: size(t, "centers"), Outputs: size(t, "outputs")}
		params, x, targets := s.params(net), s.values(rows*net.Dims, -1, 1), s.values(rows*net.Outputs, -1, 1)
		copy(x, params[0][:net.Dims]) // a row on a center
		loss, grads := Gradients(net, params, x, targets)
		checkGradients(t, loss, grads, params, func() (loss float64) {
			for n := range rows {
				miss := slices.Clone(targets[n*net.Outputs:][:net.Outputs])
				for j, sigma := range params[1] {
					d := floats.Distance(x[n*net.Dims:][:net.Dims], params[0][j*net.Dims:][:net.Dims], 2)
					floats.AddScaled(miss, -math.Exp(-d*d/(2*sigma*sigma)), params[2][j*net.Outputs:][:net.Outputs])
				}
				loss += floats.Dot(miss, miss)
			}
			return loss
		})
	})
}

// mlpLoss also returns how near any hidden unit comes to ReLU's kink without being on it.
func mlpLoss(net MLP, params [][]float64, x, targets []float64) (loss, clearance float64) {
	rows, clearance := len(x)/net.Sizes[0], math.Inf(1)
	y := mat.NewDense(rows, net.Sizes[0], x)
	for l, outputs := range net.Sizes[1:] {
		var z mat.Dense
		z.Mul(y, mat.NewDense(net.Sizes[l], outputs, params[0]))
		bias := make([]float64, outputs)
		if params = params[1:]; net.Bias {
			bias, params = params[0], params[1:]
		}
		z.Apply(func(_, o int, v float64) float64 {
			if v += bias[o]; len(params) == 0 || v == 0 {
				return v
			}
			clearance = min(clearance, math.Abs(v))
			return max(v, 0)
		}, &z)
		y = &z
	}
	for n := range rows {
		row := y.RawRowView(n)
		for k, v := range row {
			if t := targets[n*len(row)+k]; net.CrossEntropy {
				loss -= t * (v - floats.LogSumExp(row))
			} else {
				loss += (t - v) * (t - v) / 2
			}
		}
	}
	return loss, clearance
}

func TestMLPGradients(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, rows := newSource(rapid.Uint64().Draw(t, "seed")), size(t, "rows")
		net := MLP{
			Sizes: rapid.SliceOfN(rapid.IntRange(1, 6), 2, 5).Draw(t, "sizes"),
			Bias:  rapid.Bool().Draw(t, "bias"), CrossEntropy: rapid.Bool().Draw(t, "cross-entropy"),
		}
		inputs, outputs := net.widths()
		params, x, targets := s.params(net), s.values(rows*inputs, -1, 1), s.values(rows*outputs, 0, 1)
		if _, clearance := mlpLoss(net, params, x, targets); clearance < 1e-4 {
			t.Skip("a difference could cross a kink")
		}
		loss, grads := Gradients(net, params, x, targets)
		checkGradients(t, loss, grads, params, func() float64 {
			loss, _ := mlpLoss(net, params, x, targets)
			return loss
		})
	})
}

func TestReLUHasNoSlopeAtZero(t *testing.T) {
	_, grads := Gradients(MLP{Sizes: []int{1, 1, 1}}, [][]float64{{0}, {1}}, []float64{1}, []float64{1})
	near(t, "gradient", grads, [][]float64{{0}, {0}}, 0)
}

func drawALCOVE(t *rapid.T, s source) ALCOVE {
	m := ALCOVE{
		Dims: size(t, "dims"), Categories: size(t, "categories"), C: 1.5, Phi: 2, RateW: 0.3, RateAlpha: 0.9,
		Absent: float64(rapid.IntRange(-1, 0).Draw(t, "absent")), Strict: rapid.Bool().Draw(t, "strict"),
	}
	m.Exemplars = s.values(size(t, "exemplars")*m.Dims, 0, 1)
	return m
}

func alcoveOutputs(m ALCOVE, w, alpha, x []float64) []float64 {
	o, exemplars := make([]float64, m.Categories), len(m.Exemplars)/m.Dims
	for j := range exemplars {
		distance := 0.0
		for i := range alpha {
			distance += alpha[i] * math.Abs(m.Exemplars[j*m.Dims+i]-x[i])
		}
		for k := range o {
			o[k] += w[k*exemplars+j] * math.Exp(-m.C*distance)
		}
	}
	return o
}

func TestALCOVEGradients(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newSource(rapid.Uint64().Draw(t, "seed"))
		m := drawALCOVE(t, s)
		w, alpha := s.values(m.Categories*len(m.Exemplars)/m.Dims, -3, 3), s.values(m.Dims, 0, 0.5)
		x, category := s.values(m.Dims, 0, 1), s.IntN(m.Categories)
		if rapid.Bool().Draw(t, "on an exemplar") {
			copy(x, m.Exemplars)
		}
		loss, dW, dAlpha := m.Gradients(w, alpha, x, category)
		checkGradients(t, loss, [][]float64{dW, dAlpha}, [][]float64{w, alpha}, func() (loss float64) {
			for k, o := range alcoveOutputs(m, w, alpha, x) {
				strict, humble := m.Absent, min(m.Absent, o)
				if k == category {
					strict, humble = 1, max(1, o)
				}
				if m.Strict {
					loss += (strict - o) * (strict - o) / 2
				} else {
					loss += (humble - o) * (humble - o) / 2
				}
			}
			return loss
		})
	})
}

func TestTrialRespondsAndThenDescends(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newSource(rapid.Uint64().Draw(t, "seed"))
		m := drawALCOVE(t, s)
		learner := m.NewLearner()
		for range 5 {
			x, category := s.values(m.Dims, 0, 1), s.IntN(m.Categories)
			w, alpha := learner.State()
			o := alcoveOutputs(m, w, alpha, x)
			floats.Scale(m.Phi, o)
			near(t, "error", learner.Trial(x, category), 1-math.Exp(o[category]-floats.LogSumExp(o)), 1e-12)

			_, dW, dAlpha := m.Gradients(w, alpha, x, category)
			floats.AddScaled(w, -m.RateW, dW)
			for i := range alpha {
				alpha[i] = max(0, alpha[i]-m.RateAlpha*dAlpha[i])
			}
			gotW, gotAlpha := learner.State()
			near(t, "state", [][]float64{gotW, gotAlpha}, [][]float64{w, alpha}, 1e-12)
		}
	})
}

func TestThreadsShareOutAllRows(t *testing.T) {
	const rows = 1001
	for _, net := range []Network{RBF{Dims: 9, Centers: 33, Outputs: 3}, MLP{Sizes: []int{9, 33, 3}, Bias: true}} {
		train := func(threads int) [][]float64 {
			s := newSource(1)
			params := s.params(net)
			training := Training{Steps: 3, Rows: rows, Mean: true, Rate: 0.01}
			loss := training.Train(net, params, s.values(2*rows*9, -1, 1), s.values(2*rows*3, 0, 1), threads)
			return append(params, []float64{loss})
		}
		near(t, "three threads", train(3), train(1), 1e-12)
	}
}

func TestThreadsShareOutAllLearners(t *testing.T) {
	s := newSource(1)
	m := ALCOVE{Exemplars: s.values(3*2, 0, 1), Dims: 2, Categories: 2, C: 2, Phi: 2, RateW: 0.1, RateAlpha: 0.1}
	p := Population{Labels: [][]int{{0, 1, 1}, {1, 0, 1}}, Learners: 5, Trials: 6, Block: 2}
	for range 2 * p.Learners * p.Trials {
		p.Order = append(p.Order, s.Int32N(3))
	}
	for _, threads := range []int{3, 64} {
		near(t, "curves", m.Curves(p, threads), m.Curves(p, 1), 0)
	}
}

func TestStepsAndTrialsDoNotAllocate(t *testing.T) {
	s := newSource(1)
	x, targets := s.values(10*3, -1, 1), s.values(10*2, 0, 1)
	for _, net := range []Network{RBF{Dims: 3, Centers: 5, Outputs: 2}, MLP{Sizes: []int{3, 5, 2}, Bias: true, CrossEntropy: true}} {
		params := s.params(net)
		allocations := func(steps int) float64 {
			return testing.AllocsPerRun(5, func() { Training{Steps: steps, Rate: 0.01, Adam: true}.Train(net, params, x, targets, 1) })
		}
		near(t, "allocations in 50 steps", allocations(50), allocations(1), 0)
	}
	learner := ALCOVE{Exemplars: x, Dims: 3, Categories: 2, C: 1, RateW: 0.1}.NewLearner()
	near(t, "allocations in a trial", testing.AllocsPerRun(5, func() { learner.Trial(x, 1) }), 0, 0)
}
