package fit_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/stat"

	"example.org/akin/graph"
	"example.org/akin/layers/models"
	"example.org/akin/train"
	"example.org/akin/train/fit"
	"example.org/akin/train/modeltest"
	"example.org/akin/train/study"
)

var ctx = context.Background()

func settings(assignments string) study.Config {
	config := study.Config{Settings: graph.Settings{}}
	for assignment := range strings.FieldsSeq(assignments) {
		name, value, _ := strings.Cut(assignment, "=")
		config.Settings[name] = modeltest.Must(graph.ParseSetting(value))
	}
	return config
}

func medin(learners, blocks int) *study.Study {
	return modeltest.Must(study.Open(ctx, "medin", study.Options{Learners: learners, Blocks: blocks}))
}

func fitOne(sim *study.Simulation, opts fit.Options) fit.Result {
	return modeltest.Must(modeltest.Must(fit.New(sim, opts)).Fit(ctx))[0]
}

func values(r fit.Result) (values []float64) {
	for _, e := range r.Estimates {
		values = append(values, e.Value)
	}
	return values
}

func TestExactMeansGiveBackTheirParameters(t *testing.T) {
	for _, c := range []struct {
		define graph.Definition
		truth  string
		want   []float64
	}{
		{models.ALCOVE, "c=3 phi=1.5 lw=0.1 la=0.02", []float64{3, 1.5, 0.1, 0.02}},
		{models.GCM, "c=5 alpha=[0.4,0.1,0.2,0.3] bias=[0.3,0.7]", []float64{5, 0.4, 0.1, 0.2, 0.3, 0.3, 0.7}},
	} {
		s := medin(1, 8)
		s.Observed = modeltest.Must(modeltest.Must(study.New(ctx, c.define, s, settings(c.truth))).Summarize(ctx, []string{study.Block, study.Stimulus}, train.Output))
		slices.Reverse(s.Observed.Rows) // rows are matched by key
		r := fitOne(modeltest.Must(study.New(ctx, c.define, s, study.Config{})), fit.Options{})
		if !cmp.Equal(c.want, values(r), cmpopts.EquateApprox(1e-5, 0)) || r.SSE > 1e-12 || !r.Converged || r.N != len(s.Observed.Rows) {
			t.Errorf("%s: got %+v", c.truth, r)
		}
	}
}

// coin chooses the first category with the probability p times q, whatever it is shown.
func coin(m *graph.Model) {
	p := m.Free("p", 0.5, 0.01, 0.99).Mul(m.Fixed("q", 1, 0.01, 1))
	m.Fixed("unused", 1, 0, 2)
	m.Output(graph.Stack(p, graph.Const(1).Sub(p)))
}

func tosses(first, second int) *study.Simulation {
	text := "x1,category,response\n0,B,\n" + strings.Repeat("0,A,A\n", first) + strings.Repeat("0,A,b\n", second)
	return modeltest.Must(study.New(ctx, coin, modeltest.Must(study.Read(ctx, strings.NewReader(text), "s.csv", study.Options{})), study.Config{}))
}

func TestLikelihoodOfACoin(t *testing.T) {
	r := fitOne(tosses(80, 20), fit.Options{})
	loglik := 80*math.Log(0.8) + 20*math.Log(0.2)
	want := []float64{0.8, math.Sqrt(0.8 * 0.2 / 100), loglik, 2 - 2*loglik, math.Log(100) - 2*loglik}
	got := []float64{r.Estimates[0].Value, r.Estimates[0].SE, r.LogLik, r.AIC, r.BIC}
	if !cmp.Equal(want, got, cmpopts.EquateApprox(1e-6, 0)) || r.Agreed != r.Starts || r.Estimates[0].Unidentified {
		t.Errorf("got %+v; expected %v", r, want)
	}
	if e := fitOne(tosses(80, 20), fit.Options{Bounds: []fit.Range{{Name: "p", Low: 0.1, High: 0.7}}}).Estimates[0]; e.Value != 0.7 || !e.OnBound || !math.IsNaN(e.SE) {
		t.Errorf("against a bound, got %+v", e)
	}
	if e := fitOne(tosses(80, 20), fit.Options{Free: []string{"p", "unused"}}).Estimates; e[0].Unidentified || math.Abs(e[0].SE-0.04) > 1e-6 || !e[1].Unidentified {
		t.Errorf("beside a parameter with no effect, got %+v", e)
	}
	if e := fitOne(tosses(20, 80), fit.Options{Free: []string{"p", "q"}}).Estimates; !e[0].Unidentified || !e[1].Unidentified {
		t.Errorf("where only a product matters, got %+v", e)
	}
}

func TestLeastSquaresOfAMean(t *testing.T) {
	s, means := medin(1, 4), []float64{0.6, 0.7, 0.9, 0.8}
	s.Observed = &study.Summary{Keys: []string{study.Block}, Columns: []string{"p_A"}}
	for i, mean := range means {
		s.Observed.Rows = append(s.Observed.Rows, study.Row{Key: []string{fmt.Sprint(i + 1)}, Values: []float64{mean}})
	}
	r := fitOne(modeltest.Must(study.New(ctx, coin, s, study.Config{})), fit.Options{})
	want := []float64{0.75, stat.StdDev(means, nil) / 2, 0.05, 4*math.Log(0.05/4) + 2}
	if got := []float64{r.Estimates[0].Value, r.Estimates[0].SE, r.SSE, r.AIC}; !cmp.Equal(want, got, cmpopts.EquateApprox(1e-6, 0)) {
		t.Errorf("got %v; expected %v", got, want)
	}
	for label, message := range map[string]string{"9": `no trial of the study has block "9"`, "1": "an earlier row also has"} {
		s.Observed.Rows[3].Key[0] = label
		if _, err := fit.New(modeltest.Must(study.New(ctx, coin, s, study.Config{})), fit.Options{}); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got the error %v; expected %q", err, message)
		}
	}
}

