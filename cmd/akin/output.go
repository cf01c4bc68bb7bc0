package main

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"example.org/akin/internal/chart"
	"example.org/akin/internal/outfile"
	"example.org/akin/internal/table"
)

// results starts a table on standard output: aligned for a terminal, or else CSV.
func results(header ...string) *table.Writer {
	format := table.CSV
	if term.IsTerminal(int(os.Stdout.Fd())) {
		format = table.Aligned
	}
	return table.NewWriter(os.Stdout, format, header...)
}

// savePlot replaces the file at path with a figure.
func savePlot(path string, figure chart.Figure) error {
	return outfile.Write(path, func(w io.Writer) error { return figure.Write(w, path) })
}

// patience is how long work may take before it shows its progress.
const patience = time.Second

// A progress shows how far long work has got, if standard error is a terminal.
type progress struct {
	label   string
	started time.Time
	shown   bool
	bar     *progressbar.ProgressBar
}

func newProgress(label string) *progress {
	return &progress{label: label, started: time.Now(), shown: term.IsTerminal(int(os.Stderr.Fd()))}
}

// update takes calls from one goroutine at a time.
func (p *progress) update(done, total int) {
	if !p.shown || p.bar == nil && time.Since(p.started) < patience {
		return
	}
	if p.bar == nil || p.bar.GetMax() != total {
		p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(p.label),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	_ = p.bar.Set(done) // a bar that cannot be drawn is no reason to stop
}

// clear removes the bar, so that something else can be printed.
func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
