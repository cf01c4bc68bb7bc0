package study

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"gorgonia.org/tensor"

	"example.org/akin/internal/table"
	"example.org/akin/train"
)

// parse makes a study of a table and the files that go with it.
func parse(ctx context.Context, t *table.Table, opts Options) (*Study, error) {
	file := &source{t, opts.Columns}
	s := &Study{Name: t.Name, rows: t.Rows, source: file, keys: map[string]*key{}, test: make([]bool, t.Rows)}
	stored, err := openSource(ctx, opts.Exemplars, opts)
	if err != nil {
		return nil, err
	}
	observed, err := openSource(ctx, opts.Observed, opts)
	if err != nil {
		return nil, err
	}
	for _, f := range []*source{file, stored, observed} {
		if f != nil {
			s.Notes = append(s.Notes, f.Notes...)
		}
	}
	var starts []bool // of learners, in catlearn's layout
	for _, step := range []func() error{
		func() error { return checkNames(opts.Columns, file, stored, observed) },
		func() error { return s.readFeatures(opts.Features) },
		func() (err error) {
			if starts, err = s.readControl(); err != nil {
				return err
			}
			return s.readCategories(stored, starts != nil)
		},
		s.readPhases,
		s.readKeys,
		s.readResponses,
		func() error { return s.readObserved(observed, opts.By) },
		func() error {
			if file.role("per_block") != nil {
				return s.readDesign(opts)
			}
			return s.readList(opts, starts)
		},
		s.makeExamples,
		func() error { return s.findExemplars(stored) },
	} {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := step(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Study) readFeatures(names []string) (err error) {
	if s.Features, s.features, err = s.source.features(names); err != nil {
		return err
	}
	if i := slices.IndexFunc(s.features, math.IsNaN); i >= 0 {
		column := s.source.Column(s.Features[i%len(s.Features)])
		if column.MissingCells == s.rows {
			return column.Errorf(0, "this feature is empty in every row")
		}
		s.notef("%v", column.Errorf(i/len(s.Features), "this and any other empty feature is taken as a missing dimension"))
	}
	return nil
}

// manyRows of one category make a single row of another look like a typing slip.
const manyRows = 20

// readCategories settles the categories, which the file of exemplars may add to.
func (s *Study) readCategories(stored *source, catlearn bool) error {
	own := &key{labels: []string{""}}
	switch c, err := s.source.require(Category); {
	case catlearn && (c == nil || s.source.Column("t1") != nil):
		return s.readTeachers()
	case c != nil:
		own = readKey(c)
	case stored == nil || stored.role(Category) == nil:
		return err
	}
	labels := slices.Clone(own.labels)
	if stored != nil && stored.role(Category) != nil {
		labels = append(labels, readKey(stored.role(Category)).labels...)
	}
	slices.SortFunc(labels, compareLabels)
	s.Categories = slices.DeleteFunc(slices.Compact(labels), func(label string) bool { return label == "" })
	if err := s.checkCategories(); err != nil {
		return err
	}
	s.category, _ = s.categorise(own, s.rows)
	counts := make([]int, len(s.Categories))
	for row, category := range s.category {
		if category < 0 {
			s.test[row] = true
		} else {
			counts[category]++
		}
	}
	if lone := slices.Index(counts, 1); lone >= 0 && slices.Max(counts) >= manyRows {
		s.notef("%v", s.source.Errorf(slices.Index(s.category, int32(lone)), "no other row has the category %q; is it a slip?", s.Categories[lone]))
	}
	return nil
}

func (s *Study) checkCategories() error {
	if len(s.Categories) == 0 {
		return fmt.Errorf("%s: no row has a category", s.Name)
	}
	if n := len(s.Categories); n < 2 || n > MaxCategories {
		return fmt.Errorf("%s: expected 2 to %d categories, found %d: %s", s.Name, MaxCategories, n, listed(s.Categories))
	}
	return s.checkSpelling("categories", s.Categories)
}

// checkSpelling refuses labels that are more likely one, typed in two ways, than two.
func (s *Study) checkSpelling(what string, labels []string) error {
	spellings := map[string]string{}
	for _, label := range labels {
		if other, ok := spellings[strings.ToLower(label)]; ok {
			return fmt.Errorf("%s: the %s %q and %q differ only in letter case; spell them alike, or rename one", s.Name, what, other, label)
		}
		spellings[strings.ToLower(label)] = label
	}
	return nil
}

// categorise returns each row's index among the categories, or -1 for none, and
// the first row whose label is no category, or -1.
func (s *Study) categorise(k *key, rows int) (categories []int32, stranger int) {
	indexes := make([]int32, len(k.labels))
	for i, label := range k.labels {
		indexes[i] = int32(slices.IndexFunc(s.Categories, func(category string) bool { return strings.EqualFold(category, label) }))
	}
	categories = make([]int32, rows)
	for row := range int32(rows) {
		if categories[row] = indexes[k.code(row)]; categories[row] < 0 && k.label(row) != "" {
			return nil, int(row)
		}
	}
	return categories, -1
}

// readCategoryColumn reads a column in which every label must be a category.
func (s *Study) readCategoryColumn(c *table.Column, rows int) ([]int32, error) {
	k := readKey(c)
	categories, stranger := s.categorise(k, rows)
	if stranger >= 0 {
		return nil, c.Errorf(stranger, "%q is no category; expected one of %s, or an empty cell for none", k.label(int32(stranger)), listed(s.Categories))
	}
	return categories, nil
}

func (s *Study) readResponses() (err error) {
	if c := s.source.role("response"); c != nil {
		s.response, err = s.readCategoryColumn(c, s.rows)
	}
	return err
}

var phases = map[string]string{
	"train": "train", "training": "train", "learn": "train", "learning": "train",
	"test": "test", "testing": "test", "transfer": "test",
}

// readPhases marks the test trials. A trial without feedback stays in its phase.
func (s *Study) readPhases() error {
	c := s.source.role(Phase)
	if c == nil {
		return nil
	}
	written := readKey(c)
	k := &key{labels: []string{"train", "test"}, codes: make([]int32, s.rows)}
	for row := range int32(s.rows) {
		switch label := written.label(row); phases[strings.ToLower(label)] {
		case "test":
			k.codes[row], s.test[row] = 1, true
		case "":
			return c.Errorf(int(row), "found %q; expected train or test", label)
		}
	}
	s.keys[Phase] = k
	return nil
}

func (s *Study) readKeys() error {
	s.keys[Condition] = &key{labels: counting(1)}
	for _, role := range []string{Condition, Participant, Block, Stimulus} {
		c := s.source.role(role)
		if c == nil {
			continue
		}
		k := readKey(c)
		if s.keys[role] = k; role != Stimulus { // stimuli such as Ab and aB are usual
			if err := s.checkSpelling(role+"s", k.labels); err != nil {
				return err
			}
		}
		if c.MissingCells == 0 || role == Stimulus {
			continue
		}
		for row := range int32(s.rows) {
			if k.label(row) == "" && (role != Block || !s.test[row]) {
				return c.Errorf(int(row), "the cell is empty; every row needs its %s", role)
			}
		}
	}
	return nil
}

// mostRemembered bounds the search for repeated trials, which only saves cache.
const mostRemembered = 1 << 16

// makeExamples makes the table that the engine reads. Repeated trials of a list share a row.
func (s *Study) makeExamples() error {
	var rows []int // of the file, for each example
	exampleOf := make([]int32, s.rows)
	seen := map[string]int32{}
	var text []byte
	for row := range s.rows {
		text = binary.AppendVarint(appendBits(text[:0], s.stimulus(row)), int64(s.category[row]))
		if s.response != nil {
			text = binary.AppendVarint(text, int64(s.response[row]))
		}
		if s.test[row] {
			text = append(text, 1)
		}
		example, ok := seen[string(text)]
		if !ok {
			if example, rows = int32(len(rows)), append(rows, row); !s.IsDesign() && len(seen) < mostRemembered {
				seen[string(text)] = example
			}
		}
		exampleOf[row] = example
	}
	for i := range s.schedules {
		plan, start := &s.schedules[i], 0
		plan.shown, plan.scored = make([]int32, len(plan.rows)), make([]int, len(plan.ends))
		for block, end := range plan.ends {
			for ; start < end; start++ {
				row := plan.rows[start]
				if plan.shown[start] = exampleOf[row]; s.category[row] >= 0 {
					plan.scored[block]++
				}
			}
		}
	}
	return s.tabulate(rows)
}

// tabulate makes examples of the given rows.
func (s *Study) tabulate(rows []int) (err error) {
	n, k := len(rows), len(s.Categories)
	if n*k > MaxValues {
		return fmt.Errorf("%s: %d different trials of %d categories are past the limit of %d numbers", s.Name, n, k, MaxValues)
	}
	input, target := make([]float64, 0, n*len(s.Features)), make([]float64, n*k)
	test, responses := make([]bool, n), make([]int, n)
	for i, row := range rows {
		input, test[i] = append(input, s.stimulus(row)...), s.test[row]
		if category := s.category[row]; category >= 0 {
			target[i*k+int(category)] = 1
		}
		if s.response != nil {
			responses[i] = int(s.response[row])
		}
	}
	if s.examples, err = train.NewExamples(matrix(input, n), matrix(target, n)); err != nil {
		return err
	}
	if s.examples, err = s.examples.WithTests(test); err == nil && s.response != nil {
		s.examples, err = s.examples.WithResponses(responses)
	}
	return err
}

// matrix returns row-major values as a tensor, or nil if there are none.
func matrix(values []float64, rows int) tensor.Tensor {
	if len(values) == 0 {
		return nil
	}
	return tensor.New(tensor.WithShape(rows, len(values)/rows), tensor.WithBacking(values))
}
