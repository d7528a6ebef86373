/* list.h - every action. ACTION(x) stands for `const struct action x_action`. */
ACTION(enqueue)
ACTION(allocate)
ACTION(backfill)
ACTION(preempt)
ACTION(reclaim)
ACTION(shuffle)
ACTION(gangpreempt)
ACTION(gangreclaim)
