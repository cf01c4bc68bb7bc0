package tabular

import (
	"cmp"
	"hash/maphash"
	"math/rand/v2"
	"slices"
)

// usableRows returns the rows that have all the targets, and believable ones.
func usableRows(count int, targets []column, o Options) []int32 {
	rows := everyRow(count)
	for _, c := range targets {
		before := len(rows)
		if rows = slices.DeleteFunc(rows, c.missing); len(rows) < before {
			o.note("left out %s where %q is missing", plural(before-len(rows), "row"), c.Name)
		}
		if c.numbers == nil || o.KeepOutliers {
			continue
		}
		low, high := believable(present(c, rows, len(rows)))
		rows = slices.DeleteFunc(rows, func(row int32) bool {
			wild := c.numbers[row] < low || c.numbers[row] > high
			if wild {
				o.note("%v", c.Errorf(int(row), "left out this row, since %v looks mistyped beside the others, which lie from %v to %v; --keep-outliers keeps it", c.numbers[row], low, high))
			}
			return wild
		})
	}
	return rows
}

// gap is how many ranges of the other values away a value must lie to look mistyped.
const gap = 5

// believable returns the range of values, less a very few at either end that a
// gap of several times that range cuts off. Least squares would chase them.
func believable(values []float64) (low, high float64) {
	const enough = 20
	if len(values) == 0 {
		return 0, 0
	}
	slices.Sort(values)
	few := min(1+len(values)/100, 5)
	first, last := 0, len(values)-1
	// Where most values are one value, as with insurance claims, the rest are the signal.
	if len(values) < enough || values[len(values)/4] == values[len(values)*3/4] {
		return values[first], values[last]
	}
	for i := range few {
		if top := len(values) - 1 - i; values[top]-values[top-1] > gap*(values[top-1]-values[few]) {
			last = top - 1
		}
		if values[i+1]-values[i] > gap*(values[len(values)-1-few]-values[i+1]) {
			first = i + 1
		}
	}
	return values[first], values[last]
}

// withoutCopies drops the rows that repeat an earlier one in every column used,
// since a row that is held out while its copy is learned from rewards memorising.
// Where the features are too coarse to tell cases apart, repeats are real cases and stay.
func withoutCopies(rows []int32, features, targets []column, o Options) []int32 {
	const tooManyToMemorise = 100_000
	if len(rows) > tooManyToMemorise || !slices.ContainsFunc(features, func(c column) bool { return c.numbers != nil && c.distinct(fewLevels) > fewLevels }) {
		return rows
	}
	seed := maphash.MakeSeed()
	var cells []byte
	hash := func(row int32, columns []column) uint64 {
		cells = cells[:0]
		for _, c := range columns {
			if c.numbers == nil {
				cells = appendBits(cells, float64(c.codes[row]))
			} else {
				cells = appendBits(cells, c.numbers[row])
			}
		}
		return maphash.Bytes(seed, cells)
	}
	var kept []int32
	cases, inputs := map[[2]uint64]bool{}, map[uint64]bool{}
	for _, row := range rows {
		if key := [2]uint64{hash(row, features), hash(row, targets)}; !cases[key] {
			cases[key], inputs[key[0]], kept = true, true, append(kept, row)
		}
	}
	if len(kept) == len(rows) || len(inputs) < len(kept)*98/100 {
		return rows
	}
	o.note("left out %s that repeated an earlier row exactly", plural(len(rows)-len(kept), "row"))
	return kept
}

// shuffle puts rows in a random order in which any stretch has its share of each
// class, and the first few have one of every class.
func shuffle(rows []int32, target column, seed uint64) {
	source := rand.New(rand.NewPCG(seed, 1))
	source.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	if target.numbers != nil {
		return
	}
	type placed struct {
		place float32
		row   int32
	}
	counts, seen := target.counts(rows), make([]int, len(target.levels))
	order := make([]placed, len(rows))
	for i, row := range rows {
		class := target.codes[row]
		if order[i].row = row; seen[class] > 0 {
			order[i].place = float32((float64(seen[class]) + 0.5) / float64(counts[class]))
		}
		seen[class]++
	}
	slices.SortFunc(order, func(a, b placed) int { return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(a.row, b.row)) })
	for i := range rows {
		rows[i] = order[i].row
	}
}
