# c = a * b for n x n matrices of floats, stored row by row. n is a multiple of TILE.
# Launch blocks of TILE x TILE threads, n / TILE of them each way.
#
# A block loads one tile of a and one of b into shared memory, and each thread then reads TILE values of
# both from there. That makes TILE times fewer slow global loads than reading the matrices directly.
#
#   softwarp kernel kernels/matmul_tiled.asm --define TILE=2 --block 2,2 --arg 0 --arg 4 --arg 8 --arg 2 \
#       --write 0=1.0,2.0,3.0,4.0 --write 4=5.0,6.0,7.0,8.0 --read 8:4:f32

.define TILE 16

.param ptr a
.param ptr b
.param ptr c
.param i32 n

.shared a_tile TILE*TILE
.shared b_tile TILE*TILE

    MUL    R1 %bid.y TILE
    ADD    R1 R1 %tid.y
    MUL    R1 R1 n              # R1: where my row starts
    MUL    R2 %bid.x TILE
    ADD    R2 R2 %tid.x         # R2: my column
    MUL    R3 %tid.y TILE       # R3: where my row starts within a tile
    ADD    R4 R3 %tid.x         # R4: my place within a tile
    MOV    R5 0.0               # R5: the sum
    MOV    R6 0                 # R6: how far along a's rows and b's columns the tiles are

next_tile:
    ADD    R7 R1 R6
    ADD    R7 R7 %tid.x
    ADD    R7 R7 a
    LOAD   R7 R7
    ADD    R8 R4 a_tile
    SSTORE R8 R7
    ADD    R7 R6 %tid.y
    MUL    R7 R7 n
    ADD    R7 R7 R2
    ADD    R7 R7 b
    LOAD   R7 R7
    ADD    R8 R4 b_tile
    SSTORE R8 R7
    BAR                         # both tiles are complete

    ADD    R7 R3 a_tile         # R7 runs along my row of a's tile
    ADD    R8 %tid.x b_tile     # R8 runs down my column of b's tile
    ADD    R9 R7 TILE
next_term:
    SLOAD  R10 R7
    SLOAD  R11 R8
    FMA    R5 R10 R11 R5
    ADD    R7 R7 1
    ADD    R8 R8 TILE
    BLT    R7 R9 next_term
    BAR                         # nobody needs these tiles any more

    ADD    R6 R6 TILE
    BLT    R6 n next_tile

    ADD    R7 R1 R2
    ADD    R7 R7 c
    STORE  R7 R5
    RET
