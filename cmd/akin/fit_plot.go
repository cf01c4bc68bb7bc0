package main

import (
	"context"
	"math"
	"slices"

	"example.org/akin/internal/chart"
	"example.org/akin/train/fit"
	"example.org/akin/train/study"
)

// figure lays each model over the data, in a panel of its own.
func (c *fitCommand) figure(ctx context.Context, s *study.Study, names []string, problems []*fit.Problem, results [][]fit.Result) (chart.Figure, error) {
	by := c.By
	if by == nil {
		by = plotKeys(s)
	}
	figure := chart.Figure{ShareY: true}
	for i, problem := range problems {
		observed, predicted, err := problem.Means(ctx, results[i], by)
		if err != nil {
			return figure, blame(names, i, err)
		}
		var panel chart.Panel
		if timeKey(observed) >= 0 {
			panel, figure.Legend = overlaidCurves(observed, predicted)
		} else {
			panel, figure.Legend = agreement(observed, predicted)
		}
		if len(problems) > 1 {
			panel.Title = names[i]
		}
		figure.Panels = append(figure.Panels, panel)
	}
	return figure, nil
}

// firstMeasured returns the first column that has a value.
func firstMeasured(observed *study.Summary) int {
	for at := range observed.Columns {
		if slices.ContainsFunc(observed.Rows, func(row study.Row) bool { return !math.IsNaN(row.Values[at]) }) {
			return at
		}
	}
	return 0
}

func overlaidCurves(observed, predicted *study.Summary) (panel chart.Panel, legend string) {
	column := observed.Columns[firstMeasured(observed)]
	model, people := curves(predicted, column, chart.Curve), curves(observed, column, chart.Points)
	for i := range model {
		model[i].Role, people[i].Role = "model", "observed"
	}
	panel = chart.Panel{X: timeAxis(observed), Y: measureAxis(column), Series: append(people, model...)}
	if len(model) > 1 {
		legend = seriesLegend(observed)
	}
	return panel, legend
}

// agreement plots the model against the data, with a series for each condition.
func agreement(observed, predicted *study.Summary) (panel chart.Panel, legend string) {
	at, key := firstMeasured(observed), slices.Index(observed.Keys, study.Condition)
	panel = chart.Panel{X: measureAxis(observed.Columns[at]), Y: measureAxis(observed.Columns[at]), Identity: true}
	panel.X.Label, panel.Y.Label = panel.X.Label+", observed", panel.Y.Label+", model"
	for i, row := range observed.Rows {
		name := ""
		if key >= 0 {
			name = row.Key[key]
		}
		index := slices.IndexFunc(panel.Series, func(s chart.Series) bool { return s.Name == name })
		if index < 0 {
			index, panel.Series = len(panel.Series), append(panel.Series, chart.Series{Name: name, Mark: chart.Points})
		}
		s := &panel.Series[index]
		s.X, s.Y = append(s.X, row.Values[at]), append(s.Y, predicted.Rows[i].Values[at])
	}
	if len(panel.Series) == 1 {
		panel.Series[0].Name = ""
		return panel, ""
	}
	return panel, capitalised(study.Condition)
}
