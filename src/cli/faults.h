// Faults that arrive as signals. They end the program, but with a cause and with no half result.
// The state is global, because signal handlers read it.
#pragma once

// From now on, a fault is told as "PROGRAM: CAUSE", and gives this exit status.
void tsym_catch_faults(const char *program, int exit_status);
// A fault or a signal such as Ctrl-C removes this file.
void tsym_remove_on_signal(const char *path);
// Likewise any number of temporary folders.
void tsym_remove_folder_on_signal(const char *path);
// For `guard` in struct tsym_reporter.
void tsym_guard_library_call(void *context, const char *subject, unsigned cpu_seconds);
