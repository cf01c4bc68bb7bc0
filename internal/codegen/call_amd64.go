//go:build !purego && (unix || windows)

package codegen

const canCall = true

// call runs generated code with the spaces in the registers that x86.go names.
//
//go:noescape
func call(entry *byte, shared, scratch, part *float64)
