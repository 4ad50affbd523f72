/* Checking a program on virtual ranks, and asserting what the report says. */
#ifndef ANAX_TESTS_CHECK_VERDICTS_H
#define ANAX_TESTS_CHECK_VERDICTS_H

#include <anax/anax.h>
#include <anax/tools/check.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>

#include <cmocka.h>

/* Each of these destroys the report. The printed report must contain `words`. */
void assert_passes(anax_report *report);
void assert_finds(anax_report *report, anax_finding_kind kind, const char *words);
void assert_doubts(anax_report *report, anax_finding_kind kind, const char *words);

#endif
