package tabular

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.org/akin/graph"
)

// A Result is a trained model, with what was found on the way.
type Result struct {
	*Model
	// Scores has, for each target, its score on the test table, in
	// cross-validation and on the held-out rows, as far as there were any.
	Scores []Score
	// Notes say what was inferred, filled in or left out, for the user to see.
	Notes []string

	lessons []*lesson
}

// A lesson is the training of one network: for one target of classes, or for all the numeric targets.
type lesson struct {
	features, targets []column
	rows              []int32 // in random order
	curve             []Stage
	centers, widths   []float64
}

// Train learns a table's targets from its other columns.
func Train(ctx context.Context, method Method, t *Table, options Options) (*Result, error) {
	if method.Define == nil || t == nil {
		return nil, errors.New("training needs a model's definition and a table")
	}
	if err := options.check(); err != nil {
		return nil, err
	}
	if method.Recipe == nil {
		method.Recipe = Descend
	}
	r := &Result{Model: &Model{saved{Name: method.Name, Preset: options.Preset, Settings: options.Settings, Source: method.Source}}}
	tell := options.Note
	options.Note = func(text string) {
		if !slices.Contains(r.Notes, text) {
			if r.Notes = append(r.Notes, text); tell != nil {
				tell(text)
			}
		}
	}
	var err error
	if r.lessons, err = plan(ctx, t, options); err != nil {
		return nil, err
	}
	fits, report := 0, options.Progress
	options.Progress = func(done, total int) {
		if report != nil {
			report(fits*100+done*100/total, len(r.lessons)*(1+options.Folds)*100)
		}
	}
	var folded, heldOut []Score
	for _, l := range r.lessons {
		whole, solution, err := l.learn(ctx, method, l.rows, options)
		if err != nil {
			return nil, err
		}
		l.curve, l.centers, l.widths = solution.Curve, solution.Centers, solution.Widths
		r.saved.Parts = append(r.saved.Parts, whole)
		kept := l.rows[len(l.rows)-options.heldOut(len(l.rows)):]
		heldOut = append(heldOut, score(HeldOut, whole.decode(solution.HeldOut), l.targets, kept)...)
		fits++
		scores, err := l.crossValidate(ctx, method, options, &fits)
		if err != nil {
			return nil, err
		}
		folded = append(folded, scores...)
	}
	if options.Test != nil {
		if r.Scores, err = r.Score(ctx, options.Test, PredictOptions{AllowUnseen: true, Run: options.Run, Note: options.Note}); err != nil {
			return nil, err
		}
	}
	r.Scores = slices.Concat(r.Scores, folded, heldOut)
	for _, s := range heldOut {
		if s.useless() {
			options.note("on the held-out rows, the model does no better for %q than one answer for every row would", s.Target)
		}
	}
	return r, nil
}

// plan chooses the columns and rows of each network, and refuses what would fail after training.
func plan(ctx context.Context, t *Table, o Options) ([]*lesson, error) {
	features, targets, err := chooseColumns(ctx, t.data, o)
	if err != nil {
		return nil, err
	}
	var lessons []*lesson
	numeric := &lesson{features: features}
	for _, c := range targets {
		if c.numbers == nil {
			lessons = append(lessons, &lesson{features: features, targets: []column{c}})
		} else if numeric.targets = append(numeric.targets, c); len(numeric.targets) == 1 {
			lessons = append(lessons, numeric)
		}
	}
	for _, l := range lessons {
		l.rows = withoutCopies(usableRows(t.Rows(), l.targets, o), features, l.targets, o)
		if needed := max(2, o.Folds); len(l.rows) < needed {
			return nil, fmt.Errorf("%s has %s to learn from, and at least %d are needed", t.data.Name, plural(len(l.rows), "row"), needed)
		}
		shuffle(l.rows, l.targets[0], o.Run.Seed)
	}
	for _, c := range slices.Concat(features, targets) {
		if o.Test == nil {
			break
		}
		found, err := o.Test.data.Require(c.Name)
		if err == nil && c.numbers != nil {
			_, err = found.Numbers()
		}
		if err != nil {
			return nil, err
		}
	}
	return lessons, nil
}

