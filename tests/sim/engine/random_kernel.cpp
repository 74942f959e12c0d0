// Most results go to new registers, as in a compiler's output, so that many are uniform or affine.
#include "tests/sim/engine/random_kernel.h"

#include <map>
#include <random>
#include <utility>
#include <vector>

#include "support/text.h"

namespace softwarp::test {
namespace {

// A spelling, then a letter for the result and for each source: p for a predicate, h, r and d for 16, 32 and
// 64 bits, f and g for floats of 32 and 64, and n for a small number. In a spelling, [a|b] is either.
constexpr std::string_view kForms =
    "[add|sub|mul.lo].s32 rrr;[add|sub].u32 rrn;mad.lo.s32 rrnr;[and|or|xor].b32 rrr;[and|or|xor].b32 rrn;"
    "[shl.b32|shr.u32|shr.s32] rrn;[not.b32|neg.s32|abs.s32|mov.b32|popc.b32|clz.b32|brev.b32] rr;"
    "[mul.hi|div|rem|min|max|shr].[u|s]32 rrr;[div|rem].[u|s]32 rrn;mul.wide.[u|s]32 drn;mad.wide.[u|s]32 "
    "drrd;"
    "cvt.[u|s]64.[u|s]32 dr;cvt.u32.u64 rd;[add|sub|mul.lo|min|max|div|mul.hi].[u|s]64 ddd;[and|or|xor].b64 "
    "ddd;"
    "[shl.b64|shr.u64|shr.s64] ddn;[popc|clz].b64 rd;bfe.[u|s]32 rrnn;bfe.[u|s]64 ddrn;bfi.b32 rrrnn;"
    "[prmt|shf.l.wrap|shf.r.clamp|shf.l.clamp].b32 rrrr;lop3.b32 rrrrn;[sad.u32|dp4a.s32.u32] rrrr;"
    "cvt.[u|s]16.[u|s][8|32] hr;cvt.[u|s]32.[u|s]16 rh;[add|mul.lo|mul.hi|div|rem|min|max].[u|s]16 hhh;"
    "[shl.b16|shr.u16|shr.s16] hhn;mul.wide.[u|s]16 rhh;setp.[lt|ge|eq].[u|s]16 phh;"
    "setp.[eq|ne|lt|le|gt|ge].[u|s]32 prr;setp.[eq|lt|ge].[u|s]32 prn;setp.[lt|ne].[u|s]64 pdd;"
    "[and|or|xor].pred ppp;[not|mov].pred pp;selp.b32 rrrp;selp.b32 rnnp;selp.b64 dddp;"
    "[add|sub|mul][|.rn|.rz][|.ftz][|.sat].f32 fff;fma.rn[|.ftz].f32 "
    "ffff;[min|max|div.rn|div.approx][|.ftz].f32 fff;"
    "[neg|abs|sqrt.rn|rcp.rn|rsqrt.approx|ex2.approx][|.ftz].f32 ff;copysign.f32 fff;selp.f32 fffp;mov.f32 "
    "ff;"
    "setp.[lt|geu|ne|equ|nan][|.ftz].f32 pff;cvt.rn.f32.[u|s]32 fr;cvt.rn.f32.[u|s]64 fd;mov.b32 rf;mov.b32 "
    "fr;"
    "cvt.[rni|rzi|rmi|rpi][|.ftz].[u|s]32.f32 rf;cvt.[rni|rmi|rzi][|.ftz][|.sat].f32.f32 ff;cvt.f64.f32 gf;"
    "cvt.rn.f32.f64 fg;[add|sub|mul|div.rn|min|max|copysign].f64 ggg;fma.rn.f64 gggg;[neg|abs|sqrt.rn].f64 "
    "gg;"
    "cvt.rzi.[u|s]32.f64 rg;cvt.rn.f64.[u|s]32 gr;setp.[gt|neu].f64 pgg;mov.b64 dg;mov.b64 gd;selp.f64 gggp;"
    "[add|sub|mul|min|max].[f16|bf16] hhh;[add|mul][|.ftz][|.sat].f16x2 rrr;fma.rn[|.relu].[f16|bf16] hhhh;"
    "fma.rn.[f16x2|bf16x2] rrrr;[neg|abs|tanh.approx].[f16|bf16] hh;ex2.approx.f16x2 rr;setp.[lt|neu].f16 "
    "phh;"
    "cvt.[rn|rz].[f16|bf16].f32 hf;cvt.f32.[f16|bf16] fh;cvt.rn.[f16x2|bf16x2].f32 "
    "rff;cvt.rzi.[s32|u8|s16].[f16|bf16] rh;cvt.rn.f16.[s32|u8] hr;cvt.rzi.[s8|u8|s16].f32 rf;"
    "[lg2|sin|cos|rcp|sqrt].approx[|.ftz].f32 ff;tanh.approx.f32 ff;[add|mul|div].[rm|rp].f32 fff;"
    "fma.[rz|rm|rp].f64 gggg;cvt.[rz|rm|rp].f32.[u|s]32 fr;[add|sub].cc.u32 rrr;[addc|subc][|.cc].u32 rrr";

constexpr std::string_view kAtomics =
    "[add.u32|inc.u32|dec.u32|exch.b32|min.s32] rr;add.f32 ff;add.f64 gg;add.noftz.[f16x2|bf16x2] rr;add.u64 "
    "dd;cas.b32 rrr";

constexpr std::string_view kKinds = "phrdfg";
constexpr int kLargestIndex = 4000;

// Their results depend on their arguments alone. They loop, recurse, return early and write through a
// pointer.
constexpr std::string_view kFunctions =
    ".func (.reg .b32 y) mix(.reg .b32 x) { .reg .pred %q; mov.b32 y, x; again: mad.lo.u32 y, y, 33, 7;"
    "shr.u32 x, x, 9; setp.ne.u32 %q, x, 0; @%q bra again; ret; }"
    ".func (.reg .b32 y) nest(.reg .b32 x) { .local .b32 kept; .reg .pred %q; .reg .b32 %t; mov.b32 y, x;"
    "and.b32 %t, x, 3; setp.eq.u32 %q, %t, 0; @%q ret; st.local.u32 [kept], x; shr.u32 x, x, 5;"
    "call (y), nest, (x); setp.eq.u32 %q, %t, 1; @%q bra last; call (y), mix, (y);"
    "last: ld.local.u32 %t, [kept]; mad.lo.u32 y, y, 5, %t; ret; }"
    ".func bump(.reg .b64 at, .reg .b32 x) { .reg .b32 %t; ld.u32 %t, [at]; add.u32 %t, %t, x; st.u32 [at], "
    "%t; ret; }"
    ".func (.reg .b32 y) ballot(.reg .b32 x) { .reg .pred %q; setp.lt.s32 %q, x, 9; bar.sync 0; "
    "vote.sync.ballot.b32 y, %q, -1; ret; }";

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  RandomKernel run() {
    const std::vector<ir::Dim3> blocks = {{32}, {64},   {128},   {16, 8}, {8, 8}, {8, 4, 3}, {4, 16}, {48},
                                          {70}, {7, 9}, {32, 2}, {24, 4}, {5},    {1},       {33}};
    const ir::Dim3 block = pick(blocks);
    start();
    statements(4 + below(16), 0, true);
    finish();
    std::string registers = ".reg .b64 %base, %middle, %own; .reg .b32 %thread, %id, %sum;";
    for (const char kind : kKinds)
      registers += text(".reg .{} %{}<{}>;", type_of(kind), kind, made_[kind] + 1);
    return {text("{} .visible .entry k(.param .u64 memory) {{ .shared .align 16 .b32 tile[1024], bins[16];"
                 ".local .align 16 .b32 stack[16]; {}\n{}}}",
                 kFunctions, registers, code_),
            {1 + static_cast<uint32_t>(below(3))},
            block};
  }

