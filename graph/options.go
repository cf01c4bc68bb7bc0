package graph

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

// WholeBlock, as a batch size, means one update for each block of a study, or
// for each pass through a table. As a setting it is the word block.
const WholeBlock = 0

// maxCount is the largest whole-number setting.
const maxCount = 1 << 30

// Preset declares a named group of settings. Presets come first in a definition.
func (m *Model) Preset(name string, settings Settings) {
	if len(m.declared) > 0 {
		m.Errorf("preset %s must be declared before %s", name, m.declared[0])
	}
	if m.info.Presets == nil {
		m.info.Presets = map[string]Settings{}
	}
	m.info.Presets[name] = settings
	if name != m.spec.Preset {
		return
	}
	for key, value := range settings {
		if _, given := m.settings[key]; !given {
			m.settings[key] = value
		}
	}
}

// Choice declares a setting that is one of several words, the first by default,
// and returns its value.
func (m *Model) Choice(name string, first string, others ...string) string {
	choices, value := append([]string{first}, others...), first
	if s, ok := m.setting(name); ok {
		if i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, s.String()) }); i >= 0 {
			value = choices[i]
		} else {
			m.Reject("setting %s: unknown value %q; expected one of: %s", name, s, strings.Join(choices, ", "))
		}
	}
	m.info.Options = append(m.info.Options, Option{name, Word(value), choices})
	return value
}

// Flag declares a setting that is true or false, and returns its value.
func (m *Model) Flag(name string, byDefault bool) bool {
	if byDefault {
		return m.Choice(name, "true", "false") == "true"
	}
	return m.Choice(name, "false", "true") == "true"
}

// Float declares a number that shapes the equations and cannot be fitted, and
// returns its value.
func (m *Model) Float(name string, byDefault float64) float64 {
	value := m.numbers(name, []float64{byDefault})[0]
	m.info.Options = append(m.info.Options, Option{Name: name, Value: Number(value)})
	return value
}

// Count declares a whole number of at least 1, such as the size of a layer, and
// returns its value.
func (m *Model) Count(name string, byDefault int) int {
	value := m.Float(name, float64(byDefault))
	if value < 1 || value > maxCount || value != math.Floor(value) {
		m.Reject("setting %s: expected a whole number from 1 to %d, found %v", name, maxCount, value)
		return 1
	}
	return int(value)
}

// Batch declares how many examples a learner sees for each update, unless the
// setting batch says otherwise. Their steps are added up. A model that does not
// call it learns trial by trial.
func (m *Model) Batch(byDefault int) {
	s, given := m.settings["batch"]
	switch {
	case given && s.values != nil || !given && byDefault != WholeBlock:
		m.info.Batch = m.Count("batch", byDefault)
	case given && !strings.EqualFold(s.word, "block"):
		m.Reject("setting batch: expected a number of trials or block, found %q", s)
	default:
		m.setting("batch")
		m.info.Batch = WholeBlock
		m.info.Options = append(m.info.Options, Option{Name: "batch", Value: Word("block")})
	}
}

// setting declares a name and returns the value that it was given, if any.
func (m *Model) setting(name string) (Setting, bool) {
	if !m.claim(name) {
		return Setting{}, false
	}
	m.declared = append(m.declared, name)
	s, ok := m.settings[name]
	return s, ok
}

// numbers declares a name and returns the numbers that it was given, or else byDefault.
func (m *Model) numbers(name string, byDefault []float64, shape ...int) []float64 {
	s, ok := m.setting(name)
	if !ok {
		return byDefault
	}
	values, err := s.fill(shape)
	if err != nil {
		m.Reject("setting %s: %w", name, err)
		return byDefault
	}
	return values
}

var identifier = regexp.MustCompile(`^\pL[\pL\pN_]*$`)

// reserved names are the columns and measures that results have anyway.
var reserved = []string{"output", "loss", "error", "loglik", "scored", "condition", "participant", "learner"}

// claim reports whether name is fit for a new setting or value, and records why not.
func (m *Model) claim(name string) bool {
	switch {
	case len(m.declared)+len(m.info.Named) >= maxNames:
		m.Errorf("the model declares more than the limit of %d names; work on whole tensors instead of looping", maxNames)
	case !identifier.MatchString(name):
		m.Errorf("the name %q must be a letter followed by letters, digits or underscores", name)
	case slices.Contains(reserved, name):
		m.Errorf("the name %s is reserved, as are: %s", name, strings.Join(reserved, ", "))
	case slices.Contains(m.declared, name) || slices.ContainsFunc(m.info.Named, func(p Parameter) bool { return p.Name == name }):
		m.Errorf("the name %s is declared twice", name)
	}
	return m.err == nil
}
