package table

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// alignedRows is how many rows are held back to size the columns. Later rows can only widen them.
const alignedRows = 1000

// An aligner pads cells into columns: numbers to the right, and text to the left.
type aligner struct {
	cells    []string // row by row
	widths   []int
	numeric  []bool
	sideways bool
}

func newAligner(columns int) *aligner {
	return &aligner{widths: make([]int, columns), numeric: make([]bool, columns)}
}

func (a *aligner) add(text string, number bool) {
	if len(a.widths) == 0 {
		return
	}
	column := len(a.cells) % len(a.widths)
	a.cells = append(a.cells, text)
	a.widths[column] = max(a.widths[column], uniseg.StringWidth(text))
	a.numeric[column] = a.numeric[column] || number
}

// appendRows moves the whole rows to dst.
func (a *aligner) appendRows(dst []byte) []byte {
	if columns := len(a.widths); a.sideways && len(a.cells) > columns {
		turned := newAligner(len(a.cells) / columns)
		for column := range columns {
			for row := range turned.widths {
				turned.add(a.cells[row*columns+column], row > 0)
			}
		}
		a.cells = nil
		return turned.appendRows(dst)
	}
	for n := len(a.widths); n > 0 && len(a.cells) >= n; a.cells = a.cells[n:] {
		for i, text := range a.cells[:n] {
			padding := strings.Repeat(" ", a.widths[i]-uniseg.StringWidth(text))
			if a.numeric[i] {
				dst = append(append(dst, padding...), text...)
			} else {
				dst = append(append(dst, text...), padding...)
			}
			dst = append(dst, "  "...)
		}
		dst = append(bytes.TrimRight(dst, " "), '\n')
	}
	return dst
}

// rounded gives four decimals, so that points line up, unless that would hide a small number or stretch a large one.
func rounded(value float64) string {
	switch size := math.Abs(value); {
	case math.IsNaN(value):
		return ""
	case size != 0 && size < 1e-3 || size >= 1e9:
		return strings.TrimPrefix(strconv.FormatFloat(value, 'e', 2, 64), "+")
	}
	return strconv.FormatFloat(value, 'f', 4, 64)
}

// printable keeps line breaks and escape codes in a label from acting on the terminal.
func printable(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}
