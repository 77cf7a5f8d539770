# shellcheck shell=bash
mkdir -p 'root/work/my app'
cp cobra.profile 'root/work/my app'
export MAKEFLAGS=--always-make
