package chart

import (
	"bytes"
	"compress/zlib"
	"encoding/xml"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var keep = flag.String("samples", "", "write the sample figures to this folder, in every format, to be looked at")

func render(t rapid.TB, f Figure, name string) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := f.Write(&out, name); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// texts checks that the figure is sound as SVG, and returns what is written on it.
func texts(t rapid.TB, f Figure) []string {
	t.Helper()
	var svg struct {
		Paths []struct {
			D string `xml:"d,attr"`
		} `xml:"g>path"`
		Texts []string `xml:"g>text"`
	}
	if err := xml.Unmarshal(render(t, f, "a.svg"), &svg); err != nil {
		t.Fatal(err)
	}
	for _, p := range svg.Paths {
		if strings.Contains(p.D, "NaN") || strings.Contains(p.D, "Inf") || strings.Contains(p.D, "e+") {
			t.Fatalf("a path leaves the page: %s", p.D)
		}
	}
	return svg.Texts
}

func picture(t *testing.T, f Figure) image.Image {
	img, err := png.Decode(bytes.NewReader(render(t, f, "a.png")))
	if err != nil {
		t.Fatal(err)
	}
	return img
}

// painted returns the box around the pixels of one colour.
func painted(img image.Image, c color.NRGBA) (box image.Rectangle) {
	for y := 0; y < img.Bounds().Dy(); y += 2 {
		for x := 0; x < img.Bounds().Dx(); x += 2 {
			if color.NRGBAModel.Convert(img.At(x, y)) == c {
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return box
}

func TestSamplesListEveryName(t *testing.T) {
	for name, figure := range samples() {
		written := texts(t, figure)
		for _, p := range figure.Panels {
			for _, s := range p.Series {
				for _, want := range []string{s.Name, s.Role, p.Title, p.X.Label, figure.Legend} {
					if want != "" && !slices.Contains(written, want) {
						t.Errorf("%s lacks %q", name, want)
					}
				}
			}
		}
		if *keep == "" {
			continue
		}
		for _, file := range []string{name + ".png", name + ".svg", name + ".pdf"} {
			if err := os.WriteFile(filepath.Join(*keep, file), render(t, figure, file), 0o666); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestFormatsFollowTheNameAndRepeat(t *testing.T) {
	all := samples()
	figure := Figure{Title: "Größe", Panels: []Panel{all["classes"].Panels[0], all["values"].Panels[0]}}
	for name, start := range map[string]string{"a.png": "\x89PNG", "a.b/c.SVG": "<?xml", "a.pdf": "%PDF"} {
		if err := CheckName(name); err != nil {
			t.Error(err)
		}
		first := render(t, figure, name)
		if !bytes.HasPrefix(first, []byte(start)) {
			t.Errorf("%s starts with %q", name, first[:8])
		}
		if !bytes.Equal(first, render(t, figure, name)) {
			t.Errorf("%s differs from one time to the next", name)
		}
	}
	for _, name := range []string{"", "png", "a.jpg", "a.png/b"} {
		if err := CheckName(name); err == nil || !strings.Contains(err.Error(), ".png, .svg or .pdf") {
			t.Errorf("%q gives %v", name, err)
		}
	}
}

func TestFaultyFiguresAreRefused(t *testing.T) {
	one := []float64{1}
	for want, panels := range map[string][]Panel{
		"would have 0":     nil,
		"would have 65":    make([]Panel, MaxPanels+1),
		"1 x, 0 y":         {{Series: []Series{{X: one}}}},
		"no raster":        {{Series: []Series{{X: one, Y: one, Values: one}}}},
		"rows of 2":        {{Raster: &Raster{Values: one, Columns: 2}}},
		"no rectangle":     {{Raster: &Raster{Values: one, Columns: 1, XMin: math.NaN()}}},
		"class 1":          {{Raster: &Raster{Values: one, Columns: 1, Classes: []string{"a"}}}},
		"panel of their o": {{Bars: []Bar{{}}, Series: []Series{{}}}},
	} {
		if err := (Figure{Panels: panels}).Write(io.Discard, "a.svg"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	for name, want := range map[string]string{
		`</text><b a="1">&`: `</text><b a="1">&`, "a\x00b\nc": "a b c", "caf\xe9": "caf\uFFFD", `$x_1$ 100%`: `$x_1$ 100%`, "色": "色",
	} {
		figure := Figure{Panels: []Panel{{Series: []Series{{Name: name}}}}}
		if got := texts(t, figure); !slices.Contains(got, want) {
			t.Errorf("%q is not among %q", want, got)
		}
	}
}

func TestLongListsAndNamesAreShortened(t *testing.T) {
	var lines, bars Panel
	for i := range 100 {
		lines.Series = append(lines.Series, Series{Name: strings.Repeat("long ", 50) + fmt.Sprint(i)})
		bars.Bars = append(bars.Bars, Bar{fmt.Sprint(i), 1})
	}
	got := strings.Join(texts(t, Figure{Panels: []Panel{lines, bars}}), "\n")
	for _, want := range []string{"…", "long 58\nand 41 more", "60 others"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in\n%s", want, got)
		}
	}
}

func TestRasterStartsAtTheBottomLeft(t *testing.T) {
	raster := &Raster{XMax: 1, YMax: 1, Columns: 2, Values: []float64{0, 1, 2, math.NaN()}, Classes: []string{"a", "b", "c"}}
	img := picture(t, Figure{Panels: []Panel{{Raster: raster}}})
	// Each box takes in the legend too, which is at the top right.
	a, b, c := painted(img, nthLook(0).tint()), painted(img, nthLook(1).tint()), painted(img, nthLook(2).tint())
	if a.Min.X >= b.Min.X || a.Max.Y <= c.Max.Y || c.Empty() {
		t.Errorf("the cells lie at %v, %v and %v", a, b, c)
	}
}

// vgpdf's page is mirrored top to bottom, so an image must be stored with its bottom row first.
func TestPDFStoresRastersBottomUp(t *testing.T) {
	raster := &Raster{XMax: 1, YMax: 1, Columns: 1, Values: []float64{0, 1}, Classes: []string{"bottom", "top"}}
	pdf := render(t, Figure{Panels: []Panel{{Raster: raster}}}, "a.pdf")
	_, stream, _ := bytes.Cut(pdf, []byte("/Subtype /Image"))
	_, stream, _ = bytes.Cut(stream, []byte("stream\n"))
	pixels, err := zlib.NewReader(bytes.NewReader(stream))
	if err != nil {
		t.Fatal(err)
	}
	var first [4]byte // the row's filter, then a pixel, which no filter changes here
	if _, err := io.ReadFull(pixels, first[:]); err != nil {
		t.Fatal(err)
	}
	if got, want := (color.NRGBA{R: first[1], G: first[2], B: first[3], A: 255}), nthLook(0).tint(); got != want {
		t.Errorf("the first pixel is %v, want %v", got, want)
	}
}

func TestDenseLineKeepsItsSpikeAndLonePointShows(t *testing.T) {
	line := sampled("", Curve, 100_000, func(float64) float64 { return 0 })
	line.Y[54_321] = 1
	figure := Figure{Panels: []Panel{{Series: []Series{line}}}}
	if img := picture(t, figure); painted(img, colours[0]).Dy() < img.Bounds().Dy()/2 {
		t.Error("the spike is lost")
	}
	if size := len(render(t, figure, "a.svg")); size > 100_000 {
		t.Errorf("the SVG takes %d bytes", size)
	}
	figure.Panels[0].Series[0] = Series{X: []float64{1, 2, 3}, Y: []float64{math.NaN(), 1, math.Inf(1)}}
	if painted(picture(t, figure), colours[0]).Empty() {
		t.Error("the lone point is lost")
	}
}

var anyValue = rapid.OneOf(rapid.Float64(), rapid.Float64Range(-2, 2),
	rapid.SampledFrom([]float64{0, 1, 1 + 1e-11, 1e-300, 1e300, -1e300, math.NaN(), math.Inf(1)}))

func drawAxis(t *rapid.T) Axis {
	return Axis{Integer: rapid.Bool().Draw(t, "integer"), Log: rapid.Bool().Draw(t, "log")}
}

func TestAnyValuesCanBeDrawn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(0, 5).Draw(t, "points")
		values := func() []float64 { return rapid.SliceOfN(anyValue, n, n).Draw(t, "values") }
		series := []Series{{Name: "s", X: values(), Y: values(), Mark: Mark(rapid.IntRange(0, 3).Draw(t, "mark"))}}
		v := rapid.SliceOfN(anyValue, 4, 4).Draw(t, "others")
		panel := rapid.SampledFrom([]Panel{
			{X: drawAxis(t), Y: drawAxis(t), Series: series, Identity: rapid.Bool().Draw(t, "identity")},
			{Series: series, Raster: &Raster{XMax: 1, Columns: 2, Values: v}, Ellipses: []Ellipse{{v[0], v[1], v[2], v[3]}}},
			{Bars: []Bar{{"a", v[0]}, {"b", v[1]}}},
		}).Draw(t, "panel")
		if got := texts(t, Figure{Panels: []Panel{panel}}); len(got) < 2 {
			t.Fatalf("the axes have only the labels %q", got)
		}
	})
}

func TestTickLabelsTellTheTruth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newScale(drawAxis(t), extentOf(anyValue.Draw(t, "a"), anyValue.Draw(t, "b")), axisMargin)
		labelled := 0
		for _, tick := range s.stackedTicks() {
			if tick.IsMinor() {
				continue
			}
			labelled++
			v, err := strconv.ParseFloat(tick.Label, 64)
			if err != nil || math.Abs(s.position(v)-tick.Value) > 0.002 {
				t.Fatalf("%q stands at %v of %+v", tick.Label, tick.Value, s)
			}
		}
		if labelled < 1 || labelled > 9 {
			t.Fatalf("%+v has %d labels", s, labelled)
		}
	})
}

func TestTicks(t *testing.T) {
	for _, c := range []struct {
		axis   Axis
		lo, hi float64
		want   string
	}{
		{Axis{}, -0.3, 0.3, "-0.3 -0.2 -0.1 0.0 0.1 0.2 0.3"},
		{Axis{Integer: true}, 1, 3, "1 2 3"},
		{Axis{Integer: true}, 1, 1, "0 1 2"},
		{Axis{}, 0, 3e9, "0 5e8 1e9 1.5e9 2e9 2.5e9 3e9"},
		{Axis{Log: true}, 0.1, 2, "0.1 0.2 0.5 1 2"},
		{Axis{Log: true}, 1e-12, 1, "1e-12 1e-10 1e-8 1e-6 1e-4 1e-2 1e0"},
	} {
		var labels []string
		for _, tick := range newScale(c.axis, extentOf(c.lo, c.hi), axisMargin).stackedTicks() {
			labels = append(labels, strings.Fields(tick.Label)...)
		}
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("%g to %g is ticked %q, want %q", c.lo, c.hi, got, c.want)
		}
	}
}
