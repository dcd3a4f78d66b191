// The lines that follow the frames of a sample and are none: registers, branches, instructions,
// source code, and the fields of a tracepoint in simpleperf's text.
#pragma once

#include "base/number.h"

// "\t00000000004004e0\tinsn: 55", of -F brstackinsn. After the address of a frame comes a blank.
static inline bool tsym_script_is_instruction(struct tsym_span line)
{
	return line.size > 17 && line.data[17] == '\t' && line.data[0] == '\t' &&
	       tsym_hex_digit(line.data[1]) >= 0;
}

// Whether the line begins a block of indented lines, some of which would pass for frames.
static inline bool tsym_script_begins_tail(struct tsym_span line)
{
	if (tsym_span_starts_with(tsym_span_trim_start(line), "BPF output:") ||
	    tsym_span_is(tsym_span_trim(line), "tracing data:"))
		return true;
	if (line.data[0] != '\t')
		return false;
	bool is_label = tsym_span_ends_with(line, ":") || tsym_span_find(line, ":\t");
	return is_label || tsym_script_is_instruction(line) ||
	       tsym_span_is(line, "\tmismatch of LBR data and executable") ||
	       tsym_span_is(line, "\t... not reaching sample ...");
}

// The branches of -F brstacksym start in the first column: "f+0x1/g+0x2/P/-/-/0".
static inline bool tsym_script_is_branches(struct tsym_span line)
{
	return tsym_span_find(line, "/-/-/");
}
