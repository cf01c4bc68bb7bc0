// Package codegen turns kernels into x86-64 machine code, at run time:
//
//	tile.go       chooses each kernel's register tile and which of its loops to unroll
//	nest.go       writes the loops out as vector instructions (ssa.go, math.go)
//	registers.go  gives the instructions registers
//	x86.go        encodes them, for AVX-512 or AVX2 (target.go)
//
// Generated code checks no bounds: it trusts the layout that package kernel made.
// It flushes subnormal results to zero, since some processors take a hundred
// times as long over them.
package codegen

import (
	"fmt"
	"runtime"
	"unsafe"

	"example.org/akin/internal/kernel"
)

// Code is a program's stages as machine code. Its memory is freed with it.
type Code struct {
	// Spills is how many floats the code needs past the end of the scratch space.
	Spills int

	text    []byte
	entries []int // where each stage starts in text, or -1 if it has nothing to do
	sizes   [kernel.NumSpaces]int
}

// Compile generates code for a program that was lowered for the target's width.
// It fails only if the system refuses executable memory.
func Compile(p *kernel.Program, target *Target) (*Code, error) {
	code := generate(p, target)
	var err error
	if code.text, err = mapExecutable(code.text); err != nil {
		return nil, fmt.Errorf("mapping generated code: %w", err)
	}
	runtime.AddCleanup(code, unmap, code.text)
	return code, nil
}

func generate(p *kernel.Program, target *Target) *Code {
	pool := newPool(target.Width)
	stages := make([][]*instr, len(p.Stages))
	for i, stage := range p.Stages {
		b := newBuilder(target, pool)
		// Code that runs once gains nothing from being unrolled.
		writeStage(b, stage.Kernels, i >= kernel.FirstStepStage)
		stages[i] = b.live()
	}
	asm := &assembler{target: target, text: pool.bytes}
	code := &Code{sizes: p.Size}
	for i, instrs := range stages {
		if code.entries = append(code.entries, -1); len(instrs) == 0 {
			continue
		}
		asm.align()
		code.entries[i] = len(asm.text)
		code.Spills = max(code.Spills, allocate(asm, instrs, p.Size[kernel.Scratch]))
		if p.Trace != nil {
			fmt.Fprintf(p.Trace, "== %s code for %s: %d bytes\n", target.Name, p.StageName(i), len(asm.text)-code.entries[i])
			list(p.Trace, instrs)
		}
	}
	code.sizes[kernel.Scratch] += code.Spills
	code.text = append(asm.text, ret) // never empty
	return code
}

// Bind returns a function for each stage that runs it in memory. The spaces may
// be changed between calls, but each must stay as long as the program says.
func (c *Code) Bind(memory *kernel.Memory) []func() {
	stages := make([]func(), len(c.entries))
	for i, entry := range c.entries {
		stages[i] = func() {
			shared, scratch, part := memory[kernel.Shared], memory[kernel.Scratch], memory[kernel.Part]
			if len(shared) < c.sizes[kernel.Shared] || len(scratch) < c.sizes[kernel.Scratch] || len(part) < c.sizes[kernel.Part] {
				panic("codegen: a space is smaller than its program needs")
			}
			if entry >= 0 {
				call(&c.text[entry], unsafe.SliceData(shared), unsafe.SliceData(scratch), unsafe.SliceData(part))
				runtime.KeepAlive(c)
			}
		}
	}
	return stages
}
