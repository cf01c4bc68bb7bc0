package reference

import (
	"fmt"
	"math"
)

// ALCOVE is Kruschke's (1992) model with city-block distance. On a trial with
// stimulus x, and a teacher t that is 1 for its category and Absent for the others,
//
//	g[j,i] = |h[j,i] - x[i]|;  a[j] = exp(-C Σ_i alpha[i] g[j,i]);  o = w a
//	e = t - o;  E = ½ Σ e²
//	dE/dw[k,j]   = -e[k] a[j]
//	dE/dalpha[i] = C Σ_j (Σ_k e[k] w[k,j]) a[j] g[j,i]
//
// A humble teacher sets e to 0 for an output that is beyond its t.
type ALCOVE struct {
	Exemplars        []float64 // h [exemplars, Dims]
	Dims, Categories int
	C, Phi           float64 // Phi scales o in the softmax that gives the response
	RateW, RateAlpha float64
	Absent           float64 // -1 in the paper
	Strict           bool    // the teacher is not humble
}

// Gradients returns E for one trial, with dE/dw [Categories, exemplars] and dE/dalpha [Dims].
func (m ALCOVE) Gradients(w, alpha, x []float64, category int) (loss float64, dW, dAlpha []float64) {
	l := m.NewLearner()
	if len(w) != m.Categories*l.exemplars || len(alpha) != m.Dims {
		panic(fmt.Sprintf("reference: %d weights and %d attentions do not fit %d exemplars, %d categories and %d dimensions",
			len(w), len(alpha), l.exemplars, m.Categories, m.Dims))
	}
	copy(l.alpha, alpha)
	for k := range m.Categories {
		for b := range l.a {
			gather(l.w[b*m.Categories+k:][:1], w[k*l.exemplars:][b*lanes:l.exemplars])
		}
	}
	l.forward(x, category)
	gradient := make([]quad, len(l.w))
	l.backward(gradient, 1)
	for _, e := range l.e {
		loss += e * e / 2
	}
	return loss, l.flatten(gradient), l.dAlpha
}

// A Learner is ALCOVE with the weights and attention that it has learned so far.
type Learner struct {
	model     ALCOVE
	exemplars int
	// Exemplars are held in blocks of four.
	h, g                []quad // [blocks, Dims]
	w                   []quad // [blocks, Categories]
	a                   []quad // [blocks]
	live                quad   // which lanes of the last block are exemplars
	alpha, dAlpha, o, e []float64
}

// NewLearner returns a learner with w = 0 and alpha = 1/Dims.
func (m ALCOVE) NewLearner() *Learner {
	if len(m.Exemplars) == 0 || len(m.Exemplars)%m.Dims != 0 {
		panic(fmt.Sprintf("reference: %d values are not exemplars of %d dimensions", len(m.Exemplars), m.Dims))
	}
	exemplars := len(m.Exemplars) / m.Dims
	blocks := (exemplars + lanes - 1) / lanes
	l := &Learner{
		model: m, exemplars: exemplars,
		h: make([]quad, blocks*m.Dims), g: make([]quad, blocks*m.Dims),
		w: make([]quad, blocks*m.Categories), a: make([]quad, blocks),
		alpha: make([]float64, m.Dims), dAlpha: make([]float64, m.Dims),
		o: make([]float64, m.Categories), e: make([]float64, m.Categories),
	}
	for b := range blocks {
		l.live = gather(l.h[b*m.Dims:][:m.Dims], m.Exemplars[b*lanes*m.Dims:])
	}
	l.reset()
	return l
}

func (l *Learner) reset() {
	clear(l.w)
	for i := range l.alpha {
		l.alpha[i] = 1 / float64(len(l.alpha))
	}
}

// State returns copies of w [Categories, exemplars] and alpha [Dims].
func (l *Learner) State() (w, alpha []float64) {
	return l.flatten(l.w), append(alpha, l.alpha...)
}

func (l *Learner) flatten(w []quad) (flat []float64) {
	for k := range l.o {
		for b := range l.a {
			q := w[b*len(l.o)+k]
			flat = append(flat, q.a, q.b, q.c, q.d)
		}
		flat = flat[:(k+1)*l.exemplars]
	}
	return flat
}

// Trial returns 1 - P(category) for stimulus x. It then takes a step of
// gradient descent on w and alpha together, and floors alpha at 0.
func (l *Learner) Trial(x []float64, category int) float64 {
	l.forward(x, category)
	odds := 0.0 // against the right category
	for k, o := range l.o {
		if k != category {
			odds += math.Exp(l.model.Phi * (o - l.o[category]))
		}
	}
	l.backward(l.w, -l.model.RateW)
	for i, d := range l.dAlpha {
		l.alpha[i] = max(0, l.alpha[i]-l.model.RateAlpha*d)
	}
	return 1 - 1/(1+odds)
}

// forward sets g, a, o and e.
func (l *Learner) forward(x []float64, category int) {
	m, alpha, a, w := &l.model, l.alpha, l.a, l.w
	dims, categories := len(alpha), len(l.o)
	x = x[:dims]
	for b := range a {
		h, g := l.h[b*dims:][:dims], l.g[b*dims:][:dims]
		var distance quad
		for i, attention := range alpha {
			gap := h[i].minus(all(x[i])).abs()
			g[i] = gap
			distance = distance.plus(gap.scale(attention))
		}
		a[b] = distance.scale(-m.C)
	}
	for b := range a {
		a[b] = a[b].exp()
	}
	a[len(a)-1] = a[len(a)-1].times(l.live)

	for k := range l.o {
		var sums quad
		for b := range a {
			sums = sums.plus(a[b].times(w[b*categories+k]))
		}
		o := sums.sum()
		l.o[k] = o
		t, toward := m.Absent, -1.0
		if k == category {
			t, toward = 1, 1
		}
		l.e[k] = t - o
		if !m.Strict {
			l.e[k] = ifPositive(toward*(t-o), t-o)
		}
	}
}

// backward sets dAlpha, and adds factor times dE/dw to into, which may be w itself.
func (l *Learner) backward(into []quad, factor float64) {
	e, dAlpha := l.e, l.dAlpha
	clear(dAlpha)
	for b, a := range l.a {
		blame := weightedSum(l.w[b*len(e):][:len(e)], e).times(a).scale(l.model.C)
		addDots(dAlpha, blame, l.g[b*len(dAlpha):][:len(dAlpha)])
		row := into[b*len(e):][:len(e)]
		for k := range e {
			row[k] = row[k].minus(a.scale(factor * e[k]))
		}
	}
}
