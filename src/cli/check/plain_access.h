/* Virtual buffers and windows have no memory behind them, so a plain load or store crashes. */
#ifndef ANAX_CLI_CHECK_PLAIN_ACCESS_H
#define ANAX_CLI_CHECK_PLAIN_ACCESS_H

/* From now on such an access ends the command with a message. Other crashes stay as they are. */
void explain_plain_accesses(void);

#endif
