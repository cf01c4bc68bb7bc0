package table

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// readWorkbook streams one sheet through the text reader, so that both follow the same rules.
func (t *Table) readWorkbook(ctx context.Context, r io.Reader, sheet string) (err error) {
	defer recoverDamage(&err, t.Name+": ")
	book, err := excelize.OpenReader(io.LimitReader(r, MaxWorkbookBytes), excelize.Options{
		UnzipSizeLimit:    MaxWorkbookBytes,
		UnzipXMLSizeLimit: MaxWorkbookBytes, // no temporary files, which an interrupt would leave behind
	})
	if err != nil {
		return fmt.Errorf("%s is not a readable xlsx workbook: %w", t.Name, err)
	}
	defer book.Close()
	if sheet, err = t.pickSheet(book, sheet); err != nil {
		return err
	}
	t.workbook = true
	text, pipe := io.Pipe()
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		pipe.CloseWithError(copySheet(pipe, book, sheet))
	}()
	err = t.readText(ctx, &source{r: text}, dialect{separator: '\t', workbook: true}, 0)
	text.Close()
	<-copied
	return err
}

// recoverDamage turns a panic into an error: excelize trusts the indexes that a file gives it.
func recoverDamage(err *error, prefix string) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%sthe workbook is damaged (%v); save it again", prefix, cause)
	}
}

// pickSheet passes over hidden sheets, and over covers and notes if a later sheet has numbers.
func (t *Table) pickSheet(book *excelize.File, wanted string) (string, error) {
	sheets := book.GetSheetList()
	if wanted != "" {
		if i := slices.IndexFunc(sheets, func(s string) bool { return foldName(s) == foldName(wanted) }); i >= 0 {
			return sheets[i], nil
		}
		return "", fmt.Errorf("%s has no sheet %q; its sheets are %s", t.Name, wanted, strings.Join(sheets, ", "))
	}
	if len(sheets) == 1 {
		return sheets[0], nil
	}
	var filled []string
	chosen := -1
	for _, sheet := range sheets {
		visible, _ := book.GetSheetVisible(sheet)
		if rows, numeric := glance(book, sheet); visible && rows > 0 {
			if chosen < 0 && numeric >= 2 {
				chosen = len(filled)
			}
			filled = append(filled, sheet)
		}
	}
	if len(filled) == 0 {
		return "", fmt.Errorf("%s is empty", t.Name)
	}
	chosen = max(chosen, 0)
	sheet := filled[chosen]
	if others := slices.Delete(filled, chosen, chosen+1); len(others) > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("%s: read the sheet %q; --sheet picks another: %s", t.Name, sheet, strings.Join(others, ", ")))
	}
	return sheet, nil
}

// glance counts the first rows of a sheet that are not empty, and those of them that have a number.
func glance(book *excelize.File, sheet string) (filled, numeric int) {
	rows, err := book.Rows(sheet)
	if err != nil {
		return 0, 0 // a chart sheet
	}
	defer rows.Close()
	for filled < maxTitleRows && rows.Next() {
		cells, _ := rows.Columns() // an error comes again when the sheet is read
		if len(cells) > 0 {
			filled++
		}
		if slices.ContainsFunc(cells, isNumber) {
			numeric++
		}
	}
	return filled, numeric
}

// copySheet writes a sheet as tab-separated text. Numbers are taken as stored, not as rounded for show,
// but dates, truth values and padded identifiers are taken as shown. That needs a second pass beside
// the first, which is dropped if the first rows have no use for it.
func copySheet(w io.Writer, book *excelize.File, sheet string) (err error) {
	defer recoverDamage(&err, "")
	stored, err := book.Rows(sheet)
	if err != nil {
		return err
	}
	defer stored.Close()
	shown, err := book.Rows(sheet)
	if err != nil {
		return err
	}
	defer shown.Close()

	out := bufio.NewWriter(w)
	var line []byte
	showMatters, width := false, 1
	for row := 0; stored.Next(); row++ {
		cells, err := stored.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return err
		}
		if (showMatters || row < sampleRows) && shown.Next() {
			texts, err := shown.Columns()
			if err != nil {
				return err
			}
			for i, text := range texts[:min(len(texts), len(cells))] {
				if text != cells[i] && isShownAsLabel(text, cells[i]) {
					cells[i], showMatters = text, true
				}
			}
		}
		line = line[:0]
		for i, cell := range cells {
			if i > 0 {
				line = append(line, '\t')
			}
			if strings.ContainsAny(cell, "\"\t\r\n") {
				line = appendQuoted(line, cell)
			} else {
				line = append(line, cell...)
			}
		}
		// Padding keeps the cells of a chunk in proportion to its text.
		for width = max(width, len(cells)); len(cells) > 0 && len(cells) < width; cells = append(cells, "") {
			line = append(line, '\t')
		}
		if _, err := out.Write(append(line, '\n')); err != nil {
			return err
		}
	}
	if err := stored.Error(); err != nil {
		return err
	}
	return out.Flush()
}

// isShownAsLabel tells a truth value, a date, a time or 007 from a number with a format.
func isShownAsLabel(text, stored string) bool {
	if text == "TRUE" || text == "FALSE" {
		return true
	}
	if len(text) > 1 && text[0] == '0' && strings.TrimLeft(text, "0") == stored {
		return true
	}
	return strings.Contains(text, ":") || strings.Count(text, "/") == 2 || strings.Count(text, ".") == 2 ||
		strings.Contains(strings.Trim(text, "-$€£ "), "-") && !isNumber(text)
}
