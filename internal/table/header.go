package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A layout says where a file's data start and how to read them.
type layout struct {
	dialect
	names        []string // "" for a column without one
	styles       []numberStyle
	required     int  // the cells that a row must have
	quotedIsText bool // "NA" in quotes is a label
	start, lines int  // the bytes and line ends before the data
}

const (
	sampleRows   = 2000 // the rows that a layout is worked out from
	maxTitleRows = 100
)

// findLayout works out the layout from the first rows, and notes on t what it skips or assumes.
func (t *Table) findLayout(head []byte, d dialect, decimal byte) (*layout, error) {
	records := d.sample(head, sampleRows)
	if len(records) == 0 {
		return nil, fmt.Errorf("%s is empty", t.Name)
	}
	for _, r := range records {
		if len(r.cells) > MaxColumns {
			return nil, t.lineErrorf(r.line, "more than %d columns, which is the limit", MaxColumns)
		}
	}
	shape := findShape(records)
	at, named := shape.findHeader(records)
	first := records[at]
	if first.err != nil {
		return nil, t.lineErrorf(first.line, "%w", first.err)
	}
	if at > 0 {
		t.notef(first.line, "the table starts here; skipped the text above it, from %s", excerpt(strings.Join(strings.Fields(strings.Join(records[0].cells, " ")), " ")))
	}

	l := &layout{dialect: d, start: first.end, lines: first.endLine}
	body := records[at+1:]
	if named {
		l.names = headerNames(first, body, d)
		if len(body) > 2 && shape.isSecondHeader(body[0]) {
			return nil, t.lineErrorf(body[0].line, "this row has only text where the rows below have numbers, like a second header or a row of units; keep one row of column names")
		}
	} else {
		body, l.start, l.lines = records[at:], first.start, first.line-1
		l.names = make([]string, max(len(first.cells), shape.width))
		for i := range shape.width {
			l.names[i] = defaultName(i)
		}
		t.notef(first.line, "this row looks like data, not column names, so the columns are called V1 to V%d", shape.width)
	}
	seen := map[string]int{}
	for i, name := range l.names {
		if name == "" {
			continue
		}
		if strings.ContainsRune(name, 0) {
			return nil, t.lineErrorf(first.line, "%w", errEncoding)
		}
		if j, ok := seen[name]; ok {
			return nil, t.lineErrorf(first.line, "columns %d and %d are both called %s; rename one", j+1, i+1, excerpt(name))
		}
		seen[name] = i
		if !d.workbook {
			l.required = i + 1
		}
	}
	for d.workbook && len(l.names) < shape.width {
		l.names = append(l.names, "")
	}
	l.quotedIsText = !d.workbook && !quotesEverything(body)
	if decimal != 0 && !d.workbook {
		l.styles = slices.Repeat([]numberStyle{{mark: decimal, sure: true}}, len(l.names))
	} else {
		l.styles = findStyles(body, len(l.names), d)
	}
	return l, nil
}

func defaultName(column int) string { return "V" + strconv.Itoa(column+1) }

// A shape describes the body of a table.
type shape struct {
	width   int    // up to the last column that usually has a value
	filled  int    // the columns that usually have a value
	numeric []bool // whether a column holds mostly numbers
}

// findShape looks at the later half of the rows, which is past any title.
func findShape(records []record) shape {
	body := records[len(records)/2:]
	body = body[:min(len(body), 200)]
	var counts [][textCell + 1]int
	for _, r := range body {
		for i, cell := range r.cells {
			if i == len(counts) {
				counts = append(counts, [textCell + 1]int{})
			}
			if cell != "" {
				counts[i][looseKind(cell)]++
			}
		}
	}
	s := shape{numeric: make([]bool, len(counts))}
	for i, n := range counts {
		s.numeric[i] = n[numberCell] > n[textCell]
		if 4*(n[missingCell]+n[numberCell]+n[textCell]) > len(body) {
			s.width = i + 1
			s.filled++
		}
	}
	return s
}

// count returns how many numbers and texts a row has in the numeric columns.
func (s shape) count(r record) (numbers, texts int) {
	for i, cell := range r.cells[:min(len(r.cells), len(s.numeric))] {
		if kind := looseKind(cell); s.numeric[i] && kind == numberCell {
			numbers++
		} else if s.numeric[i] && kind == textCell {
			texts++
		}
	}
	return numbers, texts
}

func (s shape) isSecondHeader(r record) bool {
	numbers, texts := s.count(r)
	return numbers == 0 && texts >= 2
}

// findHeader returns the table's first row, and whether it holds names rather than data.
// The header is the fullest row above the first row of data.
func (s shape) findHeader(records []record) (at int, named bool) {
	top := records[:min(len(records), maxTitleRows)]
	hasNumbers := slices.Contains(s.numeric, true)
	header, firstData := -1, -1
	fullness := func(r record) int { return min(r.filled, s.filled) }
	for i, r := range top {
		numbers, _ := s.count(r)
		switch {
		case isComment(r) && i+1 < len(top) && (isComment(top[i+1]) || s.isSecondHeader(top[i+1])):
		case numbers > 0:
			if firstData < 0 && (header >= 0 && fullness(top[header]) == s.filled || r.filled > 2 || r.filled >= s.filled) {
				firstData = i
			}
		case header < 0 || fullness(r) > fullness(top[header]):
			header = i
		}
		// Without numbers to go by, a header that lacks only the name of the row names is good enough.
		if firstData >= 0 || !hasNumbers && header == i && r.filled >= max(s.filled-1, 2) && (r.cells[0] == "" || r.quoted[0]) {
			break
		}
	}
	if i := s.headerBelowDetails(top); i > 0 {
		return i, true
	}
	if header >= 0 && (firstData < 0 || s.spans(top[header], top[firstData])) {
		return header, hasNumbers || !recurs(top[header], records[header+1:])
	}
	firstData = max(firstData, 0)
	return firstData, s.hasNumbersForNames(records[firstData], records[firstData+1:])
}

