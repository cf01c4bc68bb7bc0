package study

import (
	"fmt"
	"slices"
	"strings"

	"example.org/akin/internal/table"
)

// manyRows of one category make a single row of another look like a typing slip.
const manyRows = 20

// readCategories settles the categories, which the file of exemplars may add to.
func (s *Study) readCategories(stored *source, catlearn bool) error {
	own := &key{labels: []string{""}}
	switch c, err := s.source.require(Category); {
	case catlearn && (c == nil || s.source.Column("t1") != nil):
		return s.readTeachers()
	case c != nil:
		own = s.source.readKey(c)
	case stored == nil || stored.role(Category) == nil:
		return err
	}
	labels := slices.Clone(own.labels)
	if stored != nil && stored.role(Category) != nil {
		labels = append(labels, stored.readKey(stored.role(Category)).labels...)
	}
	slices.SortFunc(labels, compareLabels)
	s.Categories = slices.DeleteFunc(slices.Compact(labels), func(label string) bool { return label == "" || label == "null" })
	if err := s.checkCategories(); err != nil {
		return err
	}
	s.category, _ = s.categorise(own, s.rows)
	if none := slices.Index(s.Categories, "None"); none >= 0 && len(s.Categories) > 2 {
		s.notef("%s: None is taken as one of %d categories; leave the cell empty where there was no feedback", s.Name, len(s.Categories))
	}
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
	if n := len(s.Categories); n < 2 || n > maxCategories {
		return fmt.Errorf("%s: expected 2 to %d categories, found %d: %s", s.Name, maxCategories, n, listed(s.Categories))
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

// nothings are what experiment software writes where nobody responded.
var nothings = []string{"", "None", "none", "null", "NULL", "N/A", "n/a", "[]"}

// categorise returns each row's index among the categories, or -1 for none, and
// the first row whose label is no category, or -1.
func (s *Study) categorise(k *key, rows int) (categories []int32, stranger int) {
	indexes := make([]int32, len(k.labels))
	for i, label := range k.labels {
		indexes[i] = int32(slices.IndexFunc(s.Categories, func(category string) bool { return strings.EqualFold(category, label) }))
	}
	categories = make([]int32, rows)
	for row := range int32(rows) {
		if categories[row] = indexes[k.code(row)]; categories[row] < 0 && !slices.Contains(nothings, k.label(row)) {
			return nil, int(row)
		}
	}
	return categories, -1
}

// readCategoryColumn reads a column in which every label must be a category.
func (s *Study) readCategoryColumn(file *source, c *table.Column) ([]int32, error) {
	k := file.readKey(c)
	categories, stranger := s.categorise(k, file.Rows)
	if stranger >= 0 {
		return nil, c.Errorf(stranger, "%q is no category; expected one of %s, or an empty cell for none", k.label(int32(stranger)), listed(s.Categories))
	}
	return categories, nil
}

func (s *Study) readResponses() (err error) {
	if c := s.source.role("response"); c != nil {
		s.response, err = s.readCategoryColumn(s.source, c)
	}
	return err
}
