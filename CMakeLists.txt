cmake_minimum_required(VERSION 3.18)
project(qbe LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -ffp-contract=fast -fno-math-errno)

include(CheckCXXSourceCompiles)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(OpenMP)

pybind11_add_module(_kernel NO_EXTRAS
  cpp/bindings.cpp cpp/processor.cpp cpp/search.cpp cpp/suppress.cpp cpp/terms.cpp)
if(OpenMP_CXX_FOUND)
  target_link_libraries(_kernel PRIVATE OpenMP::OpenMP_CXX)
else()
  message(WARNING "No OpenMP: each search will use one core. On macOS, install libomp.")
endif()

# One source, compiled once for each instruction set and chosen at run time.
function(add_target name)
  string(TOUPPER ${name} upper)
  add_library(${name} OBJECT cpp/target.cpp)
  target_compile_definitions(${name} PRIVATE QBE_TARGET=${name} QBE_${upper} ${ARGN})
  target_compile_definitions(_kernel PRIVATE QBE_HAS_${upper})
  target_link_libraries(_kernel PRIVATE ${name})
endfunction()

# Adds a target if the compiler and the assembler know the newest instruction that it needs.
function(add_target_if_known name features header sums bytes instruction)
  check_cxx_source_compiles("
    #include <${header}>
    __attribute__((target(\"${features}\")))
    void probe(${sums}* sums, ${bytes}* bytes) { *sums = ${instruction}(*sums, bytes[0], bytes[1]); }
    int main() {}" compiles_${name})
  if(compiles_${name})
    add_target(${name} QBE_FEATURES="${features}")
  else()
    message(WARNING "This compiler is too old for ${name}, so searches will go without it.")
  endif()
endfunction()

add_target(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  add_target(avx2 QBE_FEATURES="avx2,fma")
  add_target_if_known(avxvnni "avx2,fma,avxvnni"
    immintrin.h __m256i __m256i _mm256_dpbusd_avx_epi32)
  add_target_if_known(avx512 "avx2,fma,avx512f,avx512bw,avx512dq,avx512vl,avx512vnni"
    immintrin.h __m512i __m512i _mm512_dpbusd_epi32)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    set(dotprod_features "dotprod")
  else()
    set(dotprod_features "arch=armv8.2-a+dotprod")
  endif()
  add_target_if_known(dotprod ${dotprod_features} arm_neon.h int32x4_t int8x16_t vdotq_s32)
endif()

install(TARGETS _kernel DESTINATION qbe_py/matching)
