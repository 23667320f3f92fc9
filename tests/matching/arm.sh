#!/usr/bin/env bash
# Builds the kernel for 64-bit Arm, and runs its tests there under emulation. Arguments go to pytest.
# It needs Debian with `apt-get install qemu-user g++-aarch64-linux-gnu cmake`, and make's .venv.
# Debian's Python for Arm is unpacked into build/arm, so nothing is installed on the system.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$PWD/build/arm
root=$work/root
python=$work/python

fetch_python() {
  mkdir -p "$work"/apt/{lists,archives}/partial "$root"
  touch "$work/apt/status"
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o Dir::State="$work/apt" -o Dir::State::status="$work/apt/status" -o Dir::Cache="$work/apt"
    -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update
  "${apt[@]}" install --download-only --no-install-recommends python3 libpython3-dev libgomp1 libstdc++6
  for package in "$work"/apt/archives/*.deb; do dpkg --extract "$package" "$root"; done
  # Newer Debians keep the loader in /usr/lib alone.
  [[ -e $root/lib ]] || ln -s usr/lib "$root/lib"

  local version
  version=$(readlink "$root/usr/bin/python3")
  .venv/bin/python -m pip install --quiet --no-warn-conflicts --target "$work/packages" --only-binary :all: \
    --python-version "${version#python}" --platform manylinux_2_28_aarch64 \
    --platform manylinux2014_aarch64 hypothesis msgspec numpy pybind11 pytest
  printf '#!/bin/sh\nexec qemu-aarch64 -L "%s" "%s/usr/bin/python3" "$@"\n' "$root" "$root" >"$python"
  chmod +x "$python"
}

[[ -x $python ]] || fetch_python

cmake -S . -B "$work/kernel" --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
  -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_CXX_FLAGS="-idirafter $root/usr/include" \
  -DPython_EXECUTABLE="$python" -DPython_INCLUDE_DIR="$root/usr/include/$(readlink "$root/usr/bin/python3")" \
  -Dpybind11_DIR="$work/packages/pybind11/share/cmake/pybind11"
cmake --build "$work/kernel" --parallel "$(nproc)"
cmake --install "$work/kernel" --prefix "$work/packages"

export PYTHONPATH=$work/packages
run_tests() { "$python" -m pytest -q --confcutdir tests/matching --hypothesis-profile ci "$@"; }
# A processor without dot products must be seen as such, and must meet none in the portable code.
QEMU_CPU=cortex-a72 "$python" -c \
  'from qbe_py.matching.kernel import targets; assert targets() == ["portable"], targets()'
QEMU_CPU=cortex-a72 run_tests tests/matching "$@"
QEMU_CPU=neoverse-n1 run_tests tests/matching -k dotprod "$@"
