cmake_minimum_required(VERSION 3.18)
project(qbe LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -ffp-contract=fast -fno-math-errno)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(OpenMP)

pybind11_add_module(_kernel NO_EXTRAS cpp/bindings.cpp cpp/search.cpp cpp/suppress.cpp cpp/terms.cpp)
if(OpenMP_CXX_FOUND)
  target_link_libraries(_kernel PRIVATE OpenMP::OpenMP_CXX)
else()
  message(WARNING "No OpenMP: each search will use one core. On macOS, install libomp.")
endif()

# One source, compiled once for each instruction set and chosen at run time.
set(targets portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  list(APPEND targets avx2 avxvnni avx512)
endif()
foreach(target IN LISTS targets)
  string(TOUPPER ${target} upper)
  add_library(${target} OBJECT cpp/target.cpp)
  target_compile_definitions(${target} PRIVATE QBE_TARGET=${target} QBE_${upper})
  target_link_libraries(_kernel PRIVATE ${target})
endforeach()

install(TARGETS _kernel DESTINATION qbe_py/matching)
