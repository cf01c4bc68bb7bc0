package table

import (
	"cmp"
	"math"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// countCells fills in the counts.
func (c *Column) countCells() {
	var counts [textCell + 1]int
	var recent [256]struct { // spares a column of labels from classifying each cell
		index   int
		kind    cellKind
		isLabel bool
	}
	markerLabels := 0
	for _, cell := range c.cells {
		if !math.IsNaN(cell) {
			continue
		}
		index := unbox(cell)
		known := &recent[index%len(recent)]
		if known.index != index {
			text := c.table.texts[index]
			_, known.kind = c.style.classify(text)
			known.index, known.isLabel = index, !alwaysMissing(text)
		}
		if counts[known.kind]++; known.kind == missingCell && known.isLabel {
			markerLabels++
		}
	}
	c.TextCells, c.MissingCells, c.spelled = counts[textCell], counts[missingCell], counts[numberCell] > 0
	c.NumberCells = len(c.cells) - c.TextCells - c.MissingCells
	if c.TextCells == 0 {
		return
	}
	// Doubtful numbers count as numbers, so that a caller asks for them and is told why not,
	// where it would otherwise take them for labels.
	if c.doubt = cmp.Or(c.findAmbiguity(), c.findUnit()); c.doubt != nil {
		c.NumberCells, c.TextCells = c.NumberCells+c.TextCells, 0
	} else if c.TextCells > c.NumberCells {
		c.TextCells, c.MissingCells = c.TextCells+markerLabels, c.MissingCells-markerLabels
	}
}

// texts yields the row and text of each cell that is neither a number nor missing.
func (c *Column) texts(yield func(int, string) bool) {
	for row, cell := range c.cells {
		if !math.IsNaN(cell) {
			continue
		}
		text := c.table.texts[unbox(cell)]
		if _, kind := c.style.classify(text); kind == textCell && !yield(row, text) {
			return
		}
	}
}

// findAmbiguity returns an error if every text is a number under one decimal mark or the other.
func (c *Column) findAmbiguity() (err error) {
	for row, text := range c.texts {
		point, withPoint := parseNumber(text, '.')
		comma, withComma := parseNumber(text, ',')
		switch {
		case !withPoint && !withComma:
			return nil
		case err != nil:
		case withPoint != withComma:
			err = c.Errorf(row, "%s does not fit the decimal mark in use, %q; use one mark throughout, and check any --decimal", excerpt(text), c.style.mark)
		case c.table.workbook:
			err = c.Errorf(row, "%s could be %v or %v; store it as a number, not as text", excerpt(text), point, comma)
		default:
			err = c.Errorf(row, "%s could be %v or %v; say which with --decimal point or --decimal comma", excerpt(text), point, comma)
		}
	}
	return err
}

// findUnit returns an error if every text is a measurement with one unit, as in "5.1 cm".
// A few whole numbers, such as "10 mg" and "20 mg", are fair labels.
func (c *Column) findUnit() (err error) {
	const mostLabels = 10
	unit, fraction, values := "", false, map[string]bool{}
	for row, text := range c.texts {
		end := strings.LastIndexAny(text, "0123456789") + 1
		if !isNumber(text[:end]) || err != nil && strings.TrimSpace(text[end:]) != unit {
			return nil
		}
		if err == nil {
			unit = strings.TrimSpace(text[end:])
			err = c.Errorf(row, "%s has a unit; leave only the number in each cell", excerpt(text))
		}
		fraction = fraction || strings.ContainsAny(text[:end], ".,")
		if len(values) <= mostLabels {
			values[text] = true
		}
	}
	if fraction || len(values) > mostLabels {
		return err
	}
	return nil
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
