package table

import "math"

// FromNumbers returns a table of named columns, all of one length, in which NaN is a missing cell.
// It keeps their memory. Messages count its rows from 1.
func FromNumbers(name string, names []string, columns [][]float64) (*Table, error) {
	t := &Table{Name: name, Rows: len(columns[0]), texts: []string{""}, jumps: []jump{{0, 1}}, workbook: true}
	for i, cells := range columns {
		c := &Column{Name: names[i], table: t, cells: cells}
		for row, cell := range cells {
			if math.IsInf(cell, 0) {
				return nil, c.Errorf(row, "%v is not a finite number", cell)
			} else if math.IsNaN(cell) {
				cells[row] = box(0)
				c.MissingCells++
			}
		}
		c.NumberCells = t.Rows - c.MissingCells
		t.Columns = append(t.Columns, c)
	}
	t.indexNames()
	return t, nil
}
