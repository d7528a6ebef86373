/* declarations.h - every plugin by its name, for plugins that work with one another. */
#ifndef TEPHRA_CORE_PLUGINS_DECLARATIONS_H
#define TEPHRA_CORE_PLUGINS_DECLARATIONS_H

#include "core/cycle/plugin.h"

#define PLUGIN(name) extern const struct plugin name##_plugin;
#include "core/plugins/list.h"
#undef PLUGIN

#endif
