package table

import (
	"context"
	"fmt"
	"io"
	"math"
	"runtime"
)

// A builder joins parsed chunks into columns.
type builder struct {
	table   *Table
	columns []*Column
	texts   dictionary
	lines   int               // line ends before the next chunk
	bytes   int64             // joined so far
	file    *io.SectionReader // nil for a stream
	counted bool              // the file is known to be within the limits
}

// readBody parses chunks on several cores and joins them in order, so that neither
// the result nor the error that is reported depends on timing.
func (t *Table) readBody(ctx context.Context, src *source, l *layout) ([]*Column, error) {
	b := builder{table: t, lines: l.lines, file: src.file}
	b.texts.reset()
	for i, name := range l.names {
		b.columns = append(b.columns, &Column{Name: name, table: t, style: l.styles[i]})
	}
	ahead := 2 * min(runtime.GOMAXPROCS(0), 8)
	var queue []*chunk
	for more := true; more || len(queue) > 0; {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		c := &chunk{}
		if len(queue) == ahead || !more {
			c, queue = queue[0], queue[1:]
			<-c.parsed
			if err := b.join(ctx, c); err != nil {
				return nil, err
			}
		}
		if !more {
			continue
		}
		c.text, c.err = src.next(c.text, l.dialect)
		more = c.err == nil && !src.ended
		c.lines, c.parsed = 0, make(chan struct{})
		queue = append(queue, c)
		go func() {
			defer close(c.parsed)
			if c.err == nil {
				c.parse(l)
			}
		}()
	}
	t.texts = b.texts.texts
	return b.columns, nil
}

func (b *builder) join(ctx context.Context, c *chunk) error {
	t, width := b.table, len(b.columns)
	if c.err != nil {
		return t.lineErrorf(b.lines+c.lines+1, "%w", c.err)
	}
	rows, maxRows := t.Rows+c.rows, min(MaxRows, MaxCells/width)
	b.bytes += int64(len(c.text))
	capacity := b.capacity(rows)
	tooLarge := rows > maxRows
	if capacity > maxRows && b.file != nil && !b.counted {
		tooLarge, b.counted = tooLarge || hasMoreLines(ctx, b.file, maxRows+b.lines+c.lines-rows), true
	}
	if tooLarge {
		return fmt.Errorf("%s is too large: the limits are %d rows and %d cells", t.Name, MaxRows, MaxCells)
	}
	for _, j := range c.jumps {
		t.jumps = append(t.jumps, jump{t.Rows + j.row, b.lines + j.line + 1})
	}
	b.lines += c.lines
	b.renumberTexts(c)

	for i, column := range b.columns {
		if rows > cap(column.cells) {
			column.cells = append(make([]float64, 0, min(capacity, maxRows)), column.cells...)
		}
		column.cells = column.cells[:rows]
		added := column.cells[t.Rows:]
		for row := range added {
			added[row] = c.cells[row*width+i]
		}
	}
	t.Rows = rows
	return nil
}

// capacity guesses the final number of rows, so that the columns of a file are allocated once.
func (b *builder) capacity(rows int) int {
	if b.file == nil || rows == 0 {
		return 2 * rows
	}
	return int(float64(rows) * max(1.05*float64(b.file.Size())/float64(b.bytes), 1.25))
}

// renumberTexts makes a chunk's cells refer to the table's texts and not to its own.
func (b *builder) renumberTexts(c *chunk) {
	if len(c.texts.texts) == 1 {
		return
	}
	boxes := make([]float64, len(c.texts.texts))
	for i, text := range c.texts.texts {
		index, ok := b.texts.index[text]
		if !ok {
			index = b.texts.add(text)
		}
		boxes[i] = box(int(index))
	}
	for i, cell := range c.cells {
		if math.IsNaN(cell) {
			c.cells[i] = boxes[unbox(cell)]
		}
	}
}