 private:
  struct Index {
    std::string name;
    int largest;
  };

  int below(size_t limit) { return static_cast<int>(random_() % limit); }
  bool one_in(int n) { return below(n) == 0; }
  template <class T>
  T pick(const std::vector<T>& options) {
    return options[below(options.size())];
  }
  std::string spell(std::string_view pattern) {
    std::string spelling(pattern);
    for (size_t open = 0; (open = spelling.find('[')) != std::string::npos;) {
      const std::string options = spelling.substr(open + 1, spelling.find(']') - open - 1);
      spelling.replace(open, options.size() + 2, pick(split(options, '|')));
    }
    return spelling;
  }
  void add(const std::string& line) { code_ += line + '\n'; }
  std::string label() { return text("L{}", ++labels_); }

  static std::string_view type_of(char kind) {
    constexpr std::array<std::string_view, 6> kTypes = {"pred", "b16", "b32", "b64", "f32", "f64"};
    return kTypes[kKinds.find(kind)];
  }
  // One that no random instruction will touch.
  std::string own_register(char kind) { return text("%{}{}", kind, ++made_[kind]); }
  std::string result(char kind) {
    std::vector<std::string>& pool = pools_[kind];
    return !pool.empty() && one_in(5) ? pick(pool) : pool.emplace_back(own_register(kind));
  }
  std::string any(char kind) {
    const std::vector<std::string>& pool = pools_[kind];
    return one_in(2) ? pick(pool) : pool[pool.size() - 1 - below(std::min<size_t>(pool.size(), 3))];
  }
  std::string source(char kind) {
    if (kind == 'n') return spell("[0|1|2|3|4|5|7|8|15|16|31|32|40|202|255]");
    if (kind == 'r' && one_in(5)) return spell("[-1|-5|-32|0x7ffffff0|0x80000000|0x10001|1000]");
    if (kind == 'f' && one_in(6))
      return spell("0f[00000000|80000000|3f800000|7f800000|7fc00001|00000002|4f000000]");
    return kind == 'r' && one_in(3) ? pick(indices_).name : any(kind);
  }
  std::string guard() { return one_in(8) ? spell("@[|!]") + any('p') + ' ' : ""; }

