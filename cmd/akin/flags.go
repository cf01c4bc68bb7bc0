package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"example.org/akin/graph"
	"example.org/akin/train"
	"example.org/akin/train/tabular"
)

// settingFlags give a model its settings.
type settingFlags struct {
	Preset string   `group:"Settings" placeholder:"NAME" help:"Start from one of the model's presets."`
	Params string   `group:"Settings" placeholder:"FILE" help:"Read settings from a JSON object, or from fit's row. They win over the preset."`
	Set    []string `group:"Settings" placeholder:"NAME=VALUE" sep:"none" help:"Give one setting; repeatable. It wins over --params."`
}

// settings joins --params and --set.
func (f settingFlags) settings() (graph.Settings, error) {
	settings, err := readSettings(f.Params)
	if err != nil {
		return nil, err
	}
	for _, assignment := range f.Set {
		name, text, ok := strings.Cut(assignment, "=")
		if !ok {
			return nil, fmt.Errorf("--set %s: expected NAME=VALUE", assignment)
		}
		if settings[strings.TrimSpace(name)], err = graph.ParseSetting(text); err != nil {
			return nil, fmt.Errorf("--set %s: %w", name, err)
		}
	}
	return settings, nil
}

// runFlags say how a model is run.
type runFlags struct {
	Seed    uint64       `group:"Running" placeholder:"N" help:"Seed for everything that is random (default 0)."`
	Engine  train.Engine `group:"Running" placeholder:"NAME" help:"compiled (default), avx2, portable or tape."`
	Threads uint16       `group:"Running" placeholder:"N" help:"Threads to use (default: one for each core)."`
	Passes  bool         `group:"Running" help:"Print the program after each of the compiler's passes, on standard error."`
}

func (f runFlags) options() train.Options {
	options := train.Options{Engine: f.Engine, Threads: int(f.Threads), Seed: f.Seed}
	if f.Passes {
		options.Trace = os.Stderr
	}
	return options
}

// tableFlags say what a table's file cannot say for itself.
type tableFlags struct {
	Encoding string `group:"Files" placeholder:"NAME" help:"Encoding of legacy text files, such as windows-1252."`
	Decimal  string `group:"Files" placeholder:"point|comma" help:"The decimal mark, where a file leaves it in doubt."`
	Sheet    string `group:"Files" placeholder:"NAME" help:"Sheet of a workbook (default: the first with data)."`
}

// read reads a table, and passes on what the reader skipped or assumed.
func (f tableFlags) read(ctx context.Context, path string) (*tabular.Table, error) {
	t, err := tabular.ReadFile(ctx, path, tabular.ReadOptions{Encoding: f.Encoding, Decimal: f.Decimal, Sheet: f.Sheet})
	if err != nil {
		return nil, err
	}
	for _, text := range t.Notes() {
		note("%s", text)
	}
	return t, nil
}
