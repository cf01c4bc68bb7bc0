package study

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"example.org/akin/internal/table"
	"example.org/akin/train"
)

// A key gives each row of a study a label.
type key struct {
	labels []string // in the order that results list them
	codes  []int32  // an index into labels for each row; nil if all are the first
}

func (k *key) code(row int32) int32 {
	if k.codes == nil {
		return 0
	}
	return k.codes[row]
}

func (k *key) label(row int32) string { return k.labels[k.code(row)] }

// readKey reads a column's labels, in their natural order. An empty cell is the label "".
func (s *source) readKey(c *table.Column) *key {
	return sortedKey(c.Labels())
}

// sortedKey orders the labels, and gives the code -1 a label of its own at the end.
func sortedKey(labels []string, codes []int32) *key {
	k := &key{labels: slices.SortedFunc(slices.Values(labels), table.CompareLabels), codes: codes}
	renumbered := make([]int32, len(labels))
	for i, label := range labels {
		at, _ := slices.BinarySearchFunc(k.labels, label, table.CompareLabels)
		renumbered[i] = int32(at)
	}
	for row, code := range codes {
		if code >= 0 {
			codes[row] = renumbered[code]
			continue
		}
		codes[row] = int32(len(labels))
		if len(k.labels) == len(labels) {
			k.labels = append(k.labels, "")
		}
	}
	return k
}

// counting returns the labels 1 to n.
func counting(n int) []string {
	labels := make([]string, n)
	for i := range labels {
		labels[i] = strconv.Itoa(i + 1)
	}
	return labels
}

// keyName returns the standard name of a key.
func (s *Study) keyName(name string) string {
	if s.parent != nil {
		return s.parent.keyName(name)
	}
	if s.source == nil {
		return name
	}
	return s.source.keyName(name)
}

// rowKey returns the labels that the rows have under a key's standard name.
func (s *Study) rowKey(name string) (*key, error) {
	if k := s.keys[name]; k != nil {
		return k, nil
	}
	once, _ := s.derived.LoadOrStore(name, sync.OnceValues(func() (*key, error) { return s.deriveKey(name) }))
	return once.(func() (*key, error))()
}

func (s *Study) deriveKey(name string) (*key, error) {
	switch name {
	case Stimulus:
		return s.numberStimuli(), nil
	case Category:
		return sortedKey(s.Categories, slices.Clone(s.category)), nil
	case Phase:
		k := &key{labels: []string{"train", "test"}, codes: make([]int32, s.rows)}
		for row, test := range s.test {
			if test {
				k.codes[row] = 1
			}
		}
		return k, nil
	case TrialNumber:
		k, longest := &key{codes: make([]int32, s.rows)}, 0
		for _, plan := range s.schedules {
			longest = max(longest, len(plan.rows))
			for trial, row := range plan.rows {
				k.codes[row] = int32(trial)
			}
		}
		k.labels = counting(longest)
		return k, nil
	}
	if s.parent != nil {
		k, err := s.parent.rowKey(name)
		if err != nil {
			return nil, err
		}
		return &key{k.labels, picked(k.codes, s.parentRows)}, nil
	}
	if s.source != nil && s.source.Column(name) != nil {
		return s.source.readKey(s.source.Column(name)), s.source.Column(name).Fault
	}
	return nil, fmt.Errorf("cannot group by %q; expected a column of %s, or one of: %s", name, s.Name, strings.Join(keyRoles, ", "))
}

// numberStimuli labels the distinct stimuli of a study that does not name them.
func (s *Study) numberStimuli() *key {
	firsts, codes := s.distinctStimuli(train.EveryRow(s.rows))
	return &key{counting(len(firsts)), codes}
}

// distinctStimuli returns one of rows for each different stimulus, and for each
// of rows an index into those. A design keeps its own order. A trial list's is
// that of the features, since its rows are shuffled.
func (s *Study) distinctStimuli(rows []int32) (firsts, codes []int32) {
	seen := map[string]int32{}
	var text []byte
	codes = make([]int32, len(rows))
	for i, row := range rows {
		text = table.AppendKey(text[:0], s.stimulus(int(row))...)
		code, ok := seen[string(text)]
		if !ok {
			code, firsts = int32(len(firsts)), append(firsts, row)
			seen[string(text)] = code
		}
		codes[i] = code
	}
	if s.IsDesign() {
		return firsts, codes
	}
	slices.SortFunc(firsts, func(a, b int32) int { return slices.Compare(s.stimulus(int(a)), s.stimulus(int(b))) })
	renumbered := make([]int32, len(firsts))
	for i, row := range firsts {
		text = table.AppendKey(text[:0], s.stimulus(int(row))...)
		renumbered[seen[string(text)]] = int32(i)
	}
	for i, code := range codes {
		codes[i] = renumbered[code]
	}
	return firsts, codes
}
