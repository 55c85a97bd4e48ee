/* How records get from any process of a program to the command: each is one datagram on a local socket. So records
 * never mix, a crash loses none, and the sender keeps nothing open that a fork or a close could spoil. */
#pragma once
#include "records/record.h"

/* Each has a socket of its own, since one tool's command may run under another's. */
enum tool { TOOL_TRACE, TOOL_CHECK, TOOL_PROFILE, TOOL_COUNT };

/* Returns the socket, or -1 with errno set. It puts its name in a variable, for all that the command starts. */
int channel_open(enum tool tool);
/* Hands over the next record, if one is waiting. */
bool channel_receive(int channel, void (*take)(json_t *record, void *data), void *data);

/* Whether the tool's command started this process. */
bool channel_exists(enum tool tool);
/* With `wait`, returns once the command has dealt with the record. False if the command cannot be reached. */
bool channel_send(enum tool tool, const json_t *record, bool wait);
