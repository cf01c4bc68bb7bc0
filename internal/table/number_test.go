package table

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestScanNumberMatchesStrconv(t *testing.T) {
	check := func(text string) {
		want, _ := strconv.ParseFloat(text, 64)
		for _, mark := range []string{".", ","} {
			got, n, _ := scanNumber([]byte(strings.Replace(text, ".", mark, 1)), mark[0])
			if n != len(text) || math.Float64bits(got) != math.Float64bits(want) {
				t.Fatalf("%s with %q: got %v from %d bytes, want %v", text, mark, got, n, want)
			}
		}
	}
	for _, text := range strings.Fields("-0 .5 5. 9999999999999999999 .9999999999999999999 18446744073709551616 5e-324 1.7976931348623157E+308") {
		check(text)
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		digits := strconv.FormatUint(rng.Uint64()>>rng.IntN(16), 10)
		at := rng.IntN(len(digits))
		check(digits[:at] + "." + digits[at:])
		check(strconv.FormatFloat(rng.NormFloat64(), 'g', -1, 64))

		// Halfway between two floats, and just to each side.
		whole := 1<<52 + rng.Uint64N(1<<52)
		check(fmt.Sprint(whole, []string{".5", ".499", ".501"}[rng.IntN(3)]))
		check(fmt.Sprint(2*whole + 1))
	}
}

func TestParseNumber(t *testing.T) {
	for text, want := range map[string]float64{
		"1,234,567.5": 1234567.5, "1\u202F234": 1234, "1'234.5": 1234.5, "-$5": -5, "5 €": 5, "($1,000)": -1000,
		"2.5-": -2.5, "1.1%": 0.011, "−1e−3": -0.001, "１２．５": 12.5,
	} {
		if got, ok := parseNumber(text, '.'); !ok || got != want {
			t.Errorf("%s: got %v, %v, want %v", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "-", "1,5", "0,123", "12,34,567", "1 2", "1.2.3", "1.2,345", "2024-01-02", "--1", "(-1)", "0x10", "1_000", "1e", "Inf", "10²"} {
		if got, ok := parseNumber(text, '.'); ok {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}
