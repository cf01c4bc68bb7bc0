package table

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Column is one column of a Table, which can be read as numbers or as labels.
type Column struct {
	Name string // as in the header, without surrounding space

	// How many cells are of each kind; they add up to the table's Rows.
	// Many numbers beside a few texts suggest mistyped cells, which Numbers will name.
	NumberCells, TextCells, MissingCells int

	table   *Table
	cells   []float64 // a number, or a NaN made by box
	style   numberStyle
	spelled bool  // some number is held as its text, as 007 is
	doubt   error // why cells that count as numbers cannot be read as such
}

// A cell that is not held as a number is a quiet NaN that carries an index into Table.texts,
// so a column of any kind is one slice. Index 0 is the empty cell.
const quietNaN = 0x7FF8 << 48

func box(index int) float64  { return math.Float64frombits(quietNaN | uint64(index)) }
func unbox(cell float64) int { return int(uint32(math.Float64bits(cell))) }

// Numbers returns a finite number for each row, or NaN where the cell is missing.
// A column of TRUE and FALSE gives 1 and 0. Any other text is an error that names the first such cell,
// as is a number that can be read in two ways or that carries a unit.
// The slice may be the column's own: change it only if the column will not be read again.
func (c *Column) Numbers() ([]float64, error) {
	if c.doubt != nil {
		return nil, c.doubt
	}
	if c.TextCells == 0 && !c.spelled {
		return c.cells, nil
	}
	numbers := slices.Clone(c.cells)
	for row, cell := range c.cells {
		if !math.IsNaN(cell) {
			continue
		}
		text := c.table.texts[unbox(cell)]
		value, kind := c.style.classify(text)
		switch {
		case kind != textCell:
			numbers[row] = value
		case c.NumberCells == 0 && strings.EqualFold(text, "true"):
			numbers[row] = 1
		case c.NumberCells == 0 && strings.EqualFold(text, "false"):
			numbers[row] = 0
		case text == c.Name:
			return nil, c.Errorf(row, "the header is repeated here; delete this row")
		default:
			return nil, c.Errorf(row, "%s is not a number; write a finite number, or leave the cell empty if the value is missing", excerpt(text))
		}
	}
	return numbers, nil
}

// Labels returns the column's distinct labels, in order of first appearance, and for each row
// an index into them, or -1 where the cell is missing. Each label is spelled as Label spells it.
func (c *Column) Labels() (levels []string, codes []int32) {
	codes = make([]int32, len(c.cells))
	codeOf := map[uint64]int32{}
	var last uint64
	for row, cell := range c.cells {
		if cell == 0 {
			cell = 0 // -0 is the same label
		}
		key := math.Float64bits(cell)
		if row > 0 && key == last {
			codes[row] = codes[row-1]
			continue
		}
		code, seen := codeOf[key]
		if !seen {
			code = -1
			if label := c.label(cell); label != "" {
				code = int32(len(levels))
				levels = append(levels, label)
			}
			codeOf[key] = code
		}
		codes[row], last = code, key
	}
	return mergeLevels(levels, codes)
}

// mergeLevels joins the levels that differed only in being quoted, as None and "None" do.
func mergeLevels(levels []string, codes []int32) ([]string, []int32) {
	if !slices.ContainsFunc(levels, isQuotedMarker) {
		return levels, codes
	}
	var merged []string
	codeOf := map[string]int32{}
	for row, code := range codes {
		if code < 0 {
			continue
		}
		label := strings.TrimPrefix(levels[code], quotedPrefix)
		if _, seen := codeOf[label]; !seen {
			codeOf[label] = int32(len(merged))
			merged = append(merged, label)
		}
		codes[row] = codeOf[label]
	}
	return merged, codes
}

// label returns "" for a missing cell.
func (c *Column) label(cell float64) string {
	if !math.IsNaN(cell) {
		return numberLabel(cell)
	}
	text := c.table.texts[unbox(cell)]
	if alwaysMissing(text) || missingAmongNumbers(text) && c.TextCells == 0 && c.NumberCells > 0 {
		return ""
	}
	return text
}

// Label spells text as Labels would, so that a label from a flag or a saved model can be compared
// with a table's. Equal numbers share one spelling (1, 1.0 and 1e+00 are "1"), but 007, 2e3 and
// whole numbers of more than 15 digits are identifiers, and stay as they are.
func Label(text string) string {
	clean := cleanText([]byte(text))
	if value, ok := pointStyle.bareNumber(clean); ok {
		return numberLabel(value)
	}
	return string(clean)
}

func numberLabel(value float64) string {
	if value == 0 {
		return "0"
	}
	return string(appendFloat(nil, value))
}

// Errorf returns an error that begins with the file, the line of a row and this column.
func (c *Column) Errorf(row int, format string, args ...any) error {
	return fmt.Errorf("%s, column %q: %w", c.table.place(c.table.Line(row)), c.Name, fmt.Errorf(format, args...))
}
