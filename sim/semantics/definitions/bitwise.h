// Moves, logic, shifts and bit fields: PTX ISA 9.7.1, 9.7.8, mov and prmt.
#pragma once

#include <functional>

#include "sim/semantics/definitions/definition.h"

namespace softwarp::semantics {

constexpr uint32_t kNotFound = ~uint32_t{0};

template <class Value, class Amount>
Value shift_left(Value a, Amount amount) {
  using T = Element<Value>;
  return choose(amount < kBitsOf<T>, a << as<T>(amount & (kBitsOf<T> - 1)), 0);
}

template <class Value, class Amount>
Value shift_right(Value a, Amount amount) {
  using T = Element<Value>;
  const auto shifted = as<Stored<T>>(a) >> as<RawBits<T>>(lesser(amount, kBitsOf<Stored<T>> - 1));
  return as<T>(std::is_signed_v<T> ? shifted : choose(amount < kBitsOf<Stored<T>>, shifted, 0));
}

inline uint32_t find_nth_set_bit(uint32_t mask, uint32_t base, int32_t offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) ? base : kNotFound;
  int64_t left = std::abs(int64_t{offset});
  for (uint32_t position = base; position < 32; position += offset > 0 ? 1 : -1) {
    if ((mask >> position & 1) && --left == 0) return position;
  }
  return kNotFound;
}

// Swaps neighbouring bits, then pairs, then nibbles and so on.
template <class Value>
Value reverse_bits(Value a) {
  using T = Element<Value>;
#pragma GCC unroll 6
  for (unsigned width = 1; width < kBitsOf<T>; width *= 2) {
    const T lower = ~T{0} / ((T{1} << width) + 1);
    a = ((a & lower) << width) | (a >> width & lower);
  }
  return a;
}

// A position or a length of bfe or bfi. The manual takes its low 8 bits, but for 64-bit values a card takes
// them all.
template <class T, class Word>
Word field_count(Word operand) {
  return sizeof(T) == 8 ? lesser(operand, 64U) : operand & 0xff;
}

template <class Bits, class Word>
auto ones_from(Word position) {
  return choose(position < kBitsOf<Bits>, ~Bits{0} << as<Bits>(position & (kBitsOf<Bits> - 1)), 0);
}

template <class Value, class Word>
Value extract_field(Value a, Word position, Word length) {
  using T = Element<Value>;
  const auto outside = as<T>(ones_from<RawBits<T>>(length));
  const Value shifted = shift_right(a, position);
  if constexpr (!std::is_signed_v<T>) return shifted & ~outside;
  return choose((length != 0) & ((shift_right(a, position + length - 1) & 1) != 0), shifted | outside,
                shifted & ~outside);
}

template <bool kClamps, class Word>
Word limited(Word count) {
  return kClamps ? lesser(count, 32U) : count & 31;
}

// A tree of choices between the table's bits, most of which a constant table folds away.
template <class Word>
Word look_up(Word a, Word b, Word c, Word table) {
  const auto mix = [](Word by, Word if_set, Word if_clear) { return (by & if_set) | (~by & if_clear); };
  const auto pair = [&](unsigned row) {
    return mix(c, 0 - (table >> (row + 1) & 1), 0 - (table >> row & 1));
  };
  return mix(a, mix(b, pair(6), pair(4)), mix(b, pair(2), pair(0)));
}

template <class Word>
Word permute(Word a, Word b, Word selectors) {
  const auto part = [&](unsigned i) {
    const Word selector = selectors >> (4 * i);
    const Word byte = choose((selector & 4) != 0, b, a) >> (8 * (selector & 3)) & 0xff;
    return choose((selector & 8) != 0, (byte >> 7) * 0xff, byte) << (8 * i);
  };
  return part(0) | part(1) | part(2) | part(3);
}

