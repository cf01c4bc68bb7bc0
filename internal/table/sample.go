package table

import (
	"bytes"
	"slices"
	"strings"
)

// A record is a row from the start of a file, where the layout is worked out.
type record struct {
	cells      []string
	quoted     []bool
	filled     int // cells that are not empty
	line       int // counted from 1
	start, end int // in the text
	endLine    int // line ends passed at end
	afterBlank bool
	err        error
}

// sample returns up to limit rows of text that are not blank.
func (d dialect) sample(text []byte, limit int) []record {
	var records []record
	s := scanner{dialect: d, text: text}
	afterBlank := false
	for !s.done() && len(records) < limit {
		r := record{line: s.lines + 1, start: s.pos, afterBlank: afterBlank}
		for more := true; more; more = s.nextCell() {
			cell, quoted := s.cell()
			if len(r.cells) > MaxColumns {
				continue
			}
			r.cells, r.quoted = append(r.cells, string(unguard(cell))), append(r.quoted, quoted)
			if len(cell) > 0 {
				r.filled++
			}
		}
		r.end, r.endLine, r.err, s.err = s.pos, s.lines, s.err, nil
		if afterBlank = r.filled == 0 && r.err == nil; !afterBlank {
			records = append(records, r)
		}
	}
	return records
}

func (r record) cell(i int) string {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

// looseKind classifies a cell before the decimal mark is known.
func looseKind(text string) cellKind {
	if _, kind := pointStyle.classify(text); kind != textCell {
		return kind
	}
	if _, ok := parseNumber(text, ','); ok {
		return numberCell
	}
	return textCell
}

func isNumber(text string) bool { return looseKind(text) == numberCell }

// declaredSeparator reads Excel's "sep=;" line, and blanks it so that lines keep their numbers.
func declaredSeparator(head []byte) (byte, bool) {
	line := head
	if end := bytes.IndexAny(head, "\r\n"); end >= 0 {
		line = head[:end]
	}
	bare := bytes.Trim(line, `"`)
	if len(bare) < 5 || !bytes.EqualFold(bare[:4], []byte("sep=")) || !strings.Contains(",;\t|: ^~", string(bare[4:5])) ||
		len(bytes.Trim(bare[5:], "\",;\t ")) > 0 {
		return 0, false
	}
	separator := bare[4]
	copy(line, bytes.Repeat([]byte(" "), len(line)))
	return separator, true
}

// findSeparator picks the separator that leaves the most cells free of the other candidates.
// A tie goes against the comma, which also stands inside numbers.
func findSeparator(head []byte) byte {
	const candidates, rows = "\t;|,", 100
	best, bestScore := byte(noMark), 0
	for _, separator := range []byte(candidates) {
		if bytes.IndexByte(head, separator) < 0 {
			continue
		}
		records := dialect{separator: separator}.sample(head, rows)
		score, split := 0, 0
		for _, r := range records {
			if len(r.cells) < 2 || r.err != nil {
				continue
			}
			split++
			for i, cell := range r.cells {
				if r.quoted[i] || !strings.ContainsAny(cell, candidates) || isNumber(cell) {
					score++
				}
			}
		}
		if 4*split >= len(records) && score > bestScore {
			best, bestScore = separator, score
		}
	}
	if best != ',' && best != noMark {
		return best
	}
	lines := dialect{separator: noMark}.sample(head, rows)
	if isOneNumericColumn(lines) {
		return noMark
	}
	if isSpaceSeparated(dialect{separator: ' '}.sample(head, rows), best == ',') {
		return ' '
	}
	return ','
}

// isOneNumericColumn recognises a lone name above numbers, whose commas then separate nothing.
func isOneNumericColumn(lines []record) bool {
	if len(lines) < 2 || lines[0].err != nil || strings.Contains(lines[0].cells[0], ",") {
		return false
	}
	return !slices.ContainsFunc(lines[1:], func(r record) bool { return r.err != nil || looseKind(r.cells[0]) == textCell })
}

// isSpaceSeparated recognises the default output of R's write.table and NumPy's savetxt:
// the last rows are equally long, and each has a number or quotes.
func isSpaceSeparated(records []record, hasCommas bool) bool {
	if len(records) < 2 {
		return false
	}
	body := records[len(records)/2:]
	for _, r := range body {
		if r.err != nil || len(r.cells) < 2 || len(r.cells) != len(body[0].cells) {
			return false
		}
		plain := false
		for i, cell := range r.cells {
			if hasCommas && !r.quoted[i] && strings.Contains(cell, ",") {
				return false
			}
			plain = plain || r.quoted[i] || looseKind(cell) != textCell
		}
		if !plain {
			return false
		}
	}
	// One column of labels such as "Type 1" has a shorter header, and none of R's quotes.
	return len(records[0].cells) > 1 || records[0].quoted[0] && body[0].quoted[0]
}

// findStyles gives each column the decimal mark that its own cells show, or else the table's.
func findStyles(body []record, width int, d dialect) []numberStyle {
	type votes struct{ point, comma, words int }
	columns := make([]votes, width)
	for _, r := range body {
		for i, cell := range r.cells[:min(width, len(r.cells))] {
			if strings.Trim(cell, "-0123456789") == "" { // whole numbers are common, and show nothing
				continue
			}
			_, withPoint := parseNumber(cell, '.')
			_, withComma := parseNumber(cell, ',')
			switch {
			case withPoint && !withComma:
				columns[i].point++
			case withComma && !withPoint:
				columns[i].comma++
			case !withPoint && !isMarker(cell):
				columns[i].words++
			}
		}
	}
	var points, commas bool
	for i, v := range columns {
		if v.words > v.point+v.comma { // labels, where 1,2 may be a list
			columns[i] = votes{}
		}
		points = points || columns[i].point > columns[i].comma
		commas = commas || columns[i].comma > columns[i].point
	}
	commaStyle := numberStyle{mark: ',', sure: true}
	others := numberStyle{mark: '.'}
	switch {
	case points && !commas:
		others = pointStyle
	case commas && !points && d.separator != ',':
		others = commaStyle
	case commas || d.separator == ';': // the separator of countries where 1.234 is over a thousand
		others = numberStyle{mark: noMark}
	}
	styles := slices.Repeat([]numberStyle{others}, width)
	for i, v := range columns {
		switch {
		case d.workbook: // its true numbers always come with a point, whatever its texts show
			styles[i] = numberStyle{mark: '.'}
		case v.comma > v.point:
			styles[i] = commaStyle
		case v.point > 0:
			styles[i] = pointStyle
		}
	}
	return styles
}

// quotesEverything reports whether every cell is quoted, numbers too, so that quotes say nothing about a cell.
func quotesEverything(body []record) bool {
	numbers := false
	for _, r := range body {
		for i, cell := range r.cells {
			if !r.quoted[i] && cell != "" {
				return false
			}
			numbers = numbers || isNumber(cell)
		}
	}
	return numbers
}
