package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

	"example.org/akin/internal/outfile"
	"example.org/akin/train"
	"example.org/akin/train/study"
)

type simulateCommand struct {
	studyFlags

	By       []string `xor:"rows" placeholder:"KEYS" help:"Group by these instead of condition,block, and add p_<category>."`
	PerTrial bool     `xor:"rows" help:"Print a row for each trial."`
	Respond  bool     `xor:"rows" help:"Print a trial list with sampled responses, ready for fit."`
	Trace    []string `placeholder:"NAMES" help:"Add parameters or activations, such as alpha, to the table and the figure."`
	State    string   `placeholder:"FILE" help:"Write each learner's final parameters as JSON."`
	Draw     string   `placeholder:"COLUMN" help:"What the figure shows: error (default), loss, p_<category>, or a traced name."`
}

func (*simulateCommand) Help() string {
	return `Examples:

  akin simulate alcove shepard --plot curves.png
  akin simulate alcove design.csv --blocks 16 --set c=4 --by condition,stimulus
  akin simulate alcove trials.csv --per-trial --trace alpha`
}

var curveKeys = []string{study.Condition, study.Block}

func (c *simulateCommand) Run(ctx context.Context) error {
	bar := newProgress("learners")
	defer bar.clear()
	sim, err := c.simulation(ctx, bar, c.State)
	if err != nil {
		return err
	}
	var printed, drawn *study.Summary
	if !c.PerTrial && !c.Respond {
		if printed, err = c.summarize(ctx, sim, curveKeys); err != nil {
			return err
		}
	}
	if drawn = printed; c.Plot != "" && (drawn == nil || !sim.Study().HasBlocks()) {
		if drawn, err = c.summarize(ctx, sim, plotKeys(sim.Study())); err != nil {
			return err
		}
	}
	switch bar.clear(); {
	case c.PerTrial:
		err = printTrials(ctx, sim, c.Trace)
	case c.Respond:
		err = printResponses(ctx, sim, c.Trace)
	default:
		err = printSummary(ctx, printed)
	}
	if err == nil && c.State != "" {
		err = outfile.Write(c.State, func(w io.Writer) error { return writeStates(ctx, w, sim) })
	}
	if err != nil || c.Plot == "" {
		return err
	}
	figure, err := c.figure(sim, drawn)
	if err != nil {
		return err
	}
	return savePlot(ctx, c.Plot, figure)
}

// summarize groups by the given keys, unless --by names others.
func (c *simulateCommand) summarize(ctx context.Context, sim *study.Simulation, by []string) (*study.Summary, error) {
	measures := []string{train.Error, train.Loss}
	if c.By != nil {
		by, measures = c.By, append(measures, train.Output)
	}
	measures = append(measures, c.Trace...)
	columns, err := sim.Columns(measures...)
	if err != nil {
		return nil, err
	}
	if valid := append(columns, c.Trace...); !slices.Contains(valid, cmp.Or(c.Draw, train.Error)) {
		return nil, fmt.Errorf("--draw %s: the table has no such column; it has %s, and --by or --trace adds more", c.Draw, firstFew(columns))
	}
	// Laying out millions of groups takes a while.
	return abandonable(ctx, func() (*study.Summary, error) { return sim.Summarize(ctx, by, measures...) })
}

func printSummary(ctx context.Context, summary *study.Summary) error {
	w, err := modelResults(summary.Keys, summary.Columns)
	if err != nil {
		return err
	}
	for _, row := range summary.Rows {
		writeTexts(w, row.Key...)
		writeFloats(w, row.Values...)
		if err := cmp.Or(w.EndRow(), ctx.Err()); err != nil {
			return flushed(w, err)
		}
	}
	return w.Flush()
}

func printTrials(ctx context.Context, sim *study.Simulation, trace []string) error {
	measures := append([]string{train.Error, train.Loss}, trace...)
	columns, err := sim.Columns(append([]string{train.Output}, measures...)...)
	if err != nil {
		return err
	}
	header := []string{study.Condition, study.Participant, study.Block, study.TrialNumber, study.Phase, study.Stimulus, study.Category}
	responses := sim.ResponseCount() > 0
	if responses {
		header = append(header, "response")
	}
	w, err := modelResults(header, columns)
	if err != nil {
		return err
	}
	return flushed(w, sim.Trials(ctx, measures, func(t *study.Trial) error {
		writeTexts(w, t.Condition, t.Participant, t.Block)
		w.Int(t.Number)
		writeTexts(w, t.Phase, t.Stimulus, categoryName(sim, t.Category))
		if responses {
			w.Text(categoryName(sim, t.Response))
		}
		if writeFloats(w, t.P...); t.Category < 0 {
			writeFloats(w, math.NaN(), math.NaN())
		} else {
			writeFloats(w, t.Values[:2]...)
		}
		writeFloats(w, t.Values[2:]...)
		return w.EndRow()
	}))
}

// printResponses uses the standard column names, so that fit needs no flags to read them.
func printResponses(ctx context.Context, sim *study.Simulation, trace []string) error {
	traced, err := sim.Columns(trace...)
	if err != nil {
		return err
	}
	header := []string{study.Participant, study.Condition, study.Block, study.Phase, study.Stimulus}
	for i := range sim.Study().Features {
		header = append(header, "x"+strconv.Itoa(i+1))
	}
	// In catlearn's layout, several learners of a condition can have one name.
	named := sim.Study().IsDesign()
	if !named {
		parts, _ := sim.Split(study.Condition, study.Participant)
		named = len(parts) == sim.Study().Learners()
	}
	w, err := modelResults(header, []string{study.Category, "response"}, traced)
	if err != nil {
		return err
	}
	return flushed(w, sim.Trials(ctx, trace, func(t *study.Trial) error {
		if named {
			w.Text(t.Participant)
		} else {
			w.Int(t.Learner)
		}
		writeTexts(w, t.Condition, t.Block, t.Phase, t.Stimulus)
		writeFloats(w, t.Features...)
		writeTexts(w, categoryName(sim, t.Category), categoryName(sim, t.Choice))
		writeFloats(w, t.Values...)
		return w.EndRow()
	}))
}

func categoryName(sim *study.Simulation, category int) string {
	if category < 0 {
		return ""
	}
	return sim.Study().Categories[category]
}

// writeStates writes a JSON array with a line for each learner.
func writeStates(ctx context.Context, to io.Writer, sim *study.Simulation) error {
	w, separator := bufio.NewWriter(to), "[\n"
	err := sim.States(ctx, func(s study.State) error {
		condition, _ := json.Marshal(s.Condition)
		participant, _ := json.Marshal(s.Participant)
		fmt.Fprintf(w, `%s{"condition":%s,"learner":%d,"participant":%s`, separator, condition, s.Learner, participant)
		for _, name := range slices.Sorted(maps.Keys(s.Values)) {
			fmt.Fprintf(w, `,"%s":%s`, name, s.Values[name])
		}
		separator = ",\n"
		return w.WriteByte('}')
	})
	if err != nil {
		return err
	}
	w.WriteString("\n]\n")
	return w.Flush()
}
