// The functions that a call may have led to. They tell merged functions apart.
#pragma once

#include "base/cleanup.h"
#include "base/error.h"
#include "base/vector.h"
#include "model/module_spec.h"

// The strings live as long as the tables that gave them.
struct tsym_callee {
	const char *name;		  // the linkage name, else the plain one
	const char *qualified_name;	  // if `name` is a plain C++ name
	const struct tsym_tables *tables; // and the unit in them that has the call
	uint32_t unit;
	bool is_followed; // the targets of its tail calls are listed too
};

// A zeroed one is empty.
struct tsym_callees {
	TSYM_VECTOR(struct tsym_callee) list;
	bool has_unknown; // a call is indirect, or there are too many to list
};

static inline void tsym_callees_deinit(struct tsym_callees *callees)
{
	TSYM_VECTOR_DEINIT(&callees->list);
}

struct tsym_call_request {
	uint64_t address; // one byte before the return address
	// If the caller is merged too: which of its functions ran, as it was named.
	const char *caller;
	bool is_anywhere;	 // the call's place in `caller` is unknown
	bool follows_tail_calls; // as far as they stay in the caller's module
};

struct tsym_module;

// Adds what the debug information says of the call, if anything. The address must have been named.
TSYM_CHECK struct tsym_error *tsym_module_find_callees(struct tsym_module *module,
						       enum tsym_address_kind kind,
						       struct tsym_call_request request,
						       struct tsym_callees *callees);
