// What nvcc expands in line, and what the host says that it should give.
//   NEAR(name, operand type, on the device, exactly in long double, most error in ulps)
//   EXACT(name, operand type, on the device, on the host)
// The operands are x, y, z and w, and the small integer n. The bounds are those of the CUDA C++ Programming Guide,
// "Mathematical Functions", and count from the correctly rounded result.

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parts of names
#define BOTH(name, arguments, reference, float_ulps, double_ulps) \
  NEAR(name##f, float, name##f arguments, reference, float_ulps) NEAR(name, double, name arguments, reference, double_ulps)
#define LIBM(name, arguments, float_ulps, double_ulps) BOTH(name, arguments, std::name arguments, float_ulps, double_ulps)
#define SAME(name, T, expression) EXACT(name, T, expression, expression)
#define SAME_REAL(name, arguments) SAME(name##f, float, name##f arguments) SAME(name, double, name arguments)

LIBM(cbrt, (x), 1, 1)
LIBM(hypot, (x, y), 3, 2)
LIBM(exp, (x), 2, 1)
LIBM(exp2, (x), 2, 1)
LIBM(expm1, (x), 1, 1)
LIBM(log, (x), 1, 1)
LIBM(log2, (x), 1, 1)
LIBM(log10, (x), 2, 1)
LIBM(log1p, (x), 1, 1)
LIBM(sin, (x), 2, 2)
LIBM(cos, (x), 2, 2)
LIBM(tan, (x), 4, 2)
LIBM(asin, (x), 2, 2)
LIBM(acos, (x), 2, 2)
LIBM(atan, (x), 2, 2)
LIBM(atan2, (x, y), 3, 2)
LIBM(sinh, (x), 3, 2)
LIBM(cosh, (x), 2, 1)
LIBM(tanh, (x), 2, 1)
LIBM(asinh, (x), 3, 3)
LIBM(acosh, (x), 4, 3)
LIBM(atanh, (x), 3, 2)
LIBM(pow, (x, y), 4, 2)
LIBM(erf, (x), 2, 2)
LIBM(erfc, (x), 4, 5)
LIBM(tgamma, (x), 5, 10)
LIBM(lgamma, (x), x > -10.001 && x < -2.264 ? kAny : 6, x > -23.0001 && x < -2.2637 ? kAny : 4)
BOTH(rsqrt, (x), 1 / std::sqrt(x), 2, 1)
BOTH(rcbrt, (x), 1 / std::cbrt(x), 1, 1)
BOTH(rhypot, (x, y), 1 / length({x, y}), 2, 1)
BOTH(norm3d, (x, y, z), length({x, y, z}), 3, 2)
BOTH(rnorm3d, (x, y, z), 1 / length({x, y, z}), 2, 1)
BOTH(norm4d, (x, y, z, w), length({x, y, z, w}), 3, 2)
BOTH(rnorm4d, (x, y, z, w), 1 / length({x, y, z, w}), 2, 1)
// The guide gives these two no bound. Four squares, three sums and a root cannot lose more.
BOTH(norm, (4, several(x, y, z, w).values), length({x, y, z, w}), 4, 4)
BOTH(rnorm, (4, several(x, y, z, w).values), 1 / length({x, y, z, w}), 4, 4)
BOTH(exp10, (x), exp10l(x), 2, 1)
BOTH(sinpi, (x), sine_pi(x), 1, 2)
BOTH(cospi, (x), cosine_pi(x), 1, 2)
BOTH(erfinv, (x), inverse_erf(x), 2, 5)
BOTH(erfcinv, (x), inverse_erfc(x), 4, 6)
BOTH(erfcx, (x), scaled_erfc(x), 4, 4)
BOTH(normcdf, (x), normal_share(x), 5, 5)
BOTH(normcdfinv, (x), -std::sqrt(2.0L) * inverse_erfc(2 * x), 5, 8)
BOTH(cyl_bessel_i0, (x), modified_bessel(0, x), 6, 6)
BOTH(cyl_bessel_i1, (x), modified_bessel(1, x), 6, 6)
#define BESSEL(f) BOTH(f, (x), f##l(x), std::abs(x) < 8 ? 9 : absolute(2.2e-6), std::abs(x) < 8 ? 7 : absolute(5e-12))
BESSEL(j0)
BESSEL(j1)
BESSEL(y0)
BESSEL(y1)
// libdevice runs a recurrence in 2 / x, which overflows near 0.
BOTH(jn, (128, x), jnl(128, x), std::abs(x) < 1e-9 ? kAny : absolute(2.2e-6), std::abs(x) < 1e-9 ? kAny : absolute(5e-12))
BOTH(yn, (5, x), ynl(5, x), std::abs(x) < 5 ? 15 : absolute(2.2e-6), std::abs(x) > 7.5 ? absolute(5e-12) : kAny)
NEAR(sincosf, float, one_of_two<float>(n, [&](float* s, float* c) { sincosf(x, s, c); }), n % 2 ? std::cos(x) : std::sin(x), 2)
NEAR(sincos, double, one_of_two<double>(n, [&](double* s, double* c) { sincos(x, s, c); }), n % 2 ? std::cos(x) : std::sin(x), 2)
NEAR(sincospif, float, one_of_two<float>(n, [&](float* s, float* c) { sincospif(x, s, c); }), n % 2 ? cosine_pi(x) : sine_pi(x), 1)
NEAR(sincospi, double, one_of_two<double>(n, [&](double* s, double* c) { sincospi(x, s, c); }), n % 2 ? cosine_pi(x) : sine_pi(x), 2)
NEAR(integer_power, double, pow(x, n % 16), std::pow(x, n % 16), 2)

// The guide's "Intrinsic Functions".
NEAR(fast_divide, float, __fdividef(x, y), x / y, std::abs(y) >= 0x1p-126 && std::abs(y) <= 0x1p126 ? 2 : kAny)
NEAR(fast_exp, float, __expf(x), std::exp(x), 2 + std::floor(std::abs(1.173 * x)))
NEAR(fast_exp10, float, __exp10f(x), exp10l(x), 2 + std::floor(std::abs(2.97 * x)))
NEAR(fast_log, float, __logf(x), std::log(x), x >= 0.5 && x <= 2 ? absolute(std::exp2(-21.41)) : 3)
NEAR(fast_log2, float, __log2f(x), std::log2(x), x >= 0.5 && x <= 2 ? absolute(0x1p-22) : 2)
NEAR(fast_log10, float, __log10f(x), std::log10(x), x >= 0.5 && x <= 2 ? absolute(0x1p-24) : 3)
NEAR(fast_sin, float, __sinf(x), std::sin(x), std::abs(x) <= M_PI ? absolute(std::exp2(-21.41)) : kAny)
NEAR(fast_cos, float, __cosf(x), std::cos(x), std::abs(x) <= M_PI ? absolute(std::exp2(-21.19)) : kAny)
// These two are bounded through the ones that they are made of.
NEAR(fast_tan, float, __tanf(x), std::tan(x), std::abs(x) <= 1 ? absolute(0x1p-18) : kAny)
NEAR(fast_pow, float, __powf(x, y), std::pow(x, y), x > 0.1 && x < 10 && std::abs(y) < 4 ? 64 : kAny)
NEAR(rsqrt_rn, float, __frsqrt_rn(x), 1 / std::sqrt(x), 0)

SAME_REAL(sqrt, (x))
SAME_REAL(fma, (x, y, z))
SAME_REAL(fmod, (x, y))
SAME_REAL(fdim, (x, y))
SAME_REAL(fabs, (x))
SAME_REAL(copysign, (x, y))
SAME_REAL(nextafter, (x, y))
SAME_REAL(ldexp, (x, n))
SAME_REAL(scalbn, (x, n))
SAME_REAL(scalbln, (x, n))
SAME_REAL(logb, (x))
SAME_REAL(trunc, (x))
SAME_REAL(round, (x))
SAME_REAL(rint, (x))
SAME_REAL(nearbyint, (x))
SAME_REAL(ceil, (x))
SAME_REAL(floor, (x))
#define OF_REALS(T, suffix)                                                                                           \
  SAME(divide##suffix, T, x / y) \
  EXACT(remainder##suffix, T, remainder##suffix(x, y), signed_if_zero(std::remainder(x, y), x))                                                                                      \
  SAME(classify##suffix, T, (isnan(x) ? 1 : 0) + (isinf(x) ? 2 : 0) + (isfinite(x) ? 4 : 0) + (x == x && signbit(x) ? 8 : 0)) \
  EXACT(fmin##suffix, T, fmin##suffix(x, y), extreme(x, y, false))                                                    \
  EXACT(fmax##suffix, T, fmax##suffix(x, y), extreme(x, y, true))                                                     \
  EXACT(ilogb##suffix, T, ilogb##suffix(x), x == 0 || x != x ? INT_MIN : std::ilogb(x))                               \
  EXACT(llrint##suffix, T, llrint##suffix(x), clamped<long long>(x))                                                  \
  EXACT(llround##suffix, T, llround##suffix(x), clamped<long long>(std::round(x)))                                    \
  SAME(modf##suffix, T, one_of_two<T>(n, [&](T* fraction, T* whole) { *fraction = modf##suffix(x, whole); }))         \
  SAME(frexp##suffix, T, one_of_two<T>(n, [&](T* fraction, T* power) {                                                \
    int exponent = 0; *fraction = frexp##suffix(x, &exponent); *power = isfinite(x) ? exponent : 0; }))               \
  SAME(remquo##suffix, T, one_of_two<T>(n, [&](T* rest, T* last_bits) {                                               \
    int quotient = 0; *rest = remquo##suffix(x, y, &quotient); *last_bits = *rest == *rest ? quotient % 8 : 0; }))
OF_REALS(float, f)
OF_REALS(double, )
EXACT(saturate, float, __saturatef(x), x > 0 ? std::min(x, 1.0F) : 0.0F)

#define ROUNDED(f, T, arguments, expression)                                                \
  EXACT(f##_rn, T, __##f##_rn arguments, rounded(FE_TONEAREST, [&] { return expression; }))  \
  EXACT(f##_rz, T, __##f##_rz arguments, rounded(FE_TOWARDZERO, [&] { return expression; })) \
  EXACT(f##_ru, T, __##f##_ru arguments, rounded(FE_UPWARD, [&] { return expression; }))     \
  EXACT(f##_rd, T, __##f##_rd arguments, rounded(FE_DOWNWARD, [&] { return expression; }))
#define ROUNDED_ARITHMETIC(T, prefix)                                                                        \
  ROUNDED(prefix##add, T, (x, y), x + y) ROUNDED(prefix##sub, T, (x, y), x - y) ROUNDED(prefix##mul, T, (x, y), x * y) \
  ROUNDED(prefix##div, T, (x, y), x / y) ROUNDED(prefix##rcp, T, (x), 1 / x) ROUNDED(prefix##sqrt, T, (x), std::sqrt(x)) \
  ROUNDED(T##2int, T, (x), clamped<int>(x)) ROUNDED(T##2uint, T, (x), clamped<unsigned>(x))                  \
  ROUNDED(T##2ll, T, (x), clamped<long long>(x)) ROUNDED(T##2ull, T, (x), clamped<unsigned long long>(x))    \
  ROUNDED(ll2##T, int64_t, (x), static_cast<T>(x)) ROUNDED(ull2##T, uint64_t, (x), static_cast<T>(x))
ROUNDED_ARITHMETIC(float, f)
ROUNDED_ARITHMETIC(double, d)
ROUNDED(fmaf, float, (x, y, z), std::fma(x, y, z))
ROUNDED(fmaf_ieee, float, (x, y, z), std::fma(x, y, z))
ROUNDED(fma, double, (x, y, z), std::fma(x, y, z))
ROUNDED(double2float, double, (x), static_cast<float>(x))
ROUNDED(int2float, int, (x), static_cast<float>(x))
ROUNDED(uint2float, unsigned, (x), static_cast<float>(x))
EXACT(swap_halves, uint64_t, __double_as_longlong(__hiloint2double(__double2loint(__longlong_as_double(x)), __double2hiint(__longlong_as_double(x)))), std::rotl(x, 32))

// The divisor is kept from 0 and -1.
#define OF_INTEGERS(T, U)                                                                   \
  SAME(T##_quotient, T, static_cast<T>(x / (y == 0 || y == T(-1) ? T(3) : y)))              \
  SAME(T##_remainder, T, static_cast<T>(x % (y == 0 || y == T(-1) ? T(3) : y)))             \
  SAME(T##_by_constants, T, static_cast<T>(U(x / 7) + U(y % 1000) + U(z / 16) + U(w % 8)))  \
  SAME(T##_sums, T, static_cast<U>((1U * U(x) * U(y)) + U(z) - U(w)))                       \
  SAME(T##_shifts, T, static_cast<U>(U(x >> (unsigned(n) % (8 * sizeof(T)))) ^ (U(y) << (unsigned(n) % (8 * sizeof(T)))))) \
  SAME(T##_order, T, (x < y ? 1 : 0) + (x == z ? 2 : 0) + (z >= w ? 4 : 0))                 \
  SAME(T##_to_float, T, static_cast<float>(x))                                              \
  SAME(T##_to_double, T, static_cast<double>(x))                                            \
  SAME(T##_of_double, double, fabs(x) < ldexp(1.0, (8 * sizeof(T)) - 1) ? static_cast<T>(T(-1) < T(1) ? x : fabs(x)) : T())
OF_INTEGERS(int16_t, uint16_t)
OF_INTEGERS(uint16_t, uint16_t)
OF_INTEGERS(int32_t, uint32_t)
OF_INTEGERS(uint32_t, uint32_t)
OF_INTEGERS(int64_t, uint64_t)
OF_INTEGERS(uint64_t, uint64_t)
OF_INTEGERS(Int128, Uint128)
OF_INTEGERS(Uint128, Uint128)

EXACT(brev, unsigned, __brev(x), reversed(x))
EXACT(brevll, uint64_t, __brevll(x), reversed(x))
EXACT(clz, unsigned, __clz(x), std::countl_zero(x))
EXACT(clzll, uint64_t, __clzll(x), std::countl_zero(x))
EXACT(ffs, unsigned, __ffs(x), x ? std::countr_zero(x) + 1 : 0)
EXACT(ffsll, uint64_t, __ffsll(x), x ? std::countr_zero(x) + 1 : 0)
EXACT(popc, unsigned, __popc(x), std::popcount(x))
EXACT(popcll, uint64_t, __popcll(x), std::popcount(x))
EXACT(byte_perm, unsigned, __byte_perm(x, y, z), chosen_bytes(uint64_t{y} << 32 | x, z))
EXACT(funnel_left, unsigned, __funnelshift_l(x, y, z), unsigned((uint64_t{y} << 32 | x) << (z % 32) >> 32))
EXACT(funnel_left_clamped, unsigned, __funnelshift_lc(x, y, z), unsigned((uint64_t{y} << 32 | x) << std::min(z, 32U) >> 32))
EXACT(funnel_right, unsigned, __funnelshift_r(x, y, z), unsigned((uint64_t{y} << 32 | x) >> (z % 32)))
EXACT(funnel_right_clamped, unsigned, __funnelshift_rc(x, y, z), unsigned((uint64_t{y} << 32 | x) >> std::min(z, 32U)))
EXACT(hadd, int, __hadd(x, y), int((int64_t{x} + y) >> 1))
EXACT(rhadd, int, __rhadd(x, y), int((int64_t{x} + y + 1) >> 1))
EXACT(uhadd, unsigned, __uhadd(x, y), unsigned((int64_t{x} + y) >> 1))
EXACT(urhadd, unsigned, __urhadd(x, y), unsigned((int64_t{x} + y + 1) >> 1))
EXACT(mul24, int, __mul24(x, y), int(int64_t{x << 8 >> 8} * (y << 8 >> 8)))
EXACT(umul24, unsigned, __umul24(x, y), (x << 8 >> 8) * (y << 8 >> 8))
EXACT(mulhi, int, __mulhi(x, y), int(int64_t{x} * y >> 32))
EXACT(umulhi, unsigned, __umulhi(x, y), unsigned(uint64_t{x} * y >> 32))
EXACT(mul64hi, int64_t, __mul64hi(x, y), int64_t(Int128{x} * y >> 64))
EXACT(umul64hi, uint64_t, __umul64hi(x, y), uint64_t(Uint128{x} * y >> 64))
EXACT(sad, int, __sad(x, y, z), unsigned(std::abs(int64_t{x} - y) + z))
EXACT(usad, unsigned, __usad(x, y, z), unsigned(std::abs(int64_t{x} - y) + z))
EXACT(extremes, int, min(x, y) ^ max(z, w) ^ abs(x | 1) ^ umin(x, z) ^ umax(y, w),
      std::min(x, y) ^ std::max(z, w) ^ std::abs(x | 1) ^ std::min<unsigned>(x, z) ^ std::max<unsigned>(y, w))
EXACT(long_extremes, int64_t, llmin(x, y) ^ llmax(z, w) ^ llabs(x | 1) ^ ullmin(x, z) ^ ullmax(y, w),
      std::min(x, y) ^ std::max(z, w) ^ std::abs(x | 1) ^ std::min<uint64_t>(x, z) ^ std::max<uint64_t>(y, w))

// Each part of a word by itself: a and b are those of x and y, and `fit` saturates.
#define PARTS(f, arguments, sign, expression)                                                                 \
  EXACT(f##2, unsigned, __##f##2 arguments, by_parts<sign##16_t>(x, y, [](int a, [[maybe_unused]] int b, [[maybe_unused]] auto fit) { return expression; })) \
  EXACT(f##4, unsigned, __##f##4 arguments, by_parts<sign##8_t>(x, y, [](int a, [[maybe_unused]] int b, [[maybe_unused]] auto fit) { return expression; }))
#define COMPARED(name, sign, test) PARTS(vcmp##name, (x, y), sign, test ? -1 : 0) PARTS(vset##name, (x, y), sign, test ? 1 : 0)
#define SIGNED_OR_NOT(letter, sign)                                                                           \
  PARTS(vabsdiff##letter, (x, y), sign, std::abs(a - b))                                                      \
  PARTS(vadd##letter##s, (x, y), sign, fit(a + b)) PARTS(vsub##letter##s, (x, y), sign, fit(a - b))           \
  PARTS(vavg##letter, (x, y), sign, (a + b + (a + b < 0 ? -1 : 1)) / 2)                                       \
  PARTS(vmax##letter, (x, y), sign, std::max(a, b)) PARTS(vmin##letter, (x, y), sign, std::min(a, b))         \
  COMPARED(ge##letter, sign, a >= b) COMPARED(gt##letter, sign, a > b)                                        \
  COMPARED(le##letter, sign, a <= b) COMPARED(lt##letter, sign, a < b)                                        \
  EXACT(vsad##letter##2, unsigned, __vsad##letter##2(x, y), distance<sign##16_t>(x, y))                       \
  EXACT(vsad##letter##4, unsigned, __vsad##letter##4(x, y), distance<sign##8_t>(x, y))
SIGNED_OR_NOT(s, int)
SIGNED_OR_NOT(u, uint)
COMPARED(eq, int, a == b)
COMPARED(ne, int, a != b)
PARTS(vabs, (x), int, std::abs(a))
PARTS(vabsss, (x), int, fit(std::abs(a)))
PARTS(vneg, (x), int, -a)
PARTS(vnegss, (x), int, fit(-a))
PARTS(vadd, (x, y), int, a + b)
PARTS(vsub, (x, y), int, a - b)
PARTS(vhaddu, (x, y), uint, (a + b) / 2)

// NVIDIA's headers have these twice: as PTX, and as C++ for the host.
#define NARROW(name, T)                                                                                    \
  SAME(name##_rn, float, __float2##name##_rn(x)) SAME(name##_rz, float, __float2##name##_rz(x))            \
  SAME(name##_ru, float, __float2##name##_ru(x)) SAME(name##_rd, float, __float2##name##_rd(x))            \
  SAME(name##_of_double, double, __double2##name(x)) SAME(name##_of_int, int, __int2##name##_rn(x))        \
  SAME(name##_of_long, int64_t, __ll2##name##_rn(x)) SAME(name##_to_float, T, __##name##2float(x))         \
  SAME(name##_to_int, T, __##name##2int_rz(x)) SAME(name##_to_unsigned_long, T, __##name##2ull_rz(x))      \
  SAME(name##_sum, T, __hadd(x, y)) SAME(name##_difference, T, __hsub(x, y)) SAME(name##_product, T, __hmul(x, y)) \
  SAME(name##_quotient, T, __hdiv(x, y)) SAME(name##_saturated, T, __hadd_sat(x, y))                       \
  SAME(name##_least, T, __hmin(x, y)) SAME(name##_most_or_nan, T, __habs(__hmax_nan(x, y)))                        \
  SAME(name##_order, T, (__hlt(x, y) ? 1 : 0) + (__hgeu(x, y) ? 2 : 0) + (__hne(x, y) ? 4 : 0))
NARROW(half, __half)
NARROW(bfloat16, __nv_bfloat16)
#define FP8(format)                                                                      \
  SAME(format##_of_float, float, __nv_cvt_float_to_fp8(x, __NV_SATFINITE, __NV_##format)) \
  SAME(format##_to_half, uint16_t, __half(__nv_cvt_fp8_to_halfraw(x & 0xff, __NV_##format)))
FP8(E4M3)
FP8(E5M2)
// NOLINTEND(bugprone-macro-parentheses)
