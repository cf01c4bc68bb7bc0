package table

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unicode"
	"unsafe"

	"golang.org/x/text/width"
)

// A numberStyle says how a column writes its numbers.
type numberStyle struct {
	mark byte // the decimal mark: '.', ',' or noMark
	sure bool // if not, a cell that mark does not explain is tried both ways
}

const noMark = 0xFF // a byte that UTF-8 never holds

var pointStyle = numberStyle{mark: '.', sure: true}

// number reads text as a number in any form that people write.
func (s numberStyle) number(text string) (float64, bool) {
	if s.sure {
		return parseNumber(text, s.mark)
	}
	if value, n, _ := scanNumber(bytesOf(text), s.mark); n > 0 && n == len(text) {
		return value, true
	}
	point, withPoint := parseNumber(text, '.')
	comma, withComma := parseNumber(text, ',')
	if withPoint {
		return point, !withComma || point == comma
	}
	return comma, withComma
}

// bareNumber is like number, but declines a cell whose spelling matters when it is a label:
// 007, 2e3, a long identifier, 50%, $5 or (1).
func (s numberStyle) bareNumber(text []byte) (float64, bool) {
	if value, n, spelled := scanNumber(text, s.mark); n > 0 && n == len(text) {
		return value, !spelled
	}
	if !mayBeNumber(stringOf(text)) {
		return 0, false
	}
	digits := bytes.TrimLeft(text, "+-−")
	if len(digits) == 0 || digits[0] == '0' || bytes.ContainsFunc(digits, isDecoration) {
		return 0, false
	}
	value, ok := s.number(stringOf(text))
	return value, ok && math.Abs(value) < 1e15
}

func isDecoration(r rune) bool { return strings.ContainsRune("%(-", r) || isCurrency(r) }
func isCurrency(r rune) bool   { return unicode.Is(unicode.Sc, r) }
func isDigit(b byte) bool      { return b-'0' <= 9 }

// mayBeNumber cheaply rules out most words.
func mayBeNumber(text string) bool {
	return text != "" && text[0]|0x20-'a' >= 26 && strings.ContainsFunc(text, unicode.IsDigit)
}

// parseNumber reads a number with the given decimal mark, as a spreadsheet may show it:
// with grouped thousands, a currency or percent sign, or an accountant's minus.
func parseNumber(text string, mark byte) (float64, bool) {
	if !mayBeNumber(text) {
		return 0, false
	}
	if value, n, _ := scanNumber(bytesOf(text), mark); n == len(text) {
		return value, true
	}
	text = strings.Replace(width.Fold.String(text), "−", "-", 2)
	trim := func(s string) string {
		return strings.TrimFunc(s, func(r rune) bool { return unicode.IsSpace(r) || isCurrency(r) })
	}
	sign := ""
	switch text = trim(text); {
	case text[0] == '(' && text[len(text)-1] == ')':
		sign, text = "-", text[1:len(text)-1]
	case text[0] == '-' || text[0] == '+':
		sign, text = text[:1], text[1:]
	case text[len(text)-1] == '-':
		sign, text = "-", text[:len(text)-1]
	}
	text, percent := strings.CutSuffix(text, "%")
	text, ok := ungroup(trim(text), mark)
	if !ok || text == "" || !isDigit(text[0]) && text[0] != mark {
		return 0, false
	}
	if text = sign + text; percent {
		text += "e-2"
	}
	value, n, _ := scanNumber(bytesOf(text), mark)
	return value, n == len(text)
}

// ungroup removes the separators between thousands, and reports whether they stood where they should.
func ungroup(text string, mark byte) (string, bool) {
	whole, _, _ := strings.Cut(text, string(rune(mark)))
	at := strings.IndexAny(whole, ",. '’\u00A0\u2009\u202F")
	if at < 0 {
		return text, true
	}
	groups := strings.Split(whole, string([]rune(whole[at:])[0]))
	if at == 0 || at > 3 || whole[0] == '0' {
		return "", false
	}
	for _, group := range groups[1:] {
		if len(group) != 3 || strings.Trim(group, "0123456789") != "" {
			return "", false
		}
	}
	return strings.Join(groups, "") + text[len(whole):], true
}

// scanNumber reads the finite decimal number at the start of text, and returns its length, or 0 if
// there is none. spelled says that the value would not give back an identifier such as 007.
// Finding a cell's end and its value in one pass is most of the reader's speed.
func scanNumber(text []byte, mark byte) (value float64, n int, spelled bool) {
	if len(text) == 0 {
		return 0, 0, false
	}
	var signBit uint64
	if text[0] == '-' {
		signBit = 1
	}
	n = int(signBit)
	if text[0] == '+' {
		n = 1
	}
	start := n
	var mantissa uint64
	for ; n < len(text) && isDigit(text[n]); n++ {
		mantissa = mantissa*10 + uint64(text[n]-'0')
	}
	whole, places, markAt := n-start, 0, -1
	if n < len(text) && text[n] == mark {
		markAt = n
		for n++; n < len(text) && isDigit(text[n]); n++ {
			mantissa = mantissa*10 + uint64(text[n]-'0')
		}
		places = n - markAt - 1
	}
	if whole+places == 0 {
		return 0, 0, false
	}
	spelled = whole > 1 && text[start] == '0' || whole > 15

	exponent := exponentLength(text[n:])
	if exponent == 0 && whole+places <= 19 {
		return math.Float64frombits(math.Float64bits(divideByTens(mantissa, places)) | signBit<<63), n, spelled
	}
	spelled = spelled || exponent > 0 && markAt < 0 && isDigit(text[n+1])
	n += exponent
	digits := text[:n]
	if markAt >= 0 && mark != '.' {
		digits = append(make([]byte, 0, 32), digits...)
		digits[markAt] = '.'
	}
	value, err := strconv.ParseFloat(stringOf(digits), 64)
	if err != nil {
		return 0, 0, false
	}
	return value, n, spelled
}

func exponentLength(text []byte) int {
	if len(text) < 2 || text[0]|0x20 != 'e' {
		return 0
	}
	start := 1
	if text[1] == '-' || text[1] == '+' {
		start = 2
	}
	n := start
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	if n == start {
		return 0
	}
	return n
}

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

// divideByTens returns mantissa / 10^places, correctly rounded.
func divideByTens(mantissa uint64, places int) float64 {
	divisor := powersOfTen[places]
	if mantissa < 1<<53 {
		return float64(mantissa) / float64(divisor) // both are exact, so this rounds once
	}
	// Take a quotient of 62 or 63 bits, and fold the remainder into its last bit to break ties.
	up, down := bits.LeadingZeros64(mantissa), bits.LeadingZeros64(divisor)
	mantissa <<= up
	quotient, remainder := bits.Div64(mantissa>>2, mantissa<<62, divisor<<down)
	if remainder != 0 {
		quotient |= 1
	}
	return float64(int64(quotient)) * math.Float64frombits(uint64(1023+down-up-62)<<52)
}

// appendFloat writes the shortest text that reads back as value.
func appendFloat(dst []byte, value float64) []byte {
	size := math.Abs(value)
	if size != 0 && (size < 1e-5 || size >= 1e15) {
		return strconv.AppendFloat(dst, value, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, value, 'f', -1, 64)
}

// stringOf and bytesOf convert without copying, for callees that neither keep nor change the text.
func stringOf(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
func bytesOf(text string) []byte  { return unsafe.Slice(unsafe.StringData(text), len(text)) }