// The manual's table of modes, as generic selectors.
inline uint32_t selectors_for_mode(const Instruction& prmt, uint32_t control) {
  using Table = std::array<uint32_t, 4>;
  Table table = {0x1010, 0x3232, 0x1010, 0x3232};
  if (prmt.has(Modifier::F4e)) table = {0x3210, 0x4321, 0x5432, 0x6543};
  if (prmt.has(Modifier::B4e)) table = {0x5670, 0x6701, 0x7012, 0x0123};
  if (prmt.has(Modifier::Rc8)) table = {0x0000, 0x1111, 0x2222, 0x3333};
  if (prmt.has(Modifier::Ecl)) table = {0x3210, 0x3211, 0x3222, 0x3333};
  if (prmt.has(Modifier::Ecr)) table = {0x0000, 0x1110, 0x2210, 0x3210};
  return table[control & 3];
}

template <template <class> class Of, class Logic>
auto logic(const Instruction& instruction, const auto& engine) {
  if (instruction.type == Type::Pred) return engine.template on_flags<2>(Logic{});
  return with_raw_bits(instruction.type, [&]<class T>() {
    return engine.on_lanes([](Of<T> a, Of<T> b) { return Logic{}(a, b); });
  });
}

DEFINITION(Mov) {
  if (instruction.type == Type::Pred) return engine.template on_flags<1>(std::identity{});
  return with_raw_bits(instruction.type,
                       [&]<class T>() { return engine.on_lanes([](Of<T> a) { return a; }); });
}

// The parts' width follows from their number.
auto with_parts(const Instruction& instruction, size_t count, auto select) {
  const auto of = [&]<class Whole, class Part>() {
    return select.template operator()<Whole, Part, sizeof(Whole) / sizeof(Part)>();
  };
  if (instruction.type == Type::B64)
    return count == 2 ? of.template operator()<uint64_t, uint32_t>()
                      : of.template operator()<uint64_t, uint16_t>();
  if (instruction.type == Type::B32)
    return count == 2 ? of.template operator()<uint32_t, uint16_t>()
                      : of.template operator()<uint32_t, uint8_t>();
  return of.template operator()<uint16_t, uint8_t>();
}

DEFINITION(Pack) {
  return with_parts(instruction, instruction.sources.size(), [&]<class Whole, class T, size_t kCount>() {
    static constexpr auto kPlaced = [](Of<T> part, unsigned place) {
      return as<RawBits<Whole>>(part) << (place * kBitsOf<T>);
    };
    if constexpr (kCount == 2) {
      return engine.on_lanes([](Of<T> x, Of<T> y) { return kPlaced(x, 0) | kPlaced(y, 1); });
    } else {
      return engine.on_lanes([](Of<T> x, Of<T> y, Of<T> z, Of<T> w) {
        return kPlaced(x, 0) | kPlaced(y, 1) | kPlaced(z, 2) | kPlaced(w, 3);
      });
    }
  });
}

DEFINITION(Unpack) {
  return with_parts(instruction, instruction.dests.size(), [&]<class Whole, class Part, size_t kCount>() {
    return engine.on_lanes([](Of<RawBits<Whole>> whole) {
      const auto part = [&](unsigned place) { return as<uint32_t>(whole >> (place * kBitsOf<Part>)); };
      if constexpr (kCount == 2) {
        return std::tuple{part(0), part(1)};
      } else {
        return std::tuple{part(0), part(1), part(2), part(3)};
      }
    });
  });
}

DEFINITION(And) { return logic<Of, std::bit_and<>>(instruction, engine); }
DEFINITION(Or) { return logic<Of, std::bit_or<>>(instruction, engine); }
DEFINITION(Xor) { return logic<Of, std::bit_xor<>>(instruction, engine); }

DEFINITION(Not) {
  if (instruction.type == Type::Pred) return engine.template on_flags<1>(std::bit_not<>{});
  return with_raw_bits(instruction.type,
                       [&]<class T>() { return engine.on_lanes([](Of<T> a) { return ~a; }); });
}

DEFINITION(Cnot) {
  return with_integer(instruction.type,
                      [&]<class T>() { return engine.rarely([](Of<T> a) { return as<T>(a == 0); }); });
}

DEFINITION(Lop3) {
  return engine.on_lanes([](Of<uint32_t> a, Of<uint32_t> b, Of<uint32_t> c, Of<uint32_t> table) {
    return look_up(a, b, c, table);
  });
}

DEFINITION(Shl) {
  return with_raw_bits(instruction.type, [&]<class T>() {
    return engine.on_lanes([](Of<T> a, Of<uint32_t> amount) { return shift_left(a, amount); });
  });
}

