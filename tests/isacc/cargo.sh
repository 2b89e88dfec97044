#!/bin/sh
# Stands in for Cargo while the tests follow the manual: `cargo run` starts what is already built.
# What it passes over takes minutes, and `.ci/manual` gives that to the real Cargo.
case "$*" in
build* | test* | install* | fuzz* | doc* | *'--example assembler') exit 0 ;;
run*) shift ;;
*) echo "unknown command: cargo $*" >&2 && exit 1 ;;
esac

program=$ISACC
while [ $# -gt 0 ]; do
    case $1 in
    --release) shift ;;
    --example) program=$(dirname "$ISACC")/examples/$2 && shift 2 ;;
    --) shift && break ;;
    *) echo "unknown flag: cargo run $1" >&2 && exit 1 ;;
    esac
done
exec "$program" "$@"
