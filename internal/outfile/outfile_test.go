package outfile

import (
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeText drops the write's error, which Write must report all the same.
func writeText(path, text string) error {
	return Write(path, func(w io.Writer) error {
		io.WriteString(w, text)
		return nil
	})
}

func wantText(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q, %v; want %q", path, got, err, want)
	}
}

func wantFiles(t *testing.T, want int) {
	t.Helper()
	if files, _ := os.ReadDir("."); len(files) != want {
		t.Errorf("the folder holds %v, want %d files", files, want)
	}
}

func needUnix(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix permissions, links and devices")
	}
}

func TestWholeOrNotAtAll(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, writeText("out", "old"))
	failure := errors.New("failure")
	err := Write("out", func(w io.Writer) error {
		w.Write(make([]byte, 1<<20))
		wantText(t, "out", "old") // as a kill would leave it
		return failure
	})
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	wantText(t, "out", "old")
	must(t, writeText("out", "new"))
	wantText(t, "out", "new")
	wantFiles(t, 1)
}

func TestPermissions(t *testing.T) {
	needUnix(t)
	t.Chdir(t.TempDir())
	mode := func(path string) os.FileMode {
		info, err := os.Stat(path)
		must(t, err)
		return info.Mode()
	}
	must(t, os.WriteFile("plain", nil, 0o666))
	must(t, writeText("out", "a"))
	if mode("out") != mode("plain") {
		t.Errorf("a new file has mode %v, want %v", mode("out"), mode("plain"))
	}
	for _, want := range []os.FileMode{0o600, 0o666, 0o444} {
		must(t, os.Chmod("out", want))
		if err := writeText("out", "b"); (err != nil) != (want == 0o444) || mode("out") != want {
			t.Errorf("mode %v became %v, with error %v", want, mode("out"), err)
		}
	}
}

func TestSymbolicLinks(t *testing.T) {
	needUnix(t)
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("sub", 0o777))
	must(t, os.Symlink("../real", "sub/link"))
	if Check([]string{"real", "sub/link"}, nil) == nil {
		t.Error("two paths to one new file were accepted")
	}
	for _, text := range []string{"created", "replaced"} {
		must(t, writeText("sub/link", text))
		wantText(t, "real", text)
	}
	if Check([]string{"sub/link"}, []string{"real"}) == nil {
		t.Error("a link to an input was accepted")
	}
}

func TestDevices(t *testing.T) {
	must(t, Check([]string{os.DevNull, os.DevNull}, []string{os.DevNull}))
	must(t, writeText(os.DevNull, "a"))
	if runtime.GOOS == "linux" && writeText("/dev/full", "a") == nil {
		t.Error("a full disk was not reported")
	}
}

func TestRedirectedStandardOutput(t *testing.T) {
	needUnix(t)
	t.Chdir(t.TempDir())
	log, err := os.Create("log")
	must(t, err)
	defer func(stdout *os.File) { os.Stdout = stdout; log.Close() }(os.Stdout)
	os.Stdout = log
	must(t, os.Symlink("log", "stdout")) // as /dev/stdout is
	must(t, Check([]string{"stdout"}, nil))
	must(t, writeText("-", "a"))
	must(t, writeText("stdout", "b"))
	wantText(t, "log", "ab")
	if Check([]string{"log"}, nil) == nil {
		t.Error("the file that standard output goes to was accepted")
	}
}

func TestCheck(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, writeText("data", "x"))
	must(t, writeText("old", "x"))
	must(t, os.Link("data", "alias"))
	inputs := []string{"shepard", "", "data"}
	must(t, Check([]string{"new", "", "", "old"}, inputs))
	for outputs, want := range map[string]string{
		"./data":     "cannot write ./data: it is also an input (data)",
		"alias":      "also an input",
		"new ./new":  "also another output",
		"old ./old":  "also another output",
		".":          "it is a folder",
		"absent/":    "it is a folder",
		"absent/new": "the folder absent does not exist",
	} {
		if err := Check(strings.Fields(outputs), inputs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", outputs, err, want)
		}
	}
	wantFiles(t, 3)
}
