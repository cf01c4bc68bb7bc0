package table

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// finish counts each column's cells, sets the table's columns, and looks for what only whole columns show.
func (t *Table) finish(ctx context.Context, columns []*Column) error {
	if t.Rows == 0 {
		return fmt.Errorf("%s has column names but no rows", t.Name)
	}
	taken := map[string]bool{}
	for _, c := range columns {
		taken[c.Name] = true
	}
	for i, c := range columns {
		if err := ctx.Err(); err != nil {
			return err
		}
		unnamed := c.Name == ""
		if unnamed {
			for c.Name = defaultName(i); taken[c.Name]; {
				c.Name += "_"
			}
		}
		if err := c.countCells(); err != nil {
			return err
		}
		switch {
		case unnamed && c.MissingCells == t.Rows:
		case unnamed && t.RowNames == nil && len(t.Columns) == 0:
			t.RowNames = c
		default:
			if unnamed {
				t.Notes = append(t.Notes, fmt.Sprintf("%s: column %d has no name, so it is called %s", t.Name, i+1, c.Name))
			}
			t.Columns = append(t.Columns, c)
			c.noteDoubtfulLabels()
		}
	}
	if len(t.Columns) == 0 {
		return fmt.Errorf("%s has no named columns; put their names in the first row", t.Name)
	}
	t.indexNames()
	return t.refuseTotals(columns)
}

// countCells fills in the counts, and refuses a number that can be read in two ways.
func (c *Column) countCells() error {
	var counts [textCell + 1]int
	var recent [256]struct { // spares a column of labels from classifying each cell
		index int
		kind  cellKind
	}
	ambiguous := -1
	words := false
	for row, cell := range c.cells {
		if !math.IsNaN(cell) {
			continue
		}
		index := unbox(cell)
		known := &recent[index%len(recent)]
		if known.index != index {
			text := c.table.texts[index]
			_, known.kind = c.style.classify(text)
			known.index = index
			if known.kind == textCell && !words {
				if words = c.style.sure || !isNumber(text); !words && ambiguous < 0 {
					ambiguous = row
				}
			}
		}
		counts[known.kind]++
	}
	c.TextCells, c.MissingCells, c.spelled = counts[textCell], counts[missingCell], counts[numberCell] > 0
	c.NumberCells = len(c.cells) - c.TextCells - c.MissingCells
	if ambiguous < 0 || words {
		return nil
	}
	text := c.table.texts[unbox(c.cells[ambiguous])]
	point, _ := parseNumber(text, '.')
	comma, _ := parseNumber(text, ',')
	fix := "say which with --decimal point or --decimal comma"
	if c.table.lineWord == "row" {
		fix = "store it as a number, not as text"
	}
	return c.Errorf(ambiguous, "%s could be %v or %v; %s", excerpt(text), point, comma, fix)
}

// noteDoubtfulLabels points out labels that may be one label typed in two ways, and an NA that may be a label.
func (c *Column) noteDoubtfulLabels() {
	const mostLabels = 1000 // more are identifiers or free text
	if c.TextCells == 0 {
		return
	}
	t := c.table
	seen := map[int]bool{}
	spellings := map[string]string{}
	for row, cell := range c.cells {
		if !math.IsNaN(cell) || seen[unbox(cell)] {
			continue
		}
		if seen[unbox(cell)] = true; len(seen) > mostLabels {
			return
		}
		text := t.texts[unbox(cell)]
		if text == "NA" && c.TextCells > c.NumberCells {
			t.notef(t.Line(row), `NA in column %q is read as missing; if it is a label, rename it, or write "NA" in quotes in a CSV file`, c.Name)
		}
		if isMarker(text) {
			continue
		}
		key := strings.TrimSuffix(strings.ToLower(norm.NFKC.String(text)), ".")
		if other, ok := spellings[key]; ok {
			t.notef(t.Line(row), "%s and %s in column %q are read as different labels; spell them alike if they are one", excerpt(text), excerpt(other), c.Name)
			return
		}
		spellings[key] = text
	}
}

// refuseTotals stops a spreadsheet's closing row of totals from being read as data.
func (t *Table) refuseTotals(columns []*Column) error {
	last := t.Rows - 1
	if last < 2 {
		return nil
	}
	for _, c := range columns {
		cell := c.cells[last]
		if !math.IsNaN(cell) {
			continue
		}
		text := t.texts[unbox(cell)]
		switch strings.TrimSuffix(strings.ToLower(text), ":") {
		case "total", "totals", "grand total", "sum":
			same := func(other float64) bool { return math.IsNaN(other) && unbox(other) == unbox(cell) }
			if !slices.ContainsFunc(c.cells[:last], same) {
				return t.Errorf(last, "the last row, marked %s, looks like totals and not data; delete it, or rename it if it is data", excerpt(text))
			}
		}
	}
	return nil
}
