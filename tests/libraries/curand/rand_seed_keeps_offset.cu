// curand.h: the seed, the offset and the ordering are separate options. Setting one does not rewind the
// generator, which is why Caffe calls curandSetGeneratorOffset(0) after it sets a seed. This uses host
// generators, so it runs without a GPU too: with NVIDIA's libcurand 10.4.0 it prints ok. (Philox does not
// rewind either, but jumps.)
#include <curand.h>
#include <cstdio>
#include <cstring>
#include <initializer_list>

int main() {
  int wrong = 0;
  for (curandRngType_t type : {CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_MRG32K3A}) {
    curandGenerator_t used, fresh;
    unsigned got[8], expected[16];
    curandCreateGeneratorHost(&fresh, type);
    curandSetPseudoRandomGeneratorSeed(fresh, 2);
    curandGenerate(fresh, expected, 16);
    curandCreateGeneratorHost(&used, type);
    curandSetPseudoRandomGeneratorSeed(used, 1);
    curandGenerate(used, got, 8);
    curandSetPseudoRandomGeneratorSeed(used, 2);
    curandGenerate(used, got, 8);
    if (memcmp(got, expected + 8, sizeof got) != 0)
      wrong = printf("generator %d: a new seed %s\n", type,
                     memcmp(got, expected, sizeof got) ? "gave other values" : "rewound it");
  }
  if (wrong) return 1;
  puts("ok");
}
