package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"example.org/akin/graph"
	"example.org/akin/layers/models"
	"example.org/akin/train/study"
)

type showCommand struct {
	Model string `arg:"" optional:"" help:"A built-in model, a .star file or a built-in study."`
	DOT   bool   `name:"dot" help:"Print the model's graph for Graphviz instead."`
	settingFlags
	sampleFlags
}

func (*showCommand) Help() string {
	return `Examples:

  akin show
  akin show alcove --preset nosofsky94
  akin show rbf --task regress --inputs 5 --targets 1
  akin show examples/alcove.star --dot | dot -Tsvg > alcove.svg`
}

func (c *showCommand) Run(ctx context.Context) error {
	var p page
	var err error
	switch isStudy := slices.Contains(study.Names(), c.Model); {
	case c.DOT && (c.Model == "" || isStudy):
		return fmt.Errorf("--dot needs a model, such as: %s", strings.Join(models.Names(), ", "))
	case c.Model == "":
		err = c.list(&p)
	case isStudy:
		err = p.study(ctx, c.Model)
	default:
		if err = c.describe(&p); errors.Is(err, errNoModelFile) {
			err = fmt.Errorf("%w; the built-in studies are: %s", err, strings.Join(study.Names(), ", "))
		}
	}
	if err != nil {
		return err
	}
	_, err = os.Stdout.WriteString(p.String())
	return err
}

func (c *showCommand) list(p *page) error {
	var rows [][]string
	for _, name := range models.Names() {
		built, _, err := c.build(name, settingFlags{})
		if err != nil {
			return err
		}
		info := built.Info()
		rows = append(rows, []string{name, strings.Join(slices.Sorted(maps.Keys(info.Presets)), ", "), info.Description})
	}
	p.table(rows, "MODEL", "PRESETS", "DESCRIPTION")
	rows = nil
	for _, name := range study.Names() {
		rows = append(rows, []string{name, study.Describe(name)})
	}
	p.table(rows, "STUDY", "DESCRIPTION")
	p.line("A model can also be a .star file, and a study a table. For more: akin show NAME")
	return nil
}

func (c *showCommand) describe(p *page) error {
	built, _, err := c.build(c.Model, c.settingFlags)
	if err != nil {
		return err
	}
	if c.DOT {
		p.WriteString(built.DOT())
		return nil
	}
	info := built.Info()
	p.line(strings.TrimSuffix(c.Model+": "+info.Description, ": "))
	shapes := fmt.Sprintf("Shapes are for --task %s --inputs %d --targets %d", c.Task, c.Inputs, c.Targets)
	if info.UsesExemplars {
		shapes += fmt.Sprint(" --stored ", c.Stored)
	}
	p.line(shapes)

	p.table(rowsOf(info.Free, freeRow), "FREE PARAMETER", "VALUE", "BOUNDS", "FITTED")
	learned := func(v graph.Parameter) []string {
		return []string{v.Name, fmt.Sprint(v.Shape), cmp.Or(v.Rule, "does not change")}
	}
	p.table(rowsOf(info.Params, learned), "PARAMETER", "SHAPE", "RULE")
	p.table(rowsOf(info.State, learned), "STATE", "SHAPE", "RULE")
	p.table(rowsOf(info.Named, func(v graph.Parameter) []string { return learned(v)[:2] }), "TO TRACE", "SHAPE")
	p.table(rowsOf(info.Options, func(o graph.Option) []string {
		if o.Name == "batch" {
			o.Choices = []string{"a number of trials", "block"}
		}
		return []string{o.Name, o.Value.String(), cmp.Or(strings.Join(o.Choices, ", "), "a number")}
	}), "OPTION", "VALUE", "CHOICES")
	p.table(rowsOf(slices.Sorted(maps.Keys(info.Presets)), func(name string) []string {
		var parts []string
		for _, key := range slices.Sorted(maps.Keys(info.Presets[name])) {
			parts = append(parts, key+"="+info.Presets[name][key].String())
		}
		return []string{name, cmp.Or(strings.Join(parts, " "), "the defaults")}
	}), "PRESET", "SETTINGS")
	return nil
}

func freeRow(f graph.Free) []string {
	values := make([]string, len(f.Values))
	for i, value := range f.Values {
		values[i] = fmt.Sprintf("%.6g", value)
	}
	row := []string{f.Name, strings.Join(values, ", "), fmt.Sprintf("%.6g to %.6g", f.Low, f.High), "yes"}
	if f.Simplex {
		row[2] = "shares of 1"
	}
	if !f.Fitted {
		row[3] = "only with --free"
	}
	return row
}

func rowsOf[T any](items []T, row func(T) []string) (rows [][]string) {
	for _, item := range items {
		rows = append(rows, row(item))
	}
	return rows
}

// A page is a description for people to read.
type page struct{ strings.Builder }

// plain keeps a model file's text from moving the cursor or the columns.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func (p *page) line(text string) { p.gap(); p.WriteString(plain(text) + "\n") }

func (p *page) gap() {
	if p.Len() > 0 {
		p.WriteString("\n")
	}
}

// table adds aligned rows under a header, unless there are none.
func (p *page) table(rows [][]string, header ...string) {
	if len(rows) == 0 {
		return
	}
	p.gap()
	w := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
	for _, row := range slices.Insert(rows, 0, header) {
		for i := range row {
			row[i] = plain(row[i])
		}
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush() // writing to memory cannot fail
}

func (p *page) study(ctx context.Context, name string) error {
	s, err := study.Open(ctx, name, study.Options{})
	if err != nil {
		return err
	}
	p.line(name + ": " + study.Describe(name))
	p.table([][]string{{strings.Join(s.Conditions(), ", "), strings.Join(s.Features, ", "), strings.Join(s.Categories, ", ")}},
		"CONDITIONS", "FEATURES", "CATEGORIES")
	return nil
}
