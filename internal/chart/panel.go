package chart

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	maxBars, barPitch = 40, 15
	axisMargin        = 0.04 // keeps markers off the axes
)

func (p Panel) extents() (x, y extent) {
	x, y = extentOf(p.X.Include...), extentOf(p.Y.Include...)
	for _, s := range p.Series {
		x.add(s.X...)
		y.add(s.Y...)
	}
	for _, b := range p.shownBars() {
		x.add(0, b.Value, b.Value*(1+axisMargin))
	}
	if r := p.Raster; r != nil {
		x.add(r.XMin, r.XMax)
		y.add(r.YMin, r.YMax)
	}
	return x, y
}

func (p Panel) shownBars() []Bar {
	if len(p.Bars) <= maxBars+1 {
		return p.Bars
	}
	rest := Bar{Label: fmt.Sprintf("%d others", len(p.Bars)-maxBars)}
	for _, b := range p.Bars[maxBars:] {
		rest.Value += b.Value
	}
	return append(slices.Clone(p.Bars[:maxBars]), rest)
}

// A frame is a panel with its scales. It is the only plotter of a gonum plot.
type frame struct {
	Panel
	x, y, key scale
	legend    *legend
}

func newFrame(p Panel, x, y extent, legend *legend) frame {
	margin := axisMargin
	if p.Raster != nil || len(p.Bars) > 0 {
		margin = 0
	}
	f := frame{Panel: p, legend: legend}
	if p.Identity {
		x.join(y)
		y, p.Y.Log = x, p.X.Log
	}
	f.x, f.y = newScale(p.X, x, margin), newScale(p.Y, y, margin)
	if p.hasKey() {
		values := extentOf(p.Raster.Values...)
		for _, s := range p.Series {
			values.add(s.Values...)
		}
		f.key = newScale(Axis{}, values, 0)
	}
	return f
}

func (f frame) plot(cell vg.Point) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	room := cell.Sub(vg.Point{X: 40, Y: 40}) // roughly what the labels leave
	if f.hasKey() {
		room.X -= keyWidth
	}
	yTicks := f.y.stackedTicks()
	if f.Identity {
		yTicks = f.y.ticks(room.X) // as on the other axis
	}
	if bars := f.shownBars(); len(bars) > 0 {
		yTicks = nil
		for i, b := range bars {
			yTicks = append(yTicks, plot.Tick{Value: barPosition(i, len(bars)), Label: fitText(b.Label+" ", tickSize, room.X/2)})
		}
		room.X /= 1.5
	}
	p.Title.Text, p.Title.TextStyle.Font, p.Title.Padding = fitText(f.Title, labelSize, room.X), sans(labelSize), 0
	setAxis(&p.X, f.X.Label, f.x.ticks(room.X), room.X)
	setAxis(&p.Y, f.Y.Label, yTicks, room.Y)
	p.X.Tick.Label.YAlign = draw.YTop - 0.2 // clear of the ticks
	p.Add(f)
	return p
}

// GlyphBoxes reserves room for the colour key, and for a tick label at the very
// top even if there is none, so that the titles of a row line up.
func (f frame) GlyphBoxes(*plot.Plot) []plot.GlyphBox {
	room := vg.Point{Y: tickSize}
	if f.hasKey() {
		room.X = f.keyRoom()
	}
	return []plot.GlyphBox{{X: 1, Y: 1, Rectangle: vg.Rectangle{Max: room}}}
}

// Plot draws what lies between the axes.
func (f frame) Plot(c draw.Canvas, _ *plot.Plot) {
	if f.Raster != nil {
		f.drawRaster(c)
	}
	if f.hasKey() {
		f.drawKey(c)
	}
	if f.Identity {
		c.StrokeLines(hairline(grey), []vg.Point{c.Min, c.Max})
	}
	f.drawBars(c)
	f.drawEllipses(c)
	for i, s := range f.Series {
		f.drawSeries(c, s, i)
	}
}

// place returns where a point lies on c. A coordinate is NaN if it has no place.
func (f frame) place(c draw.Canvas, x, y float64) vg.Point {
	return vg.Point{X: c.X(f.x.position(x)), Y: c.Y(f.y.position(y))}
}

func barPosition(i, bars int) float64 { return 1 - (float64(i)+0.5)/float64(bars) }

func (f frame) drawBars(c draw.Canvas) {
	bars := f.shownBars()
	for i, b := range bars {
		if finite(b.Value) {
			y, half := c.Y(barPosition(i, len(bars))), vg.Length(0.35*barPitch)
			from, to := vg.Point{X: c.X(f.x.position(0)), Y: y - half}, vg.Point{X: c.X(f.x.position(b.Value)), Y: y + half}
			fill(c, colours[0], vg.Rectangle{Min: from, Max: to}.Path())
		}
	}
}

func fill(c draw.Canvas, colour color.Color, path vg.Path) {
	c.SetColor(colour)
	c.Fill(path)
}
