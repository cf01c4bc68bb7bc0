package table

import (
	"bytes"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

type cellKind int

const (
	missingCell cellKind = iota
	numberCell
	textCell
)

// alwaysMissing reports whether unquoted text marks a missing value in any column.
func alwaysMissing(text string) bool {
	switch text {
	case "", "NA", "NaN", "nan", "<NA>", "#N/A":
		return true
	}
	return false
}

// missingAmongNumbers reports whether text marks a missing number, though it can also be a label.
func missingAmongNumbers(text string) bool {
	switch text {
	case "N/A", "n/a", "na", "NAN", "None", "none", "NULL", "null", "?", ".", "#NULL!":
		return true
	}
	return false
}

func isMarker(text string) bool { return alwaysMissing(text) || missingAmongNumbers(text) }

// quotedPrefix starts the stored text of a marker that was in quotes, which is how R tells
// the label "NA" from a missing value. No other text starts so, since cleanText trims NULs.
const quotedPrefix = "\x00"

func isQuotedMarker(text string) bool { return strings.HasPrefix(text, quotedPrefix) }

// classify returns a cell's kind and its value, which is NaN unless it is a number.
func (s numberStyle) classify(text string) (float64, cellKind) {
	if isMarker(text) || isQuotedMarker(text) {
		return math.NaN(), missingCell
	}
	if value, ok := s.number(text); ok {
		return value, numberCell
	}
	return math.NaN(), textCell
}

// cleanText drops what cannot be seen around a cell, and composes accents.
func cleanText(text []byte) []byte {
	for _, b := range text {
		if b >= utf8.RuneSelf {
			text = norm.NFC.Bytes(text)
			break
		}
	}
	if n := len(text); n > 0 && isVisibleASCII(text[0]) && isVisibleASCII(text[n-1]) {
		return text
	}
	return bytes.TrimFunc(text, isInvisible)
}

func isVisibleASCII(b byte) bool { return ' ' < b && b < utf8.RuneSelf }

func isInvisible(r rune) bool {
	return unicode.IsSpace(r) || r == 0 || r == '\uFEFF' || r == '\u200B'
}

// needsGuard reports whether text is written after an apostrophe, because a spreadsheet would run
// it as a formula. Text that already looks guarded is guarded again, so that the reader can always take one off.
func needsGuard(text string) bool {
	text = strings.TrimLeftFunc(text, func(r rune) bool { return r == '\'' || isInvisible(r) })
	first, size := utf8.DecodeRuneInString(text)
	switch first {
	case '=', '@', '＝', '＠':
		return true
	case '+', '-', '＋', '－':
		_, end, _ := scanNumber(bytesOf(text), '.')
		return len(text) > size && end < len(text)
	}
	return false
}

// unguard removes the apostrophe that the Writer puts before a formula.
func unguard(text []byte) []byte {
	if len(text) > 1 && text[0] == '\'' && needsGuard(stringOf(text)) {
		return cleanText(text[1:])
	}
	return text
}
