package interp

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"example.org/akin/internal/ir"
)

// A loop fills out from the same elements of its arguments, which may be longer.
type loop func(out, a, b, c, d []float64)

// loopFor returns a loop for op. The quick operations have their own; for the
// rest, a call through the table of primitives costs little beside the work.
func loopFor(op ir.Op) loop {
	if quick[op] != nil {
		return quick[op]
	}
	eval := ir.Primitives[op].Eval
	return func(out, a, b, c, d []float64) {
		for i := range out {
			out[i] = eval(a[i], b[i], c[i], d[i])
		}
	}
}

var quick = [ir.NumOps]loop{
	ir.Add: func(out, a, b, _, _ []float64) { floats.AddTo(out, a[:len(out)], b[:len(out)]) },
	ir.Sub: func(out, a, b, _, _ []float64) { floats.SubTo(out, a[:len(out)], b[:len(out)]) },
	ir.Mul: func(out, a, b, _, _ []float64) { floats.MulTo(out, a[:len(out)], b[:len(out)]) },
	ir.Div: func(out, a, b, _, _ []float64) { floats.DivTo(out, a[:len(out)], b[:len(out)]) },
	ir.Max: func(out, a, b, _, _ []float64) { maxTo(out, a, b) },
	ir.Min: func(out, a, b, _, _ []float64) {
		for i, x := range a[:len(out)] {
			out[i] = min(x, b[i])
		}
	},
	ir.Abs: func(out, a, _, _, _ []float64) {
		for i, x := range a[:len(out)] {
			out[i] = math.Abs(x)
		}
	},
	ir.Exp: func(out, a, _, _, _ []float64) {
		for i, x := range a[:len(out)] {
			// Arithmetic on subnormal numbers is slow, so they become 0, as in compiled code.
			if out[i] = 0; !(x < logSmallestNormal) {
				out[i] = ir.Exponential(x)
			}
		}
	},
	ir.IfLess: func(out, a, b, c, d []float64) {
		for i, x := range a[:len(out)] {
			out[i] = choose(x < b[i], c[i], d[i])
		}
	},
	ir.IfEqual: func(out, a, b, c, d []float64) {
		for i, x := range a[:len(out)] {
			out[i] = choose(x == b[i], c[i], d[i])
		}
	},
}

const logSmallestNormal = -1022 * math.Ln2

// These loops take a uniform operand first, whichever side of the operation it is on.
var (
	withFirstUniform = [ir.NumOps]loop{
		ir.Add: func(out, u, x, _, _ []float64) { shift(out, u[0], x) },
		ir.Sub: func(out, u, x, _, _ []float64) { subtractFrom(out, u[0], x) },
		ir.Mul: func(out, u, x, _, _ []float64) { floats.ScaleTo(out, u[0], x[:len(out)]) },
	}
	withSecondUniform = [ir.NumOps]loop{
		ir.Add: withFirstUniform[ir.Add],
		ir.Sub: func(out, u, x, _, _ []float64) { shift(out, -u[0], x) },
		ir.Mul: withFirstUniform[ir.Mul],
	}
)

// choose works on integers, which Go selects between without a branch.
func choose(first bool, a, b float64) float64 {
	bits, other := math.Float64bits(b), math.Float64bits(a)
	if first {
		bits = other
	}
	return math.Float64frombits(bits)
}

func fill(out []float64, value float64) {
	for i := range out {
		out[i] = value
	}
}

func maxTo(out, a, b []float64) {
	for i, x := range a[:len(out)] {
		out[i] = max(x, b[i])
	}
}

// The loops below are the inner loops of distances, so they take four elements a turn.

func shift(out []float64, by float64, x []float64) {
	x = x[:len(out)]
	i := 0
	for ; i < len(out)-3; i += 4 {
		out[i], out[i+1], out[i+2], out[i+3] = x[i]+by, x[i+1]+by, x[i+2]+by, x[i+3]+by
	}
	for ; i < len(out); i++ {
		out[i] = x[i] + by
	}
}

func subtractFrom(out []float64, from float64, x []float64) {
	x = x[:len(out)]
	i := 0
	for ; i < len(out)-3; i += 4 {
		out[i], out[i+1], out[i+2], out[i+3] = from-x[i], from-x[i+1], from-x[i+2], from-x[i+3]
	}
	for ; i < len(out); i++ {
		out[i] = from - x[i]
	}
}

func addProducts(out, a, b []float64) {
	a, b = a[:len(out)], b[:len(out)]
	i := 0
	for ; i < len(out)-3; i += 4 {
		out[i] += a[i] * b[i]
		out[i+1] += a[i+1] * b[i+1]
		out[i+2] += a[i+2] * b[i+2]
		out[i+3] += a[i+3] * b[i+3]
	}
	for ; i < len(out); i++ {
		out[i] += a[i] * b[i]
	}
}

// sum is written out because the order in which floats.Sum adds depends on
// where its argument lies in memory.
func sum(x []float64) float64 {
	var a, b, c, d float64
	i := 0
	for ; i < len(x)-3; i += 4 {
		a, b, c, d = a+x[i], b+x[i+1], c+x[i+2], d+x[i+3]
	}
	for ; i < len(x); i++ {
		a += x[i]
	}
	return a + b + (c + d)
}
