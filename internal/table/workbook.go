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
func (t *Table) readWorkbook(ctx context.Context, r io.Reader, sheet string) error {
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
	t.lineWord = "row"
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

func (t *Table) pickSheet(book *excelize.File, wanted string) (string, error) {
	sheets := book.GetSheetList()
	if wanted != "" {
		if i := slices.IndexFunc(sheets, func(s string) bool { return foldName(s) == foldName(wanted) }); i >= 0 {
			return sheets[i], nil
		}
		return "", fmt.Errorf("%s has no sheet %q; its sheets are %s", t.Name, wanted, strings.Join(sheets, ", "))
	}
	if len(sheets) > 1 {
		sheets = slices.DeleteFunc(sheets, func(s string) bool {
			visible, _ := book.GetSheetVisible(s)
			return !visible || isEmptySheet(book, s)
		})
	}
	if len(sheets) == 0 {
		return "", fmt.Errorf("%s is empty", t.Name)
	}
	if len(sheets) > 1 {
		t.Notes = append(t.Notes, fmt.Sprintf("%s: read the sheet %q; --sheet picks another: %s", t.Name, sheets[0], strings.Join(sheets[1:], ", ")))
	}
	return sheets[0], nil
}

func isEmptySheet(book *excelize.File, sheet string) bool {
	rows, err := book.Rows(sheet)
	if err != nil {
		return true // a chart sheet
	}
	defer rows.Close()
	for rows.Next() {
		if cells, err := rows.Columns(); err != nil || len(cells) > 0 {
			return false
		}
	}
	return true
}

// copySheet writes a sheet as tab-separated text. Numbers are taken as stored, not as rounded for show,
// but dates, truth values and padded identifiers are taken as shown. That needs a second pass beside
// the first, which is dropped if the first rows have no use for it.
func copySheet(w io.Writer, book *excelize.File, sheet string) error {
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
	showMatters := false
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
				if text != cells[i] && isShownAsLabel(text) {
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
func isShownAsLabel(text string) bool {
	if text == "TRUE" || text == "FALSE" {
		return true
	}
	if len(text) > 1 && text[0] == '0' && strings.Trim(text, "0123456789") == "" {
		return true
	}
	return strings.Contains(text, ":") || strings.Count(text, "/") == 2 || strings.Count(text, ".") == 2 ||
		strings.Contains(strings.Trim(text, "-$€£ "), "-") && !isNumber(text)
}
