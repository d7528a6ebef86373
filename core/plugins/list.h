/* list.h - every plugin. PLUGIN(x) stands for `const struct plugin x_plugin`. */

/* Jobs. */
PLUGIN(priority)
PLUGIN(gang)
PLUGIN(conformance)

/* Queues, quota and victims. */
PLUGIN(proportion)
PLUGIN(drf)
PLUGIN(overcommit)

/* Nodes. */
PLUGIN(predicates)
PLUGIN(nodeorder)
PLUGIN(binpack)

/* Topology, time and load. */

/* Others. */
