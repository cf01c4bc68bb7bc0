package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.org/akin/internal/chart"
	"example.org/akin/train/fit"
	"example.org/akin/train/study"
)

type recoverCommand struct {
	studyFlags
	searchFlags
	shardFlags

	Vary []fit.Range `placeholder:"NAME=LOW:HIGH" help:"Where a parameter's true values lie; repeatable (default: each from half to twice its setting)."`
}

func (*recoverCommand) Help() string {
	return `Each learner of the study is one simulated participant.

Example:

  akin recover alcove shepard --learners 10 --blocks 32 --vary c=2:10 --vary phi=1:4 --plot recovery.png`
}

func (c *recoverCommand) Run(ctx context.Context) error {
	opts, err := c.search(c.Set)
	if err != nil {
		return err
	}
	sim, err := c.simulation(ctx, nil)
	if err != nil {
		return err
	}
	recovery, err := abandonable(ctx, func() (*fit.Recovery, error) { return fit.NewRecovery(ctx, sim, c.Vary, opts) })
	if err != nil {
		return err
	}
	elements := recovery.Elements()
	w, err := modelResults([]string{study.Participant}, prefixed("true_", elements), elements, []string{"true_loglik", "loglik"}, qualityColumns(elements))
	if err != nil {
		return err
	}
	var all []fit.Result
	pairs, bar := make([]chart.Series, len(elements)), newProgress("fits")
	err = recovery.Run(ctx, c.Shard, func(r fit.Recovered) error {
		all = append(all, r.Result)
		bar.update(len(all), c.share(recovery.Len()))
		writeTexts(w, r.Label...)
		writeFloats(w, r.True...)
		for i, e := range r.Estimates {
			if w.Float(e.Value); r.Failure == nil {
				pairs[i].X, pairs[i].Y = append(pairs[i].X, r.True[i]), append(pairs[i].Y, e.Value)
			}
		}
		writeFloats(w, r.TrueLogLik, r.LogLik)
		writeQuality(w, elements, r.Result)
		return w.EndRow()
	})
	bar.clear()
	if err = flushed(w, err); err != nil {
		return err
	}
	warnAbout("", all)
	var figure chart.Figure
	for i, name := range elements {
		figure.Panels = append(figure.Panels, recoveryPanel(name, pairs[i]))
	}
	if c.Plot == "" {
		return nil
	}
	return savePlot(ctx, c.Plot, figure)
}

// recoveryPanel plots recovered against true values, and notes how well they agree.
func recoveryPanel(name string, pairs chart.Series) chart.Panel {
	pairs.Mark = chart.Points
	panel := chart.Panel{Title: name, X: chart.Axis{Label: "True"}, Y: chart.Axis{Label: "Recovered"}, Series: []chart.Series{pairs}, Identity: true}
	if len(pairs.X) < 3 {
		return panel
	}
	errors := floats.SubTo(make([]float64, len(pairs.X)), pairs.Y, pairs.X)
	text := fmt.Sprintf("mean error %+.3g, root mean squared error %.3g", stat.Mean(errors, nil), floats.Norm(errors, 2)/math.Sqrt(float64(len(errors))))
	if r := stat.Correlation(pairs.X, pairs.Y, nil); floats.Max(pairs.X) > floats.Min(pairs.X) && !math.IsNaN(r) {
		panel.Title, text = fmt.Sprintf("%s (r = %.2f)", name, r), fmt.Sprintf("correlation %.2f, %s", r, text)
	}
	note("%s: %s", name, text)
	// Estimates of a weak parameter can span orders of magnitude.
	both := slices.Concat(pairs.X, pairs.Y)
	panel.X.Log = floats.Min(both) > 0 && floats.Max(both) > 100*floats.Min(both)
	panel.Y.Log = panel.X.Log
	return panel
}