func TestDivergenceIsABadPoint(t *testing.T) {
	sim := modeltest.Must(modeltest.Must(study.New(ctx, models.ALCOVE, medin(2, 10), settings("teacher=strict c=2 lw=0.1"))).Respond(ctx))
	rates := func(low float64) fit.Options {
		return fit.Options{Free: []string{"lw"}, Bounds: []fit.Range{{Name: "lw", Low: low, High: 1000}}}
	}
	if r := fitOne(sim, rates(0.001)); r.Failure != nil || math.Abs(r.Estimates[0].Value-0.1) > 0.1 {
		t.Errorf("got %+v", r)
	}
	if r := fitOne(sim, rates(500)); !errors.Is(r.Failure, fit.ErrAllDiverged) {
		t.Errorf("got %+v", r)
	}
}

func TestRecovery(t *testing.T) {
	sim := modeltest.Must(study.New(ctx, models.ALCOVE, medin(12, 28), study.Config{}))
	vary := []fit.Range{{Name: "lw", Low: 0.005, High: 0.2, Log: true}}
	var truths, estimates []float64
	modeltest.Must(0, modeltest.Must(fit.NewRecovery(ctx, sim, vary, fit.Options{Starts: 8})).Run(ctx, fit.Shard{}, func(r fit.Recovered) error {
		if r.LogLik < r.TrueLogLik {
			t.Errorf("the values %v that made the data beat the fit %+v", r.True, r.Result)
		}
		truths, estimates = append(truths, math.Log(r.True[0])), append(estimates, math.Log(r.Estimates[0].Value))
		return nil
	}))
	if r := stat.Correlation(truths, estimates, nil); len(truths) != 12 || !(r > 0.7) {
		t.Errorf("%d participants, with the correlation %v", len(truths), r)
	}
}

func TestSweepAgreesWithSimulations(t *testing.T) {
	// The conditions have different exemplars.
	const design = "condition,x1,category,per_block\na,0,A,1\na,1,B,1\nb,0,A,1\nb,0.1,B,1\n"
	s := modeltest.Must(study.Read(ctx, strings.NewReader(design), "s.csv", study.Options{Learners: 5, Blocks: 20}))
	opts := fit.SweepOptions{Vary: []fit.Range{{Name: "c", Low: 1, High: 3}, {Name: "lw", Low: 0.01, High: 100, Log: true}}, Grid: 3}
	var orders []string
	modeltest.Must(0, modeltest.Must(fit.NewSweep(ctx, modeltest.Must(study.New(ctx, models.ALCOVE, s, settings("teacher=strict"))), opts)).Run(ctx, fit.Shard{}, func(o fit.Outcome) error {
		if want := []float64{float64(1 + len(orders)/3), 0.01 * math.Pow(100, float64(len(orders)%3))}; !cmp.Equal(want, o.Values, cmpopts.EquateApprox(1e-12, 0)) {
			t.Errorf("got the point %v; expected %v", o.Values, want)
		}
		orders = append(orders, o.Order)
		sim := modeltest.Must(study.New(ctx, models.ALCOVE, s, settings(fmt.Sprintf("teacher=strict c=%v lw=%v", o.Values[0], o.Values[1]))))
		means, err := sim.Summarize(ctx, []string{study.Condition}, train.Error)
		if (err != nil) != (o.Order == fit.Diverged) ||
			err == nil && !cmp.Equal([]float64{means.Rows[0].Values[0], means.Rows[1].Values[0]}, o.Errors, cmpopts.EquateApprox(1e-6, 0)) {
			t.Errorf("got %+v; a simulation gives %v and the error %v", o, means, err)
		}
		return nil
	}))
	if orders[0] != "a<b" || orders[2] != fit.Diverged {
		t.Errorf("got the orders %v", orders)
	}
}

func TestCancellingKeepsFinishedFits(t *testing.T) {
	sim := modeltest.Must(modeltest.Must(study.New(ctx, models.ALCOVE, medin(200, 2), study.Config{})).Respond(ctx))
	problem := modeltest.Must(fit.New(sim, fit.Options{Per: []string{study.Participant}, Starts: 2}))
	cancelled, cancel := context.WithCancel(ctx)
	defer cancel()
	done := 0
	err := fit.Compare(cancelled, []*fit.Problem{problem}, fit.Shard{}, func(results []fit.Result) error {
		if done++; results[0].Label[0] != fmt.Sprint(done) || !(results[0].LogLik < 0) {
			t.Errorf("fit %d is %+v", done, results[0])
		}
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) || done == 0 || done == 200 {
		t.Errorf("%d fits, and the error %v", done, err)
	}
}

func TestProgressRisesThroughAComparison(t *testing.T) {
	var shares []float64
	opts := fit.Options{Starts: 4, Progress: func(done, total int) { shares = append(shares, float64(done)/float64(total)) }}
	s := modeltest.Must(bind(models.GCM, medin(2, 2), "").Respond(ctx)).Study()
	problems := []*fit.Problem{modeltest.Must(fit.New(bind(models.GCM, s, ""), opts)), modeltest.Must(fit.New(bind(models.Guess, s, ""), opts))}
	if err := fit.Compare(ctx, problems, fit.Shard{}, func([]fit.Result) error { return nil }); err != nil {
		t.Fatal(err)
	}
	if last := shares[len(shares)-1]; !slices.IsSorted(shares) || shares[0] >= 0.5 || last < 0.5 || last >= 1 {
		t.Errorf("the shares done were %.3f", shares)
	}
}
