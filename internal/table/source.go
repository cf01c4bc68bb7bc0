package table

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"
)

// chunkBytes is how much text is parsed at a time: little enough to stay in the processor's cache.
const chunkBytes = 256 << 10

var errLongRow = fmt.Errorf(`a row is longer than %d MB, which is the limit; is a quote (") left open?`, MaxRowBytes>>20)

// A source cuts a stream of text into chunks of whole rows.
type source struct {
	r       io.Reader
	file    *io.SectionReader // the same bytes before decoding; nil for a stream
	pending []byte            // read, but not yet handed out
	ended   bool
}

// fill reads until text is n bytes long or the stream ends.
func (s *source) fill(text []byte, n int) ([]byte, error) {
	text = slices.Grow(text, max(n-len(text), 0))
	for len(text) < n && !s.ended {
		got, err := s.r.Read(text[len(text):n])
		text = text[:len(text)+got]
		if s.ended = err == io.EOF; err != nil && !s.ended {
			return text, err
		}
	}
	return text, nil
}

// head returns the first lines, which stay pending.
func (s *source) head() (text []byte, err error) {
	const enoughLines = 20
	for n := chunkBytes; ; n *= 2 {
		if s.pending, err = s.fill(s.pending, n); err != nil || s.ended {
			return s.pending, err
		}
		text = s.pending[:bytes.LastIndexAny(s.pending, "\r\n")+1]
		if n >= MaxRowBytes && len(text) == 0 {
			return nil, errLongRow
		}
		if n >= MaxRowBytes || countLines(text) >= enoughLines {
			return text, nil
		}
	}
}

// next returns the next chunk, in buffer if it fits. The chunk is empty at the end of the stream.
func (s *source) next(buffer []byte, d dialect) ([]byte, error) {
	text := append(buffer[:0], s.pending...)
	s.pending = s.pending[:0]
	for n := chunkBytes; ; n *= 2 {
		var err error
		if text, err = s.fill(text, n); err != nil || s.ended {
			return text, err
		}
		if whole := d.wholeRows(text); whole > 0 {
			s.pending = append(s.pending, text[whole:]...)
			return text[:whole], nil
		}
		if n >= MaxRowBytes {
			return nil, errLongRow
		}
	}
}

// hasMoreLines reports whether a file has more than limit lines, without holding any of them.
func hasMoreLines(ctx context.Context, file io.Reader, limit int) bool {
	buffer := make([]byte, chunkBytes)
	for lines := 0; ctx.Err() == nil; {
		n, err := file.Read(buffer)
		if lines += bytes.Count(buffer[:n], []byte("\n")); lines > limit || err != nil {
			return lines > limit
		}
	}
	return false
}

func countLines(text []byte) int {
	return bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n"))
}

// checkUTF8 reports whether text is valid and, if not, how many lines come before the fault.
func checkUTF8(text []byte) (lines int, ok bool) {
	if utf8.Valid(text) {
		return 0, true
	}
	for pos := 0; ; {
		r, size := utf8.DecodeRune(text[pos:])
		if r == utf8.RuneError && size == 1 {
			return countLines(text[:pos]), false
		}
		pos += size
	}
}
