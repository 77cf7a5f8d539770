# shellcheck shell=bash
mkdir hosts
cp app.cobra hosts/one.cobra
cp app.cobra hosts/two.cobra
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_plm=isolated OMPI_MCA_oob_tcp_if_include=lo
