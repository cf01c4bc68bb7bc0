package chart

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// largest bounds what is drawn, so that differences and margins cannot overflow.
const largest = 1e300

// finite reports whether v can be drawn.
func finite(v float64) bool { return math.Abs(v) <= largest }

// An extent is the range of the finite values added to it. It is empty if lo > hi.
type extent struct{ lo, hi, leastPositive float64 }

func extentOf(values ...float64) extent {
	e := extent{math.Inf(1), math.Inf(-1), math.Inf(1)}
	e.add(values...)
	return e
}

func (e *extent) add(values ...float64) {
	for _, v := range values {
		if finite(v) {
			e.lo, e.hi = min(e.lo, v), max(e.hi, v)
			if v >= 1/largest {
				e.leastPositive = min(e.leastPositive, v)
			}
		}
	}
}

func (e *extent) join(other extent) { e.add(other.lo, other.hi, other.leastPositive) }

// A scale maps values to the interval from 0 to 1, and ticks them.
type scale struct {
	lo, hi       float64 // powers of ten, if log
	log, integer bool
}

// newScale spans e, with a fraction of it to spare at each end.
func newScale(a Axis, e extent, margin float64) scale {
	s := scale{lo: e.lo, hi: e.hi, integer: a.Integer, log: a.Log && finite(e.leastPositive)}
	switch {
	case s.log:
		s.lo, s.hi = math.Log10(e.leastPositive), math.Log10(e.hi)
	case e.lo > e.hi:
		s.lo, s.hi = 0, 1
	}
	spare := margin * (s.hi - s.lo)
	if size := math.Abs(s.lo); s.hi-s.lo <= 1e-12*size+1/largest { // constant, but for rounding
		spare = size / 10
		if s.log || size < 1/largest || s.integer && size < 1e6 {
			spare = 1
		}
	}
	s.lo, s.hi = s.lo-spare, s.hi+spare
	return s
}

// position is not finite for a value that has no place on the scale.
func (s scale) position(v float64) float64 {
	if !finite(v) || s.log && v < 1/largest {
		return math.NaN()
	}
	return s.fraction(v)
}

// fraction also serves ticks, which may lie a little beyond what can be drawn.
func (s scale) fraction(v float64) float64 {
	if s.log {
		v = math.Log10(v)
	}
	return (v - s.lo) / (s.hi - s.lo)
}

// ticks returns labelled ticks at their positions, few enough to fit side by side in length.
func (s scale) ticks(length vg.Length) []plot.Tick {
	style := textStyle(tickSize)
	for most := 7.0; ; most-- {
		ticks := s.ticksUpTo(most)
		var widest vg.Length
		for i, t := range ticks {
			ticks[i].Value = min(max(s.fraction(t.Value), 0), 1)
			widest = max(widest, style.Width(t.Label))
		}
		if most <= 3 || (widest+tickSize)*vg.Length(most) <= length {
			return ticks
		}
	}
}

// stackedTicks are for an upright scale, where the labels' widths do not matter.
func (s scale) stackedTicks() []plot.Tick { return s.ticks(largest) }

// ticksUpTo returns round values that cut the scale into at most so many intervals.
func (s scale) ticksUpTo(most float64) []plot.Tick {
	switch {
	case !s.log:
		return linearTicks(s.lo, s.hi, most, s.integer)
	case s.hi-s.lo < 0.8:
		return linearTicks(math.Pow(10, s.lo), math.Pow(10, s.hi), most-1, s.integer)
	}
	var ticks []plot.Tick
	decades := max(1, roundStep((s.hi-s.lo)/most))
	for power := math.Floor(s.lo/decades) * decades; power <= s.hi; power += decades {
		for digit := 1.0; digit < 10 && (digit == 1 || s.hi-s.lo < most); digit++ {
			if at := power + math.Log10(digit); at < s.lo || at > s.hi {
				continue
			}
			t := plot.Tick{Value: digit * math.Pow10(int(power))}
			if digit == 1 || (digit == 2 || digit == 5) && 3*(s.hi-s.lo) <= most {
				t.Label = tickLabel(t.Value, 'e', 0)
				if s.lo > -4 && s.hi < 5 {
					t.Label = tickLabel(t.Value, 'f', int(max(0, -power)))
				}
			}
			ticks = append(ticks, t)
		}
	}
	return ticks
}

func linearTicks(lo, hi, most float64, integer bool) []plot.Tick {
	step := roundStep((hi - lo) / most)
	if integer && math.Ceil(lo) <= hi {
		step = max(step, 1)
	}
	place := int(math.Floor(math.Log10(step) + 1e-9))
	form, digits := byte('f'), max(0, -place)
	if size := max(math.Abs(lo), math.Abs(hi)); size >= 1e7 || size < 1e-4 {
		form, digits = 'g', int(math.Floor(math.Log10(size)))-place+2
	}
	var ticks []plot.Tick
	for n := math.Ceil(lo/step - 1e-9); n <= hi/step+1e-9; n++ {
		ticks = append(ticks, plot.Tick{Value: n * step, Label: tickLabel(n*step, form, digits)})
	}
	return ticks
}

// roundStep returns the least of 1, 2 and 5 times a power of ten that is at least v.
func roundStep(v float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(v)))
	for _, digit := range []float64{1, 2, 5} {
		if digit*unit >= v {
			return digit * unit
		}
	}
	return 10 * unit
}

func tickLabel(v float64, form byte, digits int) string {
	if v == 0 {
		v = 0 // not -0
	}
	return strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(strconv.FormatFloat(v, form, digits, 64))
}

// setAxis styles a gonum axis. It runs from 0 to 1, since our scales place the data.
func setAxis(a *plot.Axis, label string, ticks []plot.Tick, length vg.Length) {
	a.Min, a.Max, a.Padding = 0, 1, 0
	a.Label.Text, a.Label.TextStyle.Font, a.Label.Padding = fitText(label, labelSize, length), sans(labelSize), 4
	a.Tick.Marker, a.Tick.Label.Font, a.Tick.Length = plot.ConstantTicks(ticks), sans(tickSize), 3.5
}
