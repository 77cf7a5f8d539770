cmake_minimum_required(VERSION 3.20)
project(App C)
add_executable(app app.c)
