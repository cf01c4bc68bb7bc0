package rbf

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A cloud is the first rows, with each input multiplied by its relevance.
type cloud struct {
	points  [][]float64
	squares []float64
}

func (s *search) cloud(logAlpha []float64, rows int) (c cloud) {
	alpha := exps(logAlpha)
	for x := range slices.Chunk(s.Input[:rows*len(alpha)], len(alpha)) {
		point := floats.MulTo(make([]float64, len(x)), x, alpha)
		c.points, c.squares = append(c.points, point), append(c.squares, floats.Dot(point, point))
	}
	return c
}

// distance returns the squared distance from row i to a point whose squared length is known.
func (c cloud) distance(i int, point []float64, square float64) float64 {
	const rounding = 1e-12
	if d := c.squares[i] + square - 2*floats.Dot(c.points[i], point); d > rounding*square {
		return d
	}
	return 0
}

// spread is the rows' typical distance from the origin, near which their mean lies.
func (c cloud) spread() float64 { return cmp.Or(math.Sqrt(stat.Mean(c.squares, nil)), 1) }

// place picks up to so many different rows as centers, by k-means++ (Arthur and
// Vassilvitskii, 2007). It also returns the typical gap between neighbouring centers.
func (s *search) place(c cloud, units int) (centers []float64, gap float64) {
	return s.placeFrom(0, c, units)
}

// placeFrom is place, with a given row as the first center.
func (s *search) placeFrom(first int, c cloud, units int) (centers []float64, gap float64) {
	source, inputs := rand.New(rand.NewPCG(s.Options.Run.Seed, 3+uint64(first))), s.Spec.Inputs
	nearest := slices.Repeat([]float64{math.Inf(1)}, len(c.points))
	var picks []int
	var gaps []float64
	for pick := first; len(picks) < units && pick >= 0 && !s.fail(s.ctx.Err()); {
		picks, gaps = append(picks, pick), append(gaps, nearest[pick])
		centers = append(centers, s.Input[pick*inputs:][:inputs]...)
		for i := range nearest {
			nearest[i] = min(nearest[i], c.distance(i, c.points[pick], c.squares[pick]))
		}
		nearest[pick], pick = 0, -1
		draw := source.Float64() * floats.Sum(nearest)
		for i := 0; i < len(nearest) && draw >= 0; i++ {
			if nearest[i] > 0 {
				pick, draw = i, draw-nearest[i]
			}
		}
	}
	if len(picks) < 2 {
		return slices.Clone(s.Input[first*inputs:][:inputs]), c.spread()
	}
	// Averaging draws centers in from the edges of the data, which pays only when each stands for many rows.
	if len(c.points) >= 20*len(picks) {
		s.settle(c, picks, centers)
	}
	gaps = gaps[len(gaps)/2:]
	slices.Sort(gaps)
	return centers, math.Sqrt(gaps[len(gaps)/2])
}

// settle moves centers to the means of their rows, a few times over.
func (s *search) settle(c cloud, picks []int, centers []float64) {
	const rounds = 8
	inputs := s.Spec.Inputs
	var means [][]float64
	for _, pick := range picks {
		means = append(means, slices.Clone(c.points[pick]))
	}
	for range rounds {
		members, squares := make([][]int, len(means)), make([]float64, len(means))
		for j, mean := range means {
			squares[j] = floats.Dot(mean, mean)
		}
		distances := make([]float64, len(means))
		for i := range c.points {
			if s.fail(s.ctx.Err()) {
				return
			}
			for j, mean := range means {
				distances[j] = c.distance(i, mean, squares[j])
			}
			j := floats.MinIdx(distances)
			members[j] = append(members[j], i)
		}
		for j, rows := range members {
			center := centers[j*inputs:][:inputs]
			for n, i := range rows {
				for k, x := range s.Input[i*inputs:][:inputs] {
					center[k] += (x - center[k]) / float64(n+1)
					means[j][k] += (c.points[i][k] - means[j][k]) / float64(n+1)
				}
			}
		}
	}
}

// screen returns log relevances from how much of the targets' variance each input
// explains alone, in bins, beyond chance. It returns nil if none explains any.
// Among many useless inputs, a wiggly effect of one leaves no slope to follow.
func (s *search) screen(rows int) []float64 {
	const floor = 0.002
	inputs, targets := s.Spec.Inputs, s.Spec.Targets
	bins := min(max(int(math.Sqrt(float64(rows))/1.5), 2), 16)
	answers := s.Target[:rows*targets]
	totals := make([]float64, targets)
	for target := range slices.Chunk(answers, targets) {
		floats.Add(totals, target)
	}
	ofMean := floats.Dot(totals, totals) / float64(rows)
	variance := floats.Dot(answers, answers) - ofMean

	shares, sorted := make([]float64, inputs), make([]float64, rows)
	for i := 0; i < inputs && variance > 0 && !s.fail(s.ctx.Err()); i++ {
		for row := range sorted {
			sorted[row] = s.Input[row*inputs+i]
		}
		slices.Sort(sorted)
		sums, counts := make([]float64, bins*targets), make([]float64, bins)
		for row := range rows {
			rank, _ := slices.BinarySearch(sorted, s.Input[row*inputs+i])
			bin := rank * bins / rows
			floats.Add(sums[bin*targets:][:targets], answers[row*targets:][:targets])
			counts[bin]++
		}
		explained, freedom := -ofMean, -1.0
		for bin, count := range counts {
			if sum := sums[bin*targets:][:targets]; count > 0 {
				explained, freedom = explained+floats.Dot(sum, sum)/count, freedom+1
			}
		}
		shares[i] = max(explained/variance-(freedom+2*math.Sqrt(2*freedom))/float64(rows), 0)
	}
	most := slices.Max(shares)
	if most < 1e-9 {
		return nil
	}
	for i, share := range shares {
		shares[i] = math.Log(share/most+floor) / 2
	}
	return shares
}