// learn trains a network on some of the lesson's rows.
func (l *lesson) learn(ctx context.Context, method Method, rows []int32, o Options) (*part, *Solution, error) {
	trained := &part{}
	var features, targets []binding
	for _, c := range l.features {
		if ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
		fitted := codeFeature(c, rows)
		trained.Features, features = append(trained.Features, fitted), append(features, bind(fitted, c))
	}
	for _, c := range l.targets {
		fitted := codeTarget(c, rows)
		trained.Targets, targets = append(trained.Targets, fitted), append(targets, bind(fitted, c))
	}
	p := &Problem{Define: method.Define, Names: inputNames(trained.Features), Rows: len(rows), Fit: len(rows) - o.heldOut(len(rows)), Options: o}
	p.Spec = graph.Spec{Task: graph.Regress, Inputs: len(p.Names), Targets: totalWidth(trained.Targets), Preset: o.Preset, Settings: o.Settings}
	if trained.classifies() {
		p.Spec.Task = graph.Classify
	}
	if p.Spec.Inputs > MaxInputs {
		return nil, nil, fmt.Errorf("the features become %d inputs, more than the limit of %d; choose some with --features", p.Spec.Inputs, MaxInputs)
	}
	if width := p.Spec.Inputs + p.Spec.Targets; p.Rows > MaxNumbers/width {
		return nil, nil, fmt.Errorf("%d rows of %d inputs and outputs are more than the limit of %d numbers", p.Rows, width, MaxNumbers)
	}
	describe(features, o.Note)

	var err error
	if p.Input, err = encode(ctx, features, rows, coding.input); err != nil {
		return nil, nil, err
	}
	if p.Target, err = encode(ctx, targets, rows, coding.standard); err != nil {
		return nil, nil, err
	}
	solution, err := method.Recipe(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	if len(solution.HeldOut) != (p.Rows-p.Fit)*p.Spec.Targets {
		return nil, nil, fmt.Errorf("the recipe gave %d outputs for %d held-out rows", len(solution.HeldOut), p.Rows-p.Fit)
	}
	trained.Answer, err = flatten(solution.Model.Equations(), solution.Network.Answer())
	return trained, solution, err
}

// crossValidate trains afresh without each fold, and scores the folds' predictions together.
func (l *lesson) crossValidate(ctx context.Context, method Method, o Options, fits *int) ([]Score, error) {
	o.Note = func(string) {}
	var pooled []Prediction
	for fold := range o.Folds {
		from, to := fold*len(l.rows)/o.Folds, (fold+1)*len(l.rows)/o.Folds
		trained, _, err := l.learn(ctx, method, slices.Concat(l.rows[:from], l.rows[to:]), o)
		if err != nil {
			return nil, fmt.Errorf("fold %d: %w", fold+1, err)
		}
		var features []binding
		for i, c := range l.features {
			features = append(features, bind(trained.Features[i], c))
		}
		outputs, err := trained.outputs(ctx, features, l.rows[from:to], o.Run)
		if err != nil {
			return nil, err
		}
		for i, p := range trained.decode(outputs) {
			if fold == 0 {
				pooled = append(pooled, p)
			} else {
				pooled[i].Values = append(pooled[i].Values, p.Values...)
			}
		}
		*fits++
	}
	return score(CrossValidation, pooled, l.targets, l.rows), nil
}

func inputNames(features []coding) (names []string) {
	for _, f := range features {
		for _, level := range f.Levels {
			names = append(names, f.Name+"="+level)
		}
		if f.Levels == nil {
			names = append(names, f.Name)
		}
		if f.Flagged {
			names = append(names, f.Name+" missing")
		}
	}
	return names
}
