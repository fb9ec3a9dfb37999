package io.verbs4j.testing;

import org.junit.jupiter.api.function.Executable;

/** Gives the Soft-RoCE guest a second rail, from rxe2 on veth2 to rxe3 on veth3. */
public final class SecondRail {
    private SecondRail() {}

    /** Runs the test with that rail, whose way out has this queueing discipline. */
    public static void with(String discipline, Executable test) throws Throwable {
        SoftRoce.inGuest("""
                ip link add veth2 mtu 9000 type veth peer name veth3 mtu 9000
                modprobe sch_netem
                for i in 2 3; do
                  ip address add 198.18.1.$i/24 dev veth$i
                  sysctl -q net.ipv4.conf.veth$i.{accept_local=1,rp_filter=0}
                  ip link set veth$i up
                done
                for i in 2 3; do rdma link add rxe$i type rxe netdev veth$i; done
                tc qdisc add dev veth2 root netem limit 10000\s""" + discipline);
        try {
            test.execute();
        } finally {
            SoftRoce.inGuest("rdma link delete rxe2; rdma link delete rxe3; ip link delete veth2");
        }
    }
}
