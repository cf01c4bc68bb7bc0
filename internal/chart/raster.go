package chart

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	keyWidth         = 55 // the usual room for a colour key and its labels
	keyGap, keyStrip = 8, 8
	// rasterPixels is the least side of an embedded image. Viewers blur one that they have to enlarge much.
	rasterPixels = 600
)

func (f frame) drawRaster(c draw.Canvas) {
	r := f.Raster
	colourOf := func(v float64) color.NRGBA { return shade(f.key.position(v)) }
	if r.Classes != nil {
		colourOf = func(v float64) color.NRGBA {
			if !finite(v) {
				return white
			}
			return f.legend.lookOf(r.Classes[int(v)]).tint()
		}
	}
	area := vg.Rectangle{Min: f.place(c, r.XMin, r.YMin), Max: f.place(c, r.XMax, r.YMax)}
	if area.Size().X < grain { // a constant feature
		area.Min.X, area.Max.X = c.Min.X, c.Max.X
	}
	if area.Size().Y < grain {
		area.Min.Y, area.Max.Y = c.Min.Y, c.Max.Y
	}
	c.DrawImage(area, cellImage(r.Values, r.Columns, colourOf))
	drawBox(c, c.Rectangle)
}

// cellImage paints a grid of values, with its first row at the bottom.
func cellImage(values []float64, columns int, colourOf func(float64) color.NRGBA) image.Image {
	rows := len(values) / columns
	width, height := (rasterPixels+columns-1)/columns, (rasterPixels+rows-1)/rows
	img := image.NewNRGBA(image.Rect(0, 0, columns*width, rows*height))
	for i, v := range values {
		left, top, colour := i%columns*width, (rows-1-i/columns)*height, colourOf(v)
		for y := range height {
			for x := range width {
				img.SetNRGBA(left+x, top+y, colour)
			}
		}
	}
	return img
}

func drawBox(c draw.Canvas, r vg.Rectangle) {
	c.SetLineStyle(hairline(black))
	c.Stroke(r.Path())
}

// keyRoom is the width of the colour key with its labels.
func (f frame) keyRoom() vg.Length {
	var widest vg.Length
	for _, t := range f.key.stackedTicks() {
		widest = max(widest, textStyle(tickSize).Width(t.Label))
	}
	return keyGap + keyStrip + 5 + widest + 1.6*labelSize
}

func (f frame) drawKey(c draw.Canvas) {
	strip := draw.Crop(c, c.Size().X+keyGap, keyGap+keyStrip, 0, 0).Rectangle
	fractions := make([]float64, 256)
	for i := range fractions {
		fractions[i] = float64(i) / 255
	}
	c.DrawImage(strip, cellImage(fractions, 1, shade))
	drawBox(c, strip)
	for _, t := range f.key.stackedTicks() {
		x, y := strip.Max.X, c.Y(t.Value)
		c.StrokeLine2(hairline(black), x, y, x+3, y)
		writeAt(c, tickSize, vg.Point{X: x + 5, Y: y}, t.Label)
	}
	style := textStyle(labelSize)
	style.Rotation, style.XAlign = math.Pi/2, draw.XCenter
	at := vg.Point{X: c.Max.X + f.keyRoom() - 0.7*labelSize, Y: c.Center().Y}
	c.FillText(style, at, fitText(f.Raster.Label, labelSize, c.Size().Y))
}

func (f frame) drawEllipses(c draw.Canvas) {
	circle := polygon(96, 1, 0)
	circle = append(circle, circle[0])
	// The more there are, the fainter, so that they do not hide the map.
	colour := black
	if f.hasKey() {
		colour = white
	}
	colour.A = uint8(min(180, max(40, 600/math.Sqrt(float64(len(f.Ellipses))))))
	for _, e := range f.Ellipses {
		var ring []vg.Point
		for _, p := range circle {
			if at := f.place(c, e.X+e.RX*float64(p.X), e.Y+e.RY*float64(p.Y)); placed(at) {
				ring = append(ring, at)
			}
		}
		if len(ring) == len(circle) {
			c.StrokeLines(hairline(colour), c.ClipLinesXY(ring)...)
		}
	}
}
