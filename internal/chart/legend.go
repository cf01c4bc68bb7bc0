package chart

import (
	"fmt"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	entryPitch, sampleWidth, sampleGap = 13, 26, 5
	maxEntries, maxEntryWidth          = 60, 150
)

// An entry is a line of the legend: a sample of each mark drawn under a name, and the name.
type entry struct {
	text                      string
	look                      look
	area, line, marker, cross bool
	lineMarker                bool // the line has markers, unless it is alone
}

// A legend gives each name its look, and lists them to the right of the panels.
type legend struct {
	names   map[string]*entry
	entries []*entry // as listed
	rows    int      // to a column
	lone    bool     // there is one name, so lines need no markers to tell them apart
}

func newLegend(f Figure, height vg.Length) *legend {
	l := &legend{names: map[string]*entry{}}
	var named, roles []*entry
	looks := 0
	entryFor := func(name string, mark Mark) *entry {
		if l.names[name] == nil {
			l.names[name] = &entry{text: name, look: nthLook(looks)}
			if mark != Crosses {
				looks++
			}
			if name != "" {
				named = append(named, l.names[name])
			}
		}
		return l.names[name]
	}
	for _, p := range f.Panels {
		if p.Raster != nil {
			for _, class := range p.Raster.Classes {
				entryFor(class, Points).area = true
			}
		}
		for _, s := range p.Series {
			entryFor(s.Name, s.Mark).show(s.Mark)
			if s.Role != "" && !slices.ContainsFunc(roles, func(e *entry) bool { return e.text == s.Role }) {
				role := &entry{text: s.Role, look: look{colour: grey, marker: markers[0]}}
				role.show(s.Mark)
				roles = append(roles, role)
			}
		}
	}
	l.lone = len(l.names) == 1
	l.list(f.Legend, named, roles, height)
	return l
}

func (e *entry) show(m Mark) {
	e.line = e.line || m == Line || m == Curve
	e.lineMarker = e.lineMarker || m == Line
	e.marker = e.marker || m == Points
	e.cross = e.cross || m == Crosses
}

// list sets the entries out in as few columns as fit the height.
func (l *legend) list(heading string, named, roles []*entry, height vg.Length) {
	if len(named) > maxEntries {
		named = append(named[:maxEntries-1], &entry{text: fmt.Sprintf("and %d more", len(named)-maxEntries+1)})
	}
	if heading != "" && len(named) > 0 {
		l.entries = append(l.entries, &entry{text: heading})
	}
	l.entries = append(l.entries, named...)
	if len(named) > 0 && len(roles) > 0 {
		l.entries = append(l.entries, &entry{})
	}
	l.entries = append(l.entries, roles...)
	for _, e := range l.entries {
		e.text = fitText(e.text, labelSize, maxEntryWidth)
		e.marker = e.marker || e.lineMarker && !l.lone
	}
	most := int(height/entryPitch) - 1
	columns := max(1, (len(l.entries)+most-1)/most)
	l.rows = max(1, (len(l.entries)+columns-1)/columns)
}

func (l *legend) lookOf(name string) look { return l.names[name].look }

func (l *legend) width() vg.Length {
	var width vg.Length
	for column := range slices.Chunk(l.entries, l.rows) {
		width += columnWidth(column)
	}
	return width
}

func columnWidth(column []*entry) vg.Length {
	var width vg.Length
	for _, e := range column {
		width = max(width, e.indent()+textStyle(labelSize).Width(e.text))
	}
	return gutter + width
}

func (e *entry) indent() vg.Length {
	if e.area || e.line || e.marker || e.cross {
		return sampleWidth + sampleGap
	}
	return 0
}

func (l *legend) draw(c draw.Canvas, topLeft vg.Point) {
	for column := range slices.Chunk(l.entries, l.rows) {
		for i, e := range column {
			e.draw(c, topLeft.Add(vg.Point{X: gutter, Y: -entryPitch * vg.Length(i+1)}))
		}
		topLeft.X += columnWidth(column)
	}
}

func (e *entry) draw(c draw.Canvas, left vg.Point) {
	middle := left.Add(vg.Point{X: sampleWidth / 2})
	if e.area {
		half := vg.Point{X: sampleWidth / 2, Y: 0.4 * entryPitch}
		fill(c, e.look.tint(), vg.Rectangle{Min: middle.Sub(half), Max: middle.Add(half)}.Path())
	}
	if e.line {
		c.StrokeLine2(e.look.line(), left.X, left.Y, left.X+sampleWidth, left.Y)
	}
	if e.marker {
		fill(c, e.look.colour, e.look.markerPath(middle, markerRadius))
	}
	if e.cross {
		drawCross(c, middle, markerRadius)
	}
	writeAt(c, labelSize, left.Add(vg.Point{X: e.indent()}), e.text)
}

// writeAt starts text at a point, with its digits centred on the point's height.
func writeAt(c draw.Canvas, size vg.Length, at vg.Point, text string) {
	style := textStyle(size)
	c.FillText(style, at.Add(vg.Point{Y: style.FontExtents().Descent}), text)
}