DEFINITION(Shr) {
  return with_integer(instruction.type, [&]<class T>() {
    return engine.on_lanes([](Of<T> a, Of<uint32_t> amount) { return shift_right(a, amount); });
  });
}

DEFINITION(Shf) {
  return with_flag(instruction.has(Modifier::Clamp), [&]<bool kClamps>() {
    return with_flag(instruction.has(Modifier::Left), [&]<bool kLeft>() {
      return engine.on_lanes([](Of<uint32_t> low, Of<uint32_t> high, Of<uint32_t> amount) {
        const auto right = kLeft ? 32 - limited<kClamps>(amount) : limited<kClamps>(amount);
        return shift_left(high, 32 - right) | shift_right(low, right);
      });
    });
  });
}

DEFINITION(Popc) {
  return with_raw_bits(instruction.type,
                       [&]<class T>() { return engine.on_lanes([](Of<T> a) { return count_ones(a); }); });
}

DEFINITION(Clz) {
  return with_raw_bits(instruction.type,
                       [&]<class T>() { return engine.on_lanes([](Of<T> a) { return leading_zeros(a); }); });
}

DEFINITION(Bfind) {
  return with_32_or_64_bits(instruction.type, [&]<class T>() {
    return with_flag(instruction.has(Modifier::ShiftAmt), [&]<bool kFromTop>() {
      return engine.rarely([](Of<T> a) {
        const auto zeros =
            leading_zeros(as<RawBits<T>>(std::is_signed_v<T> ? a ^ (a >> (kBitsOf<T> - 1)) : a));
        return choose(zeros == kBitsOf<T>, kNotFound, kFromTop ? zeros : kBitsOf<T> - 1 - zeros);
      });
    });
  });
}

DEFINITION(Fns) {
  return engine.per_lane([](const Instruction&, uint32_t mask, uint32_t base, int32_t offset) {
    return find_nth_set_bit(mask, base, offset);
  });
}

DEFINITION(Brev) {
  return with_raw_bits(instruction.type,
                       [&]<class T>() { return engine.on_lanes([](Of<T> a) { return reverse_bits(a); }); });
}

DEFINITION(Bfe) {
  return with_32_or_64_bits(instruction.type, [&]<class T>() {
    return engine.on_lanes([](Of<T> a, Of<uint32_t> position, Of<uint32_t> length) {
      return extract_field(a, field_count<T>(position), field_count<T>(length));
    });
  });
}

DEFINITION(Bfi) {
  return with_raw_bits(instruction.type, [&]<class T>() {
    return engine.on_lanes([](Of<T> field, Of<T> into, Of<uint32_t> position, Of<uint32_t> length) {
      const auto mask = shift_left(~ones_from<T>(field_count<T>(length)), field_count<T>(position));
      return (into & ~mask) | (shift_left(field, field_count<T>(position)) & mask);
    });
  });
}

DEFINITION(Szext) {
  return with_type<int32_t, uint32_t>(4, ir::is_signed(instruction.type), [&]<class T>() {
    return with_flag(instruction.has(Modifier::Clamp), [&]<bool kClamps>() {
      return engine.rarely(
          [](Of<T> a, Of<uint32_t> width) { return extract_field(a, width & 0, limited<kClamps>(width)); });
    });
  });
}

DEFINITION(Bmsk) {
  return with_flag(instruction.has(Modifier::Clamp), [&]<bool kClamps>() {
    return engine.rarely([](Of<uint32_t> position, Of<uint32_t> width) {
      return shift_left(~ones_from<uint32_t>(limited<kClamps>(width)), limited<kClamps>(position));
    });
  });
}

DEFINITION(Prmt) {
  if (instruction.modifiers == ir::Modifiers{})
    return engine.on_lanes([](Of<uint32_t> a, Of<uint32_t> b, Of<uint32_t> c) { return permute(a, b, c); });
  return engine.per_lane([](const Instruction& prmt, uint32_t a, uint32_t b, uint32_t c) {
    return permute(a, b, selectors_for_mode(prmt, c));
  });
}

}  // namespace softwarp::semantics
