package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"example.org/akin/graph"
	"example.org/akin/train/fit"
	"example.org/akin/train/study"
)

// A rival is one of the models in a fit, with those of the flags that apply to it.
type rival struct {
	sim  *study.Simulation
	opts fit.Options
}

// modelNames splits MODEL at its commas, unless they are part of a file's path.
func modelNames(argument string) []string {
	if _, err := os.Stat(argument); err == nil {
		return []string{argument}
	}
	names := strings.Split(argument, ",")
	for i := range names {
		names[i] = strings.TrimSpace(names[i])
	}
	return names
}

// newRivals gives each model the preset, settings and parameters that it has. A name that none has is an error.
func newRivals(ctx context.Context, names []string, s *study.Study, config study.Config, opts fit.Options) ([]rival, error) {
	var rivals []rival
	var settable, free, presets []string
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return nil, fmt.Errorf("the model %s is named twice", name)
		}
		m, err := loadModel(name)
		if err != nil {
			return nil, err
		}
		if len(names) == 1 {
			sim, err := m.bind(ctx, s, config)
			return []rival{{sim, opts}}, err
		}
		own, info := applicable(m.define, s, config)
		r := rival{opts: opts}
		if r.sim, err = m.bind(ctx, s, own); err != nil {
			return nil, blame(names, i, err)
		}
		lacks := func(name string) bool { return !slices.Contains(freeNames(info), name) }
		r.opts.Free = slices.DeleteFunc(slices.Clone(opts.Free), lacks)
		r.opts.Bounds = slices.DeleteFunc(slices.Clone(opts.Bounds), func(r fit.Range) bool { return lacks(r.Name) })
		rivals, settable, free = append(rivals, r), append(settable, settingNames(info)...), append(free, freeNames(info)...)
		presets = slices.AppendSeq(presets, maps.Keys(info.Presets))
	}
	searched := slices.Clone(opts.Free)
	for _, bounds := range opts.Bounds {
		searched = append(searched, bounds.Name)
	}
	for _, c := range []struct {
		what         string
		given, valid []string
	}{
		{"setting", slices.Sorted(maps.Keys(config.Settings)), settable},
		{"free parameter", searched, free},
		{"preset", strings.Fields(config.Preset), presets},
	} {
		for _, name := range c.given {
			if !slices.Contains(c.valid, name) {
				slices.Sort(c.valid)
				return nil, fmt.Errorf("none of the models has the %s %q; they have: %s", c.what, name, strings.Join(slices.Compact(c.valid), ", "))
			}
		}
	}
	return rivals, nil
}

// applicable returns the part of a config that a model understands. One setting
// can bring others into being, so it asks until it learns of no more.
func applicable(define graph.Definition, s *study.Study, config study.Config) (own study.Config, info graph.Info) {
	own = study.Config{Settings: graph.Settings{}, Options: config.Options}
	for grown := true; grown; {
		var err error
		if info, err = s.Inspect(define, own); err != nil {
			break // the caller meets the same error
		}
		_, hasPreset := info.Presets[config.Preset]
		if grown = hasPreset && own.Preset == ""; grown {
			own.Preset = config.Preset
		}
		for _, name := range settingNames(info) {
			_, has := own.Settings[name]
			if value, given := config.Settings[name]; given && !has {
				own.Settings[name], grown = value, true
			}
		}
	}
	return own, info
}

func freeNames(info graph.Info) (names []string) {
	for _, free := range info.Free {
		names = append(names, free.Name)
	}
	return names
}

func settingNames(info graph.Info) []string {
	names := freeNames(info)
	for _, p := range slices.Concat(info.Params, info.State) {
		names = append(names, p.Name)
	}
	for _, option := range info.Options {
		names = append(names, option.Name)
	}
	return names
}
