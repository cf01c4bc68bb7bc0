package reference

import "math"

// A quad is one value for each of four rows or exemplars. The compiler keeps a
// struct of four in registers, as it would not an array. So a loop over quads
// runs four independent sums, and loads each weight once for all of them.
type quad struct{ a, b, c, d float64 }

const lanes = 4

func all(v float64) quad { return quad{v, v, v, v} }

func (p quad) plus(q quad) quad     { return quad{p.a + q.a, p.b + q.b, p.c + q.c, p.d + q.d} }
func (p quad) minus(q quad) quad    { return quad{p.a - q.a, p.b - q.b, p.c - q.c, p.d - q.d} }
func (p quad) times(q quad) quad    { return quad{p.a * q.a, p.b * q.b, p.c * q.c, p.d * q.d} }
func (p quad) scale(v float64) quad { return quad{p.a * v, p.b * v, p.c * v, p.d * v} }
func (p quad) sum() float64         { return (p.a + p.b) + (p.c + p.d) }
func (p quad) dot(q quad) float64   { return (p.a*q.a + p.b*q.b) + (p.c*q.c + p.d*q.d) }

func (p quad) abs() quad { return quad{math.Abs(p.a), math.Abs(p.b), math.Abs(p.c), math.Abs(p.d)} }
func (p quad) exp() quad { return quad{math.Exp(p.a), math.Exp(p.b), math.Exp(p.c), math.Exp(p.d)} }
func (p quad) log() quad { return quad{math.Log(p.a), math.Log(p.b), math.Log(p.c), math.Log(p.d)} }

func (p quad) max(q quad) quad {
	return quad{max(p.a, q.a), max(p.b, q.b), max(p.c, q.c), max(p.d, q.d)}
}

// wherePositive is p where q > 0, and 0 elsewhere.
func (p quad) wherePositive(q quad) quad {
	return quad{ifPositive(q.a, p.a), ifPositive(q.b, p.b), ifPositive(q.c, p.c), ifPositive(q.d, p.d)}
}

// ifPositive chooses between bits, which compiles without a branch: ReLU's would often be mispredicted.
func ifPositive(test, v float64) float64 {
	bits := math.Float64bits(v)
	if test <= 0 {
		bits = 0
	}
	return math.Float64frombits(bits)
}

// gather puts the first four rows of a matrix, len(to) wide, into the lanes of
// to. If there are fewer it repeats the last, and live is 0 in the spare lanes.
func gather(to []quad, rows []float64) (live quad) {
	n := len(to)
	row := func(i int) ([]float64, float64) {
		if (i+1)*n > len(rows) {
			return rows[len(rows)-n:], 0
		}
		return rows[i*n:], 1
	}
	var a, b, c, d []float64
	a, live.a = row(0)
	b, live.b = row(1)
	c, live.c = row(2)
	d, live.d = row(3)
	a, b, c, d = a[:n], b[:n], c[:n], d[:n]
	for i := range to {
		to[i] = quad{a[i], b[i], c[i], d[i]}
	}
	return live
}

// weightedSum returns the sum of w[i] x[i].
func weightedSum(x []quad, w []float64) quad {
	var a, b, c, d float64
	for i, v := range w[:len(x)] {
		q := &x[i]
		a, b, c, d = a+q.a*v, b+q.b*v, c+q.c*v, d+q.d*v
	}
	return quad{a, b, c, d}
}

// addDots adds q . x[i] to each to[i]: one row of an outer product, summed over the lanes.
func addDots(to []float64, q quad, x []quad) {
	to = to[:len(x)]
	for i := range to {
		to[i] += q.dot(x[i])
	}
}
