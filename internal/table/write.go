package table

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

// Format is how a Writer lays out its rows.
type Format int

const (
	CSV     Format = iota // for programs and spreadsheets: full precision
	Aligned               // for a terminal: padded columns and rounded numbers
)

const flushBytes = 64 << 10

// Writer streams a table of results. Add a row's cells from left to right, then call EndRow;
// call Flush at the end. Only whole rows reach the destination, and nothing does after an error.
type Writer struct {
	dst     io.Writer
	columns int
	cells   int      // in the row being built
	buffer  []byte   // CSV not yet written
	whole   int      // the length of the whole rows in buffer
	aligner *aligner // nil for CSV
	err     error
}

// NewWriter returns a Writer for a table with these column names.
func NewWriter(dst io.Writer, format Format, header ...string) *Writer {
	w := &Writer{dst: dst, columns: len(header)}
	if format == Aligned {
		w.aligner = newAligner(len(header))
	}
	for _, name := range header {
		w.Text(name)
	}
	w.EndRow() // an error is kept for Flush
	return w
}

// Sideways has an aligned table of a few wide rows printed with a line for each
// column instead. All its rows must come before the first Flush. CSV stays as it is.
func (w *Writer) Sideways() {
	if w.aligner != nil {
		w.aligner.sideways = true
	}
}

// Text adds a label, which a spreadsheet will not run as a formula. "" is a missing value.
func (w *Writer) Text(text string) {
	if w.aligner != nil {
		w.align(printable(text), false)
		return
	}
	w.separate()
	if needsGuard(text) {
		w.buffer = appendQuoted(w.buffer, "'", text)
	} else if needsQuotes(text) || w.columns == 1 && strings.Contains(text, " ") {
		w.buffer = appendQuoted(w.buffer, text)
	} else {
		w.buffer = append(w.buffer, text...)
	}
}

// Int adds a whole number.
func (w *Writer) Int(value int) {
	if w.aligner != nil {
		w.align(strconv.Itoa(value), true)
		return
	}
	w.separate()
	w.buffer = strconv.AppendInt(w.buffer, int64(value), 10)
}

// Float adds a number. NaN is a missing value, and is written as an empty cell.
func (w *Writer) Float(value float64) {
	if w.aligner != nil {
		w.align(rounded(value), true)
		return
	}
	w.separate()
	if math.IsInf(value, 1) {
		w.buffer = append(w.buffer, "Inf"...) // not Go's +Inf
	} else if !math.IsNaN(value) {
		w.buffer = appendFloat(w.buffer, value)
	}
}

// EndRow ends a row, and returns the first error so far, so that a caller can stop early.
func (w *Writer) EndRow() error {
	if w.cells != w.columns && w.err == nil {
		w.err = fmt.Errorf("a row of results has %d cells for %d columns", w.cells, w.columns)
	}
	w.cells = 0
	if w.aligner != nil {
		if w.err != nil || len(w.aligner.cells) >= alignedRows*w.columns {
			return w.Flush()
		}
		return nil
	}
	if len(w.buffer) == w.whole {
		w.buffer = append(w.buffer, `""`...) // a blank line would be skipped by readers
	}
	w.buffer = append(w.buffer, '\n')
	if w.whole = len(w.buffer); w.err != nil || w.whole >= flushBytes {
		return w.Flush()
	}
	return nil
}

// Flush writes the rows that have been ended, and returns the first error so far.
// More rows may follow it.
func (w *Writer) Flush() error {
	if w.aligner != nil {
		w.buffer = w.aligner.appendRows(w.buffer)
		w.whole = len(w.buffer)
	}
	if w.err == nil && w.whole > 0 {
		if _, err := w.dst.Write(w.buffer[:w.whole]); err != nil {
			w.err = fmt.Errorf("writing results: %w", err)
		}
	}
	w.buffer, w.whole = append(w.buffer[:0], w.buffer[w.whole:]...), 0
	return w.err
}

func (w *Writer) separate() {
	if w.cells > 0 {
		w.buffer = append(w.buffer, ',')
	}
	w.cells++
}

func (w *Writer) align(text string, number bool) {
	w.aligner.add(text, number)
	w.cells++
}

// needsQuotes also covers the separators that a reader might guess, and labels that would be read as missing.
func needsQuotes(text string) bool {
	for i := range len(text) {
		switch text[i] {
		case ',', ';', '|', '\t', '"', '\r', '\n', '#':
			return true
		}
	}
	return text != "" && isMarker(text)
}

// appendQuoted writes the parts as one quoted cell.
func appendQuoted(dst []byte, parts ...string) []byte {
	dst = append(dst, '"')
	for _, part := range parts {
		for piece := range strings.SplitAfterSeq(part, `"`) {
			if dst = append(dst, piece...); strings.HasSuffix(piece, `"`) {
				dst = append(dst, '"')
			}
		}
	}
	return append(dst, '"')
}
