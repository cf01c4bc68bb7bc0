package tabular

import (
	"cmp"
	"hash/maphash"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.org/akin/internal/table"
)

// usableRows returns the rows that have all the targets, and believable ones.
func (l *lesson) usableRows(count int, o Options) []int32 {
	rows := everyRow(count)
	for _, c := range l.targets {
		before := len(rows)
		if rows = slices.DeleteFunc(rows, c.missing); len(rows) < before {
			o.note("left out %s where %q is missing", plural(before-len(rows), "row"), c.Name)
		}
		if c.numbers == nil || o.KeepOutliers {
			continue
		}
		low, high := believable(present(c, rows, len(rows)))
		rows = slices.DeleteFunc(rows, func(row int32) bool {
			wild := (c.numbers[row] < low || c.numbers[row] > high) && !l.farOut(row, count)
			if wild {
				o.note("%v", c.Errorf(int(row), "left out this row, since %v looks mistyped beside the others, which lie from %v to %v; --keep-outliers keeps it", c.numbers[row], low, high))
			}
			return wild
		})
	}
	return rows
}

// farOut reports whether one of so many rows has a feature far out in its tail. A
// slip spoils one cell, so such a row's far target is a real case.
func (l *lesson) farOut(row int32, count int) bool {
	sample := spacedRows(count, len(l.features))
	return slices.ContainsFunc(l.features, func(c column) bool {
		return c.numbers != nil && math.Abs(codeFeature(c, sample).standard(c.numbers[row])) > 2*usualBend
	})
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
		if top := len(values) - 1 - i; values[top]-values[top-1] > gap*(values[top-1]-values[few]) && !growing(values[top-2:top+1]) {
			last = top - 1
		}
		if values[i+1]-values[i] > gap*(values[len(values)-1-few]-values[i+1]) {
			first = i + 1
		}
	}
	return values[first], values[last]
}

// growing reports whether the last of three sorted values carries on a geometric series.
func growing(v []float64) bool { return v[0] > 0 && v[2]/v[1] <= math.Pow(v[1]/v[0], 2) }

// mergeRepeats leaves one of each set of rows that measure the same case, since a row
// that is held out while its twin is learned from rewards memorising. Rows that
// share their features by chance or by design are different cases, and stay.
func (l *lesson) mergeRepeats(o Options) {
	const tooManyToMemorise, mostRepeats = 100_000, 20
	if len(l.rows) > tooManyToMemorise || !slices.ContainsFunc(l.features, func(c column) bool { return c.numbers != nil && c.distinct(fewLevels) > fewLevels }) {
		return
	}
	cases, places := group(l.rows, l.features)
	if len(cases) == len(l.rows) {
		return
	}
	// So many repeats are a common value, such as 0, and its weight matters.
	if slices.ContainsFunc(places, func(rows []int32) bool { return len(rows) > mostRepeats }) {
		return
	}
	if different, _ := group(l.rows, slices.Concat(l.features, l.targets)); len(cases) >= len(different)*98/100 {
		if len(different) < len(l.rows) {
			o.note("left out %s that repeated an earlier row exactly", plural(len(l.rows)-len(different), "row"))
		}
		l.rows = different
		return
	}
	combinations := 1.0
	for _, c := range l.features {
		combinations *= float64(c.distinct(len(cases)))
	}
	// With this many ways to combine the features' values, hardly any two rows would meet by chance.
	if l.targets[0].numbers == nil || combinations < math.Pow(float64(len(cases)), 2)/2 || len(cases) > len(l.rows)*3/4 {
		return
	}
	o.note("the %d rows are repeated measurements of %d cases, so each case's mean is learned and scored", len(l.rows), len(cases))
	l.rows = cases
	for k, c := range l.targets {
		l.targets[k].numbers = slices.Clone(c.numbers)
		for _, rows := range places {
			l.targets[k].numbers[rows[0]] = stat.Mean(cellsOf(c, rows), nil)
		}
	}
}

// group collects the rows that are alike in some columns. It returns the first row of each group, and the groups.
func group(rows []int32, columns []column) (firsts []int32, groups [][]int32) {
	seed, indexOf := maphash.MakeSeed(), make(map[uint64]int, len(rows))
	var cells []byte
	for _, row := range rows {
		cells = cells[:0]
		for _, c := range columns {
			if c.numbers == nil {
				cells = table.AppendKey(cells, float64(c.codes[row]))
			} else {
				cells = table.AppendKey(cells, c.numbers[row])
			}
		}
		key := maphash.Bytes(seed, cells)
		if i, seen := indexOf[key]; seen {
			groups[i] = append(groups[i], row)
		} else {
			indexOf[key], firsts, groups = len(groups), append(firsts, row), append(groups, []int32{row})
		}
	}
	return firsts, groups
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

// spacedRows returns evenly spaced rows, few enough for a quick look at so many columns.
func spacedRows(count, columns int) (rows []int32) {
	const cells, atLeast = 200_000, 200
	for row := 0; row < count; row += 1 + count/max(cells/(1+columns), atLeast) {
		rows = append(rows, int32(row))
	}
	return rows
}

func everyRow(count int) []int32 {
	rows := make([]int32, count)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}
