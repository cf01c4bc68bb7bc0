package reference

// RBF is a network of Gaussian units without biases:
//
//	a[n,j] = exp(-|x[n] - C[j]|² / (2 sigma[j]²));  y = a W;  E = Σ (t - y)²
//
// With G = 2 (y - t) and P = a .* (G W'), its gradients are
//
//	dE/dW        = a' G
//	dE/dsigma[j] = Σ_n P[n,j] |x[n] - C[j]|² / sigma[j]³
//	dE/dC[j]     = (Σ_n P[n,j] x[n] - C[j] Σ_n P[n,j]) / sigma[j]²
//
// Its parameters are C [Centers, Dims], sigma [Centers] and W [Centers, Outputs].
type RBF struct{ Dims, Centers, Outputs int }

// Lengths returns the lengths of C, sigma and W.
func (r RBF) Lengths() []int { return []int{r.Centers * r.Dims, r.Centers, r.Centers * r.Outputs} }

func (r RBF) widths() (inputs, outputs int) { return r.Dims, r.Outputs }

func (r RBF) newBackprop() backprop {
	return &rbfBackprop{
		x: make([]quad, r.Dims), t: make([]quad, r.Outputs), g: make([]quad, r.Outputs),
		squared: make([]quad, r.Centers), a: make([]quad, r.Centers),
		precision: make([]float64, r.Centers), sumP: make([]float64, r.Centers),
	}
}

type rbfBackprop struct {
	x, t, g, squared, a []quad
	precision, sumP     []float64 // 1/sigma² and Σ_n P[n,j]
}

func (b *rbfBackprop) run(params, grads [][]float64, x, t []float64) (loss float64) {
	centers, sigma, w := params[0], params[1], params[2]
	dCenters, dSigma, dW := grads[0], grads[1], grads[2]
	dims, outputs := len(b.x), len(b.t)
	for j, s := range sigma {
		b.precision[j], b.sumP[j] = 1/(s*s), 0
	}
	for row := 0; row*dims < len(x); row += lanes {
		gather(b.x, x[row*dims:])
		live := gather(b.t, t[row*outputs:])
		b.activate(centers)
		loss += b.compare(w, live)
		for j, a := range b.a {
			addDots(dW[j*outputs:], a, b.g)
			p := a.times(weightedSum(b.g, w[j*outputs:]))
			b.sumP[j] += p.sum()
			dSigma[j] += p.dot(b.squared[j])
			addDots(dCenters[j*dims:], p, b.x)
		}
	}
	for j, precision := range b.precision {
		dSigma[j] *= precision / sigma[j]
		for i := j * dims; i < (j+1)*dims; i++ {
			dCenters[i] = (dCenters[i] - centers[i]*b.sumP[j]) * precision
		}
	}
	return loss
}

func (b *rbfBackprop) activate(centers []float64) {
	x := b.x
	for j := range b.squared {
		var squared quad
		for i, c := range centers[j*len(x):][:len(x)] {
			gap := x[i].minus(all(c))
			squared = squared.plus(gap.times(gap))
		}
		b.squared[j] = squared
	}
	for j, squared := range b.squared {
		b.a[j] = squared.scale(-0.5 * b.precision[j]).exp()
	}
}

// compare sets G and returns E.
func (b *rbfBackprop) compare(w []float64, live quad) (loss float64) {
	a, outputs := b.a, len(b.t)
	for k, t := range b.t {
		var y quad
		for j := range a {
			y = y.plus(a[j].scale(w[j*outputs+k]))
		}
		miss := y.minus(t).times(live)
		loss += miss.dot(miss)
		b.g[k] = miss.scale(2)
	}
	return loss
}
