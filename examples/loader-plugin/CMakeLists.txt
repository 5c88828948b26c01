cmake_minimum_required(VERSION 3.16)
project(loader-plugin LANGUAGES CXX)

find_package(amdgpu-abi 0.2 REQUIRED)

add_executable(loader-plugin plugin.cpp)
target_link_libraries(loader-plugin PRIVATE amdgpu-abi::loader)

add_executable(loader-plugin-static plugin.cpp)
target_link_libraries(loader-plugin-static PRIVATE amdgpu-abi::loader-static)
