package chart

import (
	"io"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const border, gutter = 8, 12

// Write draws the figure in the format that the file name's extension stands for.
func (f Figure) Write(w io.Writer, name string) error {
	newCanvas, err := formatOf(name)
	if err != nil {
		return err
	}
	if err := f.check(); err != nil {
		return err
	}
	rows, columns := gridFor(len(f.Panels))
	cell := f.cellSize()
	body := vg.Point{X: vg.Length(columns)*(cell.X+gutter) - gutter, Y: vg.Length(rows)*(cell.Y+gutter) - gutter}
	legend := newLegend(f, body.Y)
	width, height := body.X+legend.width()+2*border, body.Y+2*border
	if f.Title != "" {
		height += 2 * titleSize
	}

	canvas := newCanvas(width, height)
	page := draw.New(canvas)
	fill(page, white, page.Rectangle.Path())
	if f.Title != "" {
		style := textStyle(titleSize)
		style.XAlign = draw.XCenter
		page.FillText(style, vg.Point{X: width / 2, Y: height - border - titleSize/2}, fitText(f.Title, titleSize, width-2*border))
	}
	page.Rectangle = vg.Rectangle{Max: body}.Add(vg.Point{X: border, Y: border})

	plots := make([][]*plot.Plot, rows)
	for r := range plots {
		plots[r] = make([]*plot.Plot, columns)
	}
	for i, p := range f.frames(legend) {
		plots[i/columns][i%columns] = p.plot(cell)
	}
	cells := plot.Align(plots, draw.Tiles{Rows: rows, Cols: columns, PadX: gutter, PadY: gutter}, page)
	for i := range f.Panels {
		plots[i/columns][i%columns].Draw(cells[i/columns][i%columns])
	}
	legend.draw(page, page.Max)
	_, err = canvas.WriteTo(w)
	return err
}

func gridFor(panels int) (rows, columns int) {
	columns = int(math.Ceil(math.Sqrt(float64(panels))))
	if panels == 3 {
		columns = 3
	}
	return (panels + columns - 1) / columns, columns
}

// cellSize is the room for each panel, with its labels.
func (f Figure) cellSize() vg.Point {
	base := vg.Point{X: 330, Y: 230}
	if len(f.Panels) > 1 {
		base = vg.Point{X: 180, Y: 150}
	}
	var cell vg.Point
	for _, p := range f.Panels {
		size := base
		switch {
		case len(p.Bars) > 0:
			size = vg.Point{X: 330, Y: 60 + barPitch*vg.Length(min(len(p.Bars), maxBars+1))}
		case p.Identity || p.Raster != nil: // about square
			size.Y += 30
			size.X = size.Y + 5
		}
		if p.hasKey() {
			size.X += keyWidth
		}
		cell = vg.Point{X: max(cell.X, size.X), Y: max(cell.Y, size.Y)}
	}
	return cell
}

// frames gives each panel its scales.
func (f Figure) frames(legend *legend) []frame {
	xs, ys, allY := make([]extent, len(f.Panels)), make([]extent, len(f.Panels)), extentOf()
	for i, p := range f.Panels {
		xs[i], ys[i] = p.extents()
		allY.join(ys[i])
	}
	frames := make([]frame, len(f.Panels))
	for i, p := range f.Panels {
		if f.ShareY {
			ys[i] = allY
		}
		frames[i] = newFrame(p, xs[i], ys[i], legend)
	}
	return frames
}
