package table

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Options say what a file cannot say for itself. The zero value suits most files.
// Messages refer to the first three as --encoding, --decimal and --sheet.
type Options struct {
	Encoding string // of text without a byte-order mark, such as "windows-1252"; default UTF-8
	Decimal  string // "point" or "comma"; default: as the numbers show
	Sheet    string // of a workbook; default: the first visible one with data
}

var errEncoding = errors.New("this is not UTF-8 text; save the file as UTF-8, or name its encoding, as in --encoding windows-1252 or --encoding utf-16le")

// ReadFile reads the table in a file, or on standard input if path is "-".
func ReadFile(ctx context.Context, path string, opts Options) (*Table, error) {
	if path == "-" {
		return Read(ctx, os.Stdin, "standard input", opts)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Read(ctx, f, path, opts)
}

// Read reads a table from r, which messages call name. The format is told from the content.
// It returns as soon as ctx is cancelled, even while a read from r is blocked.
func Read(ctx context.Context, r io.Reader, name string, opts Options) (*Table, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	t := &Table{Name: name}
	done := make(chan error, 1)
	go func() { done <- t.read(ctx, r, opts) }()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if err != nil {
			return nil, err
		}
		return t, nil
	}
}

func (t *Table) read(ctx context.Context, r io.Reader, opts Options) error {
	decimal, ok := map[string]byte{"": 0, "point": '.', ".": '.', "comma": ',', ",": ','}[opts.Decimal]
	if !ok {
		return fmt.Errorf("unknown decimal mark %q; use point or comma", opts.Decimal)
	}
	decoder, err := newDecoder(opts.Encoding)
	if err != nil {
		return err
	}
	buffered := bufio.NewReaderSize(r, 64<<10)
	magic, err := buffered.Peek(4)
	if err != nil && err != io.EOF {
		return fmt.Errorf("%s: %w", t.Name, err)
	}
	switch {
	case bytes.Equal(magic, []byte("PK\x03\x04")):
		return t.readWorkbook(ctx, buffered, opts.Sheet)
	case bytes.Equal(magic, []byte("\xD0\xCF\x11\xE0")):
		return fmt.Errorf("%s is an old .xls workbook or has a password; save it as plain .xlsx or CSV", t.Name)
	case bytes.HasPrefix(magic, []byte("\x1F\x8B")):
		return fmt.Errorf("%s is compressed with gzip; unpack it first", t.Name)
	}
	return t.readText(ctx, &source{r: transform.NewReader(buffered, decoder), file: regularFile(r)}, dialect{}, decimal)
}

// newDecoder passes UTF-8 through untouched, so that bad bytes are reported and not replaced.
func newDecoder(name string) (transform.Transformer, error) {
	if name == "" {
		return unicode.BOMOverride(transform.Nop), nil
	}
	encoding, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("unknown encoding %q; use a name such as utf-8, utf-16le, windows-1252, latin1, macintosh, shift_jis or gbk", name)
	}
	if encoding == unicode.UTF8 {
		return newDecoder("")
	}
	return unicode.BOMOverride(encoding.NewDecoder()), nil
}

// regularFile returns a second view of a file, and nil for a stream.
func regularFile(r io.Reader) *io.SectionReader {
	if f, ok := r.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			return io.NewSectionReader(f, 0, info.Size())
		}
	}
	return nil
}

// readText reads delimited UTF-8, finding the separator if d has none.
func (t *Table) readText(ctx context.Context, src *source, d dialect, decimal byte) error {
	head, err := src.head()
	if err != nil {
		return t.lineErrorf(countLines(src.pending)+1, "%w", err)
	}
	if lines, ok := checkUTF8(head); !ok {
		return t.lineErrorf(lines+1, "%w", errEncoding)
	}
	if bytes.IndexByte(head[:min(len(head), 16)], 0) >= 0 { // valid, but binary or UTF-16
		return t.lineErrorf(1, "%w", errEncoding)
	}
	if d.separator == 0 {
		var declared bool
		if d.separator, declared = declaredSeparator(head); !declared {
			d.separator = findSeparator(head)
		}
	}
	if whole := d.wholeRows(src.pending); !src.ended && whole > 0 {
		head = src.pending[:whole]
	}
	l, err := t.findLayout(head, d, decimal)
	if err != nil {
		return err
	}
	src.pending = src.pending[l.start:]
	columns, err := t.readBody(ctx, src, l)
	if err != nil {
		return err
	}
	return t.finish(ctx, columns)
}
