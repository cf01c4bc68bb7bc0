package tabular

import (
	"math"
	"regexp"
	"slices"
)

var (
	identifierName = regexp.MustCompile(`(?i:(^|[^\pL])(id|uuid|guid|key|index|idx|no|nr)\.?$|^id[^\pL]|^(row|case|subject|participant|patient|record|serial)[^\pL]*(id|num|number)?$|^unnamed)|\p{Ll}I[Dd]$`)
	// Evenly spaced values under these names are a measurement.
	coordinateName = regexp.MustCompile(`(?i)^([txyz]\d*|time|year|month|week|day|hour|minute|second|age|step|trial)s?($|[^\pL])`)
)

// withoutIdentifiers drops the columns that name rows instead of describing them.
func withoutIdentifiers(features []column, o Options) []column {
	alone := len(features) == 1
	return slices.DeleteFunc(features, func(c column) bool {
		filled, named := c.NumberCells+c.TextCells, identifierName.MatchString(c.Name)
		var identifies bool
		switch {
		case c.numbers == nil:
			identifies = len(c.levels) == filled && filled+c.MissingCells > 2 || len(c.levels) > max(filled/2, fewLevels)
		case alone || !c.whole():
		case named:
			identifies = c.distinct(filled/2) > max(filled/2, 2) && (c.counter() || c.distinct(filled) > filled*9/10)
		default:
			identifies = filled >= 10 && !coordinateName.MatchString(c.Name) && c.counter()
		}
		if identifies {
			o.note("left out %q, which looks like an identifier; to learn from it, list it in --features", c.Name)
		} else if named || c.numbers != nil && filled >= 10 && c.whole() && c.counter() {
			o.note("learning from %q; if it is an identifier, leave it out with --ignore", c.Name)
		}
		return identifies
	})
}

// counter reports whether whole numbers are row numbers, or a good part of them, in any order.
func (c column) counter() bool {
	low, high := math.Inf(1), math.Inf(-1)
	for _, x := range c.numbers {
		if !math.IsNaN(x) {
			low, high = min(low, x), max(high, x)
		}
	}
	// Among few rows, a measurement could come out all different by chance.
	span, room := high-low+1, float64(c.NumberCells)*min(2, 1+float64(c.NumberCells)/60)
	if span < float64(c.NumberCells) || span > room {
		return false
	}
	seen := make([]bool, int(span))
	for _, x := range c.numbers {
		if !math.IsNaN(x) {
			if seen[int(x-low)] {
				return false
			}
			seen[int(x-low)] = true
		}
	}
	return true
}
