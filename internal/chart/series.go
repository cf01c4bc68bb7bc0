package chart

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	markersPerLine = 10
	grain          = 0.25 // points: about one dot of a PNG
)

// placed is false for a gap, and for a point so far off the page that clipping to it would be inexact.
func placed(p vg.Point) bool { return math.Abs(float64(p.X))+math.Abs(float64(p.Y)) < 1e9 }

func (f frame) drawSeries(c draw.Canvas, s Series, index int) {
	points := make([]vg.Point, len(s.X))
	for i := range points {
		points[i] = f.place(c, s.X[i], s.Y[i])
	}
	look := f.legend.lookOf(s.Name)
	switch s.Mark {
	case Points:
		f.drawPoints(c, look, points, s.Values)
	case Crosses:
		for _, i := range visible(points, grain) {
			drawCross(c, points[i], radiusAmong(5*len(points))) // a cross is as heavy as several markers
		}
	default:
		points = slices.DeleteFunc(points, func(p vg.Point) bool { return !finite(float64(p.X)) })
		slices.SortStableFunc(points, func(a, b vg.Point) int { return cmp.Compare(a.X, b.X) })
		drawLine(c, look, points)
		if s.Mark == Line && !f.legend.lone {
			markLine(c, look, points, index)
		}
	}
}

// drawLine joins each unbroken run of points, and marks a point that stands alone.
func drawLine(c draw.Canvas, look look, points []vg.Point) {
	for len(points) > 0 {
		n := 0
		for n < len(points) && placed(points[n]) {
			n++
		}
		if n > 0 && points[0].X == points[n-1].X {
			fill(c, look.colour, look.markerPath(points[0], markerRadius))
		}
		if n > 1 {
			c.StrokeLines(look.line(), thin(points[:n]))
		}
		points = points[min(n+1, len(points)):]
	}
}

// thin keeps the lowest and highest point of each strip one grain wide, which looks the same.
func thin(points []vg.Point) []vg.Point {
	var kept []vg.Point
	for start, end := 0, 0; start < len(points); start = end {
		lo, hi := start, start
		for ; end < len(points) && points[end].X-points[start].X < grain; end++ {
			if points[end].Y < points[lo].Y {
				lo = end
			}
			if points[end].Y >= points[hi].Y {
				hi = end
			}
		}
		kept = append(kept, points[min(lo, hi)])
		if lo != hi {
			kept = append(kept, points[max(lo, hi)])
		}
	}
	return kept
}

// markLine staggers the markers by the line's index, so that lines which coincide all show.
func markLine(c draw.Canvas, look look, points []vg.Point, index int) {
	stride := max(1, len(points)/markersPerLine)
	for i := int(float64(index)*(math.Phi-1)*float64(stride)) % stride; i < len(points); i += stride {
		if placed(points[i]) {
			fill(c, look.colour, look.markerPath(points[i], markerRadius))
		}
	}
}

func (f frame) drawPoints(c draw.Canvas, look look, points []vg.Point, values []float64) {
	crowd := 0
	for _, s := range f.Series {
		if s.Mark == Points {
			crowd += len(s.X)
		}
	}
	radius := radiusAmong(crowd)
	for _, i := range visible(points, radius) {
		path, colour := look.markerPath(points[i], radius), look.colour
		if values != nil {
			colour = shade(f.key.position(values[i]))
		}
		fill(c, colour, path)
		if f.hasKey() && radius > markerRadius/2 { // or a point that is fitted well would vanish
			c.SetLineStyle(draw.LineStyle{Color: white, Width: radius / 6})
			c.Stroke(path)
		}
	}
}

// radiusAmong shrinks markers as they get crowded.
func radiusAmong(crowd int) vg.Length {
	return markerRadius * vg.Length(min(1, max(0.3, math.Pow(150/float64(crowd), 0.25))))
}

// visible returns the indices of the points to draw: the first in each square
// of the given side. It bounds a file's size however many points there are.
func visible(points []vg.Point, side vg.Length) []int {
	side = min(side, 0.75)
	var indices []int
	taken := map[[2]int32]bool{}
	for i, p := range points {
		if square := [2]int32{int32(p.X / side), int32(p.Y / side)}; placed(p) && !taken[square] {
			taken[square] = true
			indices = append(indices, i)
		}
	}
	return indices
}

// drawCross draws black on a white halo, to show on any background.
func drawCross(c draw.Canvas, at vg.Point, radius vg.Length) {
	for _, style := range []draw.LineStyle{{Color: white, Width: radius}, {Color: black, Width: radius / 2}} {
		c.StrokeLine2(style, at.X-radius, at.Y-radius, at.X+radius, at.Y+radius)
		c.StrokeLine2(style, at.X-radius, at.Y+radius, at.X+radius, at.Y-radius)
	}
}
