cmake_minimum_required(VERSION 3.16)
project(openmp-plugin LANGUAGES CXX)

# In your own project, name a GIT_REPOSITORY and a GIT_TAG instead.
include(FetchContent)
FetchContent_Declare(amdgpu-abi SOURCE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/../..")
FetchContent_MakeAvailable(amdgpu-abi)

add_executable(openmp-plugin plugin.cpp)
target_link_libraries(openmp-plugin PRIVATE amdgpu-abi::headers)
