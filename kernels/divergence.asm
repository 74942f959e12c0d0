# One step of the Collatz sequence: word i becomes i / 2 if i is even, and 3i + 1 if it is odd.
#
# A warp executes one instruction at a time. When its threads take different branches it runs both sides,
# one after the other, each with some lanes switched off. The timeline shows it:
#
#   softwarp kernel kernels/divergence.asm --block 32 --read 0:32 --timeline

    GETID R0
    AND   R1 R0 1
    BNE   R1 0 odd
    DIV   R2 R0 2       # the even lanes
    JMP   join
odd:
    MUL   R2 R0 3       # the odd lanes
    ADDI  R2 R2 1
join:
    STORE R0 R2         # all lanes again
    RET
