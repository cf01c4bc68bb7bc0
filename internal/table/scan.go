package table

import (
	"bytes"
	"errors"
)

// A scanner splits delimited text into cells. It stands in for encoding/csv, which is several times
// slower, does not end lines at a lone CR, and hides which cells were quoted.
type scanner struct {
	dialect
	text  []byte
	pos   int
	lines int   // line ends passed
	err   error // a misplaced quote; scanning goes on past it
}

// A dialect says how text is split into cells.
type dialect struct {
	separator byte // ' ' stands for a run of spaces, and noMark for a table of one column
	workbook  bool // the text was made from a sheet: lines are its rows, and may be short
}

var (
	errOpenQuote  = errors.New(`a quote (") opens a cell and is never closed; close it or remove it`)
	errAfterQuote = errors.New(`a cell goes on after its closing quote; put the whole cell in quotes, and write a quote inside it as ""`)
)

func isLineEnd(b byte) bool { return b == '\n' || b == '\r' }

func (s *scanner) done() bool { return s.pos >= len(s.text) }

// endsCell reports whether a cell cannot go on at pos.
func (s *scanner) endsCell(pos int) bool {
	return pos >= len(s.text) || s.text[pos] == s.separator || isLineEnd(s.text[pos])
}

func (s *scanner) skipSpaces() {
	for !s.done() && s.text[s.pos] == ' ' {
		s.pos++
	}
}

// cell returns the cleaned text of the cell at pos, and stops at the cell's end.
func (s *scanner) cell() (text []byte, quoted bool) {
	s.skipSpaces()
	if quoted = !s.done() && s.text[s.pos] == '"'; quoted {
		text = s.quotedCell()
	}
	start := s.pos
	for !s.endsCell(s.pos) {
		s.pos++
	}
	rest := cleanText(s.text[start:s.pos])
	if !quoted {
		return rest, false
	}
	if len(rest) > 0 {
		s.err = errAfterQuote
	}
	return cleanText(text), true
}

func (s *scanner) quotedCell() []byte {
	start := s.pos + 1
	end := closingQuote(s.text, start)
	if end < 0 {
		s.pos, s.err = len(s.text), errOpenQuote
		return nil
	}
	s.pos = end + 1
	text := s.text[start:end]
	for _, b := range text {
		if b == '"' || isLineEnd(b) {
			text = bytes.ReplaceAll(text, []byte(`""`), []byte(`"`))
			text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
			text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
			if !s.workbook {
				s.lines += bytes.Count(text, []byte("\n"))
			}
			break
		}
	}
	return text
}

// closingQuote returns the position of the first undoubled quote from pos on, or -1.
func closingQuote(text []byte, pos int) int {
	for {
		i := bytes.IndexByte(text[pos:], '"')
		if i < 0 {
			return -1
		}
		if pos += i + 1; pos == len(text) || text[pos] != '"' {
			return pos - 1
		}
		pos++
	}
}

// nextCell steps from the end of a cell to the next one, and reports whether that is in the same row.
func (s *scanner) nextCell() bool {
	if s.separator == ' ' {
		s.skipSpaces()
		if !s.endsCell(s.pos) {
			return true
		}
	}
	if s.done() {
		return false
	}
	b := s.text[s.pos]
	s.pos++
	if b == s.separator {
		return true
	}
	if b == '\r' && !s.done() && s.text[s.pos] == '\n' {
		s.pos++
	}
	s.lines++
	return false
}

// wholeRows returns the length of the rows that are surely complete in text, which more may follow.
func (d dialect) wholeRows(text []byte) int {
	text = bytes.TrimSuffix(text, []byte("\r")) // its LF may be still to come
	whole := 0
	for pos := 0; ; {
		open := d.openingQuote(text, pos)
		if i := bytes.LastIndexAny(text[pos:open], "\r\n"); i >= 0 {
			whole = pos + i + 1
		}
		if open == len(text) {
			return whole
		}
		if pos = closingQuote(text, open+1) + 1; pos == 0 {
			return whole
		}
	}
}

// openingQuote returns the position of the first quote from pos on that starts a cell, or len(text).
func (d dialect) openingQuote(text []byte, pos int) int {
	for ; ; pos++ {
		i := bytes.IndexByte(text[pos:], '"')
		if i < 0 {
			return len(text)
		}
		pos += i
		before := pos - 1
		for before >= 0 && text[before] == ' ' && d.separator != ' ' {
			before--
		}
		if before < 0 || text[before] == d.separator || isLineEnd(text[before]) {
			return pos
		}
	}
}
