#include "textflag.h"

// V0 to V5 hold a row of B, V6 and V7 in turn an element of A, and V8 to V31
// the tile, six registers a row.

#define ZERO(c0, c1, c2, c3, c4, c5) \
	VEOR c0.B16, c0.B16, c0.B16; \
	VEOR c1.B16, c1.B16, c1.B16; \
	VEOR c2.B16, c2.B16, c2.B16; \
	VEOR c3.B16, c3.B16, c3.B16; \
	VEOR c4.B16, c4.B16, c4.B16; \
	VEOR c5.B16, c5.B16, c5.B16

#define STORE(c0, c1, c2, c3, c4, c5) \
	VST1.P [c0.D2, c1.D2, c2.D2, c3.D2], 64(R0); \
	VST1.P [c4.D2, c5.D2], 32(R0)

// ROWn adds the element of A at p, times n columns of B, to a row of the tile,
// and steps p to the next column.
#define ROW4(p, a, c0, c1) \
	VLD1R.P (p)(R5), [a.D2]; \
	VFMLA V0.D2, a.D2, c0.D2; \
	VFMLA V1.D2, a.D2, c1.D2

#define ROW8(p, a, c0, c1, c2, c3) \
	ROW4(p, a, c0, c1); \
	VFMLA V2.D2, a.D2, c2.D2; \
	VFMLA V3.D2, a.D2, c3.D2

#define ROW12(p, a, c0, c1, c2, c3, c4, c5) \
	ROW8(p, a, c0, c1, c2, c3); \
	VFMLA V4.D2, a.D2, c4.D2; \
	VFMLA V5.D2, a.D2, c5.D2

// func accumulateNEON(t *tile, a *[goLanes]*float64, aCol int, b *float64, bRow, depth, cols int)
TEXT ·accumulateNEON(SB), NOSPLIT, $0-56
	MOVD t+0(FP), R0
	MOVD a+8(FP), R9
	LDP  (R9), (R1, R2)
	LDP  16(R9), (R3, R4)
	MOVD aCol+16(FP), R5
	MOVD b+24(FP), R6
	MOVD bRow+32(FP), R7
	MOVD depth+40(FP), R8
	MOVD cols+48(FP), R9
	LSL  $3, R5
	LSL  $3, R7
	ADD  $64, R6, R10 // columns 8 to 11 of B
	CBZ  R9, done
	ZERO(V8, V9, V10, V11, V12, V13)
	ZERO(V14, V15, V16, V17, V18, V19)
	ZERO(V20, V21, V22, V23, V24, V25)
	ZERO(V26, V27, V28, V29, V30, V31)
	CMP  $8, R9
	BLT  cols4
	BEQ  cols8

cols12:
	VLD1.P (R6)(R7), [V0.D2, V1.D2, V2.D2, V3.D2]
	VLD1.P (R10)(R7), [V4.D2, V5.D2]
	ROW12(R1, V6, V8, V9, V10, V11, V12, V13)
	ROW12(R2, V7, V14, V15, V16, V17, V18, V19)
	ROW12(R3, V6, V20, V21, V22, V23, V24, V25)
	ROW12(R4, V7, V26, V27, V28, V29, V30, V31)
	SUBS $1, R8
	BNE  cols12
	B    store

cols8:
	VLD1.P (R6)(R7), [V0.D2, V1.D2, V2.D2, V3.D2]
	ROW8(R1, V6, V8, V9, V10, V11)
	ROW8(R2, V7, V14, V15, V16, V17)
	ROW8(R3, V6, V20, V21, V22, V23)
	ROW8(R4, V7, V26, V27, V28, V29)
	SUBS $1, R8
	BNE  cols8
	B    store

cols4:
	VLD1.P (R6)(R7), [V0.D2, V1.D2]
	ROW4(R1, V6, V8, V9)
	ROW4(R2, V7, V14, V15)
	ROW4(R3, V6, V20, V21)
	ROW4(R4, V7, V26, V27)
	SUBS $1, R8
	BNE  cols4

store:
	STORE(V8, V9, V10, V11, V12, V13)
	STORE(V14, V15, V16, V17, V18, V19)
	STORE(V20, V21, V22, V23, V24, V25)
	STORE(V26, V27, V28, V29, V30, V31)

done:
	RET
