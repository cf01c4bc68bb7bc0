package chart

import (
	"image/color"
	"math"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lengths are in points.
const (
	tickSize, labelSize, titleSize = 8, 9, 11

	lineWidth, hairWidth = 1.2, 0.5
	markerRadius         = 2.4
)

var black, grey, white = rgb(0x000000), rgb(0x707070), rgb(0xFFFFFF)

// colours are Okabe and Ito's palette for colour-blind readers, less its faint yellow.
var colours = []color.NRGBA{
	rgb(0x0072B2), rgb(0xD55E00), rgb(0x009E73), rgb(0xCC79A7), rgb(0xE69F00), rgb(0x56B4E9), rgb(0x333333),
}

var dashes = [][]vg.Length{nil, {5, 2}, {1.2, 1.6}, {6, 1.6, 1.2, 1.6}, {9, 2.5}}

// markers are polygons about the origin, of similar weight at radius 1.
var markers = [][]vg.Point{
	polygon(16, 1, 0), polygon(4, 1.25, 45), polygon(3, 1.4, 90), polygon(4, 1.3, 0), polygon(3, 1.4, 270), star(),
}

// A look tells one name from the others. The numbers of colours, dashes and
// markers share no factor, so the first 210 looks all differ.
type look struct {
	colour color.NRGBA
	dash   []vg.Length
	marker []vg.Point
}

func nthLook(n int) look {
	return look{colours[n%len(colours)], dashes[n%len(dashes)], markers[n%len(markers)]}
}

func (l look) line() draw.LineStyle {
	return draw.LineStyle{Color: l.colour, Width: lineWidth, Dashes: l.dash}
}

// tint is the colour of an area on which the look's markers must stay visible.
func (l look) tint() color.NRGBA { return blend(white, l.colour, 0.3) }

func (l look) markerPath(at vg.Point, radius vg.Length) vg.Path {
	path := make(vg.Path, 0, len(l.marker)+1)
	path.Move(at.Add(l.marker[0].Scale(radius)))
	for _, corner := range l.marker[1:] {
		path.Line(at.Add(corner.Scale(radius)))
	}
	path.Close()
	return path
}

func polygon(corners int, radius, startDegrees float64) []vg.Point {
	points := make([]vg.Point, corners)
	for i := range points {
		sin, cos := math.Sincos(2 * math.Pi * (startDegrees/360 + float64(i)/float64(corners)))
		points[i] = vg.Point{X: vg.Length(radius * cos), Y: vg.Length(radius * sin)}
	}
	return points
}

func star() []vg.Point {
	points := polygon(10, 1.55, 90)
	for i := 1; i < len(points); i += 2 {
		points[i] = points[i].Scale(0.45)
	}
	return points
}

// ramp samples the viridis colour map of Smith and van der Walt, whose lightness rises evenly.
var ramp = []color.NRGBA{
	rgb(0x440154), rgb(0x472D7B), rgb(0x3B528B), rgb(0x2C728E), rgb(0x21918C),
	rgb(0x28AE80), rgb(0x5EC962), rgb(0xADDC30), rgb(0xFDE725),
}

// shade returns the colour at a fraction of the way along the ramp.
func shade(fraction float64) color.NRGBA {
	if !finite(fraction) {
		return white
	}
	at := min(max(fraction, 0), 1) * float64(len(ramp)-1)
	i := min(int(at), len(ramp)-2)
	return blend(ramp[i], ramp[i+1], at-float64(i))
}

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 255}
}

func blend(from, to color.NRGBA, fraction float64) color.NRGBA {
	mix := func(a, b uint8) uint8 { return uint8(float64(a) + fraction*(float64(b)-float64(a)) + 0.5) }
	return color.NRGBA{R: mix(from.R, to.R), G: mix(from.G, to.G), B: mix(from.B, to.B), A: 255}
}

func hairline(c color.Color) draw.LineStyle { return draw.LineStyle{Color: c, Width: hairWidth} }

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

// textStyle is left-aligned and centred vertically.
func textStyle(size vg.Length) text.Style {
	return text.Style{Color: black, Font: sans(size), YAlign: draw.YCenter, Handler: plot.DefaultTextHandler}
}

// fitText makes s one line of characters that XML allows, and cuts out its
// middle if it is wider than width: long names tend to differ at their ends.
func fitText(s string, size, width vg.Length) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == 0xFFFE || r == 0xFFFF {
			return ' '
		}
		return r
	}, s))
	s, style := string(runes), textStyle(size)
	for keep := min(len(runes)/2, int(width/size*2)); keep > 0 && style.Width(s) > width; keep-- {
		s = string(runes[:keep]) + "…" + string(runes[len(runes)-keep:])
	}
	return s
}
