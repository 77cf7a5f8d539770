# shellcheck shell=bash
flamegraph.pl() { perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl "$@"; }
