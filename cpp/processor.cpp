// Finds out which of the compiled instruction sets this processor runs.
#include <stdexcept>

#include "target.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace qbe {
namespace {

#if defined(QBE_HAS_AVXVNNI)
// Clang's __builtin_cpu_supports learned of it long after its instructions.
bool runs_avx_vnni() {
  unsigned eax, ebx, ecx, edx;
  return __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) && (eax & 1 << 4);
}
#endif

std::vector<const Target*> detect_targets() {
  std::vector<const Target*> usable;
#if defined(QBE_HAS_AVX512)
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni")) {
    usable.push_back(&avx512::kTarget);
  }
#endif
#if defined(QBE_HAS_AVX2)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
#if defined(QBE_HAS_AVXVNNI)
    if (runs_avx_vnni()) usable.push_back(&avxvnni::kTarget);
#endif
    usable.push_back(&avx2::kTarget);
  }
#endif
#if defined(QBE_HAS_DOTPROD) && defined(__linux__)
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) usable.push_back(&dotprod::kTarget);
#elif defined(QBE_HAS_DOTPROD) && defined(__APPLE__)
  usable.push_back(&dotprod::kTarget);  // All of Apple's Macs with Arm processors have it.
#endif
  usable.push_back(&portable::kTarget);
  return usable;
}

const std::vector<const Target*>& usable_targets() {
  static const std::vector<const Target*> usable = detect_targets();
  return usable;
}

}  // namespace

std::vector<std::string> targets() {
  std::vector<std::string> names;
  for (const Target* target : usable_targets()) names.emplace_back(target->name);
  return names;
}

const Target& find_target(const std::string& name) {
  for (const Target* target : usable_targets()) {
    if (name == target->name) return *target;
  }
  throw std::invalid_argument("this processor cannot run the target '" + name + "'");
}

}  // namespace qbe
