package chart

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"testing"
)

var keep = flag.String("samples", "", "write the sample figures to this folder, in every format, to be looked at")

func render(t testing.TB, f Figure, name string) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := f.Write(&out, name); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestSamples(t *testing.T) {
	for name, figure := range samples() {
		if svg := render(t, figure, "a.svg"); !bytes.Contains(svg, []byte("</svg>")) {
			t.Errorf("%s is no SVG", name)
		}
		if *keep == "" {
			continue
		}
		for _, file := range []string{name + ".png", name + ".svg", name + ".pdf"} {
			t.Run(file, func(t *testing.T) {
				if err := os.WriteFile(filepath.Join(*keep, file), render(t, figure, file), 0o666); err != nil {
					t.Fatal(err)
				}
			})
		}
	}
}
