package table

import (
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

func TestWorkbook(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	book := excelize.NewFile()
	must(book.SetCellValue("Sheet1", "A1", "Read me first"))
	_, err := book.NewSheet("Data")
	must(err)
	day := time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)
	for cell, row := range map[string][]any{
		"B1": {"A title"},
		"B3": {"x", "id", "ok", "day", "kind", "twice"},
		"B4": {1.23456789, 7, true, day, "two\nlines", nil, "a side note"},
		"B6": {"2,5", 8, false, day, `"b"`},
		"B7": {3, 9, true},
	} {
		must(book.SetSheetRow("Data", cell, &row))
	}
	for column, format := range map[string]string{"B": "0.0", "C": "000", "E": "yyyy-mm-dd"} {
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
		must(err)
		must(book.SetCellStyle("Data", column+"4", column+"7", style))
	}
	must(book.SetCellFormula("Data", "G4", "2*B4"))
	saved, err := book.WriteToBuffer()
	must(err)

	table := mustRead(t, saved.String())
	want := "x=[1.23456789 2.5 3] id=[7 8 9] ok=TRUE|FALSE|TRUE day=2024-03-01|2024-03-01| kind=two\nlines|\"b\"| twice=||"
	if got := show(table, nil); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got := labelsOf(table.Column("id"))[0]; got != "007" {
		t.Errorf("the first id is %s, want 007", got)
	}
	if got := table.Errorf(1, "odd").Error(); got != "t.csv, row 6: odd" {
		t.Errorf("got %s", got)
	}
	for _, note := range []string{`read the sheet "Data"; --sheet picks another: Sheet1`, `column "twice" has no values`, "skipped column 8"} {
		if !strings.Contains(strings.Join(table.Notes, "\n"), note) {
			t.Errorf("notes are %q, want %s", table.Notes, note)
		}
	}
	for sheet, want := range map[string]string{"sheet1": "no rows", "Other": "its sheets are Sheet1, Data"} {
		if got := show(read(saved.String(), Options{Sheet: sheet})); !strings.Contains(got, want) {
			t.Errorf("sheet %s: got %s, want %s", sheet, got, want)
		}
	}
}
