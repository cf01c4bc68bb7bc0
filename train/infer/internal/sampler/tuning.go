package sampler

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.org/akin/internal/ordered"
)

// A tuning is the proposals that all chains use for one window of iterations. It bears only on how fast they mix.
type tuning struct {
	power      float64   // of the likelihood, which is below 1 while the chains find their way
	sds        []float64 // typical ones
	between    []int
	directions []direction
	persons    []personTuning
	rounds     [][]int // who moves, in turn, after each move of the group
}

type direction struct {
	along         []float64
	length, tries float64
}

type personTuning struct {
	// The likelihood is approximated by the information in each cell, and a pull on the deviation when the group is at 0.
	information [][]float64
	total, pull []float64
	landmarks   mixture // of the coordinates in the first cell
	peaks       []peak
	chances     [kinds]float64
	moves       int // after each move of the group
}

// A tally says how the proposals of a window fared.
type tally struct {
	together []count        // gain is the chance of acceptance
	people   [][kinds]count // gain is the expected squared jump
}

type count struct{ tries, gain float64 }

func (m *Model) newTally() tally {
	return tally{make([]count, m.groupSize()), make([][kinds]count, len(m.People))}
}

func (t tally) add(other tally) {
	add := func(to, from []count) {
		for i, c := range from {
			to[i] = count{to[i].tries + c.tries, to[i].gain + c.gain}
		}
	}
	add(t.together, other.together)
	for person := range t.people {
		add(t.people[person][:], other.people[person][:])
	}
}

// tune fits the proposals to the recent draws, and to how the last ones fared.
func (r *Run) tune(ctx context.Context) (*tuning, error) {
	m, last := r.model, r.tuning
	var draws []Draw
	fared := m.newTally()
	for _, c := range r.chains {
		draws = append(draws, c.draws[len(c.draws)/3:]...)
		fared.add(c.tally)
	}
	mean := make(Draw, m.drawSize())
	for _, d := range draws {
		floats.AddScaled(mean, 1/float64(len(draws)), d)
	}
	t := &tuning{sds: m.SDs(mean), between: m.betweenPeople(), persons: make([]personTuning, len(m.People))}
	t.power = math.Ldexp(1, min(r.windows-annealedWindows, 0))
	t.directions, t.rounds = t.groupDirections(m, last, draws, fared.together), t.peopleRounds(m, last, draws)
	scouts := 0
	if r.windows >= annealedWindows-1 {
		scouts = min(m.own()*m.own(), maxScouts)
	}
	err := ordered.Run(ctx, len(m.People), r.workers, func(ctx context.Context, person int, _ *struct{}) error {
		var known []peak
		if last != nil {
			known = last.persons[person].peaks
		}
		b := m.newBatch()
		peaks, err := b.scout(ctx, mean, person, scouts, known, generator(r.seed, r.windows+1, person))
		if err != nil {
			return err
		}
		t.persons[person].weigh(fared.people[person])
		return t.approximate(ctx, b, person, draws, mean, peaks)
	}, func(int, *struct{}) error { return nil })
	return t, err
}

// pinned returns about the variance of a coefficient, or of an sd's square root, while everyone's coordinates stay where they are.
func (t *tuning) pinned(m *Model, i int) float64 {
	if i >= len(m.Means) {
		return t.sds[i-len(m.Means)] / float64(8*len(m.People))
	}
	term, k, xx := i/m.Coordinates, i%m.Coordinates, 0.0
	if k >= m.own() || !slices.Contains(t.between, term) {
		return 0
	}
	for _, p := range m.People {
		xx += square(p.Cells[0].Design[term])
	}
	return square(t.sds[k]) / xx
}

// peopleRounds gives more moves to the people who hold the group back: those whose mean differs most between stretches
// of the chains. The group's error is least, for the work, when moves go with the square root of that.
func (t *tuning) peopleRounds(m *Model, last *tuning, draws []Draw) (rounds [][]int) {
	const stretches, most = 3 * Chains, 8
	needs := make([]float64, len(m.People))
	for person, p := range m.People {
		for k, sd := range t.sds {
			var means [stretches]float64
			for i, d := range draws[:len(draws)/stretches*stretches] {
				means[i/(len(draws)/stretches)] += (m.expected(d, p.Cells[0].Design, k) + m.deviation(d, person)[k]) / sd
			}
			needs[person] += stat.Variance(means[:], nil) / float64(p.Trials)
		}
		if last != nil {
			needs[person] *= float64(last.persons[person].moves)
		}
	}
	usual := slices.Sorted(slices.Values(needs))[len(needs)/2] + 1e-300
	for person, need := range needs {
		t.persons[person].moves = int(min(max(math.Round(math.Sqrt(need/usual)), 1), most))
		for round := range t.persons[person].moves {
			if round == len(rounds) {
				rounds = append(rounds, nil)
			}
			rounds[round] = append(rounds[round], person)
		}
	}
	return rounds
}

// groupDirections returns steps for the group that are independent under the draws' covariance, with lengths of which nearly half are accepted.
func (t *tuning) groupDirections(m *Model, last *tuning, draws []Draw, fared []count) []direction {
	n := m.groupSize()
	groups := mat.NewDense(len(draws), n, nil)
	for i, d := range draws {
		groups.SetRow(i, d[:n])
		for k, sd := range m.SDs(d) {
			groups.Set(i, len(m.Means)+k, math.Sqrt(sd))
		}
	}
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, groups, nil)
	for i := range n { // few draws cannot tell correlations
		covariance.SetSym(i, i, covariance.At(i, i)*(1+float64(n)/float64(len(draws)))+1e-12)
	}
	var cholesky mat.Cholesky
	var root mat.TriDense
	cholesky.Factorize(&covariance)
	cholesky.LTo(&root)
	directions := make([]direction, n)
	for i := range directions {
		directions[i] = direction{along: mat.Col(nil, i, &root), length: 0.5}
		// The further the group can move than the people alone would let it, the more it must move with them.
		directions[i].tries = min(max((covariance.At(i, i)/t.pinned(m, i)-1)/5, 0.1), 2)
		if last != nil {
			accepted := (fared[i].gain + 0.3) / (fared[i].tries + 1)
			directions[i].length = min(3, last.directions[i].length*math.Exp(3*(accepted-0.45)))
		}
	}
	return directions
}

// weigh favours the kinds of proposal that moved a person furthest, and keeps some of each for where those fail.
func (p *personTuning) weigh(fared [kinds]count) {
	const kept = 0.35
	for kind, c := range fared {
		p.chances[kind] = square(c.gain/(c.tries+1)) + 1e-300
	}
	floats.Scale((1-kept)/floats.Sum(p.chances[:]), p.chances[:])
	floats.AddConst(kept/kinds, p.chances[:])
}