func isComment(r record) bool { return !r.quoted[0] && strings.HasPrefix(r.cells[0], "# ") }

// spans reports whether r has enough names to be the header of data, and not a title above it.
func (s shape) spans(r, data record) bool {
	return 2*r.filled > s.filled || s.filled == 2 && (r.cells[0] == "" || r.quoted[0] && data.quoted[0])
}

// headerBelowDetails finds the header of a two-column table below "key, value" rows and a blank row.
// Above a wider table, such rows are told by their length.
func (s shape) headerBelowDetails(top []record) int {
	for i, r := range top[:len(top)/2+1] {
		numbers, texts := s.count(r)
		if s.width == 2 && i > 0 && r.afterBlank && r.filled == 2 && numbers == 0 && texts > 0 && !slices.Equal(r.cells, top[0].cells) {
			return i
		}
		if isNumber(r.cells[0]) || i >= 10 {
			break
		}
	}
	return 0
}

// recurs reports whether most cells of r come again in their columns, as labels do and names do not.
func recurs(r record, below []record) bool {
	again := 0
	for i, cell := range r.cells {
		if cell != "" && slices.ContainsFunc(below, func(b record) bool {
			return b.cell(i) == cell && (len(r.cells) == 1 || !slices.Equal(b.cells, r.cells))
		}) {
			again++
		}
	}
	return 2*again > r.filled
}

// hasNumbersForNames reports whether a first row that holds numbers is a header all the same,
// as with years, wavelengths or pandas' default of 0, 1, 2.
func (s shape) hasNumbersForNames(r record, below []record) bool {
	if _, texts := s.count(r); texts > 0 {
		return true
	}
	var names []float64
	unlike, newLabel := 0, false
	for i, cell := range r.cells {
		value, kind := pointStyle.classify(cell)
		if kind == textCell {
			newLabel = newLabel || isNewLabel(cell, i, below)
		} else if kind == numberCell {
			names = append(names, value)
			if isUnlikeColumn(value, i, below) {
				unlike++
			}
		}
	}
	fromZero := true
	for i, name := range names {
		if i > 0 && name <= names[i-1] {
			return false
		}
		fromZero = fromZero && name == float64(i)
	}
	if fromZero && len(names) > 0 && (r.cells[0] == "" || newLabel || len(names) > 4) {
		return true
	}
	return len(below) >= 5 && unlike == len(names) && (len(names) > 2 || len(names) == 2 && (fromZero || newLabel))
}

// isNewLabel reports whether a column repeats its labels, but never this one.
func isNewLabel(label string, column int, below []record) bool {
	labels := map[string]bool{}
	for _, r := range below {
		labels[r.cell(column)] = true
	}
	return !labels[label] && 3*len(labels) <= len(below)
}

// isUnlikeColumn reports whether value lies far outside a column's range, or is whole among fractions.
func isUnlikeColumn(value float64, column int, below []record) bool {
	low, high, whole := math.Inf(1), math.Inf(-1), 0
	for _, r := range below {
		if v, ok := (numberStyle{mark: '.'}).number(r.cell(column)); ok {
			low, high = min(low, v), max(high, v)
			if v == math.Trunc(v) {
				whole++
			}
		}
	}
	span := high - low
	return value < low-span || value > high+span || value == math.Trunc(value) && 20*whole < len(below)
}

// headerNames returns a name for each column, with "" for row names.
func headerNames(header record, body []record, d dialect) []string {
	names := slices.Clone(header.cells)
	if isComment(header) { // as NumPy's savetxt writes it
		names[0] = strings.TrimSpace(names[0][1:])
	} else if d.separator == ' ' && names[0] == "#" && len(names) > 1 {
		names = names[1:]
	}
	for i, name := range names {
		names[i] = strings.Join(strings.Fields(name), " ")
	}
	// pandas and readr give these names to an unnamed column that they read and write again.
	if len(names) > 1 && (names[0] == "Unnamed: 0" || names[0] == "...1") {
		names[0] = ""
	}
	if !d.workbook && hasRowNames(len(names), body) {
		names = slices.Insert(names, 0, "")
	}
	return names
}

// hasRowNames recognises R's write.table: every row is one longer than the header,
// and starts with a name of its own, which is a word, is quoted or is the row's number.
func hasRowNames(names int, body []record) bool {
	seen := map[string]bool{}
	lastUsed := false
	for i, r := range body {
		name := r.cells[0]
		if len(r.cells) != names+1 || seen[name] || isNumber(name) && !r.quoted[0] && name != strconv.Itoa(i+1) {
			return false
		}
		seen[name] = true
		lastUsed = lastUsed || r.cells[names] != ""
	}
	return lastUsed
}
