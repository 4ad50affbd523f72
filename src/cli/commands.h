/* The subcommands. Each gets all of argv, where argv[1] is its name, and returns the exit status.
 */
#ifndef ANAX_CLI_COMMANDS_H
#define ANAX_CLI_COMMANDS_H

int command_run(char **argv);
int command_bench(char **argv);
int command_tune(char **argv);
int command_topo(char **argv);
int command_place(char **argv);
int command_check(char **argv);
int command_sim(char **argv);
int command_op(char **argv);
int command_info(char **argv);

#endif
