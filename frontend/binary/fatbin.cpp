#include "frontend/binary/fatbin.h"

#include <lz4.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <algorithm>
#include <tuple>

#include "frontend/binary/bytes.h"

// NVIDIA does not document the layout. It was measured on the output of nvcc 12.4 and 13.0.
namespace softwarp::binary {
namespace {

constexpr uint32_t kMagic = 0xBA55ED50;
constexpr uint64_t kLz4Flag = 0x2000;
constexpr uint64_t kZstdFlag = 0x8000;
constexpr uint64_t kExactTargetFlag = 0x100000;
constexpr uint64_t kFamilyTargetFlag = 0x200000;

struct Header {
  uint32_t magic;
  uint16_t version;
  uint16_t header_size;
  uint64_t size;
};

struct EntryHeader {
  uint16_t kind;
  uint16_t unknown_2;
  uint32_t header_size;
  uint64_t payload_size;
  uint32_t compressed_size;
  uint32_t unknown_20;
  uint16_t minor_version, major_version;
  uint32_t architecture;
  uint64_t unknown_32;
  uint64_t flags;
  uint64_t unknown_48;
  uint64_t uncompressed_size;
};

ir::Target target_of(const EntryHeader& entry) {
  using Reach = ir::Target::Reach;
  const auto architecture = static_cast<int>(entry.architecture);
  if ((entry.flags & kExactTargetFlag) != 0) return ir::Target(architecture, Reach::Exact);
  return ir::Target(architecture, (entry.flags & kFamilyTargetFlag) != 0 ? Reach::Family : Reach::Later);
}

Header read_header(std::string_view fatbin) {
  const auto header = read_at<Header>(fatbin, 0);
  if (header.magic != kMagic)
    throw InputError("the program's device code is not in a fatbin that softwarp knows");
  return header;
}

}  // namespace

bool is_fatbin(std::string_view bytes) {
  return bytes.starts_with(std::string_view(reinterpret_cast<const char*>(&kMagic), sizeof kMagic));
}

std::string_view fatbin_at(const void* start) {
  const Header header = read_header({static_cast<const char*>(start), sizeof(Header)});
  return {static_cast<const char*>(start), header.header_size + header.size};
}

std::vector<std::string_view> fatbins_in(std::string_view section) {
  std::vector<std::string_view> fatbins;
  for (size_t start = 0; (start = section.find_first_not_of('\0', start)) != std::string_view::npos;
       start += fatbins.back().size()) {
    const Header header = read_header(section.substr(start));
    if (header.header_size < sizeof header || header.size > section.size())
      throw InputError("the fatbin has a damaged header");
    fatbins.push_back(slice(section, start, header.header_size + header.size));
  }
  return fatbins;
}

std::vector<FatbinEntry> read_fatbin(std::string_view fatbin) {
  const Header header = read_header(fatbin);
  std::vector<FatbinEntry> entries;
  for (std::string_view rest = slice(fatbin, header.header_size, header.size); !rest.empty();) {
    const auto raw = read_at<EntryHeader>(rest, 0);
    if (raw.header_size < sizeof raw) throw InputError("the fatbin has a damaged entry");
    FatbinEntry entry;
    if (raw.kind == 1) entry.kind = FatbinEntry::Kind::Ptx;
    if (raw.kind == 2) entry.kind = FatbinEntry::Kind::Cubin;
    entry.target = target_of(raw);
    entry.payload = slice(rest, raw.header_size, raw.payload_size);
    entry.size = raw.payload_size;
    if ((raw.flags & (kLz4Flag | kZstdFlag)) != 0) {
      entry.codec = (raw.flags & kZstdFlag) != 0 ? FatbinEntry::Codec::Zstd : FatbinEntry::Codec::Lz4;
      entry.payload = slice(entry.payload, 0, raw.compressed_size);
      entry.size = raw.uncompressed_size;
    }
    entries.push_back(entry);
    rest.remove_prefix(raw.header_size + raw.payload_size);
  }
  return entries;
}

std::string FatbinEntry::contents() const {
  kModuleSize.check(std::max<uint64_t>(size, payload.size()), "an entry of the fatbin");
  // A damaged size must not cost that much memory.
  constexpr uint64_t kBestLz4Ratio = 255;
  const uint64_t bound = codec == Codec::Zstd ? ZSTD_decompressBound(payload.data(), payload.size())
                                              : payload.size() * kBestLz4Ratio;
  const auto damaged = [] { return InputError("the fatbin's compressed device code is damaged"); };
  if (bound == ZSTD_CONTENTSIZE_ERROR) throw damaged();
  const size_t room = std::min(size, bound);
  std::string result(room, '\0');
  size_t produced = 0;
  switch (codec) {
    case Codec::None: produced = payload.copy(result.data(), room); break;
    case Codec::Zstd: produced = ZSTD_decompress(result.data(), room, payload.data(), payload.size()); break;
    case Codec::Lz4:
      produced = LZ4_decompress_safe(payload.data(), result.data(), static_cast<int>(payload.size()),
                                     static_cast<int>(room));
      break;
  }
  if (produced > room) throw damaged();
  result.resize(kind == Kind::Ptx ? std::min(produced, result.find('\0')) : produced);
  return result;
}

const FatbinEntry* best_ptx(const std::vector<FatbinEntry>& entries, int device_architecture) {
  const auto rank = [](const FatbinEntry& entry) {
    return std::tuple(entry.target.architecture(), entry.target.reach());
  };
  const FatbinEntry* best = nullptr;
  for (const FatbinEntry& entry : entries) {
    if (entry.kind != FatbinEntry::Kind::Ptx || !entry.target.runs_on(device_architecture)) continue;
    if (!best || rank(entry) > rank(*best)) best = &entry;
  }
  return best;
}

const FatbinEntry* any_ptx(const std::vector<FatbinEntry>& entries) {
  const auto found = std::ranges::find(entries, FatbinEntry::Kind::Ptx, &FatbinEntry::kind);
  return found == entries.end() ? nullptr : &*found;
}

// One object that runs is enough: the device runtime that nvcc links in has PTX only for the newest GPUs.
bool suits(std::span<const std::vector<FatbinEntry>> objects, int device_architecture) {
  return std::ranges::none_of(objects, any_ptx) || std::ranges::any_of(objects, [&](const auto& entries) {
           return best_ptx(entries, device_architecture);
         });
}

}  // namespace softwarp::binary
