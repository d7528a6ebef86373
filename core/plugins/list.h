/* list.h - every plugin. PLUGIN(x) stands for `const struct plugin x_plugin`. */

/* Jobs. */
PLUGIN(priority)
PLUGIN(gang)
PLUGIN(conformance)

/* Queues, quota and victims. */
PLUGIN(proportion)
PLUGIN(drf)
PLUGIN(overcommit)
PLUGIN(capacity)
PLUGIN(resourcequota)
PLUGIN(sla)
PLUGIN(pdb)
PLUGIN(cdp)
PLUGIN(inqueuetimeout)
PLUGIN(effective_share)
PLUGIN(fairshare)
PLUGIN(reservation)
PLUGIN(least_harm)

/* Nodes. */
PLUGIN(predicates)
PLUGIN(nodeorder)
PLUGIN(binpack)
PLUGIN(fragmentation)
PLUGIN(resource_strategy_fit)
PLUGIN(nodegroup)

/* Devices. */
PLUGIN(deviceshare)
PLUGIN(numa_aware)

/* Topology, time and load. */
PLUGIN(network_topology)
PLUGIN(task_topology)
PLUGIN(tdm)
PLUGIN(usage)
PLUGIN(rescheduling)

/* Others. */
PLUGIN(extender)
