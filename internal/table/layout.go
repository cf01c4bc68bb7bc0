package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A layout says where a file's data start and how to read them.
type layout struct {
	dialect
	names        []string // "" for a column without one
	styles       []numberStyle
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
		if len(body) > 2 && shape.isSecondHeader(body[0]) {
			return nil, t.lineErrorf(body[0].line, "this row has only text where the rows below have numbers, like a second header or a row of units; keep one row of column names")
		}
		if numbers, _ := shape.count(first); numbers > 0 {
			t.notef(first.line, "took this row for column names, though it holds numbers; if it is data, add a row of names above it")
		}
		var err error
		if l.names, err = t.columnNames(first, body, d); err != nil {
			return nil, err
		}
	} else {
		body, l.start, l.lines = records[at:], first.start, first.line-1
		for i := range usedWidth(body) {
			l.names = append(l.names, defaultName(i))
		}
		t.notef(first.line, "this row looks like data, not column names, so the columns are called V1 to V%d", len(l.names))
	}
	l.quotedIsText = !d.workbook && !quotesEverything(body)
	if decimal != 0 && !d.workbook {
		l.styles = slices.Repeat([]numberStyle{{mark: decimal, sure: true}}, len(l.names))
	} else {
		l.styles = findStyles(body, len(l.names), d)
	}
	return l, nil
}

// usedWidth returns the number of columns up to the last that has a value, and at least 1.
func usedWidth(records []record) int {
	width := 1
	for _, r := range records {
		for i := width; i < len(r.cells); i++ {
			if r.cells[i] != "" {
				width = i + 1
			}
		}
	}
	return width
}

func defaultName(column int) string { return "V" + strconv.Itoa(column+1) }

// columnNames returns a name for each column, with "" for row names and other unnamed columns.
func (t *Table) columnNames(header record, body []record, d dialect) ([]string, error) {
	names := slices.Clone(header.cells)
	if isComment(header) { // as NumPy's savetxt writes it
		names[0] = names[0][1:]
	} else if d.separator == ' ' && names[0] == "#" && len(names) > 1 {
		names = names[1:]
	}
	seen := map[string]int{}
	for i, name := range names {
		name = strings.Join(strings.Fields(name), " ")
		if j, ok := seen[name]; ok && name != "" {
			return nil, t.lineErrorf(header.line, "columns %d and %d are both called %s; rename one", j+1, i+1, excerpt(name))
		}
		names[i], seen[name] = name, i
	}
	// pandas and readr give these names to an unnamed column that they read and write again.
	if len(names) > 1 && (names[0] == "Unnamed: 0" || names[0] == "...1") {
		names[0] = ""
	}
	if !d.workbook && hasRowNames(len(names), body, d) {
		names = slices.Insert(names, 0, "")
		if !body[0].quoted[0] {
			t.notef(header.line, "the header is one name short, so the first column is taken for row names, as R writes them")
		}
	}
	used := usedWidth(body)
	for d.workbook && len(names) < used {
		names = append(names, "")
	}
	for len(names) > used && names[len(names)-1] == "" {
		names = names[:len(names)-1]
	}
	return names, nil
}

// hasRowNames recognises R's write.table: every row is one longer than the header,
// and starts with a word or a whole number of its own.
func hasRowNames(names int, body []record, d dialect) bool {
	seen := map[string]bool{}
	notSplit := d.separator != ',' // or else the extra cell may be half of a number such as 1,5
	for _, r := range body {
		name := r.cells[0]
		if len(r.cells) != names+1 || seen[name] || !r.quoted[0] && isNumber(name) && strings.Trim(name, "0123456789") != "" {
			return false
		}
		seen[name] = true
		notSplit = notSplit || r.quoted[0] || slices.ContainsFunc(r.cells, func(cell string) bool {
			return strings.Contains(cell, ".") && isNumber(cell)
		})
	}
	return notSplit && usedWidth(body) > names
}
