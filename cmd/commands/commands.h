/* The subcommands. Each has a file in this folder, and main.c lists them. */
#ifndef CMD_COMMANDS_COMMANDS_H
#define CMD_COMMANDS_COMMANDS_H

#include "support/command.h"

extern const struct command info_command, dump_command, report_command, browse_command,
    timeline_command, counters_command, annotate_command, symbolize_command, callsites_command,
    callgraph_command, diff_command, trend_command, export_command, save_command, pmcstat_command;

#endif
