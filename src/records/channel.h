/* How records get from any process of a program to the command: each is one datagram on a local socket. So records
 * never mix, a crash loses none, and the sender keeps nothing open that a fork or a close could spoil. */
#pragma once
#include "records/record.h"

/* Holds the socket's name, for all that the command starts. */
#define CHANNEL_VARIABLE "CUSIM_RECORDS"

/* Returns the socket, or -1 with errno set. It sets the variable. */
int channel_open(void);
/* Hands over the next record, if one is waiting. */
bool channel_receive(int channel, void (*take)(json_t *record, void *data), void *data);

/* Whether a command started this process. */
bool channel_exists(void);
/* With `wait`, returns once the command has dealt with the record. False if the command cannot be reached. */
bool channel_send(const json_t *record, bool wait);
