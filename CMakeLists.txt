# The header alone, for FetchContent and add_subdirectory. It needs no Rust and builds nothing.
# For the loader library, run `cargo xtask install` and use find_package(amdgpu-abi).
cmake_minimum_required(VERSION 3.16)
project(amdgpu-abi LANGUAGES NONE)

add_library(amdgpu-abi-headers INTERFACE)
add_library(amdgpu-abi::headers ALIAS amdgpu-abi-headers)
target_include_directories(amdgpu-abi-headers INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/abi-core/include>")
