package main

import (
	"cmp"
	"context"

	"example.org/akin/train/tabular"
)

type predictCommand struct {
	Saved string `arg:"" help:"A model saved by akin train --out."`
	Table string `arg:"" help:"CSV, TSV or xlsx file with the model's features, in any order, or - for standard input."`

	AllowUnseen bool `help:"Take a level that training never saw as a missing value, instead of stopping."`

	runFlags
	tableFlags
}

func (predictCommand) Help() string {
	return `Example:

    akin predict iris.json examples/data/iris.test.csv > predictions.csv`
}

func (c predictCommand) Run(ctx context.Context) error {
	model, err := tabular.Load(c.Saved)
	if err != nil {
		return err
	}
	data, err := c.read(ctx, c.Table)
	if err != nil {
		return err
	}
	predictions, err := model.Predict(ctx, data, tabular.PredictOptions{
		AllowUnseen: c.AllowUnseen, Run: c.options(), Note: func(text string) { note("%s", text) },
	})
	if err != nil {
		return err
	}
	var header []string
	for _, p := range predictions {
		name, prefix := p.Target, "p_"+p.Target+"_"
		if len(predictions) == 1 {
			name, prefix = "prediction", "p_"
		}
		header = append(header, name)
		for _, class := range p.Classes {
			header = append(header, prefix+class)
		}
	}
	w := results(header...)
	for row := 0; row < data.Rows() && ctx.Err() == nil; row++ {
		for _, p := range predictions {
			if p.Classes == nil {
				w.Float(p.Values[row])
				continue
			}
			w.Text(p.Class(row))
			for _, probability := range p.Probabilities(row) {
				w.Float(probability)
			}
		}
		if err := w.EndRow(); err != nil {
			return err
		}
	}
	return cmp.Or(w.Flush(), ctx.Err())
}