  void start() {
    add("ld.param.u64 %base, [memory]; add.u64 %middle, %base, 1024; mov.u32 %sum, 0;");
    add("mad.lo.u32 %thread, %tid.z, %ntid.y, %tid.y; mad.lo.u32 %thread, %thread, %ntid.x, %tid.x;");
    add(text("mad.lo.u32 %id, %ctaid.x, 128, %thread; add.u64 %own, %base, {};", RandomKernel::kInputBytes));
    indices_ = {{"%thread", 127}, {"%id", 383}};
    for (const char* special : {"tid.x", "tid.y", "ctaid.x", "laneid", "ntid.x"}) {
      indices_.push_back({own_register('r'), 128});
      add(text("mov.u32 {}, %{};", indices_.back().name, special));
    }
    for (int i = 0; i < 4; ++i) add(text("st.local.v4.u32 [stack+{}], {{%id, 1, %thread, -7}};", 16 * i));
    add("add.cc.u32 %sum, 0, 0;");
    add(text("mov.u32 {}, %id;", result('r')));
    // The rest start from one word of input, or from an index.
    const std::string word = result('r');
    add(text("mad.wide.u32 %d0, {}, 4, %base; ld.global.u32 {}, [%d0];", pick(indices_).name, word));
    for (const std::string_view start : {"hcvt.u16.u32", "dcvt.s64.s32", "fmov.b32", "gcvt.rn.f64.s32"})
      add(text("{} {}, {};", start.substr(1), result(start[0]), one_in(3) ? pick(indices_).name : word));
    add(text("setp.lt.u32 {}, {}, {};", result('p'), pick(indices_).name, below(40)));
  }

  void finish() {
    for (int i = 0; i < 6; ++i) observe();
    store("%sum", "b32", 4);
    add("end: ret;");
  }

  // Each store has 16 bytes for each thread.
  std::string store(const std::string& value, std::string_view type, int size, const std::string& when = "") {
    const std::string address = own_register('d');
    add(text("mad.wide.u32 {}, %id, {}, %own;", address,
             one_in(3) ? pick<int>({16, std::min(2 * size, 16), size < 8 ? 3 * size : size}) : size));
    const std::string place = text("[{}+{}]", address, 384 * 16 * stores_++);
    add(text("{}st{}.{} {}, {};", when, spell("[.global|.global|]"), type, place, value));
    return place;
  }

