# C = A + B, one thread for each element, in the core instructions.
# A is at word 0, B at word N and C at word 2N. Launch N threads.
#
#   softwarp kernel kernels/vector_add.asm --grid 4 --block 32 \
#       --write 0=0..127 --write 128=128..255 --read 256:128

.define N 128

    GETID R0            # i
    LOAD  R1 R0         # A[i]
    ADDI  R2 R0 N
    LOAD  R3 R2         # B[i]
    ADD   R4 R1 R3
    ADDI  R5 R2 N
    STORE R5 R4         # C[i]
    RET
