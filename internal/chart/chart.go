// Package chart draws figures, fit for a paper, as PNG, SVG or PDF.
//
// A figure is described by plain values and written by [Figure.Write]. Sizes,
// ranges, ticks, colours and the legend follow from the data.
package chart

import (
	"errors"
	"fmt"
)

// MaxPanels is the most panels that a figure may have.
const MaxPanels = 64

// A Figure is a grid of panels with one legend beside them.
type Figure struct {
	Title  string
	Legend string // the legend's heading, such as "condition"
	Panels []Panel
	// ShareY gives all panels one vertical range, so that they can be compared.
	ShareY bool
}

// A Panel is one pair of axes.
type Panel struct {
	Title  string
	X, Y   Axis
	Series []Series // drawn in order, so the last is on top
	// Identity adds the line y = x and gives both axes the same range.
	Identity bool
	// Raster, if set, is drawn under the series.
	Raster *Raster
	// Ellipses are outlined over the raster. They do not widen the axes.
	Ellipses []Ellipse
	// Bars are drawn horizontally, from the top down, and measured by X. Past
	// the fortieth they are summed into one. A panel of bars has no series.
	Bars []Bar
}

// An Axis always spans the finite data. The zero value is linear and unlabelled.
type Axis struct {
	Label   string
	Integer bool // tick whole numbers only
	// Log makes the axis logarithmic, if anything on it is positive. Other
	// values are then gaps.
	Log bool
	// Include lists further values to span, such as 0 and 1 for a probability.
	Include []float64
}

// A Series is a set of points. One that is NaN or infinite is left out, and breaks a line.
type Series struct {
	// Name is the legend entry, if not empty. Throughout a figure, series and
	// raster classes of one name share an entry, a colour, a marker and a dash.
	Name string
	// Role, if not empty, adds a grey legend entry that says what this kind of
	// mark stands for, such as "model" for lines and "observed" for points.
	Role string
	X, Y []float64
	Mark Mark
	// Values, if set, colours each of the Points by the key of the panel's raster.
	Values []float64
}

// A Mark is a way to draw a series.
type Mark int

const (
	// Line joins the points from left to right, and puts a marker on a few.
	Line Mark = iota
	// Curve is a Line without markers, to be laid over Points.
	Curve
	// Points puts a marker on every point.
	Points
	// Crosses puts a black cross on every point, to stand out from the data.
	Crosses
)

// A Raster is a grid of cells that covers a rectangle.
type Raster struct {
	XMin, XMax, YMin, YMax float64
	// Values holds rows of Columns cells, starting at (XMin, YMin). NaN is blank.
	Values  []float64
	Columns int
	// Classes, if set, makes each value an index into these legend entries.
	// Otherwise the panel gets a colour key.
	Classes []string
	Label   string // of the colour key
}

// An Ellipse has its center at (X, Y) and the radii RX and RY along the axes.
type Ellipse struct{ X, Y, RX, RY float64 }

// A Bar is a labelled amount.
type Bar struct {
	Label string
	Value float64
}

func (f Figure) check() error {
	if n := len(f.Panels); n < 1 || n > MaxPanels {
		return fmt.Errorf("a plot holds 1 to %d panels, and this one would have %d", MaxPanels, n)
	}
	for i, p := range f.Panels {
		if err := p.check(); err != nil {
			return fmt.Errorf("plot panel %d: %w", i+1, err)
		}
	}
	return nil
}

func (p Panel) check() error {
	if len(p.Bars) > 0 && (len(p.Series) > 0 || p.Raster != nil || p.X.Log) {
		return errors.New("bars need a linear panel of their own")
	}
	for _, s := range p.Series {
		if len(s.X) != len(s.Y) || s.Values != nil && len(s.Values) != len(s.X) {
			return fmt.Errorf("series %q has %d x, %d y and %d colour values", s.Name, len(s.X), len(s.Y), len(s.Values))
		}
		if s.Values != nil && !p.hasKey() {
			return fmt.Errorf("series %q has colour values, but the panel has no raster of values", s.Name)
		}
	}
	if p.Raster == nil {
		return nil
	}
	if p.X.Log || p.Y.Log {
		return errors.New("a raster needs linear axes")
	}
	return p.Raster.check()
}

func (r *Raster) check() error {
	if r.Columns < 1 || len(r.Values) == 0 || len(r.Values)%r.Columns != 0 {
		return fmt.Errorf("the raster's %d values do not fill rows of %d", len(r.Values), r.Columns)
	}
	if w, h := r.XMax-r.XMin, r.YMax-r.YMin; !finite(w+h) || w < 0 || h < 0 {
		return fmt.Errorf("the raster spans x %g to %g and y %g to %g, which is no rectangle", r.XMin, r.XMax, r.YMin, r.YMax)
	}
	if r.Classes == nil {
		return nil
	}
	for _, v := range r.Values {
		if finite(v) && (v < 0 || v >= float64(len(r.Classes))) {
			return fmt.Errorf("the raster holds class %g, but names %d classes", v, len(r.Classes))
		}
	}
	return nil
}

func (p Panel) hasKey() bool { return p.Raster != nil && p.Raster.Classes == nil }
