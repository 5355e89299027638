# One firmware for QEMU's Cortex-M4F board, with four exported models. check.py exports them beside this file.
cmake_minimum_required(VERSION 3.16)

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_C_FLAGS_INIT "-mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(firmware C)

set(MICROHMM_TARGET thumbv7em-none-eabihf)
add_subdirectory(room)
add_subdirectory(lift)
add_subdirectory(wand)
add_subdirectory(pump)

add_executable(firmware startup.c main.c room.c lift.c wand.c pump.c)
target_compile_options(firmware PRIVATE -std=c11 -O2 -Wall -Wextra -Wpedantic -Werror)
target_link_options(firmware PRIVATE --specs=rdimon.specs
    LINKER:--section-start=.vectors=0,--undefined=vectors,--gc-sections,--fatal-warnings)
target_link_libraries(firmware PRIVATE room lift wand pump)
