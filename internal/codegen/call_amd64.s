//go:build !purego && (unix || windows)

#include "textflag.h"

#define FLUSH_TO_ZERO 0x8000

// func call(entry *byte, shared, scratch, part *float64)
TEXT ·call(SB), NOSPLIT, $8-32
	STMXCSR saved-8(SP)
	MOVL    saved-8(SP), AX
	ORL     $FLUSH_TO_ZERO, AX
	MOVL    AX, flushing-4(SP)
	LDMXCSR flushing-4(SP)
	MOVQ    entry+0(FP), AX
	MOVQ    shared+8(FP), DI
	MOVQ    scratch+16(FP), SI
	MOVQ    part+24(FP), DX
	CALL    AX
	LDMXCSR saved-8(SP)
	VZEROUPPER
	RET
