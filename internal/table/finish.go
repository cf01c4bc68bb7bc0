package table

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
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
		c.countCells()
		switch {
		case unnamed && c.MissingCells == t.Rows:
		case unnamed && t.RowNames == nil && len(t.Columns) == 0:
			t.RowNames = c
		case unnamed && 2*c.MissingCells > t.Rows:
			t.Notes = append(t.Notes, fmt.Sprintf("%s: skipped column %d, which has no name and is mostly empty", t.Name, i+1))
		default:
			if unnamed {
				t.Notes = append(t.Notes, fmt.Sprintf("%s: column %d has no name, so it is called %s", t.Name, i+1, c.Name))
			}
			if t.workbook && c.MissingCells == t.Rows {
				t.Notes = append(t.Notes, fmt.Sprintf("%s: column %q has no values; if it holds formulas, open the workbook and save it, which stores their results", t.Name, c.Name))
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
