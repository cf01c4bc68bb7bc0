package reference

// MLP is a perceptron with ReLU after every layer but the last. The slope of ReLU at 0 is 0.
//
// Its parameters are, for each layer, W [inputs, outputs] and then, with Bias, b [outputs].
type MLP struct {
	Sizes []int // of the input, each hidden layer and the output
	Bias  bool
	// CrossEntropy makes E = -Σ t log softmax(y), in place of E = ½ Σ (t - y)².
	CrossEntropy bool
}

// Lengths returns the length of each W and b.
func (m MLP) Lengths() []int {
	var lengths []int
	for l, outputs := range m.Sizes[1:] {
		lengths = append(lengths, m.Sizes[l]*outputs)
		if m.Bias {
			lengths = append(lengths, outputs)
		}
	}
	return lengths
}

func (m MLP) widths() (inputs, outputs int) { return m.Sizes[0], m.Sizes[len(m.Sizes)-1] }

func (m MLP) newBackprop() backprop {
	b := &mlpBackprop{MLP: m, layers: make([]layer, len(m.Sizes)-1)}
	in := make([]quad, m.Sizes[0])
	for l, outputs := range m.Sizes[1:] {
		b.layers[l] = layer{in: in, out: make([]quad, outputs), transposed: make([]float64, len(in)*outputs), hidden: l < len(b.layers)-1}
		in = b.layers[l].out
	}
	b.t = make([]quad, len(in))
	return b
}

type mlpBackprop struct {
	MLP
	layers []layer
	t      []quad
}

// A layer's in is the out of the layer before. Each holds activations on the
// way forward, and is overwritten with derivatives of E on the way back.
type layer struct {
	in, out      []quad
	w, b, dW, dB []float64
	transposed   []float64 // W', so that the forward sums read in order
	hidden       bool
}

func (b *mlpBackprop) run(params, grads [][]float64, x, t []float64) (loss float64) {
	for i := range b.layers {
		l := &b.layers[i]
		if b.Bias {
			l.w, l.dW, l.b, l.dB = params[2*i], grads[2*i], params[2*i+1], grads[2*i+1]
		} else {
			l.w, l.dW = params[i], grads[i]
		}
		l.transpose()
	}
	in, y := b.layers[0].in, b.layers[len(b.layers)-1].out
	for row := 0; row*len(in) < len(x); row += lanes {
		gather(in, x[row*len(in):])
		live := gather(b.t, t[row*len(y):])
		for i := range b.layers {
			b.layers[i].forward()
		}
		if b.CrossEntropy {
			loss += crossEntropy(y, b.t, live)
		} else {
			loss += halfSquares(y, b.t, live)
		}
		for i := len(b.layers) - 1; i >= 0; i-- {
			b.layers[i].backward(i > 0)
		}
	}
	return loss
}

func (l *layer) transpose() {
	inputs, outputs, transposed := len(l.in), len(l.out), l.transposed
	for i := range inputs {
		for o, v := range l.w[i*outputs:][:outputs] {
			transposed[o*inputs+i] = v
		}
	}
}

func (l *layer) forward() {
	in, out := l.in, l.out
	for o := range out {
		z := weightedSum(in, l.transposed[o*len(in):])
		if l.b != nil {
			z = z.plus(all(l.b[o]))
		}
		if l.hidden {
			z = z.wherePositive(z)
		}
		out[o] = z
	}
}

func (l *layer) backward(passOn bool) {
	in, delta := l.in, l.out
	for o := range l.dB {
		l.dB[o] += delta[o].sum()
	}
	for i, h := range in {
		addDots(l.dW[i*len(delta):], h, delta)
		if passOn {
			in[i] = weightedSum(delta, l.w[i*len(delta):]).wherePositive(h)
		}
	}
}

// halfSquares returns E and replaces y with dE/dy = y - t.
func halfSquares(y, t []quad, live quad) (loss float64) {
	for k := range y {
		y[k] = y[k].minus(t[k]).times(live)
		loss += y[k].dot(y[k]) / 2
	}
	return loss
}

// crossEntropy returns E and replaces y with dE/dy = softmax(y) Σt - t.
func crossEntropy(y, t []quad, live quad) (loss float64) {
	top := y[0]
	for _, v := range y[1:] {
		top = top.max(v)
	}
	var total, mass quad
	for k := range y {
		shifted := y[k].minus(top)
		loss -= shifted.times(t[k]).dot(live)
		y[k] = shifted.exp()
		total, mass = total.plus(y[k]), mass.plus(t[k])
	}
	share := quad{mass.a / total.a, mass.b / total.b, mass.c / total.c, mass.d / total.d}
	for k := range y {
		y[k] = y[k].times(share).minus(t[k]).times(live)
	}
	return loss + total.log().times(mass).dot(live)
}
