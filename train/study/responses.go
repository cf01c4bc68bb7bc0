package study

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"example.org/akin/internal/table"
	"example.org/akin/internal/table/load"
	"example.org/akin/train"
)

func (s *Study) readResponses() error {
	if s.outcomes != nil {
		return s.readRatings()
	}
	c := s.source.role("response")
	if c == nil {
		return nil
	}
	var err error
	s.response, err = s.readCategoryColumn(s.source, c)
	if err != nil {
		return fmt.Errorf("%w. %s", err, s.recodingAdvice(c))
	}
	return nil
}

// noteSwap points out a trial list in which people never change their answer to a stimulus, but its category often changes.
func (s *Study) noteSwap() error {
	const often = 10
	if s.response == nil || s.source.role(Category) == nil {
		return nil
	}
	changes := 0
	var key []byte
	for _, plan := range s.schedules {
		last := map[string]int32{}
		for _, row := range plan.rows {
			if s.test[row] || s.response[row] < 0 {
				continue
			}
			key = table.AppendKey(key[:0], s.stimulus(int(row))...)
			before, seen := last[string(key)]
			if seen && s.response[before] != s.response[row] {
				return nil
			}
			if seen && s.category[before] != s.category[row] {
				changes++
			}
			last[string(key)] = row
		}
	}
	if changes >= often {
		s.notef("%s: in training a stimulus always has the same response, but not the same category; are the columns %s and %s swapped?",
			s.Name, s.source.role("response").Name, s.source.role(Category).Name)
	}
	return nil
}

// recodingAdvice gives the expression that would turn a column's labels into categories.
func (s *Study) recodingAdvice(c *table.Column) string {
	k, name := s.source.readKey(c), load.Variable(c.Name)
	counts, agreed := make([]int, len(k.labels)), map[[2]int32]int{}
	for row, code := range k.codes {
		if !slices.Contains(noResponses, k.labels[code]) {
			counts[code]++
			agreed[[2]int32{code, s.category[row]}]++
		}
	}
	commonest := train.EveryRow(len(counts))
	slices.SortStableFunc(commonest, func(a, b int32) int { return counts[b] - counts[a] })
	commonest = commonest[:min(len(commonest), len(s.Categories))]
	var pairs []string
	if slices.ContainsFunc(commonest, func(code int32) bool { return s.categoryOf(k.labels[code]) >= 0 }) {
		for _, label := range k.labels {
			if s.categoryOf(label) >= 0 {
				pairs = append(pairs, load.Literal(label))
			}
		}
		return "To take every other value for no response, give " + load.Let(c.Name, fmt.Sprintf("%s if %[1]s in [%s] else None", name, strings.Join(pairs, ", ")))
	}
	// People are more often right than wrong, so a key is paired with the category that it most often meets.
	unused := train.EveryRow(len(s.Categories))
	for _, code := range commonest {
		if counts[code] > 0 {
			best := slices.MaxFunc(unused, func(a, b int32) int { return agreed[[2]int32{code, a}] - agreed[[2]int32{code, b}] })
			unused = slices.DeleteFunc(unused, func(category int32) bool { return category == best })
			pairs = append(pairs, load.Literal(k.labels[code])+":"+load.Literal(s.Categories[best]))
		}
	}
	slices.Sort(pairs)
	return "If these are keys, say which meant which category, as in " + load.Let(c.Name, fmt.Sprintf("{%s}.get(%s)", strings.Join(pairs, ","), name))
}

// responseAdvice says how a study without responses could be given some.
func (s *Study) responseAdvice() string {
	const named = "if it has another name, give Options.Columns response=NAME"
	if s.source == nil || s.source.role(Category) == nil || len(s.Categories) != 2 {
		return named
	}
	for _, c := range s.source.Columns {
		name := strings.ToLower(c.Name)
		if c == s.source.role(Category) || !strings.Contains(name, "corr") && !strings.Contains(name, "acc") {
			continue
		}
		values, err := c.Numbers()
		right, wrong := slices.Index(values, 1), slices.Index(values, 0)
		if err != nil || right < 0 || wrong < 0 || slices.ContainsFunc(values, func(x float64) bool { return x != 0 && x != 1 && !math.IsNaN(x) }) {
			continue
		}
		category, a, b := load.Variable(s.source.role(Category).Name), load.Literal(s.Categories[0]), load.Literal(s.Categories[1])
		expression := fmt.Sprintf("{%s:%s,%s:{%s:%s,%[5]s:%[4]s}.get(%[2]s)}.get(%[6]s)", load.Literal(c.Label(right)), category, load.Literal(c.Label(wrong)), a, b, load.Variable(c.Name))
		return fmt.Sprintf("%s; to take it from the column %s, %s", named, c.Name, load.Let("response", expression))
	}
	return named
}

// readCounts reads how many responses each row stands for.
func (s *Study) readCounts() error {
	c := s.source.role("count")
	if c == nil || c.MissingCells == s.rows {
		return nil
	}
	otherwise := "If it is no count of responses, give " + load.Let(c.Name, "None")
	if !s.HasResponses() {
		return c.Errorf(0, "a count needs the column response, which says what was counted. %s", otherwise)
	}
	counts, err := s.source.counts(c, 0, math.MaxInt32)
	if err != nil {
		return fmt.Errorf("%w. %s", err, otherwise)
	}
	s.count = slices.Repeat([]int32{1}, s.rows)
	for row, count := range counts {
		switch {
		case count < 0 || count == 1:
			continue
		case !s.test[row]:
			return c.Errorf(row, "this row gives feedback, so it is one trial and not %d. If no row teaches, give %s. %s", count, load.Let(Phase, `"test"`), otherwise)
		case count == 0 && s.response != nil:
			s.response[row] = -1
		case count == 0:
			floats.AddConst(math.NaN(), s.ratings[row*len(s.Categories):][:len(s.Categories)])
		}
		s.count[row] = int32(count)
	}
	return nil
}

// holdOut marks the rows where an expression is true. It can name a key that the file does not have, such as trial.
func (s *Study) holdOut(ctx context.Context, e *load.Expression) error {
	if e == nil {
		return nil
	}
	if !s.HasResponses() {
		return fmt.Errorf("Options.Holdout leaves out responses, but %s has none", s.Name)
	}
	rows, err := e.Rows(ctx, s.source.Table, func(name string) *table.Column {
		if !slices.Contains(keyRoles, name) || s.source.role(name) != nil {
			return s.source.role(name)
		}
		k, err := s.rowKey(name)
		derived := table.New(s.Name, s.rows)
		if err != nil || derived.Set(name, func(row int) table.Cell { return table.TextCell(k.label(int32(row))) }) != nil {
			return nil
		}
		return derived.Columns[0]
	})
	if err == nil && (len(rows) == 0 || len(rows) == s.rows) {
		err = fmt.Errorf("Options.Holdout is true in %d of the %d rows of %s; expected some, and not all", len(rows), s.rows, s.Name)
	}
	s.heldOut = make([]bool, s.rows)
	for _, row := range rows {
		s.heldOut[row] = true
	}
	return cmp.Or(ctx.Err(), err)
}
