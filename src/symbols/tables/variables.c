// The symbols of data sections, which are read only once an address lies in such a section.
#include "symbols/tables/state.h"

static bool holds(const struct tsym_section *section, uint64_t address)
{
	return section->is_loaded && tsym_section_holds(section, address);
}

static bool any_miss_in_data(const struct tsym_objfile *file, const struct tsym_names *names)
{
	const struct tsym_section *code = NULL; // that the last miss was in
	TSYM_FOR_EACH (answer, &names->answers) {
		if (!answer->miss || (code && holds(code, answer->address)))
			continue;
		TSYM_FOR_EACH (section, &file->sections) {
			if (holds(section, answer->address) && !section->is_code)
				return true;
			code = holds(section, answer->address) ? section : code;
		}
	}
	return false;
}

struct tsym_error *tsym_tables_name_variables(struct tsym_tables *tables, struct tsym_names *names)
{
	const struct tsym_tables_config *config = &tables->config;
	struct tsym_symbol_table *variables = &tables->variables;
	if (!variables->is_built) {
		if (!any_miss_in_data(config->debug ? config->debug : config->binary, names))
			return NULL;
		TSYM_SCOPED(tsym_error_tally) told_of_with_the_code = { 0 };
		TSYM_TRY(tsym_symbol_table_build(variables, TSYM_DATA_SYMBOLS, config->binary,
						 config->debug, &told_of_with_the_code));
	}

	size_t hint = 0;
	struct tsym_range_map ranges = tsym_range_store_map(&variables->ranges);
	TSYM_FOR_EACH (answer, &names->answers) {
		uint32_t index = answer->miss ? tsym_range_map_find(ranges, answer->address, &hint)
					      : TSYM_NO_ID;
		if (index == TSYM_NO_ID)
			continue;
		*answer = (struct tsym_answer){ .first_frame = (uint32_t)names->frames.count,
						.frame_count = 1,
						.has_start = true,
						.size = variables->symbols.items[index].size,
						.start = variables->symbols.items[index].start,
						.address = answer->address };
		struct tsym_named_frame frame = { variables->names.items[index].data };
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&names->frames, frame));
	}
	return NULL;
}
