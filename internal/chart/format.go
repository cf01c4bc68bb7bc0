package chart

import (
	"fmt"
	"image"
	"image/color"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unicode"

	"codeberg.org/go-pdf/fpdf"
	"golang.org/x/image/draw"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/f64"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

const (
	dpi       = 300
	maxPixels = 4800 // along a side; a larger figure gets a lower resolution
)

// CheckName reports whether a figure can be written under this file name, so
// that a mistake is found before the work is done.
func CheckName(name string) error {
	_, err := formatOf(name)
	return err
}

type format func(width, height vg.Length) vg.CanvasWriterTo

func formatOf(name string) (format, error) {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".png":
		return newPNG, nil
	case ".svg":
		return newSVG, nil
	case ".pdf":
		return newPDF, nil
	}
	return nil, fmt.Errorf("cannot plot to %q: the name must end in .png, .svg or .pdf", name)
}

func newPNG(width, height vg.Length) vg.CanvasWriterTo {
	resolution := min(dpi, int(maxPixels*vg.Inch/max(width, height)))
	return vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(resolution))}
}

type svgCanvas struct{ *vgsvg.Canvas }

func newSVG(width, height vg.Length) vg.CanvasWriterTo { return svgCanvas{vgsvg.New(width, height)} }

// WriteTo adds fonts of the same widths for readers who lack Liberation Sans,
// and corrects the type that vgsvg gives its PNG images. Users' text cannot
// match, since its quotation marks are escaped.
func (c svgCanvas) WriteTo(w io.Writer) (int64, error) {
	var svg strings.Builder
	if _, err := c.Canvas.WriteTo(&svg); err != nil {
		return 0, err
	}
	n, err := strings.NewReplacer(
		`"font-family:Liberation Sans;`, `"font-family:Liberation Sans,Arial,Helvetica,sans-serif;`,
		`"data:image/jpg;`, `"data:image/png;`,
	).WriteString(w, svg.String())
	return int64(n), err
}

// A pdfCanvas mends where vgpdf draws otherwise than the other formats.
type pdfCanvas struct {
	*vgpdf.Canvas
	imageWidth int // of the last image
}

// repeatablePDFs makes one figure give the same bytes every time.
var repeatablePDFs = sync.OnceFunc(func() {
	epoch := time.Unix(0, 0).UTC()
	fpdf.SetDefaultCreationDate(epoch)
	fpdf.SetDefaultModificationDate(epoch)
	fpdf.SetDefaultCatalogSort(true)
})

func newPDF(width, height vg.Length) vg.CanvasWriterTo {
	repeatablePDFs()
	return &pdfCanvas{Canvas: vgpdf.New(width, height)}
}

// DrawImage turns img over, since vgpdf draws it upside down. It also makes
// each image wider than the last, since fpdf stores those of one width in random order.
func (c *pdfCanvas) DrawImage(area vg.Rectangle, img image.Image) {
	size := img.Bounds().Size()
	c.imageWidth = max(size.X, c.imageWidth+1)
	turned := image.NewNRGBA(image.Rect(0, 0, c.imageWidth, size.Y))
	turn := f64.Aff3{float64(c.imageWidth) / float64(size.X), 0, 0, 0, -1, float64(size.Y)}
	draw.NearestNeighbor.Transform(turned, turn, img, img.Bounds(), draw.Src, nil)
	c.Canvas.DrawImage(area, turned)
}

// SetColor undoes the multiplication by alpha, which would darken a translucent colour in vgpdf.
func (c *pdfCanvas) SetColor(colour color.Color) {
	if straight, ok := colour.(color.NRGBA); ok {
		colour = color.RGBA(straight)
	}
	c.Canvas.SetColor(colour)
}

// FillString draws text beyond ASCII as outlines, since vgpdf garbles it.
func (c *pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		c.Canvas.FillString(face, at, text)
		return
	}
	for _, r := range text {
		if path := outline(face, at, r); len(path) > 0 {
			c.Fill(path)
		}
		at.X += face.Width(string(r))
	}
}

// outline returns the shape of r, or nil if the font cannot give it.
func outline(face font.Face, at vg.Point, r rune) vg.Path {
	glyph, err := face.Face.GlyphIndex(nil, r)
	if err != nil {
		return nil
	}
	em := fixed.Int26_6(face.Face.UnitsPerEm())
	segments, err := face.Face.LoadGlyph(nil, glyph, em, nil)
	if err != nil {
		return nil
	}
	place := func(p fixed.Point26_6) vg.Point {
		return at.Add(vg.Point{X: vg.Length(p.X), Y: -vg.Length(p.Y)}.Scale(face.Font.Size / vg.Length(em)))
	}
	var path vg.Path
	for _, s := range segments {
		switch p := place(s.Args[0]); s.Op {
		case sfnt.SegmentOpMoveTo:
			path.Move(p)
		case sfnt.SegmentOpLineTo:
			path.Line(p)
		case sfnt.SegmentOpQuadTo: // the only curve in TrueType, while PDF has only cubics
			from, to, pull := path[len(path)-1].Pos, place(s.Args[1]), p.Scale(2)
			path.CubeTo(from.Add(pull).Scale(1.0/3), to.Add(pull).Scale(1.0/3), to)
		}
	}
	return path
}
