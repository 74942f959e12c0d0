// When two accesses race. This is the whole rule; the rest only finds the pairs that are worth asking about.
// It follows "Conflict and Data-races" and "Morally strong operations" in PTX ISA chapter 8.
#pragma once

#include "sim/tools/check/sites.h"

namespace softwarp::check {

// Both are atomic, volatile or the like, and each one's scope includes the other's thread.
inline bool are_morally_strong(const Site& a, const Site& b, Scope distance) {
  return a.is_strong && b.is_strong && std::min(a.scope, b.scope) >= distance;
}

// `pair` is an earlier and a later access to one word. Its questions get dearer from top to bottom.
template <class Pair>
bool is_race(const Pair& pair) {
  if (!pair.share_a_byte()) return false;
  if (!pair.one_writes()) return false;
  // Program order, a barrier, a flag with its fence or a wait puts the earlier one first.
  if (pair.happens_before()) return false;
  if (are_morally_strong(pair.earlier_site(), pair.later_site(), pair.distance())) return false;
  // A read is over once its value has gone into a vote or a shuffle, so the lanes that were there may write.
  if (pair.has_exchanged_what_it_read()) return false;
  // Here we are kinder than PTX, since real code often has many threads store one value.
  return !pair.order_cannot_change_value();
}

}  // namespace softwarp::check
