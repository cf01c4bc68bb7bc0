package reference

import (
	"fmt"
	"math"
	"slices"
)

// A Network is an [RBF] or an [MLP]. It works on four rows at once, so a batch
// costs as much as the next multiple of four.
type Network interface {
	// Lengths returns the length of each parameter array, in order.
	Lengths() []int
	widths() (inputs, outputs int)
	newBackprop() backprop
}

// A backprop has the working memory of one goroutine.
type backprop interface {
	// run returns E over the rows of x and t, and sets grads, which must be zero.
	run(params, grads [][]float64, x, t []float64) float64
}

// Gradients returns E, summed over the rows of x and t, and its gradient for each parameter array.
func Gradients(net Network, params [][]float64, x, t []float64) (loss float64, grads [][]float64) {
	countRows(net, params, x, t)
	_, grads = newArrays(net)
	return net.newBackprop().run(params, grads, x, t), grads
}

func countRows(net Network, params [][]float64, x, t []float64) int {
	if !slices.EqualFunc(params, net.Lengths(), func(p []float64, n int) bool { return len(p) == n }) {
		panic(fmt.Sprintf("reference: %+v needs parameter arrays of lengths %v", net, net.Lengths()))
	}
	inputs, outputs := net.widths()
	rows := len(x) / inputs
	if rows == 0 || len(x) != rows*inputs || len(t) != rows*outputs {
		panic(fmt.Sprintf("reference: %d inputs and %d targets are not rows for %+v", len(x), len(t), net))
	}
	return rows
}

// newArrays returns zeros in the shape of the parameters, both as one array and as parts of it.
func newArrays(net Network) (whole []float64, parts [][]float64) {
	total := 0
	for _, n := range net.Lengths() {
		total += n
	}
	whole = make([]float64, total)
	rest := whole
	for _, n := range net.Lengths() {
		parts, rest = append(parts, rest[:n:n]), rest[n:]
	}
	return whole, parts
}

// A Training says how to train a network.
type Training struct {
	Steps int
	// Rows is the size of a batch, and must divide the data. Steps take the
	// batches in turn. Zero means all rows.
	Rows int
	Mean bool // divide E by Rows
	Rate float64
	Adam bool // with decays 0.9 and 0.999 and epsilon 1e-8, in place of gradient descent
}

// minShare is the fewest rows times parameters that repay waking a goroutine.
const minShare = 100_000

// Train updates params in place, and returns the loss at the last step, before
// its update. Large batches are split over at most the given number of
// threads, which changes the order of sums and so the last digits.
func (tr Training) Train(net Network, params [][]float64, x, t []float64, threads int) (loss float64) {
	total := countRows(net, params, x, t)
	rows, scale := tr.Rows, 1.0
	if rows == 0 {
		rows = total
	}
	if total%rows != 0 {
		panic(fmt.Sprintf("reference: batches of %d do not divide %d rows", rows, total))
	}
	if tr.Mean {
		scale = 1 / float64(rows)
	}
	own := newWorker(net, params, x, t)
	quads := (rows + lanes - 1) / lanes
	threads = max(1, min(threads, quads, rows*len(own.sum)/minShare))
	edge := func(thread int) int { return min(rows, quads*thread/threads*lanes) }
	helpers := make([]*worker, threads-1)
	for i := range helpers {
		helpers[i] = newWorker(net, params, x, t)
		helpers[i].serve()
		defer close(helpers[i].jobs)
	}
	var moments []moment
	if tr.Adam {
		moments = make([]moment, len(own.sum))
	}

	for step, first := 1, 0; step <= tr.Steps; step++ {
		for i, h := range helpers {
			h.jobs <- span{first + edge(i+1), first + edge(i+2)}
		}
		end := rows
		if threads > 1 {
			end = edge(1)
		}
		loss = own.run(span{first, first + end})
		for _, h := range helpers {
			loss += <-h.losses
			for i, g := range h.sum {
				own.sum[i] += g
			}
		}
		if tr.Adam {
			adam(params, own.grads, moments, scale, tr.Rate, step)
		} else {
			descend(params, own.grads, scale*tr.Rate)
		}
		if first += rows; first == total {
			first = 0
		}
	}
	return loss * scale
}

type span struct{ from, to int }

// A worker takes the gradients of a span of rows.
type worker struct {
	backprop        backprop
	params, grads   [][]float64
	x, t, sum       []float64 // sum is all of grads
	inputs, outputs int
	jobs            chan span
	losses          chan float64
}

func newWorker(net Network, params [][]float64, x, t []float64) *worker {
	w := &worker{backprop: net.newBackprop(), params: params, x: x, t: t}
	w.sum, w.grads = newArrays(net)
	w.inputs, w.outputs = net.widths()
	return w
}

func (w *worker) run(s span) float64 {
	clear(w.sum)
	return w.backprop.run(w.params, w.grads, w.x[s.from*w.inputs:s.to*w.inputs], w.t[s.from*w.outputs:s.to*w.outputs])
}

// serve runs jobs on a new goroutine until they are closed.
func (w *worker) serve() {
	w.jobs, w.losses = make(chan span, 1), make(chan float64, 1)
	go func() {
		for s := range w.jobs {
			w.losses <- w.run(s)
		}
	}()
}

func descend(params, grads [][]float64, rate float64) {
	for i, p := range params {
		for j, g := range grads[i][:len(p)] {
			p[j] -= rate * g
		}
	}
}

type moment struct{ mean, square float64 }

// adam takes a step, counted from 1, on the gradients times scale.
func adam(params, grads [][]float64, moments []moment, scale, rate float64, step int) {
	const beta1, beta2, epsilon = 0.9, 0.999, 1e-8
	rate /= 1 - math.Pow(beta1, float64(step))
	unbias := 1 / (1 - math.Pow(beta2, float64(step)))
	for i, p := range params {
		own := moments[:len(p)]
		for j, g := range grads[i][:len(p)] {
			g *= scale
			m := moment{beta1*own[j].mean + (1-beta1)*g, beta2*own[j].square + (1-beta2)*g*g}
			own[j] = m
			p[j] -= rate * m.mean / (math.Sqrt(m.square*unbias) + epsilon)
		}
		moments = moments[len(p):]
	}
}