  void observe() {
    const char kind = kKinds[below(kKinds.size())];
    const std::string bits = own_register('r');
    if (kind == 'p') add(text("selp.b32 {}, 1, 2, {};", bits, any(kind)));
    if (kind == 'h') add(text("cvt.u32.u16 {}, {};", bits, any(kind)));
    if (kind == 'r' || kind == 'f') add(text("mov.b32 {}, {};", bits, any(kind)));
    if (kind == 'd' || kind == 'g') {
      const std::string high = own_register('r');
      add(text("mov.b64 {{{0}, {1}}}, {2}; mad.lo.u32 {0}, {1}, 77, {0};", bits, high, any(kind)));
    }
    add(text("mad.lo.u32 %sum, %sum, 31, {};", bits));
  }

  void compute() {
    const std::vector<std::string_view> form = split(pick(split(kForms, ';')), ' ');
    std::string sources;
    for (const char kind : form[1].substr(1)) sources += ", " + source(kind);
    const std::string start = guard() + spell(form[0]);
    add(text("{} {}{};", start, result(form[1][0]), sources));
  }

  // From 0 to `largest`.
  std::string index(int largest) {
    const Index a = pick(indices_);
    const Index b = pick(indices_);
    const int factor = pick<int>({0, 1, 1, 2, 3, 4, 16});
    const std::string name = own_register('r');
    if (const int bound = (a.largest * factor) + b.largest; bound <= largest && !one_in(4)) {
      add(text("mad.lo.u32 {}, {}, {}, {};", name, a.name, factor, b.name));
      indices_.push_back({name, bound});
    } else {
      add(text("and.b32 {}, {}, {};", name, source('r'), largest));
    }
    return name;
  }

  void load(char kind, std::string_view space, const std::string& base, int largest_index) {
    const std::string type = kind == 'r' ? spell("[u32|u32|u8|s8|u16|s16]") : std::string(type_of(kind));
    const int count = type.ends_with("64") ? pick<int>({1, 2}) : pick<int>({1, 1, 1, 2, 4});
    const int size = count * std::stoi(type.substr(1)) / 8;
    const bool is_short = space == ".shared";
    const std::string address = own_register(is_short ? 'r' : 'd');
    add(text("mad.{} {}, {}, {}, {};", is_short ? "lo.u32" : spell("wide.[u|s]32"), address,
             index(largest_index), size, base));
    for (int left = pick<int>({1, 1, 2, 3}); left > 0; --left) {
      const std::string when = guard();
      std::vector<std::string> dests = {result(kind)};
      while (std::ssize(dests) < count) dests.push_back(pools_[kind].emplace_back(own_register(kind)));
      add(text("{}ld{}{}.{} {}{}{}, [{}+{}];", when, space, count == 1 ? "" : text(".v{}", count), type,
               count == 1 ? "" : "{", join(dests, ", "), count == 1 ? "" : "}", address,
               size * (below(9) - (base == "%middle" ? 4 : 0))));
    }
  }

  void load_input(char kind) { load(kind, spell("[.global|.global|]"), "%middle", kLargestIndex); }

  void store_output() {
    switch (below(5)) {
      case 0: store(any('h'), "u8", 1, guard()); break;
      case 1: store(any('g'), "f64", 8, guard()); break;
      case 2: store(text("{{{}, {}}}", any('h'), any('h')), "v2.u16", 4, guard()); break;
      case 3:
        store(text("{{{0}, {1}, {2}, {0}}}", any('f'), any('f'), any('f')), "v4.f32", 16, guard());
        break;
      default: {
        const std::string place = store(any('r'), "u32", 4, guard());
        add(text("ld.u32 {}, {};", result('r'), place));
      }
    }
  }

