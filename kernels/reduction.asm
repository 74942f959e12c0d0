# Adds n integers to *total. Launch at least n threads, in blocks whose size is a power of two.
#
# Each block folds its values in shared memory, half as many threads working in each round. One atomic add
# for each block joins the results.
#
#   softwarp kernel kernels/reduction.asm --grid 4 --block 256 --arg values=1 --arg total=0 --arg n=1000 \
#       --write 1=1..1000 --read 0:1

.param ptr values
.param ptr total
.param i32 n

.shared partial 1024

    GETID   R0
    BGE     R0 n share          # threads past the end bring a 0
    ADD     R1 values R0
    LOAD    R2 R1
share:
    ADD     R3 partial %tid.x
    SSTORE  R3 R2
    SHR     R4 %bdim.x 1        # R4: how many threads work in this round

fold:
    BAR
    BGE     %tid.x R4 next
    ADD     R5 R3 R4
    SLOAD   R5 R5
    ADD     R2 R2 R5
    SSTORE  R3 R2
next:
    SHR     R4 R4 1
    BGT     R4 0 fold

    BNE     %tid.x 0 done
    ATOMADD R6 total R2
done:
    RET
