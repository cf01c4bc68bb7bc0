package study

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.org/akin/train"
)

// A Summary is a table of means, a model's or people's, with a row for each group of trials.
type Summary struct {
	Keys    []string // what the trials are grouped by
	Columns []string // error, loss, p_<category>, and so on
	Rows    []Row

	file *source // that it was read from, if any
}

// A Row is one group of trials.
type Row struct {
	Key    []string  // a label for each of Summary.Keys
	Values []float64 // a mean for each of Summary.Columns; NaN where there is none

	index int // in the file
}

// Summarize runs the learners and returns means for each combination of the keys in by.
//
// Measures are those of [train.Plan]. [train.Error] is averaged over the trials
// that have a category. [train.Loss] is summed over a learner's trials, and
// averaged over learners. The rest are averaged over all trials.
func (s *Simulation) Summarize(ctx context.Context, by []string, measures ...string) (*Summary, error) {
	p, err := s.Predictor(by, measures, nil)
	if err != nil {
		return nil, err
	}
	var summary *Summary
	err = p.tally(ctx, nil, false, func(_ int, sums []float64) error {
		summary = p.summary(p.means(nil, sums))
		return nil
	})
	return summary, err
}

// Responded is like [Simulation.Summarize] for people's own responses: their
// error rate, and how often they chose each category.
func (s *Simulation) Responded(by []string) (*Summary, error) {
	if s.study.response == nil {
		return nil, s.study.noResponses()
	}
	p, err := s.Predictor(by, []string{train.Error, train.Output}, nil)
	if err != nil {
		return nil, err
	}
	g, width := p.grouping, len(p.columns)
	sums := make([]float64, len(g.counts)*width)
	clear(g.counts)
	for at, learner := range s.learners {
		for trial, row := range s.study.schedules[learner].rows {
			cell, response, category := int(g.classOf[at][trial]), s.study.response[row], s.study.category[row]
			if response < 0 {
				continue
			}
			g.counts[cell].trials++
			if sums[cell*width+1+int(response)]++; category >= 0 {
				if g.counts[cell].scored++; response != category {
					sums[cell*width]++
				}
			}
		}
	}
	return p.summary(p.means(nil, sums)), nil
}

// A Predictor gives group means at many values of the free parameters, as fits and sweeps need.
type Predictor struct {
	grouping *grouping

	measures, columns, vary []string
}

// Predictor prepares to do what [Simulation.Summarize] does, for points that give
// values, side by side, to the free parameters named in vary.
func (s *Simulation) Predictor(by, measures, vary []string) (*Predictor, error) {
	if len(measures) == 0 {
		return nil, errors.New("name at least one measure, such as error")
	}
	columns, err := s.Columns(measures...)
	if err != nil {
		return nil, err
	}
	g, err := newGrouping(s, by, len(columns))
	if err != nil {
		return nil, err
	}
	return &Predictor{g, measures, columns, vary}, nil
}

// Columns names the means that each group has.
func (p *Predictor) Columns() []string { return p.columns }

// Groups returns the number of groups.
func (p *Predictor) Groups() int { return len(p.grouping.cells) }

// Key returns a group's label under each key.
func (p *Predictor) Key(group int) []string { return p.grouping.Key(group) }

// Points are run in chunks of about this many numbers to touch, or to hold, so that results keep coming.
const (
	chunkWork   = 1 << 30
	chunkValues = 1 << 22
	leastChunk  = 32 // points, to fill the lanes
)

// Predict passes yield each point's means, in order, or nil if a learner diverged.
//
// Means has a row for each group: a number for each column and then, with slopes,
// the same again for each element of the point. It is valid only during the call.
func (p *Predictor) Predict(ctx context.Context, points [][]float64, slopes bool, yield func(point int, means []float64) error) error {
	if len(points) == 0 {
		return nil
	}
	g := p.grouping
	work := g.Size() * (len(g.study.Features) + len(g.study.exemplars[0].features))
	size := max(min(max(chunkWork/work, leastChunk), chunkValues/(len(g.counts)*p.width(points, slopes))), 1)
	var means []float64
	for first := 0; first < len(points); first += size {
		err := p.tally(ctx, points[first:min(first+size, len(points))], slopes, func(i int, sums []float64) error {
			if sums == nil {
				return yield(first+i, nil)
			}
			means = p.means(means[:0], sums)
			return yield(first+i, means)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Predictor) width(points [][]float64, slopes bool) int {
	if slopes {
		return len(p.columns) * (1 + len(points[0]))
	}
	return len(p.columns)
}

// tally passes done each point's sums for each cell, or nil where a learner diverged.
func (p *Predictor) tally(ctx context.Context, points [][]float64, slopes bool, done func(point int, sums []float64) error) error {
	g, width := p.grouping, p.width(points, slopes)
	size := len(g.counts) * width
	if size > MaxValues {
		return fmt.Errorf("%d groups of %d means and slopes are past the limit of %d numbers", len(g.counts), width, MaxValues)
	}
	tallies := slices.Collect(slices.Chunk(make([]float64, max(len(points), 1)*size), size))
	var kept [][]int32
	if points != nil {
		kept = g.keptOrders()
	}
	var w walk
	last := g.batches[len(g.batches)-1].members
	j := job{train.Plan{Measures: p.measures, Vary: p.vary, Slopes: slopes}, g.grain, points}
	return g.run(ctx, j, func(point, at int, r *train.Result) error {
		if r.Diverged {
			tallies[point] = nil
		}
		if sums, values := tallies[point], r.Values; sums != nil {
			g.follow(&w, at, kept)
			for _, cell := range w.cells {
				sum := sums[int(cell)*width:][:width]
				for i, value := range values[:width] {
					sum[i] += value
				}
				values = values[width:]
			}
		}
		if at == int(last[len(last)-1]) {
			return done(point, tallies[point])
		}
		return nil
	})
}

// means appends the groups' means to dst.
func (p *Predictor) means(dst, sums []float64) []float64 {
	width := len(sums) / len(p.grouping.counts)
	for _, cell := range p.grouping.cells {
		c := p.grouping.counts[cell]
		for i, sum := range sums[int(cell)*width:][:width] {
			n := c.trials
			switch p.columns[i%len(p.columns)] {
			case train.Error:
				n = c.scored
			case train.Loss:
				n = c.learners
			}
			if n == 0 {
				sum = math.NaN()
			}
			dst = append(dst, sum/float64(n))
		}
	}
	return dst
}

func (p *Predictor) summary(means []float64) *Summary {
	t := &Summary{Columns: p.columns}
	for _, k := range p.grouping.keys {
		t.Keys = append(t.Keys, k.name)
	}
	for values := range slices.Chunk(means, len(p.columns)) {
		t.Rows = append(t.Rows, Row{Key: p.Key(len(t.Rows)), Values: values})
	}
	return t
}