  void use_stack() {
    struct Form {
      std::string_view type;
      char kind;
      int size;
    };
    const auto [type, kind, size] = pick<Form>({{"u32", 'r', 4},
                                                {"f32", 'f', 4},
                                                {"s8", 'r', 1},
                                                {"u16", 'h', 2},
                                                {"u64", 'd', 8},
                                                {"v2.u8", 'h', 2},
                                                {"v2.s16", 'r', 4},
                                                {"v2.f64", 'g', 16}});
    const bool is_generic = one_in(3);
    const std::string address = own_register('d');
    add(text("mov.u64 {0}, stack; mad.wide.u32 {0}, {1}, {2}, {0};", address,
             one_in(3) ? spell("[0|1]") : index(3), size));
    if (is_generic) add(text("cvta.local.u64 {0}, {0};", address));
    if (is_generic && size == 4 && one_in(2)) return add(text("call bump, ({}, {});", address, any('r')));
    const std::string start = text("{}{{}}{}.{}", guard(), is_generic ? "" : ".local", type);
    const bool is_pair = type.starts_with('v');
    if (one_in(2)) {
      return add(text("{} [{}], {};", replace_all(start, "{}", "st"), address,
                      is_pair ? text("{{{}, {}}}", any(kind), any(kind)) : any(kind)));
    }
    std::string dests = result(kind);
    if (is_pair) dests = text("{{{}, {}}}", dests, pools_[kind].emplace_back(own_register(kind)));
    add(text("{} {}, [{}];", replace_all(start, "{}", "ld"), dests, address));
  }

  void call(bool are_all_here) {
    const std::string argument = any('r');
    if (!one_in(4)) {
      const std::string when = guard();
      return add(text("{}call ({}), {}, ({});", when, result('r'),
                      are_all_here && when.empty() && one_in(4) ? "ballot" : spell("[mix|nest]"), argument));
    }
    const std::string callee = own_register('d');
    add(text("mov.u64 {0}, mix; @{1} mov.u64 {0}, nest;", callee, any('p')));
    add(text("{0}: .callprototype (.reg .b32 _) _ (.reg .b32 _); call ({1}), {2}, ({3}), {0};", label(),
             result('r'), callee, argument));
  }

  // Threads share cells only for operations whose order does not matter, and then ignore the old values.
  void atomic() {
    const bool is_shared_out = one_in(2);
    const std::string address = own_register('d');
    add(text("mad.wide.u32 {}, {}, 8, %own;", address, is_shared_out ? index(pick<int>({0, 3, 63})) : "%id"));
    const std::string place = text("[{}+{}]", address, 384 * 16 * stores_++);
    const std::string space = spell("[.global|]");
    if (is_shared_out) {
      const bool is_wide = one_in(3);
      return add(text("{}red{}.{}{} {}, {};", guard(), space, spell("[add.u|add.u|min.s|max.u|or.b|xor.b]"),
                      is_wide ? 64 : 32, place, any(is_wide ? 'd' : 'r')));
    }
    const std::vector<std::string_view> form = split(pick(split(kAtomics, ';')), ' ');
    for (int round = 0; round < 2; ++round) {
      std::string sources;
      for (const char kind : form[1].substr(1)) sources += ", " + any(kind);
      const std::string when = guard();
      add(text("{}atom{}.{} {}, {}{};", when, space, spell(form[0]), result(form[1][0]), place, sources));
    }
  }

  void exchange() {
    const std::string tile = own_register('r');
    const std::string own = own_register('r');
    add(text("mov.u32 {0}, tile; mad.lo.u32 {1}, %thread, {2}, {0};", tile, own, spell("[4|4|8|12]")));
    add(text("{}st.shared.u32 [{}], {};", guard(), own, source('r')));
    const std::string cell = own_register('r');
    add(text("bar.sync 0; mov.u32 {0}, bins; mad.lo.u32 {0}, {1}, 4, {0};", cell, index(15)));
    add(text("{}red.shared.add.u32 [{}], {};", guard(), cell, source('r')));
    add(one_in(6) ? text("bar.red.popc.u32 {}, 1, {};", result('r'), any('p')) : "bar.sync 1;");
    load(pick<char>({'r', 'r', 'f', 'd'}), ".shared", tile, 191);
    add(text("ld.shared.u32 {}, [{}]; bar.sync 0;", result('r'), cell));
  }

