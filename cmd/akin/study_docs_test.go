package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestStudyDocs runs the commands in the pages' sh blocks, in order.
func TestStudyDocs(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range []string{"studies.md", "fitting.md", "tables.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			folder, text := t.TempDir(), string(contentsOf(t, filepath.Join(root, "docs", page)))
			blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(text, -1)
			if len(blocks) == 0 {
				t.Fatal("the page has no commands")
			}
			for _, block := range blocks {
				for line := range strings.Lines(strings.ReplaceAll(block[1], "\\\n", "")) {
					runDocumented(t, root, folder, line)
				}
			}
		})
	}
}

// runDocumented runs one line in folder. It understands > FILE, and paths under docs/ and examples/.
func runDocumented(t *testing.T, root, folder, line string) {
	line, target, redirected := strings.Cut(strings.TrimSpace(line), " > ")
	words := strings.Fields(line)
	for i, word := range words {
		if strings.HasPrefix(word, "docs/") || strings.HasPrefix(word, "examples/") {
			words[i] = filepath.Join(root, word)
		}
	}
	var stderr strings.Builder
	command := exec.Command(words[0], words[1:]...)
	command.Dir, command.Stderr, command.Env = folder, &stderr, append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	output, err := command.Output()
	if err == nil && redirected {
		err = os.WriteFile(filepath.Join(folder, target), output, 0o600)
	}
	if err != nil || len(parseSheet(t, output)) < 2 {
		t.Fatalf("%s: %v\n%s%s", line, err, output, &stderr)
	}
}
