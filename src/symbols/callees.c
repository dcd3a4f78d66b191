#include "symbols/internal.h"
#include "symbols/object.h"

struct tsym_error *tsym_module_find_callees(struct tsym_module *module, enum tsym_address_kind kind,
					    struct tsym_call_request request,
					    struct tsym_callees *callees)
{
	if (!module->object ||
	    !tsym_module_elf_address(module, kind, request.address, &request.address))
		return NULL;
	return tsym_object_find_callees(module->object, &request, callees);
}