  void collective() {
    const std::string value = any('r');
    const std::string flag = any('p');
    const std::string lane = source(one_in(3) ? 'r' : 'n');
    if (one_in(2)) {
      add(text("shfl.sync.{}.b32 {}|{}, {}, {}, {}, -1;", spell("[up|down|bfly|idx|idx]"), result('r'),
               result('p'), value, lane, spell("[31|31|0|0x181f]")));
    } else if (one_in(2)) {
      add(text("vote.sync.{}.pred {}, {}, -1;", spell("[all|any|uni]"), result('p'), flag));
    } else {
      add(text("{} {}, {}, -1;",
               one_in(4)
                   ? "match.any.sync.b32"
                   : spell("redux.sync.[add.u32|min.u32|min.s32|max.u32|max.s32|and.b32|or.b32|xor.b32]"),
               result('r'), value));
      add(text("vote.sync.ballot.b32 {}, {}, -1;", result('r'), flag));
    }
  }

  void choice(int depth) {
    const std::string otherwise = label();
    const std::string end = label();
    if (one_in(8)) {
      add(text("{0}: .branchtargets {1}, {2}; brx.idx {3}, {0};", label(), otherwise, end, index(1)));
    } else {
      add(text("{}{} bra {};", spell("@[|!]"), any('p'), otherwise));
      statements(1 + below(5), depth + 1, false);
    }
    add(text("{} {}:", one_in(4) ? "" : "bra " + end + ';', otherwise));
    statements(below(4), depth + 1, false);
    add(end + ':');
  }

  // Barriers may be in it only if all threads go round it equally often.
  void loop(int depth, bool are_all_here) {
    const bool is_uniform = one_in(2);
    const std::string counter = own_register('r');
    const std::string limit = own_register('r');
    const std::string again = own_register('p');
    const std::string top = label();
    const std::string next = label();
    const std::string end = label();
    add(text("mov.u32 {}, 0; and.b32 {}, {}, 3;", counter, limit, is_uniform ? "%ctaid.x" : source('r')));
    if (!is_uniform && one_in(6)) add(text("@{} bra {};", any('p'), next));  // a second way in
    add(top + ':');
    indices_.push_back({counter, 5});
    const std::vector<std::string> outer =
        std::exchange(ways_out_, is_uniform ? std::vector<std::string>{} : ways_out_);
    if (!is_uniform) ways_out_.insert(ways_out_.end(), {next, end});
    statements(1 + below(6), depth + 1, are_all_here && is_uniform);
    ways_out_ = outer;
    add(text("{0}: add.u32 {1}, {1}, 1; setp.le.u32 {2}, {1}, {3}; @{2} bra {4}; {5}:", next, counter, again,
             limit, top, end));
  }

  void leave() {
    if (!ways_out_.empty()) return add(text("@{} bra {};", any('p'), pick(ways_out_)));
    if (!one_in(3)) return;
    const std::string leaves = own_register('p');
    add(text("setp.eq.and.u32 {}, {}, 1, {};", leaves, index(3), any('p')));
    store("%sum", "b32", 4);
    add(text("@{} {};", leaves, spell("[exit|bra end]")));
  }

  void statements(int count, int depth, bool are_all_here) {
    for (int i = 0; i < count; ++i) {
      const int choice_of_30 = below(30);
      if (choice_of_30 < 2 && depth < 3) choice(depth);
      if (choice_of_30 >= 2 && choice_of_30 < 4 && depth < 3) loop(depth, are_all_here);
      if (choice_of_30 == 4) leave();
      if (choice_of_30 == 5 && are_all_here) exchange();
      if (choice_of_30 == 6 && are_all_here) collective();
      if (choice_of_30 == 7 || choice_of_30 == 29) use_stack();
      if (choice_of_30 == 8) call(are_all_here);
      if (choice_of_30 == 28) atomic();
      if (choice_of_30 >= 9 && choice_of_30 < 11) load_input(kKinds[1 + below(5)]);
      if (choice_of_30 >= 11 && choice_of_30 < 13) store_output();
      if (choice_of_30 >= 13 && choice_of_30 < 17) observe();
      if (choice_of_30 >= 15) compute();
    }
  }

  std::mt19937_64 random_;
  std::string code_;
  std::map<char, int> made_;
  std::map<char, std::vector<std::string>> pools_;
  std::vector<Index> indices_;         // registers with a known bound
  std::vector<std::string> ways_out_;  // of the divergent loops around here
  int labels_ = 0, stores_ = 0;
};

}  // namespace

RandomKernel random_kernel(uint64_t seed) { return Generator(seed).run(); }

}  // namespace softwarp::test
