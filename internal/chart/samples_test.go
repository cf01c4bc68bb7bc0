package chart

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// sampled returns f at x = 1, 2, ... n.
func sampled(name string, mark Mark, n int, f func(x float64) float64) Series {
	s := Series{Name: name, Mark: mark}
	for i := range n {
		s.X, s.Y = append(s.X, float64(i+1)), append(s.Y, f(float64(i+1)))
	}
	return s
}

func decays(count, n int, mark Mark, noise func() float64) (series []Series) {
	for i := range count {
		series = append(series, sampled(fmt.Sprint(i+1), mark, n, func(x float64) float64 {
			return 0.5*math.Exp(-12*(x-1)/float64(n*(i+1))) + noise()
		}))
	}
	return series
}

func mapOf(classes []string, f func(x, y float64) float64) *Raster {
	r := &Raster{XMin: -3, XMax: 3, YMin: -3, YMax: 3, Columns: 120, Classes: classes, Label: "height"}
	for i := range 120 * 120 {
		r.Values = append(r.Values, f(float64(i%120)/20-3, float64(i/120)/20-3))
	}
	return r
}

// samples returns one figure of each kind that the package is for.
func samples() map[string]Figure {
	random := rand.New(rand.NewPCG(1, 2))
	none, noise := func() float64 { return 0 }, func() float64 { return 0.012 * random.NormFloat64() }
	block, errors := Axis{Label: "block", Integer: true}, Axis{Label: "P(error)", Include: []float64{0}}
	cloud := func(name string, n int, x, y, spread float64) Series {
		s := Series{Name: name, Mark: Points}
		for range n {
			s.X, s.Y = append(s.X, x+spread*random.NormFloat64()), append(s.Y, y+spread*random.NormFloat64())
		}
		return s
	}

	fit := append(decays(6, 16, Points, noise), decays(6, 16, Curve, none)...)
	fit[0].Role, fit[6].Role = "observed", "model"
	var attention, recovery []Panel
	for i := range 6 {
		attention = append(attention, Panel{Title: fmt.Sprint("condition ", i+1), X: block, Y: Axis{Label: "attention α"}, Series: decays(3, 50, Line, none)})
	}
	for i, name := range []string{"c", "phi", "lw"} {
		size := math.Pow(100, float64(1-i))
		recovery = append(recovery, Panel{Title: name, X: Axis{Label: "true"}, Y: Axis{Label: "recovered"}, Identity: true, Series: []Series{cloud("", 40, size, size, size/4)}})
	}
	height := func(x, y float64) float64 { return math.Sin(x) + y/2 }
	heights := cloud("", 100, 0, 0, 1)
	for i, x := range heights.X {
		heights.Values = append(heights.Values, height(x, heights.Y[i]))
	}
	centers := Series{Name: "centers", Mark: Crosses, X: []float64{-1, 1.2}, Y: []float64{1, -1}}
	widths := []Ellipse{{-1, 1, 1, 0.7}, {1.2, -1, 2.2, 1.5}}
	wave := func(x float64) float64 { return math.Sin(x / 30) }

	one := func(p Panel) Figure { return Figure{Panels: []Panel{p}} }
	return map[string]Figure{
		"curves":    {Title: "Learning curves", Legend: "condition", Panels: []Panel{{X: block, Y: errors, Series: decays(6, 50, Line, none)}}},
		"fit":       {Legend: "condition", Panels: []Panel{{X: block, Y: errors, Series: fit}}},
		"attention": {Legend: "dimension", Panels: attention, ShareY: true},
		"recovery":  {Panels: recovery},
		"many":      one(Panel{X: block, Y: errors, Series: decays(30, 16, Line, none)}),
		"bars":      one(Panel{X: Axis{Label: "share of points"}, Bars: []Bar{{"1 < 2 < 3 < 4 < 5 < 6", 0.55}, {"1 < 4 < 3 < 2 < 5 < 6", 0.3}, {"1 < 3 < 4 < 2 < 5 < 6", 0.02}}}),
		"loss": one(Panel{X: Axis{Label: "step", Integer: true}, Y: Axis{Label: "loss", Log: true}, Series: []Series{
			sampled("training", Curve, 100_000, func(x float64) float64 { return math.Exp(20*noise()) / x }),
			sampled("validation", Curve, 100_000, func(x float64) float64 { return 1e-4 + 2/x }),
		}}),
		"curve": one(Panel{Series: []Series{
			sampled("data", Points, 200, func(x float64) float64 { return wave(x) + 10*noise() }), sampled("fit", Curve, 200, wave),
		}}),
		"classes": one(Panel{
			X: Axis{Label: "length"}, Y: Axis{Label: "width"}, Ellipses: widths,
			Raster: mapOf([]string{"upper", "lower"}, func(x, y float64) float64 { return max(0, math.Copysign(1, math.Sin(x)-y)) }),
			Series: []Series{cloud("lower", 50, 1, -1, 0.6), cloud("upper", 50, -1, 1, 0.6), centers},
		}),
		"values": one(Panel{X: Axis{Label: "x"}, Y: Axis{Label: "y"}, Raster: mapOf(nil, height), Series: []Series{heights, centers}, Ellipses: widths}),
		"crowd":  one(Panel{Series: []Series{cloud("a", 50_000, 0, 0, 1), cloud("b", 50_000, 4, 1, 1)}}),
		"awkward": {Panels: []Panel{
			{Title: "one point", X: block, Series: decays(1, 1, Line, none)},
			{Title: "constant", Series: []Series{sampled("Größe, размер", Line, 5, func(float64) float64 { return 3e-7 })}},
			{Title: "gaps", Series: []Series{sampled("1", Line, 30, func(x float64) float64 { return math.Sqrt(math.Sin(x * x / 30)) })}},
			{Title: "empty", Y: Axis{Log: true}},
		}},
	}
}
