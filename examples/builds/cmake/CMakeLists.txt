cmake_minimum_required(VERSION 3.20)
project(App C)

add_library(tally ../src/tally.c)
add_executable(app ../src/main.c)
target_link_libraries(app tally)

find_package(Cobra REQUIRED)
cobra_enable(app tally TRAIN app ../src/typical.txt)
