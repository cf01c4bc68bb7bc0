package codegen

import "example.org/akin/internal/kernel"

// maxFetched is the widest example that code fetches for itself. The fetch is
// unrolled, and beside the work on a wide example, copying it in Go is cheap.
const maxFetched = 256

// fetchedWidth is how many floats of an example a step fetches, or 0 if it does not.
func fetchedWidth(p *kernel.Program) int {
	width := 0
	for _, input := range p.Inputs {
		width += len(input.Elements)
	}
	if p.Lanes%p.Width != 0 || p.Batch > 1 || width > maxFetched {
		return 0
	}
	return width
}

// writeFetch has each lane read its own row of the table, and transposes the
// rows into the inputs, a square of vectors at a time.
func writeFetch(b *builder, p *kernel.Program) {
	type column struct {
		input  *kernel.Buffer
		offset int
	}
	var columns []column
	for _, input := range p.Inputs {
		input.Temporary = true // what is used straight from a register need not be stored
		for _, offset := range input.Elements {
			columns = append(columns, column{input, offset})
		}
	}
	for lane := 0; lane < p.Lanes; lane += b.Width {
		for first := 0; first < len(columns); first += b.Width {
			vectors := make([]*instr, b.Width)
			for i := range vectors {
				vectors[i] = b.add(&instr{operation: operation{kind: fetch, imm: byte(lane + i), at: address{offset: first}}})
			}
			for i, v := range b.transpose(vectors)[:min(b.Width, len(columns)-first)] {
				to := columns[first+i]
				b.store(to.input, address{pointer: pointer(kernel.Scratch), offset: to.offset + lane}, v, false)
			}
		}
	}
	for _, input := range p.Inputs {
		b.endKernel(input)
	}
}

// transpose exchanges lanes with vectors, by the shuffles that also add lanes up.
func (b *builder) transpose(vectors []*instr) []*instr {
	for _, f := range b.folds {
		next, half := make([]*instr, len(vectors)), len(vectors)/2
		for i := range half {
			x, y := vectors[2*i], vectors[2*i+1]
			next[i], next[half+i] = b.shuffle(f.even, x, y, f.evenImm), b.shuffle(f.odd, x, y, f.oddImm)
		}
		vectors = next
	}
	return vectors
}
