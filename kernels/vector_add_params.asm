# c = a + b for arrays of any length, wherever they are. Launch at least n threads.
#
#   softwarp kernel kernels/vector_add_params.asm --block 8 --arg a=0 --arg b=100 --arg c=200 --arg n=5 \
#       --write 0=1..5 --write 100=10,20,30,40,50 --read 200:6

.param ptr a
.param ptr b
.param ptr c
.param i32 n

    GETID R0
    BGE   R0 n done     # the grid may be larger than the arrays
    ADD   R1 a R0
    LOAD  R1 R1
    ADD   R2 b R0
    LOAD  R2 R2
    ADD   R1 R1 R2
    ADD   R3 c R0
    STORE R3 R1
done:
    RET
