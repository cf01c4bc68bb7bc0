package table

import (
	"fmt"
	"slices"
	"strings"
)

// A chunk is a run of whole rows, which is parsed on its own. Its rows, lines and texts are counted from 0.
type chunk struct {
	text   []byte
	parsed chan struct{}

	cells []float64 // row by row
	texts dictionary
	jumps []jump
	rows  int
	lines int // in the text or, after an error, before the faulty row
	err   error
}

// A dictionary numbers distinct texts, starting with "".
type dictionary struct {
	texts []string
	index map[string]int32
}

func (d *dictionary) reset() {
	if d.index == nil {
		d.index = map[string]int32{}
	}
	clear(d.index)
	d.texts = d.texts[:0]
	d.add("")
}

func (d *dictionary) add(text string) int32 {
	i := int32(len(d.texts))
	d.texts, d.index[text] = append(d.texts, text), i
	return i
}

func (c *chunk) parse(l *layout) {
	c.cells, c.jumps, c.rows = c.cells[:0], c.jumps[:0], 0
	c.texts.reset()
	if lines, ok := checkUTF8(c.text); !ok {
		c.lines, c.err = lines, errEncoding
		return
	}
	s := &scanner{dialect: l.dialect, text: c.text}
	width, expected := len(l.names), -1
	for !s.done() {
		c.lines = s.lines
		c.cells = slices.Grow(c.cells, width)
		blank, err := c.parseRow(s, l, c.cells[len(c.cells):][:width])
		if err != nil {
			c.err = err
			return
		}
		if blank {
			continue
		}
		if c.lines != expected {
			c.jumps = append(c.jumps, jump{c.rows, c.lines})
		}
		c.cells, expected = c.cells[:len(c.cells)+width], c.lines+1
		c.rows++
	}
	c.lines = s.lines
}

func (c *chunk) parseRow(s *scanner, l *layout, row []float64) (blank bool, err error) {
	blank = true
	n, surplus := 0, false
	for more := true; more; n++ {
		if n < len(row) && l.styles[n].mark != s.separator {
			value, length, spelled := scanNumber(s.text[s.pos:], l.styles[n].mark)
			if length > 0 && !spelled && s.endsCell(s.pos+length) {
				s.pos += length
				row[n], blank, more = value, false, s.nextCell()
				continue
			}
		}
		text, quoted := s.cell()
		if n < len(row) {
			row[n] = c.store(text, quoted && l.quotedIsText, l.styles[n])
		} else if len(text) > 0 {
			surplus = true
		}
		// In a table of one column, "" is how a missing value is told from a blank line.
		blank = blank && len(text) == 0 && !(quoted && len(row) == 1)
		more = s.nextCell()
	}
	switch {
	case s.err != nil || blank:
		return blank, s.err
	case surplus && l.workbook:
		return false, fmt.Errorf("there is a value to the right of the table's %d columns; name its column or delete it", len(row))
	case surplus:
		return false, fmt.Errorf("found %d cells for %d columns; name every column, and put quotes around a cell that holds the separator", n, len(row))
	case n < len(row) && !l.workbook:
		return false, fmt.Errorf("found %d of %d cells; keep the separators around empty cells, and delete notes inside or below the table", n, len(row))
	}
	for ; n < len(row); n++ {
		row[n] = box(0)
	}
	return false, nil
}

// store returns the cell that stands for text.
func (c *chunk) store(text []byte, quoted bool, style numberStyle) float64 {
	if len(text) == 0 {
		return box(0)
	}
	if value, ok := style.bareNumber(text); ok {
		return value
	}
	key := stringOf(unguard(text))
	if quoted && isMarker(key) {
		key = quotedPrefix + key
	}
	i, ok := c.texts.index[key]
	if !ok {
		i = c.texts.add(strings.Clone(key))
	}
	return box(int(i))
}
