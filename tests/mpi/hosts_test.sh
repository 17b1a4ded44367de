#!/bin/bash
# hosts_test.sh LAUNCHER TESTS [HEAT]: ranks on three hosts that only TCP joins. The hosts are network namespaces,
# inside one that the test makes for itself. Skips where that is not allowed.
if [[ ${1-} != --inside ]]; then
  command -v ip >/dev/null && unshare --map-root-user --net --mount --uts ip link add trial type veth 2>/dev/null || exit 77
  exec unshare --map-root-user --net --mount --uts "$0" --inside "$@"
fi
shift
tests=$2 heat=${3-}
# shellcheck source=tests/mpi/launch.sh
source "$(dirname "$0")/launch.sh"

mount -t tmpfs none /run
ip link set lo up
ip link add switch type bridge
ip address add 10.7.0.254/24 dev switch
ip link set switch up
for host in 1 2 3; do
  ip netns add 10.7.0.$host
  ip link add port$host type veth peer name eth0 netns 10.7.0.$host
  ip link set port$host master switch up
  ip -n 10.7.0.$host address add 10.7.0.$host/24 dev eth0
  ip -n 10.7.0.$host link set eth0 up
  ip -n 10.7.0.$host link set lo up
done

# Stands in for ssh.
cat >"$scratch/enter" <<'END'
#!/bin/bash
exec ip netns exec "$1" unshare --uts bash -c "hostname node${1##*.}; ${*:2}"
END
chmod +x "$scratch/enter"
export OMPI_MCA_plm_rsh_agent=$scratch/enter OMPI_MCA_plm_rsh_no_tree_spawn=1 OMPI_MCA_btl=self,vader,tcp
export OMPI_MCA_oob_tcp_if_include=10.7.0.0/24 OMPI_MCA_btl_tcp_if_include=10.7.0.0/24
export OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_rtc=^hwloc
hosts=(4 --host "10.7.0.1:2,10.7.0.2,10.7.0.3")

[[ $(on "${hosts[@]}" hostname | sort | xargs) == "node1 node1 node2 node3" ]] || fail "the ranks are not apart"
on "${hosts[@]}" "$tests" --gtest_brief=1 --gtest_filter='*/cpu:job.*'
ends_with 1 "rank 3: only here" on "${hosts[@]}" "$tests" throw
if [[ $heat ]]; then
  near "$(on "${hosts[@]}" "$heat" --cells 10 --json | member checksum)" 157.550841833 1e-8
fi
